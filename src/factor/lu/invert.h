/* The inverse from LU factors (GETRI), in 4/3 n^3 operations. */
#ifndef STRIA_FACTOR_LU_INVERT_H
#define STRIA_FACTOR_LU_INVERT_H

#include "backend/backend.h"

/* X <- A^-1, from the factors P A = L U. `pivots` may be empty. `options` gives the progress
 * callback. Each column of X is what substitution would give for its column of the identity. */
void lu_invert(queue q, view lu, view pivots, view x, const stria_options *options);

#endif
