/* The inside of a stepper of coupled cells. */
#ifndef STRIA_DYNAMICS_CELLS_STEPPER_H
#define STRIA_DYNAMICS_CELLS_STEPPER_H

#include "backend/buffer.h"
#include "backend/queue.h"
#include "backend/runtime_kernels.h"
#include "core/placement.h"
#include "dynamics/cells/control/watch.h"
#include "dynamics/cells/cpu/engine.h"
#include "dynamics/cells/kernel_source.h"
#include "dynamics/common/host.h"

/* A pass, as its device runs it. */
typedef struct compiled_pass {
    pass_arguments *arguments; /* with room for what follows it */
    cpu_code code;
    cell_kernel_shape shape;
    runtime_kernel *kernel;
    kernel_traits traits;
} compiled_pass;

typedef struct compiled_plan {
    plan plan;
    compiled_pass *passes; /* NULL until the plan is made and compiled */
    double *slots;         /* for working out the uniform values */
} compiled_plan;

/* After n steps the time is origin + (n - origin_steps) h, which gathers no rounding. */
typedef struct cell_clock {
    double time, origin;
    int64_t steps, origin_steps;
} cell_clock;

typedef struct connections {
    bool are_given;
    cell_links links;
    int64_t count; /* of the edges of a sparse matrix */
    uint64_t checksum;
    buffer starts, senders, weights;
} connections;

/* The point from which adaptive steps go on: see <stria/cells.h>. */
typedef struct step_anchor {
    bool is_behind; /* the present states came by a side step. If not, they are the anchor's */
    double time;
    buffer states;
    double step; /* the first to try from there, or 0 at the start */

    double accepted; /* the step that passes, if that has been found; or 0 */
} step_anchor;

struct stria_cells {
    stria_context *context;
    const stria_model *model;
    stria_cells_options options; /* with no defaults left */
    backend *engine;
    const struct cell_executor *executor;
    char fallback[256];
    int extent[AXES];
    int64_t count;
    int64_t stride; /* from one field to the next */

    buffer states, scratch; /* a step fills the second, and then they change places */
    buffer halves;          /* the result of two half steps */
    bool *is_set;
    double *parameters; /* those that do not vary */
    bool *varies;
    buffer *given; /* by parameter, and then the mask */
    connections connections;
    double *interval_slots;
    program intervals; /* the lower and the upper end of each axis */

    compiled_plan plans[PLAN_COUNT];
    bool is_started, is_consistent; /* those plans have run since anything changed */
    cell_clock clock;
    int64_t delivered;                     /* the count of steps at the last snapshot, or -1 */
    double step_seconds, delivery_seconds; /* as last measured, or 0 */
    step_anchor anchor;
    error_watch watch;
    state_scale *scales;                 /* by state, for the watch */
    double *leap_limits, *leap_controls; /* likewise */
    buffer copy, reference;              /* two runs that it compares */
    double progress, progress_reported;  /* the call's fraction, and the time of its last report */

    cell_statistics (*measures)[MEASURE_KINDS]; /* by state, as last gathered */
    int64_t partial_count;                      /* the threads or blocks of the last such pass */
    buffer work, failure, workspace, staging, snapshot, host_snapshot, partials, host_partials;
};

/* When a plan runs, and on what. Its passes have the tickets from FIRST_TICKET - `passes` down. */
typedef struct moment {
    double time, step;
    int64_t steps, passes;
    bool has_noise;
    const buffer *from, *to; /* the old states and the new */
    const buffer *other;     /* see plan.h */
    const double *controls;  /* by state, or NULL for zeros; see there too */
} moment;

typedef struct cells_call {
    stria_cells *cells;
    queue q;
    double to;
    int64_t first, last; /* the counts of steps at the call's two ends */
    bool ends_short;
    double from;
    stria_cells_output output;
    view snapshot; /* that is waiting to be handed over, if it has data */
    event snapshot_taken;
    stria_cells_report report;
} cells_call;

typedef struct step_batch {
    cells_call *call;
    int64_t count;
    double seconds;
} step_batch;

/* What differs between the CPU and the GPU. A stepper chooses once. */
typedef struct cell_executor {
    int first_batch;     /* steps to take before their speed is known */
    int64_t slice_pairs; /* a larger sum over all pairs has slices, and may be cancelled between */

    /* False if host memory ran out. */
    bool (*compile)(const stria_cells *cells, const cell_pass *p, compiled_pass *r);

    /* The pass's arguments have been filled in. After a cell has failed it stores nothing. */
    void (*run)(stria_cells *cells, queue q, const cell_pass *p, compiled_pass *r);

    /* Calls take_batch() and deliver_snapshot(), side by side if it can, and times the steps.
     * Returns whether the caller wants to go on. */
    bool (*run_batch)(step_batch *b);

    /* The waiting snapshot in host memory. It has no data after a failure. */
    view (*fetch_snapshot)(cells_call *call);
} cell_executor;

extern const cell_executor cpu_executor, gpu_executor;

static inline bool is_adaptive(const stria_cells *cells)
{
    return cells->options.step == 0;
}

/* Adaptive steps leave the option open until they have seen a size. */
static inline double atol_of(const stria_cells *cells)
{
    return cells->options.atol > 0 ? cells->options.atol : default_atol(cells->options.type);
}

static inline void swap_buffers(buffer *a, buffer *b)
{
    const buffer kept = *a;

    *a = *b;
    *b = kept;
}

/* ---- options.c ---- */

