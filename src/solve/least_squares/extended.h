/* The gradient of a small problem in extended precision. One correction with it removes most of the
 * error that an ill-conditioned fit, such as that of a polynomial, has from the factorization. */
#ifndef STRIA_SOLVE_LEAST_SQUARES_EXTENDED_H
#define STRIA_SOLVE_LEAST_SQUARES_EXTENDED_H

#include "solve/least_squares/problem.h"

/* Whether a tall problem has digits to gain, and is small enough for the host's long doubles. */
bool repays_extended_precision(const lstsq_problem *ls);

/* Leaves the gradient at the present X in the problem's `correction`, as add_to_gradient() would.
 */
void form_extended_gradient(lstsq_problem *ls);

#endif
