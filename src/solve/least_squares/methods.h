/* The two ways to R. Each leaves the answer in `x`, and the norms of its residuals. */
#ifndef STRIA_SOLVE_LEAST_SQUARES_METHODS_H
#define STRIA_SOLVE_LEAST_SQUARES_METHODS_H

#include "solve/least_squares/problem.h"

/* Measures M on the way. If they cannot be trusted it returns false, with the report's `fallback`
 * saying why. */
bool solve_normal_equations(lstsq_problem *ls);

/* For an M that has been measured. */
void solve_by_householder(lstsq_problem *ls);

/* For any M, whose order is the opposite of `gram`'s. The first sums -(M^H M)^T in the lower
 * triangle. The second leaves R^T there, and is false if a pivot is not positive. */
void add_to_gram_matrix(queue q, view block, view gram);
bool factor_gram_matrix(lstsq_problem *ls, view gram);

/* Stores the factor, before any pivoting, in the options' `triangle`. */
void deliver_triangle(lstsq_problem *ls);

#endif
