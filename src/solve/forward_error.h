/* A bound on the error of the answer:  |x - exact| <= |A^-1| (|r| + rounding in r). */
#ifndef STRIA_SOLVE_FORWARD_ERROR_H
#define STRIA_SOLVE_FORWARD_ERROR_H

#include "solve/refine.h"

/* For each row, the largest |y| and |r| of any right-hand side, relative to that side's |x|. One
 * estimate then covers them all. */
typedef struct envelope {
    double *y, *r;
} envelope;

/* Both are relative to |x| in the infinity norm. */
typedef struct forward_error {
    double bound;  /* allows for all the rounding that may hide in the computed residual */
    double likely; /* allows for one rounding of the data */
} forward_error;

envelope start_envelope(linear_system *s);
void widen_envelope(const linear_operator *op, envelope e, const refinement *block);

/* This uses up the envelope. */
forward_error bound_forward_error(const linear_operator *op, envelope e);

#endif
