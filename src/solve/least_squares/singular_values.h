/* The extreme singular values of the triangular factor, by a few steps of the power method. Each
 * estimate lies inside the spectrum, and nearly always within a factor of 2 of its end. */
#ifndef STRIA_SOLVE_LEAST_SQUARES_SINGULAR_VALUES_H
#define STRIA_SOLVE_LEAST_SQUARES_SINGULAR_VALUES_H

#include "solve/least_squares/problem.h"

/* Of R, and of R S^-1, before any pivoting. */
spectrum scaled_spectrum(lstsq_problem *ls);
spectrum unscaled_spectrum(lstsq_problem *ls);

/* Of R11, and of R11 K. */
double smallest_scaled_value(lstsq_problem *ls);
double smallest_unscaled_value(lstsq_problem *ls);

/* 0 for a matrix of zeros. */
static inline double rcond_of(spectrum s)
{
    return s.smallest < s.largest ? s.smallest / s.largest : s.largest > 0;
}

#endif
