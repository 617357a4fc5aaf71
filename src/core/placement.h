/* Where a call's arguments live, which back end runs it, and getting the one to the other. */
#ifndef STRIA_CORE_PLACEMENT_H
#define STRIA_CORE_PLACEMENT_H

#include "backend/buffer.h"
#include "core/crossovers.h"

typedef struct operand {
    const char *name;
    view matrix;
    bool on_gpu; /* set by locate() */
} operand;

/* Finds out where each operand lives. GPU memory is an error on a `device` that is the CPU. */
stria_status locate(stria_context *context, stria_device device, operand *const operands[],
                    int count);

/* What the choice of a device depends on. */
typedef struct workload {
    double flops;       /* real operations; 0 for work that does not repay moving its data */
    int64_t gpu_bytes;  /* GPU memory needed, beyond what the context holds for it already */
    bool in_double;     /* the operations are those of matrix products in double */
    int64_t mixed_rows; /* what is held against the crossover to float factors; 0 if it has none */
} workload;

/* Those of the context's machine, as far as it is known by now. */
crossovers crossovers_here(stria_context *context);

typedef struct placement {
    backend *engine;
    char fallback[160]; /* why a job that suits the GPU is on the CPU, or "" */
} placement;

/* Locates the operands and picks the back end, as `device` says. */
stria_status place(stria_context *context, stria_device device, workload work,
                   operand *const operands[], int count, placement *chosen);

/* Whether the back end of `q` can work on the operand where it is. */
bool is_resident(queue q, const operand *x);

/* The operand itself if it is resident, or else room for it in `workspace`. */
view stage_operand(queue q, const operand *x, buffer *workspace);

/* The same, holding the operand's values. */
view stage_in(queue q, const operand *x, buffer *workspace);

/* Stores `result`, which one of those two returned, in the operand. */
void stage_out(queue q, view result, const operand *x);

#endif
