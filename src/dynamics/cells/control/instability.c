/* Whether growth is the model's own or an unstable step's. A copy of the run goes ahead, at the
 * given step and then at shorter ones. This needs no estimate of the error, so it serves rules too.
 */
#include "dynamics/cells/control/control.h"

#include <math.h>

enum { BLOCK_STEPS = 16, SHORTEST_HORIZON = 512, FINEST_DIVISION = 4096 };

/* Logarithms of the growth that counts as exponential, and of that which counts as none. */
#define CLEAR_GROWTH 3.5
#define NO_GROWTH 1.0

void copy_states(stria_cells *cells, queue q, const buffer *from, buffer *to)
{
    const int states = state_count(cells->model);

    copy(q, fields_in(cells, from, between(0, states)),
         reserve_fields(cells, q, to, states, "the control of the error"));
}

void step_copy(stria_cells *cells, queue q, moment when)
{
    when.from = &cells->copy;
    when.to = &cells->scratch;
    when.has_noise = false;
    run_plan(cells, q, PLAN_STEP, when);
    swap_buffers(&cells->copy, &cells->scratch);
}

typedef struct look_ahead {
    int64_t steps;
    double growth; /* its logarithm, which is infinite if a cell failed */
} look_ahead;

/* Steps the copy until it has grown by `enough`, or by less than `least_rate` a step. */
static look_ahead run_ahead(stria_cells *cells, queue q, moment when, int64_t most, double enough,
                            double least_rate)
{
    look_ahead ahead = {0};

    copy_states(cells, q, &cells->states, &cells->copy);
    compare_states(cells, q, &cells->copy, &cells->copy);

    const double size = size_of_states(cells);
    do {
        for (int k = 0; k < BLOCK_STEPS; k++, when.steps++) {
            when.passes = (int64_t)k * cells->plans[PLAN_STEP].plan.count;
            step_copy(cells, q, when);
            when.time += when.step;
        }

        const bool fails = take_failure(cells, q, PLAN_STEP).outcome;
        compare_states(cells, q, &cells->copy, &cells->copy);
        poll_progress(cells, q);
        ahead.steps += BLOCK_STEPS;
        ahead.growth = fails ? INFINITY : log(size_of_states(cells) / size);
    } while (!failed(q) && ahead.steps < most && ahead.growth < enough &&
             ahead.growth >= least_rate * (double)ahead.steps);
    return ahead;
}

void test_stability(stria_cells *cells, queue q, moment when)
{
    error_watch *w = &cells->watch;
    const int64_t horizon = greatest(SHORTEST_HORIZON, when.steps - w->first);
    int agreements = 0;

    when.step = cells->options.step;

    const look_ahead given =
        run_ahead(cells, q, when, horizon, CLEAR_GROWTH, CLEAR_GROWTH / (double)horizon);
    if (!(given.growth >= CLEAR_GROWTH))
        return;

    /* Growth at the same rate in time, at two shorter steps in a row, is the model's own. */
    for (int parts = 2; parts <= FINEST_DIVISION && agreements < 2 && !failed(q); parts *= 2) {
        moment shorter = when;

        shorter.step /= parts;

        const look_ahead own =
            run_ahead(cells, q, shorter, given.steps * parts, NO_GROWTH, -INFINITY);
        const double ratio =
            own.growth * parts / (double)own.steps / (given.growth / (double)given.steps);
        if (own.growth < NO_GROWTH) {
            condemn_step(cells, q, when.time, &cells->states, shorter.step);
            return;
        }
        agreements = fabs(ratio - 1) < 0.25 ? agreements + 1 : 0;
    }
    w->tolerated_size *= 1e30;
}
