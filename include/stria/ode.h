/* Time stepping for many independent copies of a model, or for one large one.
 *
 * A stepper keeps each system's time, step size, outcome and counters. The states are the caller's,
 * and may be changed between calls. Each system takes its own steps: its result does not depend on
 * the others. GPU work is ordered on the context's stream, and has finished when a call returns. */
#ifndef STRIA_ODE_H
#define STRIA_ODE_H

#include "stria/model.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stria_ode stria_ode;

typedef enum stria_ode_method {
    STRIA_ODE_DEFAULT = 0, /* Rodas5P */

    /* These choose their steps, unless `step` is set. */
    STRIA_ODE_RODAS5P = 1, /* stiff; Rosenbrock, order 5 */
    STRIA_ODE_RODAS3D = 2, /* stiff; Rosenbrock, order 3, at half the cost a step */
    STRIA_ODE_DOPRI5 = 3,  /* not stiff; explicit Dormand-Prince pair, order 5 */
    STRIA_ODE_BS5 = 8,     /* the same by Bogacki and Shampine, with fewer steps for an error */

    /* These need `step`. */
    STRIA_ODE_EULER = 4,          /* explicit, order 1 */
    STRIA_ODE_BACKWARD_EULER = 5, /* Newton iteration, order 1 */
    STRIA_ODE_TRAPEZOIDAL = 6,    /* Newton iteration, order 2 */
    STRIA_ODE_MIDPOINT = 7        /* Newton iteration, order 2, symplectic */
} stria_ode_method;

/* Start from `{.size = sizeof(stria_ode_options)}`: zero is the default of every other field.
 *
 * A step's error in state i, or the last correction of Newton's iteration, is compared with
 * atol + rtol |y_i|. The default atol is less for small states, as docs/ode.md tells. */
typedef struct stria_ode_options {
    size_t size;
    stria_ode_method method;
    double start;                /* the time at which every system starts */
    double rtol, atol;           /* 0 is 1e-6 and 1e-10 in double, 1e-4 and 1e-7 in float */
    const double *rtols, *atols; /* one for each state, or NULL; an entry of 0 is the value above */
    double step;                 /* a fixed step, with no error control */
    double first_step, max_step; /* of an adaptive run; 0 is an estimate, and no limit */
    int64_t max_steps; /* tries for a system in one call; 0 is 100,000, or no limit with `step` */
} stria_ode_options;

/* Takes `count` samples, from number `first` of the call on, laid out as in stria_ode_output and
 * valid until it returns. It is called on the caller's thread, and must not use the context.
 * Returning nonzero ends the call with STRIA_CANCELLED. */
typedef int (*stria_samples_fn)(void *data, int64_t first, int64_t count, stria_matrix values,
                                stria_matrix times);

/* Samples of the states along the way. Start from `{.size = sizeof(stria_ode_output)}`, and set
 * `at` or `every`, and `values` or `receive` or both. Sampling changes no step.
 *
 * Sample s of system i is row s * systems + i of `values`, so a row-major matrix is an array of
 * shape (samples, systems, states). A sample that a system does not reach is NaN. */
typedef struct stria_ode_output {
    size_t size;
    const double *at; /* on the host: `count` rising times, from the present to the call's end */
    int64_t count;
    int64_t every; /* sample the start, and after each so many steps, counted across calls */

    stria_matrix values; /* of the states' type, in host or GPU memory */
    stria_matrix times;  /* optional: a column of doubles, with the time of each row of `values` */

    /* With this, `values` is a window that is handed over whenever it is full, and at the end. If
     * `values` has no data, the library has a window of its own in host memory, row-major
     * without gaps, with times. */
    stria_samples_fn receive;
    void *data;
} stria_ode_output;

/* What one call did. Start from `{.size = sizeof(stria_ode_report)}`. */
typedef struct stria_ode_report {
    size_t size;
    stria_status status;
    stria_device device; /* CPU or GPU */
    int64_t systems;
    int64_t stopped;          /* systems whose stop condition holds */
    int64_t unfinished;       /* systems that neither stopped nor reached the end */
    int64_t first_unfinished; /* counting from 0, or -1 */
    int64_t samples;          /* the most that any system gave */
    int64_t steps, rejected, evaluations, factorizations; /* in all systems together */

    /* Of the GPU kernel, or 0: the threads that share a system, and what each of them holds. */
    int threads_per_system, registers, local_bytes;

    char method[128];   /* for people to read: "rodas5p in double, a thread a system" */
    char fallback[256]; /* why work that suits the GPU ran on the CPU, or "" */
} stria_ode_report;

/* What a stepper keeps of each system. Counters run from its start. */
typedef enum stria_ode_field {
    STRIA_ODE_TIME = 0,          /* double */
    STRIA_ODE_STEP = 1,          /* double: the next step to try, or 0 for the options' */
    STRIA_ODE_OUTCOME = 2,       /* int64: a stria_outcome */
    STRIA_ODE_STEPS = 3,         /* int64: accepted steps */
    STRIA_ODE_REJECTED = 4,      /* int64 */
    STRIA_ODE_EVALUATIONS = 5,   /* int64: of the rates */
    STRIA_ODE_FACTORIZATIONS = 6 /* int64: Jacobians formed and factored */
} stria_ode_field;

/* Makes a stepper for `systems` copies of a model. `options` may be NULL. Destroy it before its
 * model and its context. After a failure `*ode` is NULL. */
STRIA_API stria_status stria_ode_create(stria_context *context, const stria_model *model,
                                        int64_t systems, const stria_ode_options *options,
                                        stria_ode **ode);

/* Advances every system from its own time to the time `to`, which none may be past.
 *
 * `states` has a row for each system, is float or double, and is updated in place. `parameters` has
 * that type, and a row for each system, or one row for all, or no data for the model's defaults.
 * They may be in host or GPU memory, in either order. `output` and `report` may be NULL.
 *
 * Algebraic states are first made to satisfy their equations, and again after each switch or event.
 * An event's condition that holds when the call begins causes no event. The result is
 * STRIA_UNFINISHED if any system neither reached `to` nor stopped, and the message tells of the
 * first. After that, and after STRIA_CANCELLED, the states agree with the systems' times and a call
 * can go on from them.
 *
 * A stepper keeps the type and the device of its first call, which compiles its GPU kernel unless
 * the cache on disk has it. */
STRIA_API stria_status stria_ode_advance(stria_ode *ode, stria_matrix states,
                                         stria_matrix parameters, double to,
                                         const stria_ode_output *output, stria_ode_report *report);

/* Puts every system at the time `start`, with no history and counters of zero. */
STRIA_API stria_status stria_ode_restart(stria_ode *ode, double start);

/* Copies a field of every system to `values`, a column of the field's type in host memory, without
 * gaps. */
STRIA_API stria_status stria_ode_get(stria_ode *ode, stria_ode_field field, stria_matrix values);

/* Sets a field of every system from such a column as stria_ode_get() fills. A saved run continues
 * once its times and steps have been set. */
STRIA_API stria_status stria_ode_set(stria_ode *ode, stria_ode_field field, stria_matrix values);

/* Frees a stepper. NULL is allowed. */
STRIA_API void stria_ode_destroy(stria_ode *ode);

/* A stable lower-case name ("rodas5p"), or NULL for a value that has none, such as the default. The
 * methods are numbered from 1 without gaps. */
STRIA_API const char *stria_ode_method_name(stria_ode_method method);

#ifdef __cplusplus
}
#endif

#endif
