/* The types that shared/stepper.h asks of the CPU, and then that header's arithmetic. */
#ifndef STRIA_STEPPER_CPU_STATE_H
#define STRIA_STEPPER_CPU_STATE_H

#include "stepper/cpu/engine.h"
#include "stepper/cpu/lanes_lu.h"

#define SHARED static inline
#define UNROLLED

typedef lanes *vector;

/* The arguments of a callback. */
typedef struct wide_arrays {
    double *y, *p, *result;
} wide_arrays;

typedef struct platform {
    const cpu_job *run;
    lanes *parameters, *slots;
    lanes_lu lu; /* with the blocked LU, only its matrix is used */
    wide_arrays wide;
} platform;

#include "stepper/shared/advance.h"

#endif
