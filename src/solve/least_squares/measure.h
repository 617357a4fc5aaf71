/* The norms of the columns of M and B, and the scales that follow from them. A NaN or Inf fails the
 * call, with its position. */
#ifndef STRIA_SOLVE_LEAST_SQUARES_MEASURE_H
#define STRIA_SOLVE_LEAST_SQUARES_MEASURE_H

#include "solve/least_squares/problem.h"

/* Scales each column of B to a length near 1. */
void scale_right_hand_sides(lstsq_problem *ls);

/* Takes a block of M into the norms of its columns. */
void measure_block(const lstsq_problem *ls, view block);

/* After all blocks: sets S, and scales M as a whole if its squares are out of range. Returns
 * whether they are in range now. */
bool choose_scales(lstsq_problem *ls);

/* Makes `r`, whose upper triangle is the R of M, the problem's factor: that of M S. */
void adopt_triangle(lstsq_problem *ls, view r);

/* Gives all columns one scale, so that R has the singular values of M but for a factor. */
void scale_uniformly(lstsq_problem *ls);

#endif
