/* The types that shared/stepper.h asks of the CPU, and then that header's arithmetic. */
#ifndef STRIA_DYNAMICS_ODE_CPU_STATE_H
#define STRIA_DYNAMICS_ODE_CPU_STATE_H

#include "dynamics/common/cpu/lanes_lu.h"
#include "dynamics/ode/cpu/engine.h"

/* Every method is in this one engine, which would be too large with all of it inlined. */
#undef SHARED
#define SHARED static inline
#define UNROLLED
#define CLEAR_BLOCK (LANES > 1 ? 64 : 1) /* a callback is never given NaN */

typedef lanes *vector;

/* The arguments of a callback. */
typedef struct callback_arrays {
    double *y, *p, *result;
} callback_arrays;

typedef struct platform {
    const cpu_launch *run;
    lanes *parameters, *slots;
    lanes *wide_values; /* the results of a program's wide part */
    wide_frame frame;
    lanes_lu lu; /* with the blocked LU, only its matrix is used */
    callback_arrays arguments;
} platform;

#include "dynamics/ode/shared/advance.h"

#endif
