/* Norms, brought to the host. */
#ifndef STRIA_SOLVE_ACCURACY_NORMS_H
#define STRIA_SOLVE_ACCURACY_NORMS_H

#include "solve/accuracy/scaled_system.h"

/* One figure for each column, valid until the next measurement. Both are NULL after a failure. */
typedef struct column_figures {
    const double *largest, *sum;
} column_figures;

/* Of weights(i) |a(i, j)|; `weights` may have no data. */
column_figures measure_columns(scaled_system *s, view a, view weights);

/* The same for the columns of A, or of A^T. */
column_figures measure_matrix(scaled_system *s, bool transpose, view weights);

typedef struct matrix_figures {
    column_figures of_columns, of_rows;
} matrix_figures;

/* The first pass over A. NaN or Inf makes the call fail with its position. */
matrix_figures measure_whole_matrix(scaled_system *s, survey_request survey);

/* Makes the call fail with the position of the first NaN or Inf in `b`, if the largest moduli of
 * its columns show one. `b` starts at column `first` of the right-hand sides. */
void check_finite_columns(scaled_system *s, view b, const double *largest, int64_t first);

/* The largest of `count` figures, or NaN if there is one. */
double largest_of(const double *figures, int64_t count);

/* The largest of figures(i) factors(i). NULL factors are ones. */
long double largest_product(const double *figures, const double *factors, int64_t count);

/* A column of the back end as complex doubles on the host, valid until the next one is asked for;
 * NULL after a failure. */
double _Complex *fetch_vector(scaled_system *s, view x);

#endif
