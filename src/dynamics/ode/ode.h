/* The inside of a stepper, and the parts of one call. */
#ifndef STRIA_DYNAMICS_ODE_ODE_H
#define STRIA_DYNAMICS_ODE_ODE_H

#include "backend/runtime_kernels.h"
#include "core/placement.h"
#include "dynamics/cells/cpu/code.h"
#include "dynamics/ode/blocked.h"
#include "dynamics/ode/kernel_source.h"
#include "dynamics/ode/shared/launch.h"
#include "dynamics/ode/shared/tableau.h"

/* A back end's own copies of what a call is given. */
typedef struct ode_buffers {
    buffer states, parameters, tables, times, samples, sample_times, tally, workspace;
} ode_buffers;

/* How the CPU lays systems over SIMD lanes: the engines of cpu/single.c, pack.c and euler.c. */
typedef enum cpu_mapping { MAPPING_SINGLE, MAPPING_PACK, MAPPING_EULER, MAPPINGS } cpu_mapping;

struct stria_ode {
    stria_context *context;
    const stria_model *model;
    const method *method;
    stria_ode_options options; /* without the arrays */
    int64_t systems;
    double *tolerances;      /* rtol for each state, then atol; 0 for the type's default */
    double earliest, latest; /* bounds on the systems' times */

    /* What the first call decides. */
    stria_type type;
    backend *integration_device; /* runs the time loop; NULL until then */
    backend *lu_device;          /* the same, or the GPU that factors for a loop on the CPU */
    char fallback[256];
    runtime_kernel *kernel;
    kernel_shape shape;
    kernel_traits traits;
    cpu_mapping mapping; /* if there is no kernel */
    cpu_code euler_step; /* for MAPPING_EULER */
    void *settings;      /* of the tolerances, in the states' type and on the host */
    buffer defaults_buffer;
    view defaults;        /* the model's parameters, as one row */
    const double *tables; /* their data, where the time loop runs */

    buffer records_buffer;
    view records;           /* systems x record_words(); on the CPU until the first call */
    backend *records_on;    /* NULL while there are none, as every system is at `earliest` */
    bool has_blank_records; /* on a GPU, until the first launch; see ode_launch */

    ode_buffers buffers;
    buffer window, window_times; /* on the host, for a caller who gives none */
    blocked_matrix blocked;
};

/* The arguments of stria_ode_advance(), and its progress. */
typedef struct ode_call {
    stria_ode *ode;
    operand states, parameters, samples, sample_times;
    stria_ode_output output;
    queue q; /* of the time loop */
    ode_launch launch;
    integer tally[TALLY_COUNT]; /* of the last launch */
    stria_ode_report report;
} ode_call;

static inline bool is_fixed_step(const stria_ode *ode)
{
    return ode->options.step > 0;
}

static inline bool is_every_atol_given(const stria_ode *ode)
{
    const int n = state_count(ode->model);

    for (int i = 0; i < n; i++)
        if (!(ode->tolerances[n + i] > 0))
            return false;
    return true;
}

/* How many systems the GPU steps at once. */
static inline int64_t resident_systems(const stria_ode *ode)
{
    return ode->traits.resident_blocks * (ode->shape.threads / ode->shape.group);
}

static inline int64_t record_words(const stria_ode *ode)
{
    return FIELD_GROWING_MODE(state_count(ode->model)) + 1;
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

/* device.c: chooses the back ends on the first call, and locates the operands on every one. */
stria_status choose_ode_device(ode_call *call);

/* Whether the model is small text, which a GPU kernel or SIMD lanes can step. */
bool suits_kernel(const stria_ode *ode);
bool uses_blocked_lu(const stria_ode *ode);

/* records.c: brings the records to the back end of `q`, making them if there are none. */
void place_records(stria_ode *ode, queue q);

/* One word of a system's record. */
word read_field(const ode_call *call, int64_t system, int field);

/* STRIA_BAD_ARGUMENT, with a message, if any system is past the time `to`. */
stria_status check_none_past(stria_ode *ode, double to);

/* unfinished.c: tells of one system in the context's message, and returns STRIA_UNFINISHED. */
stria_status report_unfinished(const ode_call *call);

/* launch.c: runs call->launch once, and fills call->tally. */
void run_launch(ode_call *call);

/* The tries of each system that take a GPU as long as so many operations do. */
int64_t tries_within(const stria_ode *ode, double operations);

/* windows.c: runs the launches of a call, and hands over its samples. */
void run_windows(ode_call *call);

#endif
