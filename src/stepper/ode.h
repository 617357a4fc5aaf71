/* The inside of a stepper, and the parts of one call. */
#ifndef STRIA_STEPPER_ODE_H
#define STRIA_STEPPER_ODE_H

#include "backend/runtime_kernels.h"
#include "core/placement.h"
#include "stepper/blocked.h"
#include "stepper/kernel_source.h"
#include "stepper/shared/job.h"
#include "stepper/shared/tableau.h"

/* A back end's own copies of what a call is given. */
typedef struct ode_rooms {
    buffer states, parameters, times, samples, sample_times, tally, workspace;
} ode_rooms;

struct stria_ode {
    stria_context *context;
    const stria_model *model;
    const method *method;
    stria_ode_options options; /* without the arrays */
    int64_t systems;
    double *tolerances;      /* rtol for each state, then atol; 0 for the type's default */
    double earliest, latest; /* bounds on the systems' times */

    /* What the first call settles. */
    stria_type type;
    backend *looper;   /* runs the time loop; NULL until then */
    backend *factorer; /* the same, or the GPU that factors for a loop on the CPU */
    char fallback[256];
    runtime_kernel *kernel;
    kernel_shape shape;
    kernel_traits traits;
    buffer constants_room;
    view constants; /* the tolerances, then the default parameters */

    buffer records_room;
    view records;        /* systems x FIELD_COUNT; on the CPU until the first call */
    backend *records_on; /* NULL while there are none, as every system is at `earliest` */

    ode_rooms rooms;
    buffer window, window_times; /* on the host, for a caller who gives none */
    blocked_matrix blocked;
};

/* The arguments of stria_ode_advance(), and its progress. */
typedef struct ode_call {
    stria_ode *ode;
    operand states, parameters, samples, sample_times;
    stria_ode_output output;
    queue q; /* of the time loop */
    ode_job job;
    integer tally[TALLY_COUNT]; /* of the last launch */
    stria_ode_report report;
} ode_call;

static inline bool is_fixed_step(const stria_ode *ode)
{
    return ode->options.step > 0;
}

static inline strided strides_of(view a)
{
    return (strided){a.data, a.row_stride, a.col_stride};
}

/* checks.c: each returns false after setting a message. */
bool check_ode_options(stria_context *context, const stria_model *model,
                       const stria_ode_options *options);
bool check_ode_call(const ode_call *call);

/* The tolerance at `index` of ode->tolerances, with the type's default. */
double tolerance_at(const stria_ode *ode, stria_type type, int index);

/* settle.c: chooses the back ends on the first call, and locates the operands on every one. */
stria_status settle(ode_call *call);

/* Whether the model is small text, which a GPU kernel or SIMD lanes can step. */
bool suits_kernel(const stria_ode *ode);
bool uses_blocked_lu(const stria_ode *ode);

/* records.c: brings the records to the back end of `q`, making them if there are none. */
void place_records(stria_ode *ode, queue q);

/* STRIA_BAD_ARGUMENT, with a message, if any system is past the time `to`. */
stria_status check_none_past(stria_ode *ode, double to);

/* Tells of one system in the context's message, and returns STRIA_UNFINISHED. */
stria_status report_unfinished(const ode_call *call);

/* launch.c: runs call->job once, and fills call->tally. */
void launch_job(ode_call *call);

/* windows.c: runs the launches of a call, and hands over its samples. */
void run_windows(ode_call *call);

#endif
