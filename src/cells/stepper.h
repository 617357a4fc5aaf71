/* The inside of a stepper of coupled cells. */
#ifndef STRIA_CELLS_STEPPER_H
#define STRIA_CELLS_STEPPER_H

#include "backend/buffer.h"
#include "backend/queue.h"
#include "backend/runtime_kernels.h"
#include "cells/cpu/engine.h"
#include "cells/kernel_source.h"
#include "core/placement.h"

/* A pass, as its device runs it. */
typedef struct ready_pass {
    cell_job *job; /* with room for what follows it */
    cpu_code code;
    cell_kernel_shape shape;
    runtime_kernel *kernel;
    kernel_traits traits;
} ready_pass;

typedef struct schedule {
    plan plan;
    ready_pass *passes; /* NULL until the plan is made and compiled */
    double *slots;      /* for working out the uniform values */
} schedule;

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

struct stria_cells {
    stria_context *context;
    const stria_model *model;
    stria_cells_options options; /* with no defaults left */
    backend *engine;
    char fallback[256];
    int extent[AXES];
    int64_t count;
    int64_t stride; /* from one field to the next */

    buffer states[2];
    int present; /* which of those has the states */
    bool *is_set;
    double *parameters; /* those that do not vary */
    bool *varies;
    buffer *given; /* by parameter, and then the mask */
    connections connections;
    double *interval_slots;
    program intervals; /* the lower and the upper end of each axis */

    schedule schedules[PLAN_COUNT];
    bool is_started, is_settled; /* those plans have run since anything changed */
    cell_clock clock;
    int64_t handed_over;                   /* the count of steps at the last snapshot, or -1 */
    double step_seconds, delivery_seconds; /* as last measured, or 0 */

    buffer work, failure, workspace, staging, snapshot, host_snapshot;
};

/* When a plan runs. Its passes have the tickets from `ticket` down. */
typedef struct moment {
    double time, step;
    int64_t steps, ticket;
} moment;

typedef struct cells_call {
    stria_cells *cells;
    queue q;
    double to;
    int64_t first, last; /* the counts of steps at the call's two ends */
    bool ends_short;
    stria_cells_output output;
    view snapshot; /* that is waiting to be handed over, if it has data */
    stria_cells_report report;
} cells_call;

/* ---- options.c ---- */

/* Checks the model and the options, and fills in their defaults. */
bool complete_options(stria_context *context, const stria_model *model, stria_cells_options *o);

/* ---- device.c ---- */

/* Sets the stepper's engine and its fallback. */
stria_status choose_device(stria_cells *cells, const plan *step);

/* ---- snapshots.c ---- */

bool check_output(const stria_cells *cells, const stria_cells_output *output);

/* Copies the chosen states aside, if a snapshot is due. */
void take_snapshot(cells_call *call);

/* Returns whether the caller wants to go on. On the CPU it leaves the back end to the steps. */
bool hand_over(cells_call *call);

/* ---- stepper.c ---- */

/* The time after so many steps. */
double time_after(const stria_cells *cells, int64_t steps);

/* How far apart two times may be, and still count as one. */
double time_slack(const stria_cells *cells, double time);

/* Room for fields, which is all zeros when it is new. */
view reserve_fields(stria_cells *cells, queue q, buffer *room, int64_t count, const char *purpose);

/* The address of a field of a plan. */
void *address_of(const stria_cells *cells, input field);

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

stria_status locate_values(stria_cells *cells, operand *values);

/* Between an operand and a column-major view of the device's, in either direction. */
void move_values(stria_cells *cells, queue q, operand x, view fields, bool inward);

/* Ends a call that has done so. */
stria_status finish_moving(stria_cells *cells, queue q);

/* ---- schedule.c ---- */

/* Makes a plan for the present parameters, and checks it against the grid. */
stria_status plan_for(stria_cells *cells, plan_id id, plan *made);

/* Makes, compiles and finds room for a plan, unless that is done. */
void prepare_schedule(stria_cells *cells, queue q, plan_id id);

void run_schedule(stria_cells *cells, queue q, plan_id id, moment when);
void forget_schedule(stria_cells *cells, plan_id id);

/* Whether a cell has failed on the CPU. The GPU's passes see that for themselves. */
bool has_halted(const stria_cells *cells);

/* These states no longer take their initial values. */
void note_set(stria_cells *cells, span states);

/* Forgets any failure, and gives the mask and the states that are not set their values. */
void start_cells(stria_cells *cells, queue q);

/* ---- report.c ---- */

/* Tells where and when the report's failed cell is, and returns STRIA_UNFINISHED. */
stria_status report_failure(const stria_cells *cells, double ends[AXES][2],
                            stria_cells_report *report);

/* Adds what follows from the steps and their seconds, and what the stepper itself can tell. */
void complete_report(const stria_cells *cells, stria_cells_report *report);

/* ---- uniforms.c ---- */

/* Runs a program that reads only what all cells share. `slots` has room for the program's. */
void work_out(const stria_cells *cells, const program *p, moment when, double *slots,
              double *results);

/* ---- cpu/run.c ---- */

void run_on_cpu(stria_cells *cells, queue q, const cpu_pass *work);

#endif
