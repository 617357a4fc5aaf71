/* The search for a step that meets the tolerances. */
#include "dynamics/cells/control/control.h"

#include "dynamics/cells/tuning.h"
#include "dynamics/common/shared/controller.h"

#include <math.h>

/* A jump in a rate may leave an error above a tight tolerance in the shortest step that the time
 * can resolve. So many such steps in a row are let through; more mean a singularity. */
enum { MOST_FORCED_STEPS = 4 };

/* An error that cuts the step as far as the controller will. */
#define GROSS_ERROR 1e6

plan_id plan_of_step(stria_cells *cells, queue q, moment when)
{
    double decay = 0;

    if (cells->options.method != STRIA_CELLS_IMEX_ADI)
        return PLAN_STEP;
    gather_measures(cells, q, PLAN_DIFFUSION, when);
    for (int s = 0; s < state_count(cells->model); s++)
        decay = fmax(decay, cells->measures[s][MEASURE_DIFFUSION].highest);
    return when.step * decay > MOST_EXPLICIT_DIFFUSION ? PLAN_ADI_STEP : PLAN_STEP;
}

double scaled_error(const stria_cells *cells, const step_search *search, int *state)
{
    double largest = 0;

    /* What a forcing does inside a sum is not known, so it is resolved far below the tolerance. */
    if (cells->plans[PLAN_PROBE].plan.has_forced_sum && is_abrupt(cells, search->when) &&
        search->when.step > 1e-3 * cells->options.rtol * fabs(search->when.time))
        largest = GROSS_ERROR;
    *state = 0;
    for (int s = 0; s < state_count(cells->model); s++) {
        const double error = error_share_of(cells->options.method) *
                                 largest_of(cells->measures[s][MEASURE_DIFFERENCE]) +
                             unseen_change(cells, s, search->when.step);
        const cell_statistics *measures = cells->measures[s];
        const double stride =
            pow(fmax(measures[MEASURE_STRIDE].highest, measures[MEASURE_DAMPING].highest),
                order_of(cells->options.method) + 1);
        const double scaled = misses_growth(cells, s)
                                  ? GROSS_ERROR
                                  : fmax(fmax(error / search->tolerance(cells, s), stride),
                                         largest_of(measures[MEASURE_OWN_ERROR]));

        *state = scaled > largest ? s : *state;
        largest = fmax(largest, scaled);
    }
    return fmin(largest, GROSS_ERROR);
}

/* The controller starts anew in each search, so the next step is all that a restart needs. */
cell_failure find_step(stria_cells *cells, queue q, step_search *search)
{
    moment *when = &search->when;
    const double shortest = least_step(cells, when->time);
    step_controller controller = {.step = when->step, .last_step = when->step};

    search->met_growth = false;
    while (!failed(q)) {
        const double wanted = fmax(fmin(controller.step, search->longest), shortest);
        int state = 0;

        when->step = (when->time + wanted) - when->time;

        const cell_failure failure = try_step(cells, q, plan_of_step(cells, q, *when), *when);
        const float error = failure.outcome ? NAN : (float)scaled_error(cells, search, &state);
        adapt_step(&controller, (step_trial){.size = when->step,
                                             .error = error,
                                             .order = order_of(cells->options.method) + 1});
        search->next_step = controller.step;
        search->met_growth |= !failure.outcome && misses_growth(cells, state);
        search->tries++;
        if (is_acceptable(error)) {
            search->forced = 0;
            break;
        }
        if (wanted > shortest)
            continue;
        if (failure.outcome || ++search->forced <= MOST_FORCED_STEPS)
            return failure;
        return (cell_failure){STRIA_OUTCOME_STEP_TOO_SMALL, state,
                              find_worst_cell(cells, q, state, &cells->scratch, &cells->halves), 0};
    }
    return (cell_failure){0};
}

void extrapolate(stria_cells *cells, queue q, moment when)
{
    moment from_whole = when;

    from_whole.from = &cells->scratch;
    from_whole.to = when.to = &cells->halves;
    prepare_plan(cells, q, PLAN_EXTRAPOLATE);
    prepare_plan(cells, q, PLAN_SATURATE);
    run_plan(cells, q, PLAN_EXTRAPOLATE, from_whole);
    run_plan(cells, q, PLAN_SATURATE, when);
}
