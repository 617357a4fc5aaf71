/* A large model's sparse LU factorization as PTX; see assembly.h. Every address is a constant, so a
 * thread has dozens of loads on their way at once. */
#ifndef STRIA_DYNAMICS_ODE_LU_ASSEMBLY_H
#define STRIA_DYNAMICS_ODE_LU_ASSEMBLY_H

#include "dynamics/model/ordering.h"
#include "stria/stria.h"

#include <stdio.h>

/* Writes eliminate_in_order(a, growth) and substitute_in_order(a, b), for arrays in a thread's
 * workspace. The first returns the pivot_faults that it finds, and b has only the rows of the
 * `states`. `places` is n x n: the entries' numbers, or -1. False if memory ran out. */
bool emit_lu_assembly(FILE *to, const lu_pattern *p, const int *places, int states,
                      stria_type type);

#endif
