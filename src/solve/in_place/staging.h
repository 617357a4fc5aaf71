/* What the in-place calls share: memory for arguments that are not where the call runs. */
#ifndef STRIA_SOLVE_IN_PLACE_STAGING_H
#define STRIA_SOLVE_IN_PLACE_STAGING_H

#include "core/placement.h"
#include "out_of_core/plan.h"

typedef struct staging {
    buffer matrix, pivots, zero_pivot, right_side;
    placement where; /* of the last call */
    bool repeatable; /* `auto` gave that call to the GPU, and its matrices are still as they were */
} staging;

/* The context's, or NULL with the message set. */
staging *staging_of(stria_context *context);
void clear_staging(void *state);

/* An array of `count` integers, or nothing if it is NULL. */
operand integers(const char *name, const int64_t *data, int64_t count);

/* For the choice of a device: the operations in solving with two triangles of `factors`. It is 0
 * for so few right-hand sides that the CPU solves them before the factors could be moved. */
double solve_flops(view factors, view b);

/* For factoring `a`, or for solving with it if there are right-hand sides. The others need the
 * context to have its staging. */
problem in_place_problem(const stria_context *context, view a, int64_t nrhs);
workload in_place_workload(stria_context *context, const problem *d, double flops);

/* As place(), into the `where` of the context's staging. */
stria_status place_in_place(stria_context *context, workload work, operand *const operands[],
                            int count);

/* Comes before the call first writes to a matrix in host memory. */
void begin_overwriting(staging *workspace, queue q);

/* Whether the matrix has to pass through the GPU a slab at a time, and if so how. It also gives
 * int8 products their allowance. */
bool plan_streaming(stria_context *context, queue q, const operand *matrix, const problem *d,
                    memory_plan *plan);

#endif
