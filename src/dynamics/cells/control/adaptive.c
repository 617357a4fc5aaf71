/* The time loop of adaptive steps. Their sequence follows from the start alone: a step that would
 * pass the call's end is left for the next call, and a shorter side step reaches the end. So a run
 * has the same bits however it is split into calls, or saved and resumed. */
#include "dynamics/cells/control/control.h"

#include "base/clock.h"
#include "dynamics/cells/tuning.h"
#include "dynamics/common/host.h"

#include <math.h>

/* The first step knows no time scale, and costs a try for each factor of 5 that it is out. */
#define FIRST_STEP 1e-6
#define LONGEST_STEP 1e30

/* A side step is shorter than one that passed, so it is refused only for a gross error. */
#define MOST_SIDE_ERROR 10.0

/* A run has stalled if, at the pace of its last so many steps, it would need so many more. */
enum { PACE_STEPS = 10000 };
#define MOST_STEPS_AHEAD 1e9

/* A small state lowers the default atol to this share of its size, and another atol in proportion.
 */
#define SMALL_SHARE 1e-4

/* States that rise from zero as a power of t have no right digit at first, so they lower it no more
 * than this. */
#define MOST_LOWERING 1e-10

/* The error of a state that hardly moves must be within this share of its motion, but rtol is
 * lowered no further than to the second. */
#define MOTION_SHARE 3e-3
#define LEAST_RTOL(type) ((type) == STRIA_FLOAT ? 1e-5 : 1e-10)

static double lowering_at(const stria_cells *cells, double size)
{
    return fmin(SMALL_SHARE * size / default_atol(cells->options.type), 1);
}

/* The default suits the first states. If all are zero, it is left open for as long as they stay
 * small. */
static void choose_atol(stria_cells *cells, queue q)
{
    double smallest = 1;

    if (cells->options.atol > 0 || cells->clock.steps > 0)
        return;
    compare_states(cells, q, &cells->states, &cells->states);
    for (int s = 0; s < state_count(cells->model); s++)
        if (size_of_state(cells, s) > 0)
            smallest = fmin(smallest, size_of_state(cells, s));
    if (!failed(q) && size_of_states(cells) > 0)
        cells->options.atol =
            fmax(smallest * default_atol(cells->options.type), least_atol(cells->options.type));
}

void prepare_adaptive_steps(stria_cells *cells, queue q)
{
    prepare_doubling(cells, q);
    prepare_plan(cells, q, PLAN_EXTRAPOLATE);
    prepare_plan(cells, q, PLAN_SATURATE);
    reserve_fields(cells, q, &cells->anchor.states, state_count(cells->model), "the anchor");
    choose_atol(cells, q);
}

/* An implicit step would damp a perturbation that is within rtol, though it may be about to grow,
 * as a Turing pattern does. Across a jump the error is as large as the motion, however short the
 * step. */
static double relative_tolerance(const stria_cells *cells, int state)
{
    const cell_statistics motion = cells->measures[state][MEASURE_MOTION];
    const double size = size_of_state(cells, state);
    const double least = LEAST_RTOL(cells->options.type) * size;
    const bool follows_motion = motion.count > 0 && unseen_change(cells, state, 1) == 0;

    return fmin(cells->options.rtol * size,
                follows_motion ? fmax(MOTION_SHARE * largest_of(motion), least) : INFINITY);
}

static double tolerance_of_state(const stria_cells *cells, int state)
{
    const symbol *own = &cells->model->symbols[STRIA_SYMBOL_STATE][state];
    const double size = size_of_state(cells, state);
    double atol = atol_of(cells);

    if (own->is_relative)
        atol *= lowering_at(cells, size + size_of_state(cells, own->seed));
    else if (cells->options.atol == 0)
        atol *= fmax(lowering_at(cells, size_of_states(cells)), MOST_LOWERING);
    if (own->has_own_scale)
        atol = fmin(atol, fmax(atol_of(cells), default_atol(cells->options.type)) *
                              fmax(lowering_at(cells, size), MOST_LOWERING));
    return fmax(atol, least_atol(cells->options.type)) + relative_tolerance(cells, state) +
           cells->measures[state][MEASURE_ROUNDING].highest;
}

static moment from_anchor(const stria_cells *cells)
{
    const step_anchor *anchor = &cells->anchor;

    return (moment){.time = anchor->is_behind ? anchor->time : cells->clock.time,
                    .step = anchor->step > 0 ? anchor->step : FIRST_STEP,
                    .steps = cells->clock.steps - anchor->is_behind,
                    .from = anchor->is_behind ? &anchor->states : &cells->states};
}

