/* NumPy's .npy: a magic string, a Python dictionary that describes an array, and its elements. */
#ifndef STRIA_IO_BINARY_NPY_H
#define STRIA_IO_BINARY_NPY_H

#include "io/binary/dense.h"

#define NPY_MAGIC "\x93NUMPY"

enum { NPY_MOST_DIMENSIONS = 64 };

typedef struct npy_header {
    char type[32];   /* as NumPy writes it: "<f8", "|O"; or "[" for a list of fields */
    bool is_numeric; /* if so, `stored` says how */
    dtype stored;
    bool fortran_order;
    int dimensions;
    int64_t shape[NPY_MOST_DIMENSIONS];
    int64_t start; /* of the elements */
} npy_header;

bool read_npy_header(stream *bytes, npy_header *header);

/* All that comes before the elements. */
typedef struct npy_preamble {
    char bytes[256];
    int size;
} npy_preamble;

npy_preamble make_npy_preamble(dtype stored, bool by_columns, int axes, const int64_t *lengths);

/* Describes the array in `bytes` to a reader whose state begins with a dense_body. */
bool open_npy_body(stria_reader *reader, stream *bytes);

#endif
