/* The elements of a binary array, one after another: the body of .npy and raw files. */
#ifndef STRIA_IO_BINARY_DENSE_H
#define STRIA_IO_BINARY_DENSE_H

#include "io/reader.h"

typedef struct dense_body {
    stream *bytes;
    dtype stored;
    int64_t start; /* of the first element */
    int64_t gap;   /* bytes between one row or column and the next */
} dense_body;

/* Completes the description of an array whose shape and order are set. Fails if the stream is
 * too short for it. */
bool describe_dense(stria_reader *reader, const dense_body *body);

/* True if the elements of a column are in another order than its rows. */
bool is_interleaved(const stria_array *array);

/* A reader's `read`, for a state that begins with a dense_body. */
bool read_dense(stria_reader *reader, window w);

#endif
