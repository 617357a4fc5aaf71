/* Norms, brought to the host. */
#ifndef STRIA_SOLVE_MEASURE_H
#define STRIA_SOLVE_MEASURE_H

#include "solve/system.h"

/* One figure for each column, valid until the next measurement. Both are NULL after a failure. */
typedef struct column_figures {
    const double *largest, *sum;
} column_figures;

/* Of weights(i) |a(i, j)|; `weights` may have no data. */
column_figures measure_columns(linear_system *s, view a, view weights);

/* The largest modulus in `a`. NaN if there is one, or after a failure. */
double largest_modulus(linear_system *s, view a);

/* The same as measure_columns() with no weights, but NaN or Inf makes the call fail with the
 * position of the first one. `a` starts at column `first` of a matrix, or of its transpose. */
column_figures measure_finite(linear_system *s, const char *name, view a, int64_t first,
                              bool of_transpose);

/* The figures of A's columns and of its rows, in one pass over A. They stay valid until the next.
 */
typedef struct matrix_figures {
    column_figures of_columns, of_rows;
} matrix_figures;

/* The first pass. It fails on NaN or Inf, and takes the fingerprint if factors are saved. What it
 * has to read stays in the factors' cache, as far as that reaches, until the factors replace it. */
matrix_figures survey_matrix(linear_system *s);

/* Later ones: the columns of diag(weights) A, or of diag(weights) A^T. */
column_figures measure_matrix(linear_system *s, bool transpose, view weights);

/* The largest of `count` figures, or NaN if there is one. */
double largest_of(const double *figures, int64_t count);

/* A column of the back end as complex doubles on the host, valid until the next one is asked for;
 * NULL after a failure. */
double _Complex *fetch_vector(linear_system *s, view x);

#endif
