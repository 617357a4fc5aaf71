/* The watch on a given step. It changes no step of the run.
 *
 * Now and then a step is checked against two half steps, which costs little. leaps.c and
 * stretches.c find the brief events in between. A large local error proves nothing, as it may fade:
 * rough data do so under diffusion. Nor does a large sum of small ones. So either only starts an
 * audit, which measures the real error against a reference run. */
#include "dynamics/cells/control/control.h"

#include "dynamics/cells/tuning.h"

#include <math.h>
#include <string.h>

/* Checks that events in t may ask for, beyond one in every other interval. */
enum { SPARE_CHECKS = 6 };

/* Growth of the states' size that is looked into, unless the local error is below the second. */
#define SUSPECT_GROWTH 4.0
#define SMOOTH_ERROR 1e-3

/* Rules need not tend to any limit as the step shrinks, and a rate that holds dt has another at
 * half the step. They have no error to measure, and are watched for instability alone. */
static bool has_local_error(const stria_cells *cells)
{
    return cells->options.method != STRIA_CELLS_RULES && !depends_on_step(cells->model);
}

void prepare_watch(stria_cells *cells, queue q)
{
    error_watch *w = &cells->watch;

    if (!w->is_started) {
        w->has_local_error = has_local_error(cells);
        w->is_on =
            !cells->options.unchecked && (w->has_local_error || depends_on_step(cells->model));
    }
    if (w->is_on)
        prepare_plan(cells, q, PLAN_COMPARE);
    if (w->is_on && w->has_local_error) {
        prepare_doubling(cells, q);
        prepare_plan(cells, q, PLAN_SCREEN);
    }
}

/* Of a check and the screening of a stretch, which may take several tries. */
static double operations_in_check(const stria_cells *cells)
{
    static const plan_id ids[] = {PLAN_STEP, PLAN_STEP,  PLAN_STEP,   PLAN_COMPARE,
                                  PLAN_PATH, PLAN_PROBE, PLAN_SCREEN, PLAN_SCREEN};
    double operations = 0;

    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++)
        operations += operations_in(cells, &cells->plans[ids[i]].plan);
    return operations;
}

static void start_watch(stria_cells *cells, queue q)
{
    error_watch *w = &cells->watch;
    const double step = operations_in(cells, &cells->plans[PLAN_STEP].plan);
    const double check = operations_in_check(cells);

    compare_states(cells, q, &cells->states, &cells->states);
    start_scales(cells);
    memset(cells->leap_limits, 0, (size_t)state_count(cells->model) * sizeof(double));
    w->is_started = !failed(q);
    w->first = w->last_check = w->last_leap = cells->clock.steps;
    w->dense_end = w->first + (int64_t)fmin(DENSE_CHECK_OPERATIONS / check,
                                            w->has_local_error ? MOST_DENSE_CHECKS : 0);
    w->interval = w->spacing =
        (int64_t)fmax(CHECK_INTERVAL, fmin(check / (CHECK_SHARE * step), LONGEST_CHECK_INTERVAL));
    w->tolerated_debt = SUSPECT_DEBT;
    w->tolerated_size = SUSPECT_GROWTH * size_of_states(cells);
}

double judged_error(const stria_cells *cells, relative_error error)
{
    return cells->watch.is_noisy ? error.typical / 2 : error.worst;
}

void condemn_step(stria_cells *cells, queue q, double time, const buffer *truth, double suggestion)
{
    error_watch *w = &cells->watch;
    const double decade = pow(10, floor(log10(suggestion)));

    compare_states(cells, q, &cells->copy, truth);

    const int state = relative_difference(cells).state;
    const int64_t cell = find_worst_cell(cells, q, state, &cells->copy, truth);
    w->audit.is_running = false;
    if (failed(q))
        return;
    w->verdict = (cell_failure){STRIA_OUTCOME_STEP_TOO_LONG, state, cell, 0};
    w->verdict_time = time;
    w->suggested_step = floor(suggestion / decade) * decade;
}

/* ---- A check ---- */

static bool noise_outweighs_error(const stria_cells *cells)
{
    for (int s = 0; s < state_count(cells->model); s++)
        if (cells->measures[s][MEASURE_NOISE].squares >
            cells->measures[s][MEASURE_DIFFERENCE].squares)
            return true;
    return false;
}

