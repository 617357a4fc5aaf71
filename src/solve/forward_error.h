/* A bound on the error of the answer:  |x - exact| <= |A^-1| (|r| + rounding in r). */
#ifndef STRIA_SOLVE_FORWARD_ERROR_H
#define STRIA_SOLVE_FORWARD_ERROR_H

#include "solve/refine.h"

/* For each row, the largest |y| and |r| of any right-hand side, relative to that side's |x|. One
 * estimate then covers them all. */
typedef struct envelope {
    double *y, *r;
} envelope;

/* How many roundings of |A| |x| a computed residual is taken to be off by. Errors in a sum of n
 * terms grow as its square root, except by design. */
static inline double roundings_in_residual(int64_t n)
{
    return 1 + sqrt((double)n);
}

envelope start_envelope(linear_system *s);
void widen_envelope(const linear_operator *op, envelope e, const refinement *block);

/* The bound, relative to |x| in the infinity norm. It uses up the envelope. */
double bound_forward_error(const linear_operator *op, envelope e);

#endif
