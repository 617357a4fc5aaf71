/* The numerical rank of R, and its factors for a solution of least norm. */
#ifndef STRIA_SOLVE_LEAST_SQUARES_RANK_H
#define STRIA_SOLVE_LEAST_SQUARES_RANK_H

#include "solve/least_squares/problem.h"
#include "solve/least_squares/progress.h"

/* Estimates the spectra of the problem's R, and says whether it has full rank. */
bool has_full_rank(lstsq_problem *ls);

/* For an R that has not: pivots, finds the rank, and factors K. `c`, which is Q^H B or has no
 * columns, follows the changes of Q. */
void reveal_rank(lstsq_problem *ls, view c);

/* Factors `a` in place with the problem's workspace, which holds one factorization at a time. */
qr_work factor_in_workspace(lstsq_problem *ls, view a, progress_part part);

#endif
