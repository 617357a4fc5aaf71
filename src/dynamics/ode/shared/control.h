/* Choosing the size of each step. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_CONTROL_H
#define STRIA_DYNAMICS_ODE_SHARED_CONTROL_H

#include "dynamics/ode/shared/modes.h"
#include "dynamics/ode/shared/samples.h"
#include "dynamics/ode/shared/switches.h"

/* The forcing is bounded for so many steps ahead. */
enum { FORESIGHT = 64, MOST_HALVINGS = 64 };

/* A step of which less than this lay before its first switch is taken again, as its error and its
 * rounding are those of states far beyond. */
#define LEAST_PART_USED (1.0 / 16)

/* From the mean squares of the states and of their rates, in units of the tolerance. The states of
 * a stiff system change by a hundredth in the step. An explicit step is as long as its order
 * allows, if they bend as fast as they change. */
SHARED double first_step(const stepper *w, double time, real states, real rates)
{
    const tableau *m = method_of(w);
    const bool is_stiff = m->family != FAMILY_EXPLICIT;
    const double span = w->launch->to - time;
    const float allowed =
        3 * rough_exp2(rough_log2((float)states + 1) / (float)(-2 * m->error_order));
    const real change = is_stiff ? (real)0.01 : clamped(allowed, 0.01F, 0.5F);
    const double guess = change * REAL_MATH(sqrt)(rough_quotient(states + 1, rates));
    const double share = is_stiff ? 1e-3 : 1.0 / 64;
    const double most = span * (guess > 0 ? share : 1e-12);
    const double least = 64 * TIME_RESOLUTION * fabs(time) + LEAST_STEP;
    const double size = guess > 0 && guess < most ? guess : most;

    return size > least ? size : least;
}

/* For lanes that have no step yet. States at zero have no scale so far, so it takes the system's:
 * as far down as A G if the system may be stiff, since its traces are then often the fastest. */
SHARED void choose_first_step(stepper *w)
{
    const bool is_stiff = method_of(w)->family != FAMILY_EXPLICIT;
    const real share = 1 / (real)states_of(w);
    lanes size = {0};
    lanes speed = {0};

    EACH_LASTING_ROW (w, i)
        EACH_LANE (l) {
            const real y = w->y[i][l];
            const real allowed = tolerance(w, i, l, REAL_MATH(fabs)(y));
            const bool is_loose = !is_stiff && y == 0 && setting(w, i, SETTING_SHARE) >= 0;
            const real atol = setting(w, i, SETTING_ATOL);
            const real least = is_loose ? greater(atol, setting(w, i, SETTING_RTOL)) : atol;
            const real unit = greater(allowed, least * w->scale[l]);
            const real state = rough_quotient(y, unit);
            const real rate = rough_quotient(w->rates[i][l], unit);

            size[l] += state * state;
            speed[l] += rate * rate;
        }
    sum_over_group(w, size);
    sum_over_group(w, speed);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];

        if (c->running && c->control.step == 0)
            c->control.step = first_step(w, c->time, share * size[l], share * speed[l]);
    }
}

/* Shortens `size` until no bump in t can hide in the step; see model/forcing.c. If even the
 * shortest step will not do, the bounds are of no use here, and error control is left alone. */
SHARED void resolve_forcing(stepper *w)
{
    region ahead = {.lower = w->y, .upper = w->y};
    bool pending[LANES];

    for (int l = 0; l < LANES; l++) {
        const system_state *c = &w->system[l];
        const double end = fmin(c->time + c->size, w->launch->to);

        pending[l] = c->running && !c->detouring && (c->size > c->longest || end > c->horizon);
        ahead.from[l] = c->time;
        ahead.to[l] = fmin(c->time + FORESIGHT * c->size, w->launch->to);
    }
    for (int round = 0; round < MOST_HALVINGS && any_of(pending); round++) {
        examine(w, ASK_FORCING, &ahead, pending);
        for (int l = 0; l < LANES; l++) {
            system_state *c = &w->system[l];
            const double window = ahead.to[l] - c->time;

            if (pending[l] && w->results[0][l] >= fmin(c->size, window)) {
                c->horizon = ahead.to[l];
                c->longest = w->results[0][l];
                c->size = c->horizon < w->launch->to ? fmin(c->size, window) : c->size;
                pending[l] = false;
            }
            ahead.to[l] = c->time + window / 2;
            pending[l] = pending[l] && window > 64 * TIME_RESOLUTION * fabs(c->time);
        }
    }
}

