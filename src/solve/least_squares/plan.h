/* The memory that a least-squares problem takes, and the blocks that it is cut into. These need
 * only the problem's sizes, and whether M is resident. */
#ifndef STRIA_SOLVE_LEAST_SQUARES_PLAN_H
#define STRIA_SOLVE_LEAST_SQUARES_PLAN_H

#include "core/placement.h"
#include "solve/least_squares/problem.h"

typedef struct pass_plan {
    bool loads;         /* M, which is not resident, is fetched once and kept */
    int64_t block_rows; /* of a pass, once it is loaded */
    int64_t stack_rows; /* that QR takes at once */
    int64_t bytes;
} pass_plan;

/* Checks the sizes and the type of A, and sets the problem's from them. */
bool set_sizes(lstsq_problem *ls, view a, int64_t nrhs);

/* The plan for that many bytes on the device that computes. If they are too few it takes more: the
 * least with which the problem can be solved. */
pass_plan plan_blocks(const lstsq_problem *ls, stria_device device, int64_t available);

/* Rows that are best fetched at once. */
int64_t streamed_rows(const lstsq_problem *ls);

workload lstsq_workload(const lstsq_problem *ls);

/* The message of a refusal, for printf: the memory's name, the bytes needed and those available. */
#define TOO_LITTLE_MEMORY                                                                          \
    "out of %s memory: this least-squares problem needs at least %" PRId64 " bytes, and %" PRId64  \
    " are available"

#endif
