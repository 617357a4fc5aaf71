/* Euler steps on the accumulator machine of coupled cells: systems are cells with no neighbours.
 * Such a step is bound by its stores, and on that machine most values never reach memory. */
#ifndef STRIA_DYNAMICS_ODE_CPU_EULER_TILES_H
#define STRIA_DYNAMICS_ODE_CPU_EULER_TILES_H

#include "backend/cpu/scalar.h"
#include "dynamics/cells/cpu/code.h"

#define run_euler_tiles KERNEL(euler_tiles)

/* Takes `count` steps in WIDEST_TILE lanes, with the two tables of operands in turn. Each leads
 * from the states that the other leads to. Both are left as they were. */
void run_euler_tiles(const cpu_code *code, real **first, real **second, int count);

#endif
