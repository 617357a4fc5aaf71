/* The choice of the scales R and C. */
#ifndef STRIA_SOLVE_ACCURACY_EQUILIBRATE_H
#define STRIA_SOLVE_ACCURACY_EQUILIBRATE_H

#include "solve/accuracy/norms.h"

/* The columns of `scales`. */
enum { ROW_FORWARD, COL_FORWARD, ROW_INVERSE, COL_INVERSE, SCALE_COLUMNS };

/* Measures A and chooses R and C. It fails on NaN or Inf. */
void equilibrate(scaled_system *s, row_and_column_norms found);

/* Whether a general matrix with those norms is to be scaled. */
bool is_badly_balanced(row_and_column_norms found, int64_t n);

/* Sets R and C to the identity, until adopt_scales() takes them from the forward columns of
 * `scales` on the host. */
void reset_scales(scaled_system *s);
void adopt_scales(scaled_system *s);

#endif
