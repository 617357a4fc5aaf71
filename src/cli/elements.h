/* The elements of a matrix in host memory, whatever its floating type. */
#ifndef STRIA_CLI_ELEMENTS_H
#define STRIA_CLI_ELEMENTS_H

#include "stria/matrix.h"

#include <stdbool.h>

static inline bool is_single(stria_type type)
{
    return type == STRIA_FLOAT || type == STRIA_COMPLEX_FLOAT;
}

/* 2 if it is complex, else 1. */
static inline int parts_of(stria_type type)
{
    return type == STRIA_COMPLEX_FLOAT || type == STRIA_COMPLEX_DOUBLE ? 2 : 1;
}

/* Single only if both are, and complex if either is. */
stria_type common_type(stria_type a, stria_type b);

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

static inline void set_matrix_value(stria_matrix a, int64_t i, int64_t j, double value)
{
    const int64_t at = i * a.row_stride + j * a.col_stride;

    if (a.type == STRIA_FLOAT)
        ((float *)a.data)[at] = (float)value;
    else
        ((double *)a.data)[at] = value;
}

/* These take a matrix that has no gaps. */
void set_identity(stria_matrix a);
void fill_with_nan(stria_matrix x);

#endif
