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

void begin_audit(stria_cells *cells, queue q)
{
    const double step = cells->options.step;

    copy_states(cells, q, &cells->copy);
    copy_states(cells, q, &cells->reference);
    cells->watch.audit = (error_audit){.is_running = !failed(q),
                                       .least_age = YOUNGEST_ACQUITTAL,
                                       .next_step = step,
                                       .finest = step};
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

    when->from = &cells->reference;
    while (end - when->time > least_step(cells, end) && search.tries < allowed) {
        search.longest = end - when->time;
        when->step = audit->next_step;
        if (find_step(cells, q, &search).outcome || failed(q))
            return false;
        widen_scales(cells);
        extrapolate(cells, q, *when);
        swap_buffers(&cells->reference, &cells->halves);
        audit->next_step = search.next_step;
        audit->finest = fmin(audit->finest, search.met_growth ? when->step : INFINITY);
        when->time += when->step;
        count++;
    }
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

static bool is_harmless(const stria_cells *cells)
{
    const error_watch *w = &cells->watch;
    const error_audit *audit = &w->audit;
    const double horizon = fmax((double)(cells->clock.steps - w->first), CHECK_INTERVAL);

    return audit->age >= audit->least_age && audit->peak < WRONG_ERROR / 2 &&
           (audit->peak <= 1.2 * audit->earlier ||
            audit->peak * horizon < SUSPECT_DEBT * (double)audit->age);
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
    if (is_harmless(call->cells) || (w->is_noisy && audit->age >= ripe)) {
        audit->is_running = false;
        w->debt = 0;
        w->last_check = step.steps + 1;

        /* Audits that follow each other grow rarer, and the sooner if they are costly. */
        if (step.steps + 1 - audit->age > w->first)
            w->interval = least(greatest(2 * w->interval, 8 * audit->tries),
                                greatest(step.steps - w->first, CHECK_INTERVAL));
    }
    audit->earlier = audit->peak;
    audit->peak = 0;
}

bool continue_audit(cells_call *call, int64_t count)
{
    stria_cells *cells = call->cells;
    error_audit *audit = &cells->watch.audit;

    for (int64_t k = 0; k < count && audit->is_running; k++) {
        const moment step = fixed_step(call, cells->clock.steps + k);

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
