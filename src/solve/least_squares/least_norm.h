/* The answer of least norm for a wide A, from R and passes over M. */
#ifndef STRIA_SOLVE_LEAST_SQUARES_LEAST_NORM_H
#define STRIA_SOLVE_LEAST_SQUARES_LEAST_NORM_H

#include "solve/least_squares/problem.h"

/* Finds X, refines it, and measures its residuals. `contraction` is as for corrections_for(). */
void solve_for_least_norm(lstsq_problem *ls, double contraction);

#endif
