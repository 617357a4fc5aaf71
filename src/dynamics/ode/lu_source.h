/* A sparse LU factorization as source text, for gpu/jit/ode/sparse_lu.cuh. */
#ifndef STRIA_DYNAMICS_ODE_LU_SOURCE_H
#define STRIA_DYNAMICS_ODE_LU_SOURCE_H

#include "dynamics/model/ordering.h"

#include <stdio.h>

/* Writes the table PLACES, of the entry at each position or -1. If it is `unrolled`, the functions
 * eliminate_in_order() and substitute_in_order() follow, and else tables of their steps. False if
 * memory ran out. */
bool emit_sparse_lu(FILE *to, const lu_pattern *p, bool unrolled);

#endif
