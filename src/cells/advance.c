/* The time loop. Steps are taken in batches, between which the host looks for a failure. A snapshot
 * is copied aside after one batch, and handed over during the next. */
#include "cells/stepper.h"

#include "backend/clock.h"
#include "cells/tuning.h"
#include "core/arguments.h"
#include "core/context.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>

#define MOST_STEPS 1e15

typedef struct step_batch {
    cells_call *call;
    int64_t count;
    double seconds;
} step_batch;

/* Notes a failure in the report, and returns the passes that came before it. -1 if there is none.
 */
static int64_t find_failure(cells_call *call)
{
    const stria_cells *cells = call->cells;
    const integer *words = cells->failure.data;
    integer copied[FAILURE_WORDS] = {0};

    if (cells->engine->device != STRIA_DEVICE_CPU) {
        download(call->q, packed(words, STRIA_INT64, FAILURE_WORDS, 1),
                 packed(copied, STRIA_INT64, FAILURE_WORDS, 1));
        words = copied;
    }
    if (!words[FAILURE_TICKET])
        return -1;
    call->report.outcome = (stria_outcome)OUTCOME_OF_FAILURE(words[FAILURE_CELL]);
    call->report.failed_cell = CELL_OF_FAILURE(words[FAILURE_CELL]);
    return FIRST_TICKET - words[FAILURE_TICKET];
}

/* ---- Steps ---- */

/* It leaves the clock alone, which the host may be reading. */
static void *take_steps(void *shared)
{
    step_batch *b = shared;
    const cells_call *call = b->call;
    stria_cells *cells = call->cells;
    const int64_t passes = cells->schedules[PLAN_STEP].plan.count;
    const double begun = seconds_now();

    for (int64_t k = 0; k < b->count && !failed(call->q) && !has_halted(cells); k++) {
        const int64_t steps = cells->clock.steps + k;
        const double time = time_after(cells, steps);
        const bool is_short = call->ends_short && steps + 1 == call->last;

        run_schedule(cells, call->q, PLAN_STEP,
                     (moment){time, is_short ? call->to - time : cells->options.step, steps,
                              FIRST_TICKET - k * passes});
        cells->present ^= 1;
    }
    b->seconds = seconds_now() - begun;
    return NULL;
}

/* Each of these two takes a batch, hands any snapshot over, and returns whether to go on. */
static bool step_on_cpu(step_batch *b)
{
    const view snapshot = b->call->snapshot;
    pthread_t stepper;
    const bool overlaps = snapshot.data && bytes_in(snapshot) >= OVERLAPPED_SNAPSHOT_BYTES &&
                          pthread_create(&stepper, NULL, take_steps, b) == 0;
    const bool goes_on = hand_over(b->call);

    if (overlaps)
        (void)pthread_join(stepper, NULL);
    else if (goes_on)
        take_steps(b);
    else
        b->count = 0;
    return goes_on;
}

/* A snapshot may outlast the steps, which the device must then time. The profiler has its stamps.
 */
static bool step_on_gpu(step_batch *b)
{
    const queue q = b->call->q;
    const bool stamps = b->call->snapshot.data && !q.backend->profiler;
    const double begun = seconds_now();

    if (stamps)
        q.backend->ops->stamp(q, 0);
    take_steps(b);
    if (stamps)
        q.backend->ops->stamp(q, 1);

    const bool goes_on = hand_over(b->call);
    sync_queue(q);
    b->seconds =
        stamps && !failed(q) ? q.backend->ops->stamp_seconds(q.backend, 1) : seconds_now() - begun;
    return goes_on;
}

static int64_t batch_length(const cells_call *call)
{
    const stria_cells *cells = call->cells;
    const int64_t steps = cells->clock.steps;
    const int64_t every = call->output.every;
    const double seconds = fmax(BATCH_SECONDS, call->snapshot.data ? cells->delivery_seconds : 0);
    int64_t count = cells->engine->device == STRIA_DEVICE_CPU ? 1 : FIRST_GPU_BATCH;

    if (cells->step_seconds > 0)
        count = (int64_t)fmin(ceil(seconds / cells->step_seconds), INT32_MAX);
    if (call->output.receive)
        count = least(count, every - steps % every);
    return least(count, call->last - steps);
}

static void move_clock(cells_call *call, int64_t count)
{
    stria_cells *cells = call->cells;
    cell_clock *clock = &cells->clock;

    clock->steps += count;
    clock->time = clock->steps == call->last ? call->to : time_after(cells, clock->steps);
    if (clock->steps == call->last && call->ends_short)
        *clock = (cell_clock){call->to, call->to, call->last, call->last};
    note_set(cells, between(0, state_count(cells->model)));
}

/* Returns whether to go on. */
static bool run_batch(cells_call *call)
{
    stria_cells *cells = call->cells;
    const int present = cells->present;
    step_batch b = {call, batch_length(call), 0};
    const bool goes_on =
        (cells->engine->device == STRIA_DEVICE_CPU ? step_on_cpu : step_on_gpu)(&b);
    const int64_t passes = find_failure(call);
    const plan *step = &cells->schedules[PLAN_STEP].plan;
    int64_t taken = passes < 0 ? b.count : passes / step->count;

    if (passes >= 0 && step->passes[passes % step->count].guard)
        call->report.outcome = step->passes[passes % step->count].guard;

    /* The CPU runs out of memory, if it does, in its first step. */
    taken = failed(call->q) ? 0 : taken;
    cells->present = present ^ (int)(taken % 2);
    if (taken) {
        move_clock(call, taken);
        cells->step_seconds = b.seconds / (double)taken;
    }
    call->report.seconds += b.seconds;
    if (!goes_on)
        backend_fail(cells->engine, STRIA_CANCELLED, "cancelled by the snapshot callback");
    return passes < 0 && !failed(call->q);
}

