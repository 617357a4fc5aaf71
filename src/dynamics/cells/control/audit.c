/* An audit: a copy of the run goes on beside a reference, which takes adaptive steps and is an
 * order more accurate. Their difference is the error that the run has made since the audit began.
 *
 * Each time its age doubles, the audit ends if that error is small and has stopped growing, or
 * large and has stopped fading. Both go without noise, so it is the drift that is judged. */
#include "dynamics/cells/control/control.h"

#include "dynamics/cells/tuning.h"

#include <math.h>

/* Ages at which it may first end well and badly. With noise the copy soon tells little of the run.
 */
enum { YOUNGEST_ACQUITTAL = 4, YOUNGEST_VERDICT = 128, OLDEST_WITH_NOISE = 32 };

/* If the reference needs more tries than these, the step is far too long for the model. */
enum { SPARE_TRIES = 2000, TRIES_A_STEP = 200 };

/* As shares of a state's range. */
#define REFERENCE_TOLERANCE 2e-3
#define GOOD_ERROR 0.01
#define BLOWN_UP 10.0

void begin_audit_at(stria_cells *cells, queue q, int64_t steps)
{
    const double step = cells->options.step;

    copy_states(cells, q, &cells->copy, &cells->reference);
    cells->watch.audit = (error_audit){.is_running = !failed(q),
                                       .first = steps,
                                       .least_age = YOUNGEST_ACQUITTAL,
                                       .next_step = step,
                                       .finest = step};
}

void begin_audit(stria_cells *cells, queue q)
{
    copy_states(cells, q, &cells->states, &cells->copy);
    begin_audit_at(cells, q, cells->clock.steps);
}

static double reference_tolerance(const stria_cells *cells, int state)
{
    return REFERENCE_TOLERANCE *
           fmax(detail_of_state(cells, state), cells->watch.audit.least_range);
}

/* Takes the reference through a step of the run. False if it cannot get there. */
static bool step_reference(stria_cells *cells, queue q, moment step)
{
    error_audit *audit = &cells->watch.audit;
    const double end = step.time + step.step;
    const int64_t allowed = SPARE_TRIES + TRIES_A_STEP * audit->age;
    step_search search = {.when = step, .tolerance = reference_tolerance, .tries = audit->tries};
    moment *when = &search.when;
    double count = 0;
    bool sees_growth = false;

    when->from = &cells->reference;
    while (end - when->time > least_step(cells, end) && search.tries < allowed) {
        search.longest = end - when->time;
        when->step = audit->next_step;
        if (find_step(cells, q, &search).outcome || failed(q))
            return false;
        extrapolate(cells, q, *when);
        swap_buffers(&cells->reference, &cells->halves);
        sees_growth |= damps_growth(cells, when->step);
        audit->last_step = when->step;
        audit->next_step = search.next_step;
        audit->finest = fmin(audit->finest, search.met_growth ? when->step : INFINITY);
        when->time += when->step;
        count++;
    }
    audit->sees_growth &= sees_growth;
    audit->tries = search.tries;
    audit->finest = fmin(audit->finest, (when->time - step.time) / count);
    return search.tries < allowed;
}

/* A step that is well within what the reference needed, and whose error would be small by the end
 * of the call if it went on growing as it has. */
static void condemn(cells_call *call, double time)
{
    stria_cells *cells = call->cells;
    const error_audit *audit = &cells->watch.audit;
    const double spans =
        fmax((double)(call->last - cells->watch.first) / (double)(audit->age + 1), 1);
    const double error =
        fmin(fmax(audit->peak, WRONG_ERROR), 1) * (audit->error > BLOWN_UP ? 1 : spans);
    const double accurate =
        cells->options.step * pow(GOOD_ERROR / error, 1.0 / order_of(cells->options.method));

    condemn_step(cells, call->q, time, &cells->reference, fmin(accurate, audit->finest / 4));
}

/* The steps of the run when the next audit comes, or when a call ends that is most of the run. */
static double horizon_of(const cells_call *call)
{
    const int64_t first = call->cells->watch.first;
    const int64_t next = 5 * greatest(call->cells->clock.steps - first, CHECK_INTERVAL);
    const bool is_long = call->last - call->first >= greatest(call->first - first, CHECK_INTERVAL);

    return (double)(is_long ? least(next, call->last - first) : next);
}

/* The error has stopped growing, or stays small if it goes on as a power of the age. */
static bool is_harmless(const cells_call *call)
{
    const error_audit *audit = &call->cells->watch.audit;
    const double power = fmin(log2(audit->peak / audit->earlier), 1);

    return audit->age >= audit->least_age && !audit->sees_growth && audit->peak < WRONG_ERROR / 2 &&
           (audit->peak <= 1.2 * audit->earlier ||
            audit->peak * pow(horizon_of(call) / (double)audit->age, power) < WRONG_ERROR);
}

static void review(cells_call *call, moment step)
{
    error_watch *w = &call->cells->watch;
    error_audit *audit = &w->audit;
    const int64_t ripe = w->is_noisy ? OLDEST_WITH_NOISE : YOUNGEST_VERDICT;

    if (audit->age >= ripe && audit->earlier > WRONG_ERROR && audit->peak >= 0.9 * audit->earlier) {
        condemn(call, step.time + step.step);
        return;
    }
    if (is_harmless(call) || (w->is_noisy && audit->age >= ripe)) {
        audit->is_running = false;
        limit_leaps(call->cells, audit->last_step / step.step);
        w->debt = 0;
        w->last_check = step.steps + 1;

        /* Audits that follow each other grow rarer, and the sooner if they are costly. */
        if (step.steps + 1 - audit->age > w->first)
            w->interval = least(greatest(2 * w->interval, 8 * audit->tries),
                                greatest(step.steps - w->first, w->spacing));
    }
    audit->earlier = audit->peak;
    audit->peak = 0;
}

bool continue_audit(cells_call *call, int64_t count)
{
    stria_cells *cells = call->cells;
    error_audit *audit = &cells->watch.audit;

    while (audit->is_running && audit->first + audit->age < cells->clock.steps + count) {
        const moment step = fixed_step(call, audit->first + audit->age);

        step_copy(cells, call->q, step);

        /* Only a copy without the run's noise can fail, and it then has nothing to tell. */
        audit->is_running = !take_failure(cells, call->q, PLAN_STEP).outcome;

        const bool keeps_up = audit->is_running && step_reference(cells, call->q, step);
        compare_states(cells, call->q, &cells->copy, &cells->reference);
        audit->is_running &= !failed(call->q);
        if (!audit->is_running)
            break;
        audit->age++;
        audit->error = judged_error(cells, relative_difference(cells));
        audit->peak = fmax(audit->peak, audit->error);

        /* A peak that the run has missed must not excuse the error that it leaves. */
        if (audit->error <= WRONG_ERROR)
            widen_scales(cells);
        if (!keeps_up || audit->error > BLOWN_UP) {
            condemn(call, step.time + step.step);
            return keeps_up;
        }
        if ((audit->age & (audit->age - 1)) == 0)
            review(call, step);
    }
    return false;
}

void conclude_audit(cells_call *call)
{
    if (call->cells->watch.audit.error > WRONG_ERROR)
        condemn(call, call->cells->clock.time);
}
