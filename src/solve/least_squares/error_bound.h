/* How far the answer can be trusted. docs/least-squares.md gives the bounds. */
#ifndef STRIA_SOLVE_LEAST_SQUARES_ERROR_BOUND_H
#define STRIA_SOLVE_LEAST_SQUARES_ERROR_BOUND_H

#include "solve/least_squares/problem.h"

/* Fills the report's diagnostics, and the temporary vector with the factors that unscale the
 * columns of X. It fails the call if X overflows. Returns the largest likely error, over the size
 * of X. */
double bound_errors(lstsq_problem *ls);

#endif