static bool has_finite_states(const cells_call *call, int64_t cell)
{
    const stria_cells *cells = call->cells;
    const stria_type type = cells->options.type;
    const view states = stria_view(address_of(cells, (input){.kind = INPUT_OLD}), type,
                                   cells->count, state_count(cells->model), 1, cells->stride);
    double copied[MOST_CELL_STATES] = {0};
    view own = rows(states, between(cell, cell + 1));

    if (cells->engine->device != STRIA_DEVICE_CPU) {
        download(call->q, own, packed(copied, type, 1, own.cols));
        own = packed(copied, type, 1, own.cols);
    }
    return find_out_of_range(own, DBL_MAX, true).row < 0;
}

static bool settle(cells_call *call)
{
    stria_cells *cells = call->cells;

    if (cells->is_settled)
        return !failed(call->q);
    prepare_schedule(cells, call->q, PLAN_SETTLE);
    run_schedule(
        cells, call->q, PLAN_SETTLE,
        (moment){time_after(cells, cells->clock.steps), cells->options.step, 0, FIRST_TICKET});
    cells->is_settled = find_failure(call) < 0 && !failed(call->q);
    if (call->report.failed_cell >= 0)
        call->report.outcome = has_finite_states(call, call->report.failed_cell)
                                   ? STRIA_OUTCOME_INCONSISTENT
                                   : STRIA_OUTCOME_NON_FINITE;
    cells->present ^= cells->is_settled;
    return cells->is_settled;
}

static void run_call(cells_call *call)
{
    stria_cells *cells = call->cells;

    start_cells(cells, call->q);
    prepare_schedule(cells, call->q, PLAN_STEP);
    if (!settle(call))
        return;
    take_snapshot(call);
    while (cells->clock.steps < call->last && !failed(call->q) && run_batch(call)) {
        report_progress(&cells->context->options, call->q, "steps",
                        (double)(cells->clock.steps - call->first) /
                            (double)(call->last - call->first));
        take_snapshot(call);
    }
    if (!failed(call->q) && !hand_over(call))
        backend_fail(cells->engine, STRIA_CANCELLED, "cancelled by the snapshot callback");
    sync_queue(call->q);
}

/* ---- The call ---- */

static bool count_steps(cells_call *call)
{
    const stria_cells *cells = call->cells;
    const double slack = time_slack(cells, call->to);
    const double distance = call->to - time_after(cells, cells->clock.steps);
    const double count = fmax(ceil((distance - slack) / cells->options.step), 0);

    if (!isfinite(call->to) || distance < -slack)
        return reject(cells->context, "cannot step to %g from the time %.10g", call->to,
                      cells->clock.time);
    if (count > MOST_STEPS || 2 * slack > cells->options.step)
        return reject(cells->context, "a step of %g is too small for the time %g",
                      cells->options.step, call->to);
    call->first = cells->clock.steps;
    call->last = call->first + (int64_t)count;
    call->ends_short = time_after(cells, call->last) - call->to > slack;
    return true;
}

static stria_status advance(cells_call *call, const stria_cells_output *output)
{
    stria_cells *cells = call->cells;
    double ends[AXES][2];

    if (output && !take_sized(cells->context, "output", &call->output, output))
        return STRIA_BAD_ARGUMENT;
    if ((output && !check_output(cells, &call->output)) || !count_steps(call) ||
        !find_intervals(cells, ends))
        return STRIA_BAD_ARGUMENT;
    if (cells->model->features & STRIA_MODEL_EDGES && !cells->connections.are_given)
        return stria_fail(cells->context, STRIA_BAD_ARGUMENT,
                          "the model has a sum() over edges, but none have been given");
    call->q = begin_call(cells->context, cells->engine);
    run_call(call);
    call->report.steps = cells->clock.steps - call->first;

    const stria_status status = end_call(cells->context, cells->engine);
    if (call->report.failed_cell >= 0)
        return report_failure(cells, ends, &call->report);
    call->report.outcome = status == STRIA_OK ? STRIA_OUTCOME_REACHED : STRIA_OUTCOME_INTERRUPTED;
    return status;
}

stria_status stria_cells_advance(stria_cells *cells, double to, const stria_cells_output *output,
                                 stria_cells_report *report)
{
    if (!cells || (report && !check_sized(cells->context, "report", report)))
        return STRIA_BAD_ARGUMENT;

    cells_call call = {.cells = cells,
                       .to = to,
                       .output.size = sizeof call.output,
                       .report = {.size = sizeof call.report,
                                  .outcome = STRIA_OUTCOME_INTERRUPTED,
                                  .failed_cell = -1}};
    call.report.status = advance(&call, output);
    if (report) {
        complete_report(cells, &call.report);
        store_sized(report, &call.report);
    }
    return call.report.status;
}
