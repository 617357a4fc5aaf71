/* Test matrices. Each is column-major in host memory, and lasts until the next case. */
#ifndef STRIA_TESTS_MATRICES_H
#define STRIA_TESTS_MATRICES_H

#include "base/view.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

typedef double complex scalar;

/* The floating types are those from FIRST_TYPE to LAST_TYPE. */
#define FIRST_TYPE STRIA_FLOAT
#define LAST_TYPE STRIA_COMPLEX_DOUBLE

/* The unit roundoff. */
static inline double roundoff(stria_type type)
{
    return is_single(type) ? 0x1p-24 : 0x1p-53;
}

/* The double-precision type of the same field. */
static inline stria_type wide_type(stria_type type)
{
    return is_complex(type) ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
}

/* Unlike re + im * I, this keeps an infinite part from making the other NaN. */
static inline scalar scalar_of(double re, double im)
{
    return __builtin_complex(re, im);
}

/* cabs() is slow, and needed only where the squares leave the normal range. */
static inline double modulus(scalar z)
{
    if (cimag(z) == 0)
        return fabs(creal(z));

    const double square = creal(z) * creal(z) + cimag(z) * cimag(z);
    return isnormal(square) ? sqrt(square) : cabs(z);
}

/* The larger of two errors; NaN is the largest. */
static inline double worse(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

/* An empty block has no data, and no element that a test could mean. */
static inline int64_t index_of(view a, int64_t i, int64_t j)
{
    if (!a.data)
        abort();
    return i * a.row_stride + j * a.col_stride;
}

static inline scalar get(view a, int64_t i, int64_t j)
{
    const int64_t at = index_of(a, i, j);

    switch (a.type) {
    case STRIA_FLOAT:
        return ((const float *)a.data)[at];
    case STRIA_DOUBLE:
        return ((const double *)a.data)[at];
    case STRIA_COMPLEX_FLOAT:
        return ((const float complex *)a.data)[at];
    case STRIA_COMPLEX_DOUBLE:
        return ((const scalar *)a.data)[at];
    default:
        return (double)((const int64_t *)a.data)[at];
    }
}

/* A real matrix takes the real part. */
static inline void put(view a, int64_t i, int64_t j, scalar value)
{
    const int64_t at = index_of(a, i, j);

    switch (a.type) {
    case STRIA_FLOAT:
        ((float *)a.data)[at] = (float)creal(value);
        break;
    case STRIA_DOUBLE:
        ((double *)a.data)[at] = creal(value);
        break;
    case STRIA_COMPLEX_FLOAT:
        ((float complex *)a.data)[at] = (float complex)value;
        break;
    case STRIA_COMPLEX_DOUBLE:
        ((scalar *)a.data)[at] = value;
        break;
    default:
        ((int64_t *)a.data)[at] = (int64_t)creal(value);
    }
}

/* Element k of a column of integers. */
static inline int64_t integer_at(view a, int64_t k)
{
    return ((const int64_t *)a.data)[k * a.row_stride];
}

void assign(view to, view from);
void scale_by(view a, scalar factor);

view zeros(stria_type type, int64_t rows, int64_t cols);
view identity(stria_type type, int64_t n);
view converted(view a, stria_type type);
view duplicate(view a);
view conjugated(view a);

/* `values` lists the rows one after another. */
view from_rows(stria_type type, int64_t rows, int64_t cols, const double *values);

/* Real and imaginary parts uniform in [-1, 1). */
view random_matrix(stria_type type, int64_t rows, int64_t cols);

/* The same with a diagonal large enough for elimination without pivoting. */
view dominant_matrix(stria_type type, int64_t rows, int64_t cols);

/* Singular values that fall geometrically from 1 to 1 / condition. */
view conditioned_matrix(stria_type type, int64_t rows, int64_t cols, double condition);

/* Entries of modulus 0 or 1 that stay so throughout elimination. Every operation is therefore
 * exact, and nearly every pivot is a tie between distant rows. The rank is full if rows >= cols. */
view tied_matrix(stria_type type, int64_t rows, int64_t cols);

/* The kinds of general matrix that LAPACK's own tests use. */
typedef enum matrix_kind {
    KIND_DIAGONAL,
    KIND_UPPER,
    KIND_LOWER,
    KIND_WELL_CONDITIONED,
    KIND_FIRST_COLUMN_ZERO,
    KIND_LAST_COLUMN_ZERO,
    KIND_LAST_HALF_ZERO,
    KIND_HALF_THE_DIGITS,
    KIND_NEARLY_SINGULAR,
    KIND_NEAR_UNDERFLOW,
    KIND_NEAR_OVERFLOW,
    KIND_COUNT
} matrix_kind;

view lapack_matrix(matrix_kind kind, stria_type type, int64_t rows, int64_t cols);

#endif