/* Makes `halves` the present states, as the end of the step from the anchor. */
static void finish_step(cells_call *call, moment when, double end, bool is_side_step)
{
    stria_cells *cells = call->cells;
    step_anchor *anchor = &cells->anchor;

    if (failed(call->q))
        return;
    if (is_side_step && !anchor->is_behind)
        swap_buffers(&anchor->states, &cells->states);
    swap_buffers(&cells->states, &cells->halves);
    anchor->is_behind = is_side_step;
    anchor->time = when.time;
    cells->clock = (cell_clock){end, end, when.steps + 1, when.steps + 1};
    cells->delivered = -1;
    call->report.steps++;
    note_set(cells, between(0, state_count(cells->model)));
}

static void take_side_step(cells_call *call, step_search *search)
{
    stria_cells *cells = call->cells;
    moment *when = &search->when;
    const span all = between(0, state_count(cells->model));
    int state = 0;

    when->step = call->to - when->time;
    if (when->step <= 2 * least_step(cells, when->time)) {
        copy(call->q, fields_in(cells, when->from, all), fields_in(cells, &cells->halves, all));
    } else if (!try_step(cells, call->q, plan_of_step(cells, call->q, *when), *when).outcome &&
               scaled_error(cells, search, &state) <= MOST_SIDE_ERROR) {
        extrapolate(cells, call->q, *when);
    } else {
        /* The longer step passed by chance. */
        cells->anchor.step = when->step / 2;
        cells->anchor.accepted = 0;
        call->report.rejected++;
        return;
    }
    finish_step(call, *when, call->to, true);
}

static void take_step(cells_call *call, step_search *search)
{
    stria_cells *cells = call->cells;
    step_anchor *anchor = &cells->anchor;
    moment *when = &search->when;

    *when = from_anchor(cells);
    if (when->time + fmax(anchor->accepted, 2 * least_step(cells, when->time)) > call->to) {
        take_side_step(call, search);
        return;
    }
    search->tries = 0;

    const cell_failure failure = find_step(cells, call->q, search);
    if (failed(call->q))
        return;
    call->report.rejected += search->tries - !failure.outcome;
    if (failure.outcome) {
        note_failure(call, failure);
    } else if (when->time + when->step > call->to) {
        anchor->accepted = when->step;
    } else {
        extrapolate(cells, call->q, *when);
        finish_step(call, *when, when->time + when->step, false);
        anchor->step = failed(call->q) ? anchor->step : search->next_step;
        anchor->accepted = 0;
        if (lowering_at(cells, size_of_states(cells)) == 1)
            cells->options.atol = atol_of(cells);
    }
}

/* As where a switch on a state flips back and forth. */
static void check_pace(cells_call *call, const step_search *search, double earlier)
{
    stria_cells *cells = call->cells;
    const double ahead =
        (call->to - cells->clock.time) / (cells->clock.time - earlier) * PACE_STEPS;
    int state = 0;

    if (fmin(ahead, (double)(call->last - cells->clock.steps)) <= MOST_STEPS_AHEAD)
        return;
    scaled_error(cells, search, &state);

    /* If the last step had no error, the cell that it moved most is named. */
    const bool has_error = largest_of(cells->measures[state][MEASURE_DIFFERENCE]) > 0;
    const int64_t cell = find_worst_cell(
        cells, call->q, state, has_error ? &cells->scratch : &cells->halves, &cells->states);
    note_failure(call, (cell_failure){STRIA_OUTCOME_TOO_MANY_STEPS, state, cell, 0});
}

void take_adaptive_steps(cells_call *call)
{
    stria_cells *cells = call->cells;
    step_search search = {.longest = LONGEST_STEP, .tolerance = tolerance_of_state};
    double paced = cells->clock.time;

    while (cells->clock.time < call->to &&
           cells->clock.steps - cells->anchor.is_behind < call->last &&
           call->report.failed_cell < 0 && !failed(call->q)) {
        if (!deliver_snapshot(call))
            cancel_by_snapshot(call);

        const double begun = seconds_now();
        const int64_t steps = call->report.steps;
        take_step(call, &search);
        call->report.seconds += seconds_now() - begun;
        if (call->report.steps > steps && call->report.steps % PACE_STEPS == 0) {
            check_pace(call, &search, paced);
            paced = cells->clock.time;
        }
        cells->progress = fmax((cells->clock.time - call->from) / (call->to - call->from),
                               (double)call->report.steps / (double)(call->last - call->first));
        take_snapshot(call);
    }
    report_steps(cells, call->q);
}
