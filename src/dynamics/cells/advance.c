/* A call that steps: its arguments, what must come before the first step, and its end. */
#include "dynamics/cells/control/control.h"

#include "core/arguments.h"
#include "core/context.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#define MOST_STEPS 1e15

static moment present_moment(const stria_cells *cells)
{
    return (moment){.time = time_after(cells, cells->clock.steps),
                    .step = cells->options.step,
                    .from = &cells->states,
                    .to = &cells->scratch};
}

/* A cell's first state that is not finite, or -1. */
static int find_non_finite_state(const cells_call *call, int64_t cell)
{
    const stria_cells *cells = call->cells;
    const int states = state_count(cells->model);
    double copied[MOST_CELL_STATES] = {0};
    const view own = packed(copied, cells->options.type, 1, states);

    download(call->q,
             rows(fields_in(cells, &cells->states, between(0, states)), between(cell, cell + 1)),
             own);

    const entry_at bad = find_out_of_range(own, DBL_MAX, true);
    return bad.row < 0 ? -1 : (int)bad.col;
}

static bool make_consistent(cells_call *call)
{
    stria_cells *cells = call->cells;

    if (cells->is_consistent)
        return !failed(call->q);
    prepare_plan(cells, call->q, PLAN_CONSISTENT);
    run_plan(cells, call->q, PLAN_CONSISTENT, present_moment(cells));

    cell_failure failure = take_failure(cells, call->q, PLAN_CONSISTENT);
    cells->is_consistent = !failure.outcome && !failed(call->q);
    if (cells->is_consistent)
        swap_buffers(&cells->states, &cells->scratch);
    if (failure.outcome) {
        failure.state = find_non_finite_state(call, failure.cell);
        failure.outcome = failure.state < 0 ? STRIA_OUTCOME_INCONSISTENT : STRIA_OUTCOME_NON_FINITE;
        note_failure(call, failure);
    }
    return cells->is_consistent;
}

/* A solve spreads a NaN to all its unknowns. The rates at the step's two ends may tell whose it is.
 */
static void blame_rate(cells_call *call)
{
    stria_cells *cells = call->cells;
    moment when = present_moment(cells);

    prepare_plan(cells, call->q, PLAN_RATES);
    for (int end = 0; end < 2; end++) {
        run_plan(cells, call->q, PLAN_RATES, when);

        const cell_failure failure = take_failure(cells, call->q, PLAN_RATES);
        if (failure.outcome == STRIA_OUTCOME_NON_FINITE &&
            failure.cell == call->report.failed_cell) {
            note_failure(call, failure);
            return;
        }
        when.time += is_adaptive(cells) ? 4 * least_step(cells, when.time) : when.step;
    }
}

static void run_call(cells_call *call)
{
    stria_cells *cells = call->cells;

    start_cells(cells, call->q);
    prepare_plan(cells, call->q, PLAN_STEP);
    (is_adaptive(cells) ? prepare_adaptive_steps : prepare_watch)(cells, call->q);
    if (!make_consistent(call))
        return;
    cells->progress = 0;
    take_snapshot(call);
    (is_adaptive(cells) ? take_adaptive_steps : take_fixed_steps)(call);
    if (!failed(call->q) && !deliver_snapshot(call))
        cancel_by_snapshot(call);
    if (call->report.outcome == STRIA_OUTCOME_NON_FINITE &&
        cells->options.method != STRIA_CELLS_RULES)
        blame_rate(call);
    sync_queue(call->q);
}

/* A call that `most` cuts short ends after a whole step. */
static bool count_fixed_steps(cells_call *call, int64_t most)
{
    const stria_cells *cells = call->cells;
    const double step = cells->options.step;

    call->to = fmin(call->to, time_after(cells, call->first + most));

    const double slack = time_slack(cells, call->to);
    const double count = fmax(ceil((call->to - time_after(cells, call->first) - slack) / step), 0);
    if (count > MOST_STEPS || 2 * slack > step)
        return reject(cells->context, "a step of %g is too small for the time %g", step, call->to);
    call->last = call->first + (int64_t)count;
    call->ends_short = time_after(cells, call->last) - call->to > slack;
    return true;
}

static bool count_steps(cells_call *call, int64_t most)
{
    const stria_cells *cells = call->cells;
    const bool is_limited = most <= (int64_t)MOST_STEPS;
    const double slack = isfinite(call->to) ? time_slack(cells, call->to) : 0;

    if (most < 0)
        return reject(cells->context, "steps cannot be %" PRId64, most);
    if (!(call->to >= time_after(cells, cells->clock.steps) - slack) ||
        (isinf(call->to) && !is_limited))
        return reject(cells->context, "cannot step to %g from the time %.10g", call->to,
                      cells->clock.time);
    most = is_limited ? most : 2 * (int64_t)MOST_STEPS;
    call->from = cells->clock.time;
    call->first = cells->clock.steps - cells->anchor.is_behind;
    call->last = call->first + most;
    return is_adaptive(cells) || count_fixed_steps(call, most);
}

static stria_status advance(cells_call *call, int64_t steps, const stria_cells_output *output)
{
    stria_cells *cells = call->cells;
    double ends[AXES][2];

    if (output && !take_sized(cells->context, "output", &call->output, output))
        return STRIA_BAD_ARGUMENT;
    if ((output && !check_output(cells, &call->output)) || !count_steps(call, steps) ||
        !find_intervals(cells, ends))
        return STRIA_BAD_ARGUMENT;
    if (cells->model->features & STRIA_MODEL_EDGES && !cells->connections.are_given)
        return stria_fail(cells->context, STRIA_BAD_ARGUMENT,
                          "the model has a sum() over edges, but none have been given");
    call->q = begin_call(cells->context, cells->engine);
    run_call(call);

    const stria_status status = end_call(cells->context, cells->engine);
    if (call->report.failed_cell >= 0)
        return report_failure(cells, ends, &call->report);
    call->report.outcome = status == STRIA_OK ? STRIA_OUTCOME_REACHED : STRIA_OUTCOME_INTERRUPTED;
    return status;
}

stria_status stria_cells_advance_by(stria_cells *cells, int64_t steps, double to,
                                    const stria_cells_output *output, stria_cells_report *report)
{
    if (!cells || (report && !check_sized(cells->context, "report", report)))
        return STRIA_BAD_ARGUMENT;

    cells_call call = {.cells = cells,
                       .to = to,
                       .output.size = sizeof call.output,
                       .report = {.size = sizeof call.report,
                                  .outcome = STRIA_OUTCOME_INTERRUPTED,
                                  .failed_cell = -1,
                                  .failed_state = -1}};
    call.report.status = advance(&call, steps, output);
    if (report) {
        complete_report(cells, &call.report);
        store_sized(report, &call.report);
    }
    return call.report.status;
}

stria_status stria_cells_advance(stria_cells *cells, double to, const stria_cells_output *output,
                                 stria_cells_report *report)
{
    return stria_cells_advance_by(cells, INT64_MAX, to, output, report);
}
