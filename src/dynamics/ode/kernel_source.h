/* The source of a model's GPU kernel. */
#ifndef STRIA_DYNAMICS_ODE_KERNEL_SOURCE_H
#define STRIA_DYNAMICS_ODE_KERNEL_SOURCE_H

#include "dynamics/model/model.h"
#include "dynamics/ode/methods.h"

#define KERNEL_ENTRY "advance_kernel"

typedef struct kernel_shape {
    int group;        /* threads that share a system */
    int threads;      /* of a block */
    int shared_bytes; /* of a block */
    int far_columns;  /* of a group's matrix, which are in global memory */
    int spare_bytes;  /* that those take */
} kernel_shape;

kernel_shape choose_shape(const stria_model *model, const method *how, stria_type type,
                          int shared_limit);

/* The caller frees it. NULL if memory ran out. */
char *kernel_source(const stria_model *model, const method *how, bool adaptive, stria_type type,
                    kernel_shape shape);

#endif
