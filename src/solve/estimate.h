/* The 1-norm of an inverse, from a few solves. */
#ifndef STRIA_SOLVE_ESTIMATE_H
#define STRIA_SOLVE_ESTIMATE_H

#include "solve/system.h"

/* The matrix  diag(left) S^-1 diag(right),  with S^H in place of S if `adjoint`. The weights are on
 * the host, not negative, and NULL for ones. */
typedef struct weighted_inverse {
    const double *left, *right;
    bool adjoint;
} weighted_inverse;

/* A lower bound that is nearly always within a factor of 3; NaN or Inf if the solves overflow. */
long double estimate_norm(linear_system *s, weighted_inverse m);

#endif
