/* The elements of a matrix in host memory, whatever its floating type. */
#ifndef STRIA_CLI_ELEMENTS_H
#define STRIA_CLI_ELEMENTS_H

#include "base/view.h"

#include <string.h>

/* 2 if it is complex, else 1. */
static inline int parts_of(stria_type type)
{
    return is_complex(type) ? 2 : 1;
}

/* Part 0 is the real part, and 1 the imaginary. */
static inline double part_at(stria_matrix a, int64_t i, int64_t j, int part)
{
    const int64_t k = (i * a.row_stride + j * a.col_stride) * parts_of(a.type) + part;

    if (is_single(a.type))
        return ((const float *)a.data)[k];
    return ((const double *)a.data)[k];
}

/* `a` is float or double. */
static inline double matrix_value(stria_matrix a, int64_t i, int64_t j)
{
    return part_at(a, i, j, 0);
}

/* It sets the real part. */
static inline void set_matrix_value(stria_matrix a, int64_t i, int64_t j, double value)
{
    const int64_t k = (i * a.row_stride + j * a.col_stride) * parts_of(a.type);

    if (is_single(a.type))
        ((float *)a.data)[k] = (float)value;
    else
        ((double *)a.data)[k] = value;
}

/* Copies between real matrices of one shape, in either precision. A stride of `from` may be 0. */
static inline void copy_values(stria_matrix to, stria_matrix from)
{
    if (!to.data || !from.data) /* empty views */
        return;
    for (int64_t i = 0; i < to.rows; i++)
        for (int64_t j = 0; j < to.cols; j++)
            set_matrix_value(to, i, j, matrix_value(from, i, j));
}

/* `a` is square, and has no gaps. */
static inline void set_identity(stria_matrix a)
{
    if (!a.data) /* an empty view */
        return;
    memset(a.data, 0, (size_t)bytes_in(a));
    for (int64_t i = 0; i < a.rows; i++)
        set_matrix_value(a, i, i, 1);
}

#endif
