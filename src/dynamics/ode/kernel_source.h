/* The source of a model's GPU kernel. */
#ifndef STRIA_DYNAMICS_ODE_KERNEL_SOURCE_H
#define STRIA_DYNAMICS_ODE_KERNEL_SOURCE_H

#include "dynamics/ode/kernel_shape.h"

#define KERNEL_ENTRY "advance_kernel"

/* The caller frees it. NULL if memory ran out. */
char *kernel_source(const kernel_spec *spec, kernel_shape shape);

#endif
