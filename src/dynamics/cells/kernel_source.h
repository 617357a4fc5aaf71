/* The source text of a pass's GPU kernel, and how its threads are laid out. */
#ifndef STRIA_DYNAMICS_CELLS_KERNEL_SOURCE_H
#define STRIA_DYNAMICS_CELLS_KERNEL_SOURCE_H

#include "dynamics/cells/plan.h"
#include "dynamics/cells/shared/arguments.h"

#define CELL_KERNEL_ENTRY "pass_kernel"

typedef struct cell_kernel_request {
    const struct cell_pass *pass;
    const stria_model *model;
    stria_type type;
    lane_use use;
    const int *extent;
} cell_kernel_request;

typedef struct cell_kernel_shape {
    lane_use use;
    int threads;
    int cells;       /* of a thread */
    int block[AXES]; /* threads along each axis that have cells of their own */
} cell_kernel_shape;

cell_kernel_shape choose_cell_shape(const cell_kernel_request *request);

/* The text, which the caller frees, or NULL if memory ran out. */
char *cell_kernel_source(const cell_kernel_request *request, cell_kernel_shape shape);

/* The arguments' `group`, for a sparse matrix. */
int edge_group(int64_t edges, int64_t cells);

int64_t cell_blocks(cell_kernel_shape shape, const pass_arguments *arguments);

#endif
