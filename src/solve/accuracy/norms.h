/* Norms, brought to the host. */
#ifndef STRIA_SOLVE_ACCURACY_NORMS_H
#define STRIA_SOLVE_ACCURACY_NORMS_H

#include "solve/accuracy/scaled_system.h"

/* Two norms for each column, valid until the next measurement. Both are NULL after a failure. */
typedef struct norms_by_column {
    const double *largest, *sum;
} norms_by_column;

/* Of weights(i) |a(i, j)|; `weights` may have no data. */
norms_by_column measure_columns(scaled_system *s, view a, view weights);

/* The same for the columns of A, or of A^T. */
norms_by_column measure_matrix(scaled_system *s, bool transpose, view weights);

typedef struct row_and_column_norms {
    norms_by_column of_columns, of_rows;
} row_and_column_norms;

/* The first pass over A. NaN or Inf makes the call fail with its position. */
row_and_column_norms measure_whole_matrix(scaled_system *s, structure_request scan);

/* Makes the call fail with the position of the first NaN or Inf in `b`, if the largest moduli of
 * its columns show one. `b` starts at column `first` of the right-hand sides. */
void check_finite_columns(scaled_system *s, view b, const double *largest, int64_t first);

/* The largest of `count` values, or NaN if there is one. */
double largest_of(const double *values, int64_t count);

/* The largest of values(i) factors(i). NULL factors are ones. */
long double largest_product(const double *values, const double *factors, int64_t count);

/* A column of the back end as complex doubles on the host, valid until the next one is asked for;
 * NULL after a failure. */
double _Complex *fetch_vector(scaled_system *s, view x);

#endif