/* Of the whole step that was just tried. */
static relative_error local_error(const stria_cells *cells, double step)
{
    relative_error error = relative_difference(cells);

    error.worst *= 1 + error_share_of(cells->options.method);
    error.typical *= 1 + error_share_of(cells->options.method);
    for (int s = 0; s < state_count(cells->model); s++) {
        error.worst = fmax(error.worst, unseen_change(cells, s, step) / range_of_state(cells, s));
        if (misses_growth(cells, s))
            error.worst = error.typical = INFINITY;
    }
    return error;
}

/* The error stands for so many steps. Returns it, or 0 if a cell failed. */
static double check_error(cells_call *call, moment when, int64_t steps)
{
    stria_cells *cells = call->cells;
    error_watch *w = &cells->watch;
    const bool fails = try_step(cells, call->q, PLAN_STEP, when).outcome;
    const relative_error error =
        fails ? (relative_error){INFINITY, INFINITY, 0} : local_error(cells, when.step);

    w->is_noisy = !fails && noise_outweighs_error(cells);
    w->debt += w->is_noisy ? 0 : error.typical * (double)steps;

    /* A mode that is not faint shows in the error. */
    const bool damps_faint_mode = error.worst < SMOOTH_ERROR && damps_growth(cells, when.step);
    if (judged_error(cells, error) > SUSPECT_ERROR || damps_faint_mode) {
        begin_audit(cells, call->q);
        w->audit.sees_growth = damps_faint_mode;
        if (!fails && has_been_zero(cells))
            w->audit.least_range = SUSPECT_ERROR * size_of_states(cells);
        return fails ? 0 : error.worst;
    }
    widen_scales(cells);
    limit_leaps(cells, 1);
    w->interval = w->spacing;
    if (w->debt > w->tolerated_debt) {
        w->tolerated_debt *= when.steps > w->first ? 4 : 1;
        begin_audit(cells, call->q);

        /* An error that only oscillates may hide, for a period, the one that accumulates. */
        w->audit.least_age =
            when.steps > w->first
                ? greatest(CHECK_INTERVAL / 4, (when.steps - w->first) / CHECK_INTERVAL)
                : w->audit.least_age;
    }
    return error.worst;
}

/* After the states' values have been measured. `error` is the local one, if that is known. */
static void check_growth(cells_call *call, double error)
{
    stria_cells *cells = call->cells;
    error_watch *w = &cells->watch;
    const double size = size_of_states(cells);
    const bool has_grown = w->tolerated_size > 0;

    w->last_look = cells->clock.steps;

    /* An audit sees growth for itself, unless it begins with the call's last step. */
    if (!(size > w->tolerated_size) || (w->audit.is_running && w->last_look + 1 < call->last))
        return;
    w->tolerated_size = SUSPECT_GROWTH * size;
    if (!has_grown || error <= SMOOTH_ERROR)
        return;
    test_stability(cells, call->q, fixed_step(call, cells->clock.steps));
    if (w->audit.is_running) /* its copy has been used */
        begin_audit(cells, call->q);
}

static void check_step(cells_call *call, bool is_event)
{
    stria_cells *cells = call->cells;
    error_watch *w = &cells->watch;
    const int64_t now = cells->clock.steps;
    const int64_t ahead = least(call->last - now, now < w->dense_end ? 1 : w->spacing);
    double error = INFINITY;

    if (w->has_local_error)
        error = check_error(call, fixed_step(call, now),
                            is_event ? 1 : greatest(now - w->last_check, ahead));
    else if (now > w->first)
        compare_states(cells, call->q, &cells->states, &cells->states);
    w->event_checks += is_event && !w->has_leapt;
    w->last_check = is_event ? w->last_check : now;
    check_growth(call, error);
}

/* ---- When to check ---- */

/* Whether these steps, taken as one, fail to resolve a forcing or hold a switch on t. */
static bool holds_event(cells_call *call, span steps)
{
    stria_cells *cells = call->cells;
    moment when = fixed_step(call, steps.begin);
    bool has_jump = false;

    when.step *= (double)length(steps);
    if (is_abrupt(cells, when))
        return true;
    if (!cells->plans[PLAN_PATH].plan.has_local_timing)
        return false;
    when.to = when.other = when.from;
    measure_path(cells, call->q, PLAN_PATH, when);
    for (int s = 0; s < state_count(cells->model); s++)
        has_jump |= cells->measures[s][MEASURE_JUMP].highest > 0;
    return has_jump;
}

