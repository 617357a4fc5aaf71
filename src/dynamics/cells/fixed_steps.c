/* The time loop of a given step. Steps are taken in batches, between which the host looks for a
 * failure and the watch does its work. A snapshot is copied aside after one batch, and handed over
 * during the next. */
#include "dynamics/cells/control/control.h"

#include "base/clock.h"
#include "dynamics/cells/tuning.h"

#include <math.h>

moment fixed_step(const cells_call *call, int64_t steps)
{
    const stria_cells *cells = call->cells;
    const double time = time_after(cells, steps);
    const bool is_short = call->ends_short && steps + 1 == call->last;

    return (moment){.time = time,
                    .step = is_short ? call->to - time : cells->options.step,
                    .steps = steps,
                    .has_noise = true,
                    .from = &cells->states,
                    .to = &cells->scratch};
}

void take_batch(step_batch *b)
{
    const cells_call *call = b->call;
    stria_cells *cells = call->cells;

    for (int64_t k = 0; k < b->count; k++) {
        moment when = fixed_step(call, cells->clock.steps + k);

        when.controls = cells->watch.is_armed ? cells->leap_controls : NULL;
        when.passes = k * cells->plans[PLAN_STEP].plan.count;
        run_plan(cells, call->q, PLAN_STEP, when);
        swap_buffers(&cells->states, &cells->scratch);
    }
}

/* A step that can be cancelled half way is a batch of its own, and so loses no other. */
static int64_t batch_length(const cells_call *call)
{
    const stria_cells *cells = call->cells;
    const int64_t steps = cells->clock.steps;
    const int64_t every = call->output.every;
    const double seconds = fmax(BATCH_SECONDS, call->snapshot.data ? cells->delivery_seconds : 0);
    int64_t count = cells->executor->first_batch;

    if (cells->step_seconds > 0)
        count = (int64_t)fmin(ceil(seconds / cells->step_seconds), INT32_MAX);
    if (call->output.receive)
        count = least(count, every - steps % every);
    return has_slices(cells) ? 1 : least(count, call->last - steps);
}

static void move_clock(cells_call *call, int64_t count)
{
    stria_cells *cells = call->cells;
    cell_clock *clock = &cells->clock;

    clock->steps += count;
    clock->time = clock->steps == call->last ? call->to : time_after(cells, clock->steps);
    if (clock->steps == call->last && call->ends_short)
        *clock = (cell_clock){call->to, call->to, call->last, call->last};
    call->report.steps += count;
    cells->progress = (double)call->report.steps / (double)(call->last - call->first);
    note_set(cells, between(0, state_count(cells->model)));
}

/* Returns whether to go on. */
static bool run_batch(cells_call *call, int64_t most)
{
    stria_cells *cells = call->cells;
    step_batch b = {call, least(batch_length(call), most), 0};
    const bool goes_on = cells->executor->run_batch(&b);
    cell_failure failure = take_failure(cells, call->q, PLAN_STEP);
    int64_t taken = failure.outcome ? failure.passes / cells->plans[PLAN_STEP].plan.count : b.count;

    /* The CPU runs out of memory, if it does, in its first step. */
    taken = failed(call->q) ? 0 : taken;
    if ((b.count - taken) % 2)
        swap_buffers(&cells->states, &cells->scratch);

    const double begun = seconds_now();
    const bool has_blown_up = continue_audit(call, taken);
    call->report.seconds += b.seconds + (seconds_now() - begun);
    if (taken) {
        move_clock(call, taken);
        cells->step_seconds = b.seconds / (double)taken;
    }
    if (note_leap(cells, failure))
        failure = (cell_failure){0};
    if (failure.outcome)
        note_failure(call, failure);
    if (!goes_on)
        cancel_by_snapshot(call);
    return !failure.outcome && !has_blown_up && !failed(call->q);
}

void take_fixed_steps(cells_call *call)
{
    stria_cells *cells = call->cells;

    while (cells->clock.steps < call->last && !failed(call->q)) {
        const double begun = seconds_now();
        const int64_t most = watch_next_steps(call);

        call->report.seconds += seconds_now() - begun;
        if (failed(call->q) || !run_batch(call, most))
            break;
        report_steps(cells, call->q);
        take_snapshot(call);
    }

    const double begun = seconds_now();
    if (!failed(call->q))
        conclude_watch(call);
    call->report.seconds += seconds_now() - begun;
}
