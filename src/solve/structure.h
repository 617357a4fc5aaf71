/* Finding out whether a matrix is Hermitian or triangular. */
#ifndef STRIA_SOLVE_STRUCTURE_H
#define STRIA_SOLVE_STRUCTURE_H

#include "solve/accuracy/norms.h"

/* The first pass over A, as measure_whole_matrix(). It also settles `s->structure`, and fetches the
 * diagonal of a matrix that has one. */
row_and_column_norms measure_with_structure(scaled_system *s);

/* False for nearly every general matrix. */
bool may_have_structure(row_and_column_norms found, int64_t n);

#endif
