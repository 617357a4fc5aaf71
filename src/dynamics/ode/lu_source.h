/* The sparse LU factorization as source text; see gpu/jit/ode/sparse_lu.cuh. */
#ifndef STRIA_DYNAMICS_ODE_LU_SOURCE_H
#define STRIA_DYNAMICS_ODE_LU_SOURCE_H

#include "dynamics/ode/kernel_shape.h"

#include <stdio.h>

/* Writes the places of the entries, and the steps of the elimination and of a solve. False if
 * memory ran out. */
bool emit_sparse_lu(FILE *to, const kernel_spec *spec, kernel_shape shape);

#endif
