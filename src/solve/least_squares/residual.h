/* The passes over M that form residuals, and with them refine the answer for a tall A. */
#ifndef STRIA_SOLVE_LEAST_SQUARES_RESIDUAL_H
#define STRIA_SOLVE_LEAST_SQUARES_RESIDUAL_H

#include "solve/least_squares/problem.h"

enum { MOST_CORRECTIONS = 4 };

/* The corrections that reach working precision, if random vectors shrank to `contraction` in one.
 * It is MOST_CORRECTIONS + 1 if no fewer do. */
int corrections_for(const lstsq_problem *ls, double contraction);

/* B - M X in the rows `range`, which `block` holds of M. The caller may overwrite it. */
view residual_of(lstsq_problem *ls, view block, span range);

/* G <- G - conj(M^H r) for one block, without conjugating M. It changes `r`. */
void add_to_gradient(queue q, view block, view r, view g);

/* X <- X + (M^H M)^-1 M^H r, for the gradient that the problem's `correction` holds. */
void apply_correction(lstsq_problem *ls);

/* Applies that correction and any more that are needed, and then finishes. */
void refine_tall(lstsq_problem *ls, double contraction);

/* Makes a last correction in extended precision, if that pays, and measures the residuals. */
void finish_tall(lstsq_problem *ls);

#endif
