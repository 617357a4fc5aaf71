/* The inverse from LU factors (GETRI). */
#ifndef STRIA_ADAPTERS_LAPACK_INVERT_H
#define STRIA_ADAPTERS_LAPACK_INVERT_H

#include "adapters/lapack/call.h"

/* Overwrites the factors in `a` with the inverse, and returns INFO. */
int invert(const call *c, view a, const int *ipiv);

#endif