/* Checks the model and the options, and fills in their defaults. */
bool complete_options(stria_context *context, const stria_model *model, stria_cells_options *o);

/* Whether some expression holds dt, so that another step would make another model. */
bool depends_on_step(const stria_model *model);

/* ---- device.c ---- */

/* Roughly, in one run of the plan. */
double operations_in(const stria_cells *cells, const plan *step);

/* Sets the stepper's engine, its executor and its fallback. */
stria_status choose_device(stria_cells *cells, const plan *step);

/* ---- fixed_steps.c ---- */

/* The step that follows so many in all. */
moment fixed_step(const cells_call *call, int64_t steps);

/* It leaves the clock alone, which another thread may be reading. */
void take_batch(step_batch *b);

void take_fixed_steps(cells_call *call);

/* ---- snapshots.c ---- */

bool check_output(const stria_cells *cells, const stria_cells_output *output);

/* Copies the chosen states aside, if a snapshot is due. */
void take_snapshot(cells_call *call);

/* Returns whether the caller wants to go on. On the CPU it leaves the back end to the steps. */
bool deliver_snapshot(cells_call *call);

/* Fails the call, as the snapshot callback asked. */
void cancel_by_snapshot(const cells_call *call);

/* ---- stepper.c ---- */

/* Its buffers on the device but those of `given`, numbered from 0; and then NULL. */
buffer *device_buffer(stria_cells *cells, int number);

/* The time after so many steps. */
double time_after(const stria_cells *cells, int64_t steps);

/* How far apart two times may be, and still count as one. */
double time_slack(const stria_cells *cells, double time);

/* Room for fields, which is all zeros when it is new. */
view reserve_fields(stria_cells *cells, queue q, buffer *storage, int64_t count,
                    const char *purpose);

/* The fields in such a buffer, a column for each. */
view fields_in(const stria_cells *cells, const buffer *storage, span which);

/* Makes the present states the start of all later steps, after a change. */
void drop_anchor(stria_cells *cells);

/* The ends of the grid's axes, at the present parameters. False, with a message, if one is empty.
 */
bool find_intervals(stria_cells *cells, double ends[AXES][2]);

/* ---- values.c ---- */

typedef struct entry_at {
    int64_t row, col;
    double value;
} entry_at;

/* The first entry of a host matrix that is above `limit` in size. NaN and Inf pass unless it
 * `must_be_finite`. Its row is -1 if there is none. */
entry_at find_out_of_range(view a, double limit, bool must_be_finite);

/* The stepper's type can hold the values of an operand in host memory. Weights must be finite. */
bool check_range(const stria_cells *cells, const operand *x, bool are_weights);

/* `values` is real, with a row for each cell; its columns are symbols from number `first` on. */
bool check_rows(const stria_cells *cells, view values, bool one_will_do);
bool check_symbols(const stria_cells *cells, stria_symbol_kind kind, int64_t first, view values);

stria_status locate_values(stria_cells *cells, operand *values);

/* Between an operand and a column-major view of the device's, in either direction. */
void move_values(stria_cells *cells, queue q, operand x, view fields, bool inward);

/* Ends a call that has done so. */
stria_status finish_moving(stria_cells *cells, queue q);

/* ---- compiled_plan.c ---- */

/* Makes a plan for the present parameters, and checks it against the grid. */
stria_status plan_for(stria_cells *cells, plan_id id, plan *made);

/* Makes, compiles and finds room for a plan, unless that is done. */
void prepare_plan(stria_cells *cells, queue q, plan_id id);

void run_plan(stria_cells *cells, queue q, plan_id id, moment when);
void forget_plan(stria_cells *cells, plan_id id);

/* Runs a pass over lines by the back end's batched solver. */
void solve_lines(const stria_cells *cells, queue q, const cell_pass *p);

lane_use use_of(const stria_cells *cells, const cell_pass *p);

/* Whether a step has a sum over all pairs that is taken in slices. */
bool has_slices(const stria_cells *cells);

/* Waits for the runs of a plan, and takes the record of their first failure, if there was one. */
cell_failure take_failure(stria_cells *cells, queue q, plan_id id);

/* Runs a plan that ends in a pass of statistics, and puts those in the stepper's measures. */
void gather_measures(stria_cells *cells, queue q, plan_id id, moment when);

/* Room for the statistics of so many threads or blocks. */
view reserve_partials(stria_cells *cells, const cell_pass *p, int64_t count);

/* These states no longer take their initial values. */
void note_set(stria_cells *cells, span states);

/* Forgets any failure, and gives the mask and the states that are not set their values. */
void start_cells(stria_cells *cells, queue q);

/* ---- report.c ---- */

void note_failure(cells_call *call, cell_failure failure);

/* Calls the progress callback, which may cancel the call. The second does so only now and then. */
void report_steps(stria_cells *cells, queue q);
void poll_progress(stria_cells *cells, queue q);

/* Tells where and when the report's failed cell is, and returns STRIA_UNFINISHED. */
stria_status report_failure(const stria_cells *cells, double ends[AXES][2],
                            stria_cells_report *report);

/* Adds what follows from the steps and their seconds, and what the stepper itself can tell. */
void complete_report(stria_cells *cells, stria_cells_report *report);

/* ---- uniforms.c ---- */

/* Runs a program that reads only what all cells share. `slots` has room for the program's. */
void evaluate_uniforms(const stria_cells *cells, const program *p, moment when, double *slots,
                       double *results);

#endif
