/* The types that shared/stepper.h asks of the CPU, and then that header's arithmetic. */
#ifndef STRIA_DYNAMICS_ODE_CPU_STATE_H
#define STRIA_DYNAMICS_ODE_CPU_STATE_H

#include "dynamics/common/cpu/lanes_eigenvalues.h"
#include "dynamics/common/cpu/lanes_lu.h"
#include "dynamics/ode/cpu/engine.h"
#include "dynamics/ode/cpu/sparse_lu.h"

/* Every method is in this one engine, which would be too large with all of it inlined. */
#undef SHARED
#define SHARED static inline
#define FORGET(x)
#define FORGET_MEMORY() (void)0
#define UNROLLED
#define ROLLED
#define STAGES_UNROLLED
#define CALL_FOR_STAGE(function, w, s) function(w, s)
#define HAS_CONSTANT_WEIGHTS false
#define LACKS_REGISTERS false
#define ROLLS_EVERY_LOOP false
#define ROWS_UNROLLED
#define LASTING_ROWS_UNROLLED
#ifndef ONLY_EULER
#define ONLY_EULER 0
#endif

#define CLEAR_STAGES 1

/* A callback is never given NaN. */
#define CLEAR_BLOCK (LANES == 1 && has_callbacks(w->own.run->model) ? 1 : 1024)

/* Step control has several of these for each lane, and the library's are calls. */
static inline double inline_fmin(double x, double y)
{
    return y < x || isnan(x) ? y : x;
}

static inline double inline_fmax(double x, double y)
{
    return y > x || isnan(x) ? y : x;
}

#define fmin inline_fmin
#define fmax inline_fmax

/* The arguments of a callback. */
typedef struct callback_arrays {
    double *y, *p, *result;
} callback_arrays;

/* See arnoldi.h. */
typedef struct krylov_space {
    lanes *units, *basis;
    lanes_hessenberg projection;
} krylov_space;

typedef struct platform {
    const cpu_launch *run;
    int states;
    register_file file;
    double (*wide)[LANES]; /* the registers of the model's programs in double */
    real **tile_tables[2]; /* see euler_steps.h */
    real *step_sizes;
    lanes *tiles;
    sparse_lu sparse;
    lanes_lu lu;                    /* with the blocked LU, only its matrix is used */
    bool is_pivoted[LANES], pivots; /* the sparse factors will not do: in that lane; in any */
    lanes *pivoted_solution;
    bool has_dropped_factors;
    krylov_space krylov;
    callback_arrays arguments;
} platform;

#include "dynamics/ode/shared/advance.h"

#endif
