/* Cutting views. Drivers name blocks with these and never touch an element. C and C++ share it. */
#ifndef STRIA_BASE_VIEW_H
#define STRIA_BASE_VIEW_H

#include "base/span.h"
#include "stria/matrix.h"

#include <stdbool.h>

typedef stria_matrix view;

static inline bool is_complex(stria_type type)
{
    return type == STRIA_COMPLEX_FLOAT || type == STRIA_COMPLEX_DOUBLE;
}

static inline bool is_single(stria_type type)
{
    return type == STRIA_FLOAT || type == STRIA_COMPLEX_FLOAT;
}

static inline int64_t element_size(view a)
{
    return (int64_t)stria_type_size(a.type);
}

/* Not counting any gaps. */
static inline int64_t bytes_in(view a)
{
    return a.rows * a.cols * element_size(a);
}

static inline bool is_empty(view a)
{
    return a.rows == 0 || a.cols == 0;
}

/* Stands for an optional operand that is left out. */
static inline view no_view(void)
{
    return stria_view(NULL, STRIA_DOUBLE, 0, 0, 1, 1);
}

/* A column-major view with no gaps. */
static inline view packed(const void *data, stria_type type, int64_t rows, int64_t cols)
{
    return stria_view(data, type, rows, cols, 1, greatest(rows, 1));
}

/* A size and a type, with no data. */
static inline view shape_of(stria_type type, int64_t rows, int64_t cols)
{
    return packed(NULL, type, rows, cols);
}

static inline view block(view a, span row_range, span col_range)
{
    const int64_t offset = row_range.begin * a.row_stride + col_range.begin * a.col_stride;

    a.rows = length(row_range);
    a.cols = length(col_range);
    a.data = is_empty(a) || !a.data ? NULL : (char *)a.data + offset * element_size(a);
    return a;
}

static inline view rows(view a, span range)
{
    return block(a, range, between(0, a.cols));
}

static inline view columns(view a, span range)
{
    return block(a, between(0, a.rows), range);
}

static inline view column(view a, int64_t j)
{
    return columns(a, between(j, j + 1));
}

static inline view transposed(view a)
{
    return stria_view(a.data, a.type, a.cols, a.rows, a.col_stride, a.row_stride);
}

/* The main diagonal, as a column. */
static inline view diagonal(view a)
{
    return stria_view(a.data, a.type, least(a.rows, a.cols), 1, a.row_stride + a.col_stride, 1);
}

/* Whether BLAS can take `a` as column-major. If not, it can take its transpose so. */
static inline bool is_column_major(view a)
{
    return a.row_stride == 1 || a.rows <= 1;
}

/* The leading dimension, as BLAS wants it, of a view for which is_column_major() holds. */
static inline int64_t leading_dimension(view a)
{
    return greatest(a.cols <= 1 ? a.rows : a.col_stride, 1);
}

#endif
