/* A matrix argument: a small view, passed by value, of memory that the caller owns. */
#ifndef STRIA_MATRIX_H
#define STRIA_MATRIX_H

#include <stddef.h>
#include <stdint.h>

/* A complex element is its real part followed by its imaginary part, as in C, C++ and Fortran. */
typedef enum stria_type {
    STRIA_FLOAT = 1,
    STRIA_DOUBLE = 2,
    STRIA_COMPLEX_FLOAT = 3,
    STRIA_COMPLEX_DOUBLE = 4,
    STRIA_INT64 = 5 /* pivots and indices; no solver takes a matrix of these */
} stria_type;

/* Element (i, j), counted from zero, is data[i * row_stride + j * col_stride].
 *
 * One stride is 1 and the other, the leading dimension, is at least the length of the line that it
 * steps over. The stride of a dimension of length 1 is ignored, so a vector may have any positive
 * step. `data` may be host or GPU memory: the library finds out which. In GPU memory it is aligned
 * to the size of an element. */
typedef struct stria_matrix {
    void *data;
    stria_type type;
    int64_t rows, cols;
    int64_t row_stride, col_stride;
} stria_matrix;

/* Which system a solve takes. */
typedef enum stria_operation {
    STRIA_PLAIN = 0,              /* A X = B */
    STRIA_TRANSPOSE = 1,          /* A^T X = B */
    STRIA_CONJUGATE_TRANSPOSE = 2 /* A^H X = B */
} stria_operation;

/* Bytes in one element, or 0 if `type` is not a type. */
static inline size_t stria_type_size(stria_type type)
{
    switch (type) {
    case STRIA_FLOAT:
        return 4;
    case STRIA_DOUBLE:
    case STRIA_COMPLEX_FLOAT:
    case STRIA_INT64:
        return 8;
    case STRIA_COMPLEX_DOUBLE:
        return 16;
    }
    return 0;
}

/* A view with every field given. Only a call that says so writes through a view. */
static inline stria_matrix stria_view(const void *data, stria_type type, int64_t rows, int64_t cols,
                                      int64_t row_stride, int64_t col_stride)
{
    const stria_matrix matrix = {(void *)data, type, rows, cols, row_stride, col_stride};
    return matrix;
}

/* stria_type_of(p) is the element type that the pointer p points to. */
#ifdef __cplusplus
#include <complex>
extern "C++" {
constexpr stria_type stria_type_of(const float * /*data*/)
{
    return STRIA_FLOAT;
}
constexpr stria_type stria_type_of(const double * /*data*/)
{
    return STRIA_DOUBLE;
}
constexpr stria_type stria_type_of(const std::complex<float> * /*data*/)
{
    return STRIA_COMPLEX_FLOAT;
}
constexpr stria_type stria_type_of(const std::complex<double> * /*data*/)
{
    return STRIA_COMPLEX_DOUBLE;
}
}
#else
/* clang-format off */
#define stria_type_of(data)                           \
    _Generic(*(data),                                 \
        float: STRIA_FLOAT,                           \
        double: STRIA_DOUBLE,                         \
        float _Complex: STRIA_COMPLEX_FLOAT,          \
        double _Complex: STRIA_COMPLEX_DOUBLE)
/* clang-format on */
#endif

/* Views that take their type from the pointer. `ld` is the leading dimension. */
#define stria_row_major(data, rows, cols, ld)                                                      \
    stria_view(data, stria_type_of(data), rows, cols, ld, 1)
#define stria_col_major(data, rows, cols, ld)                                                      \
    stria_view(data, stria_type_of(data), rows, cols, 1, ld)
#define stria_vector(data, length) stria_view(data, stria_type_of(data), length, 1, 1, 1)

#endif