/* Fixed steps are counted from the call's start, so they do not drift. */
SHARED double fixed_end(const system_state *c)
{
    return c->origin + (double)(c->tries + 1) * c->control.step;
}

SHARED bool is_about(double end, double to, double size)
{
    return end >= to - (1e-9 * size + TIME_RESOLUTION * fabs(to));
}

/* Sets `size` and `end`, given the size that is wanted. */
SHARED void plan_step(const stepper *w, system_state *c)
{
    const double switch_time = next_switch_time(w, c->time);
    const double to = switch_time < w->launch->to ? switch_time : w->launch->to;
    const double size = c->size;
    const double end = is_adaptive(w) ? c->time + size : fixed_end(c);
    const bool is_last = is_about(end, to, size);

    c->end = is_last ? to : end;
    c->size = is_last || is_adaptive(w) || may_land(w) ? c->end - c->time : size;
    c->size = c->size < LEAST_STEP ? LEAST_STEP : c->size;
    c->landing = has_switch_times(w) && c->end == switch_time ? -1 : 0;
    if (!is_last && !(size > TIME_RESOLUTION * fabs(c->time) && size >= LEAST_STEP))
        halt(c, c->error == c->error ? STRIA_OUTCOME_STEP_TOO_SMALL : STRIA_OUTCOME_NON_FINITE);
}

SHARED double allowed_size(const stepper *w, const system_state *c)
{
    const double step = c->control.step;

    return is_adaptive(w) && step > w->launch->max_step ? w->launch->max_step : step;
}

/* A step below this is about to be too short to go on. */
SHARED double last_resort_at(double time)
{
    return 1e3 * TIME_RESOLUTION * fabs(time) + 1e3 * LEAST_STEP;
}

SHARED void plan_steps(stepper *w)
{
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];

        c->size = c->running ? allowed_size(w, c) : 1;
        c->detouring = c->detouring && c->running && c->sample_time < c->detour_end;
    }
    if (is_adaptive(w) && has_forcing(w))
        resolve_forcing(w);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];

        if (c->detouring)
            plan_detour(w, c);
        else if (c->running)
            plan_step(w, c);
        c->is_last_resort = c->size < last_resort_at(c->time);
        c->is_under_review = c->is_last_resort || tries_before_idle_check(w, c) <= 0;
    }
}

SHARED bool is_mostly_unused(const system_state *c)
{
    return c->landing && c->end - c->time < LEAST_PART_USED * c->size && !has_stalled(c);
}

SHARED void choose_next_step(const stepper *w, system_state *c, bool is_last)
{
    const tableau *m = method_of(w);
    const bool is_on_time = is_last || (c->landing && !seeks_switches(w));
    const step_trial trial = {.size = c->size,
                              .error = c->error,
                              .order = m->error_order,
                              .was_cut = is_on_time && c->size < c->control.step,
                              .predictive = m->family == FAMILY_ROSENBROCK};

    adapt_step(&c->control, trial);
    if (computes_growth(w))
        c->control.step = fmin(c->control.step, resolving_step(w, c));
    c->rejected_error = 0;
    if (follows_scales(w) && !c->accepted) {
        const float shrink = (float)rough_quotient(c->control.step, c->size);
        c->rejected_error = c->error * shrink * shrink;
    }
    if (!seeks_switches(w) || !c->landing || !is_acceptable(c->error))
        return;

    /* Where switches come thick and fast, steps follow their spacing. */
    const double used = c->end - c->time;
    const double most = c->accepted ? fmax(4 * used, c->size / 4) : 2 * used;
    c->control.step = fmin(c->control.step, has_stalled(c) ? c->size : most);
    c->control.last_step = 0;
    c->rejected_error = 0;
}

#endif
