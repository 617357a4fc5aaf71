/* Brief events that a given step passes over, such as a thin wall in the path of a particle.
 *
 * They leave no trace in the states. So the states at the start and the middle of a stretch of
 * steps are put aside, in the stepper's `halves` and `reference`, and at its end the switches and
 * the bumps are bounded as for one long step. If they stand out, the stretch is taken again to find
 * the step, and an audit begins there. Those that every step meets are left to the spot checks. */
#include "dynamics/cells/control/control.h"

#include "dynamics/cells/tuning.h"

#include <math.h>

/* A stretch that holds a step with a stride above 1 has about this one, or more. */
#define SUSPECT_STRIDE 3

enum { PIECE_STEPS = 16 };

/* What may have been passed over. Switches count in units of an error that is worth an audit. */
typedef struct hazard {
    double switches, bumps;
} hazard;

static hazard screen(stria_cells *cells, queue q, moment path)
{
    measure_path(cells, q, PLAN_SCREEN, path);

    hazard found = {0, cells->measures[0][MEASURE_STRIDE].highest};

    for (int s = 0; s < state_count(cells->model); s++)
        found.switches =
            fmax(found.switches, cells->measures[s][MEASURE_JUMP].highest * cells->options.step /
                                     (SUSPECT_ERROR * range_of_state(cells, s)));
    return found;
}

/* Takes some of the run's steps again, into the stepper's `scratch`. With its end for its middle,
 * the path reaches a little beyond. */
static hazard screen_steps(cells_call *call, const buffer *from, span steps)
{
    stria_cells *cells = call->cells;
    moment all = fixed_step(call, steps.begin);

    for (int64_t k = 0; k < length(steps); k++) {
        moment when = fixed_step(call, steps.begin + k);

        if (k > 0)
            swap_buffers(&cells->reference, &cells->scratch);
        when.from = k > 0 ? &cells->reference : from;
        when.passes = k * cells->plans[PLAN_STEP].plan.count;
        run_plan(cells, call->q, PLAN_STEP, when);
    }
    poll_progress(cells, call->q);
    if (take_failure(cells, call->q, PLAN_STEP).outcome)
        return (hazard){INFINITY, INFINITY};
    all.step *= (double)length(steps);
    all.from = from;
    all.other = all.to;
    return screen(cells, call->q, all);
}

int64_t continue_stretch(stria_cells *cells, queue q)
{
    step_stretch *s = &cells->watch.stretch;
    const int64_t spacing = cells->watch.spacing;

    if (!cells->plans[PLAN_SCREEN].plan.count)
        return INT64_MAX;
    if (!s->is_open) {
        copy_states(cells, q, &cells->states, &cells->halves);
        s->is_open = !failed(q);
        s->has_middle = false;
        s->first = cells->clock.steps;
    }

    const int64_t age = cells->clock.steps - s->first;
    if (age == spacing / 2) {
        copy_states(cells, q, &cells->states, &cells->reference);
        s->has_middle = true;
    }
    return (s->has_middle ? spacing : spacing / 2) - age;
}

/* In pieces, and step by step through a piece that shows anything. */
static void replay(cells_call *call, span steps)
{
    stria_cells *cells = call->cells;
    error_audit *audit = &cells->watch.audit;
    int64_t doubtful_end = 0;

    copy_states(cells, call->q, &cells->halves, &cells->copy);
    reserve_fields(cells, call->q, &cells->reference, state_count(cells->model),
                   "the control of the error");
    for (int64_t at = steps.begin; at < steps.end && !audit->is_running &&
                                   !cells->watch.verdict.outcome && !failed(call->q);) {
        const int64_t end = at < doubtful_end ? at + 1 : least(at + PIECE_STEPS, steps.end);
        const hazard found = screen_steps(call, &cells->copy, between(at, end));

        if (found.switches <= 1 && found.bumps <= 1) {
            swap_buffers(&cells->copy, &cells->scratch);
            at = end;
        } else if (end > at + 1) {
            doubtful_end = end;
        } else {
            begin_audit_at(cells, call->q, at);
            audit->is_thorough = true;
            continue_audit(call, 0);
            at += greatest(audit->age, 1);
        }
    }
}

static bool can_afford(const stria_cells *cells, int64_t steps)
{
    const error_watch *w = &cells->watch;
    const double small = REPLAY_OPERATIONS / operations_in(cells, &cells->plans[PLAN_STEP].plan);

    return w->stretch.replayed + steps <= SPARE_REPLAYS * w->spacing +
                                              (int64_t)fmin(small, MOST_REPLAYED_STEPS) +
                                              (cells->clock.steps - w->first) / CHECK_INTERVAL;
}

/* Whether so many steps like that one do not explain what a stretch has shown. */
static bool stands_out(hazard stretch, hazard step, double count)
{
    return stretch.switches > fmax(1, count * step.switches) ||
           stretch.bumps > fmax(SUSPECT_STRIDE, count * step.bumps);
}

void close_stretch(cells_call *call)
{
    stria_cells *cells = call->cells;
    step_stretch *s = &cells->watch.stretch;
    const span steps = between(s->first, cells->clock.steps);
    const double count = (double)length(steps);

    /* After a shortened step the clock no longer has the times of earlier ones. */
    const bool is_whole = s->is_open && count > 0 && steps.begin >= cells->clock.origin_steps;
    s->is_open = false;
    if (!is_whole || !can_afford(cells, length(steps)))
        return;

    moment all = fixed_step(call, steps.begin);
    all.step *= count;
    all.from = &cells->halves;
    all.to = &cells->states;
    all.other = s->has_middle ? &cells->reference : all.to;

    /* One of its two ends may be next to the event. */
    const hazard found = screen(cells, call->q, all);
    if (stands_out(found, (hazard){0}, count) &&
        (stands_out(found,
                    screen_steps(call, &cells->halves, between(steps.begin, steps.begin + 1)),
                    count) ||
         stands_out(found, screen_steps(call, &cells->states, between(steps.end, steps.end + 1)),
                    count))) {
        s->replayed += length(steps);
        replay(call, steps);
    }
}
