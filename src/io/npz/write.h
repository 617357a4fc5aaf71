/* Writing several arrays as one uncompressed .npz. */
#ifndef STRIA_IO_NPZ_WRITE_H
#define STRIA_IO_NPZ_WRITE_H

#include "io/binary/npy.h"
#include "io/stream/output.h"

typedef struct npz_array npz_array;

/* An array in C's order. */
struct npz_array {
    char name[256];
    dtype stored; /* of the kind 'S' for a string of bytes */
    int axes;
    const int64_t *lengths;

    /* Its elements; or else `fetch` gives them when their turn comes, so that memory holds one
     * array at a time. */
    void *elements;
    bool (*fetch)(const npz_array *self, void *to);
    void *owner;
    int64_t index;
};

/* `file` is open, empty and not direct. The caller commits it. */
bool write_npz(output_file *file, const npz_array *arrays, int64_t count);

#endif
