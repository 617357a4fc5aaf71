/* Solving with a Cholesky factor (POTRS). */
#ifndef STRIA_FACTOR_CHOLESKY_SUBSTITUTE_H
#define STRIA_FACTOR_CHOLESKY_SUBSTITUTE_H

#include "backend/backend.h"

/* B <- op(A)^-1 B, where A = L L^H. */
void cholesky_substitute(queue q, stria_operation operation, view l, view b);

/* X <- A^-1. `options` gives the progress callback. */
void cholesky_invert(queue q, view l, view x, const stria_options *options);

#endif