/* The first such step among these, or their end. */
static int64_t first_event(cells_call *call, span steps)
{
    if (length(steps) == 0 || failed(call->q) || !holds_event(call, steps))
        return steps.end;
    if (length(steps) == 1)
        return steps.begin;

    const int64_t middle = steps.begin + length(steps) / 2;
    const int64_t first = first_event(call, between(steps.begin, middle));
    return first < middle ? first : first_event(call, between(middle, steps.end));
}

/* The last step of the first call is checked too, and that of any other if the cost is small. */
static int64_t next_regular_check(const cells_call *call)
{
    const error_watch *w = &call->cells->watch;
    const int64_t final = call->last - 1;
    const bool is_worth_it = call->first == w->first || call->last - call->first >= w->spacing ||
                             final - w->last_check >= w->spacing / 2;

    return least(w->last_check + (w->last_check < w->dense_end ? 1 : w->interval),
                 final > w->last_check && is_worth_it ? final : call->last);
}

static int64_t next_check(cells_call *call, int64_t from)
{
    error_watch *w = &call->cells->watch;
    const int64_t regular = greatest(next_regular_check(call), from);
    const bool can_afford = w->event_checks < SPARE_CHECKS + (from - w->first) / (2 * w->spacing);

    if (!w->has_local_error || !can_afford)
        return regular;
    if (w->scanned < from || (w->scanned < regular && !w->has_event)) {
        w->scanned = first_event(call, between(greatest(w->scanned, from), regular));
        w->has_event = w->scanned < regular;
    }
    return least(w->scanned, regular);
}

static bool is_watching(const error_watch *w)
{
    return w->is_on && !w->verdict.outcome && !w->audit.is_running;
}

static void check_if_due(cells_call *call)
{
    const error_watch *w = &call->cells->watch;
    const int64_t now = call->cells->clock.steps;

    if (!w->is_started) {
        start_watch(call->cells, call->q);
        check_step(call, false);
        return;
    }

    const bool is_due = w->has_leapt || next_check(call, now) == now;
    if (is_due || now - w->stretch.first >= w->spacing)
        close_stretch(call);
    if (is_due && is_watching(w))
        check_step(call, next_regular_check(call) > now);
}

int64_t watch_next_steps(cells_call *call)
{
    stria_cells *cells = call->cells;
    error_watch *w = &cells->watch;
    const int64_t now = cells->clock.steps;
    const bool has_leapt = w->has_leapt;

    if (is_watching(w))
        check_if_due(call);
    w->has_leapt = false;
    w->is_armed = is_watching(w) && w->has_local_error && !has_leapt &&
                  cells->plans[PLAN_STEP].plan.stops_at_leaps;
    if (w->audit.is_running)
        return least(greatest(w->audit.age, 1), CHECK_INTERVAL);
    if (!is_watching(w))
        return INT64_MAX;

    /* Leaps come in runs, and a GPU goes through the rest of a batch for nothing. */
    const int64_t most = least(next_check(call, now + 1) - now, continue_stretch(cells, call->q));
    return w->is_armed || has_leapt ? least(most, 1 + now - w->last_leap) : most;
}

/* Short calls that end with no check get a cheaper look, each time that the run has doubled. */
static void look_at_size(cells_call *call)
{
    stria_cells *cells = call->cells;
    const error_watch *w = &cells->watch;
    const int64_t now = cells->clock.steps;

    if (!w->is_started || w->verdict.outcome || w->audit.is_running ||
        now - w->last_look < greatest((now - w->first) / 2, 2))
        return;
    compare_states(cells, call->q, &cells->states, &cells->states);
    check_growth(call, INFINITY);
}

void conclude_watch(cells_call *call)
{
    error_watch *w = &call->cells->watch;

    if (call->report.failed_cell < 0)
        look_at_size(call);

    const bool is_final = w->verdict.outcome;
    if (!is_final && call->report.failed_cell < 0 && w->audit.is_running)
        conclude_audit(call);
    if (!w->verdict.outcome)
        return;
    if (call->report.failed_cell < 0)
        note_failure(call, w->verdict);
    call->report.suggested_step = w->suggested_step;

    /* An error that is large at the end of a call may yet fade in the next. */
    if (!is_final) {
        w->verdict = (cell_failure){0};
        w->audit.is_running = true;
    }
}
