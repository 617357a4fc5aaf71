/* The right-hand sides, a block at a time: into the scaled system, through refinement, and out. */
#ifndef STRIA_SOLVE_RIGHT_HAND_SIDES_H
#define STRIA_SOLVE_RIGHT_HAND_SIDES_H

#include "solve/linear_system.h"

/* A matrix in the back end's memory, or else in the host's. */
typedef struct located {
    view matrix;
    bool resident;
} located;

/* Fails at the first NaN or Inf in `b`, before long work is done for nothing. Where a wait would
 * cost more than it could save, that is left to the solve. */
void check_right_hand_sides(linear_system *s, located b);

/* Solves op(A) X = B into `x`. A `b` with no data is the identity. */
solve_outcome solve_right_hand_sides(linear_system *s, stria_operation operation, located b,
                                     located x);

#endif
