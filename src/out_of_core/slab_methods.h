/* LU and Cholesky on the left-looking schedule. Their work is for the whole matrix, but `a` in it
 * is not used. */
#ifndef STRIA_OUT_OF_CORE_SLAB_METHODS_H
#define STRIA_OUT_OF_CORE_SLAB_METHODS_H

#include "factor/cholesky/factor.h"
#include "factor/lu/factor.h"
#include "out_of_core/left_looking.h"

/* With partial pivoting over whole columns. */
void lu_by_slabs(slab_work work, const lu_work *lu);

/* The factors' store is `lower_only`. */
void cholesky_by_slabs(slab_work work, const cholesky_work *cholesky);

#endif
