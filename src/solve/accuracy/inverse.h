/* A large inverse, checked in n^2 operations. */
#ifndef STRIA_SOLVE_ACCURACY_INVERSE_H
#define STRIA_SOLVE_ACCURACY_INVERSE_H

#include "solve/accuracy/forward_error.h"

/* X <- A^-1, with its backward error (the root mean square over its columns) and its forward error.
 * False, with X unspecified, unless the factors are stable and the check leaves no doubt: A X = I
 * must then be solved and checked column by column. */
bool checked_inverse(scaled_system *s, view x, double *backward, forward_error *forward);

#endif
