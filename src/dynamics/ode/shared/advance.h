/* The time loop. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_ADVANCE_H
#define STRIA_DYNAMICS_ODE_SHARED_ADVANCE_H

#include "dynamics/ode/shared/clear_steps.h"
#include "dynamics/ode/shared/control.h"
#include "dynamics/ode/shared/error.h"
#include "dynamics/ode/shared/records.h"

/* The error of the dense output, in units of the tolerance, that sends samples on a detour. */
#define DETOUR_ERROR 3

SHARED void halt_unless_finite(stepper *w, lanes *v)
{
    lanes zero;

    test_finite(w, v, zero);
    for (int l = 0; l < LANES; l++)
        if (w->system[l].running && !(zero[l] == 0))
            halt(&w->system[l], STRIA_OUTCOME_NON_FINITE);
}

/* Takes the samples that are due, and halts the systems that are done. False if all are. */
SHARED bool review_systems(stepper *w)
{
    bool any = false;

    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];

        if (!c->running)
            continue;
        sample_present(w, l);
        if (c->running && seeks_switches(w) && c->stopping)
            halt(c, STRIA_OUTCOME_STOPPED);
        if (c->running && c->time >= w->launch->to)
            halt(c, STRIA_OUTCOME_REACHED);
        if (c->running && seeks_switches(w) && c->stalls >= CHATTERING_STALLS)
            halt(c, STRIA_OUTCOME_CHATTERING);
        if (c->running && c->tries >= w->launch->most_tries)
            halt(c, STRIA_OUTCOME_TOO_MANY_STEPS);
        any = any || c->running;
    }
    return any;
}

/* Sets `rates`, if the method needs them and the last step has not left them. */
SHARED void find_start_rates(stepper *w, bool is_first)
{
    const tableau *m = method_of(w);
    bool is_needed =
        is_first || ((m->family != FAMILY_NEWTON || m->b[0] != 0) && !m->ends_on_stage);
    bool running[LANES];

    find_running(w, running);
    for (int l = 0; m->ends_on_stage && l < LANES; l++) {
        is_needed = is_needed || (running[l] && w->system[l].has_stale_rates);
        w->system[l].has_stale_rates = false;
    }
    if (is_needed) {
        const position at = along_step(w, 0, w->y);
        find_rates(w, &at, w->rates, running);
    }
    if (is_first)
        halt_unless_finite(w, w->rates);
    if (is_first && is_adaptive(w))
        choose_first_step(w);
}

/* A fixed step's error is 0, or NaN if it has failed. */
SHARED void check_fixed_step(stepper *w)
{
    lanes zero;

    test_finite(w, w->next, zero);
    for (int l = 0; l < LANES; l++)
        w->system[l].error = (float)zero[l];
}

/* Switches are found on the dense output, so with them its error is a part of the step's. Samples
 * must change no step, so where it is too large for them they are taken on a detour. */
SHARED void check_dense_output(stepper *w, const bool *chosen)
{
    lanes square = {0};

    restore_factors(w, chosen);

    /* A step that nothing keeps short may be far off, and yet cross the solution at one point. */
    ROLLED
    for (int k = 0; k < (seeks_switches(w) ? 1 : 2); k++) {
        lanes part;

        measure_defect(w, k ? SECOND_DEFECT_FRACTION : DEFECT_FRACTION, chosen, part);
        EACH_LANE (l)
            square[l] += part[l];
    }
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];
        const float defect = sqrtf((float)square[l]);

        if (chosen[l] && seeks_switches(w)) {
            c->error = defect <= c->error ? c->error : defect;
            c->accepted = is_acceptable(c->error);
        } else if (chosen[l] && !(defect <= DETOUR_ERROR)) {
            c->detouring = true;
            c->detour_end = c->end;
            c->accepted = false;
        }
    }
}

/* Sets `next` and each lane's `error`. */
SHARED void try_step(stepper *w)
{
    if (follows_scales(w))
        follow_scales(w);
    if (method_of(w)->family == FAMILY_NEWTON)
        take_newton_step(w);
    else
        take_stages(w);
    if (is_adaptive(w))
        estimate_error(w);
    else
        check_fixed_step(w);
}

/* Sets whether each lane accepts its try. */
SHARED void judge_step(stepper *w)
{
    const method_family family = method_of(w)->family;
    bool looks_inside[LANES];

    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];

        if (c->detouring)
            sample_detour(w, l);
        c->accepted = c->running && !c->detouring && is_acceptable(c->error);
        looks_inside[l] = c->accepted && (seeks_switches(w) || c->sample_time < c->end);
    }
    if (any_of(looks_inside))
        prepare_dense_output(w);
    if (any_of(looks_inside) && is_adaptive(w) && family == FAMILY_ROSENBROCK)
        check_dense_output(w, looks_inside);
}

/* A step with switches held can give NaN beyond them, as x > 0 ? sqrt(x) : 0 does, and one with a
 * state just below zero too. It is then tried again with neither. */
SHARED bool may_thaw(const stepper *w, const system_state *c)
{
    return !c->thawed &&
           (seeks_switches(w) || (is_adaptive(w) && has_domain(w) && has_sign_rules(w)));
}

/* A fixed step that a switch has cut short is counted once the rest of it has been taken. */
SHARED void count_try(const stepper *w, system_state *c)
{
    const bool is_whole =
        is_adaptive(w) || !may_land(w) ||
        (c->accepted && is_about(c->end, fmin(fixed_end(c), w->launch->to), c->control.step));

    c->tries += is_whole;
    c->steps += is_whole && c->accepted;
    c->rejected += !c->accepted;
}

SHARED void conclude_try(stepper *w, int l)
{
    system_state *c = &w->system[l];
    const bool has_failed = c->error != c->error;

    if (has_failed && may_thaw(w, c)) {
        c->thawed = true;
        count_try(w, c);
        return;
    }
    if (has_failed && !is_adaptive(w))
        halt(c, method_of(w)->family == FAMILY_NEWTON ? STRIA_OUTCOME_NO_CONVERGENCE
                                                      : STRIA_OUTCOME_NON_FINITE);
    if (is_adaptive(w) && seeks_switches(w) && is_mostly_unused(c))
        c->accepted = false;
    if (c->accepted)
        sample_step(w, l);
    if (!c->running)
        return;
    if (seeks_switches(w))
        count_stalls(w, c);
    if (is_adaptive(w))
        choose_next_step(w, c, c->end == w->launch->to);
    count_try(w, c);
    c->thawed = c->thawed && !c->accepted;
    c->time = c->accepted ? c->end : c->time;
}

/* Moves the states of the lanes that have `accepted` their step to its end. */
SHARED void move_states(stepper *w, const bool *accepted)
{
    if (has_sign_rules(w))
        keep_signs(w);
    copy_lanes(w, w->next, w->y, accepted);
    if (IS_SINGLE)
        copy_lanes(w, w->next_lost, w->lost, accepted);
    if (method_of(w)->ends_on_stage)
        copy_lanes(w, w->spare, w->rates, accepted);
}

SHARED void conclude_step(stepper *w)
{
    bool accepted[LANES];

    for (int l = 0; l < LANES; l++) {
        if (w->system[l].running && !w->system[l].detouring)
            conclude_try(w, l);
        accepted[l] = w->system[l].accepted;
    }
    move_states(w, accepted);
}

/* A step of a small model costs little more than the loop's care for samples and limits. So a
 * single lane goes from try to try without that, while it stays within these bounds. */
typedef struct leeway {
    int tries;
    double least_size, latest_end;
} leeway;

/* `most` is how many tries the launch has left. */
SHARED leeway leeway_of(const stepper *w, integer most)
{
    const system_state *c = w->system;
    const double to = w->launch->to;
    const double rounding = 2 * TIME_RESOLUTION * (fabs(c->time) + fabs(to));
    const integer allowed = w->launch->most_tries - c->tries;
    const integer tries = allowed < most ? allowed : most;
    const int unchecked = tries_before_idle_check(w, c);
    const bool is_plain = LANES == 1 && !ROLLS_EVERY_LOOP && is_adaptive(w) && !may_land(w) &&
                          !has_forcing(w) && !w->launch->every && c->sample_time == ENDLESS &&
                          !c->thawed;
    leeway room = {.tries = tries < unchecked ? (int)tries : unchecked,
                   .least_size = 2 * last_resort_at(fabs(c->time) + fabs(to)),
                   .latest_end = to - (rounding + 2e-9 * (to - c->time))};

    room.tries = is_plain ? room.tries : 0;
    return room;
}

/* What judge_step() and conclude_step() come to for a try within the leeway. */
SHARED void conclude_plainly(stepper *w, bool accepted)
{
    system_state *c = w->system;

    c->accepted = accepted;
    choose_next_step(w, c, false);
    count_try(w, c);
    c->time = c->accepted ? c->end : c->time;
    move_states(w, &c->accepted);
}

/* And plan_steps() for the next one. False if that is not within the leeway. */
SHARED bool plan_plainly(stepper *w, leeway room)
{
    system_state *c = w->system;
    const double size = allowed_size(w, c);

    c->end = c->time + size;
    c->size = c->end - c->time;
    c->is_last_resort = c->is_under_review = false;
    return size > room.least_size && c->end < room.latest_end && !c->has_stale_rates;
}

/* A try in each lane that is running, or several. Returns how many, which is at most `most`. */
SHARED int take_steps(stepper *w, bool is_first, integer most)
{
    const system_state *c = w->system;
    leeway room = leeway_of(w, most);
    int tries = 1;

    find_start_rates(w, is_first);
    plan_steps(w);
    if (LANES == 1 && !c->running)
        return tries;
    room.tries = c->end < room.latest_end ? room.tries : 0;
    for (;; tries++) {
        try_step(w);
        if (tries >= room.tries || is_abandoned(w))
            break;
        if (__builtin_expect(is_acceptable(c->error), true))
            conclude_plainly(w, true);
        else if (c->error == c->error)
            conclude_plainly(w, false);
        else
            break;
        if (!plan_plainly(w, room))
            return tries;
        if (!method_of(w)->ends_on_stage)
            find_start_rates(w, false);
    }
    judge_step(w);
    if (seeks_switches(w))
        land_on_switches(w);
    if (!is_abandoned(w))
        conclude_step(w);
    return tries;
}

SHARED bool is_any_detouring(const stepper *w)
{
    bool any = false;

    for (int l = 0; l < LANES; l++)
        any = any || w->system[l].detouring;
    return any;
}

/* Takes the systems from w->first on as far as one launch goes, and adds them to `tally`. */
SHARED void advance_systems(stepper *w, integer *tally)
{
    bool ran[LANES];

    load_systems(w);
    find_running(w, ran);
    halt_unless_finite(w, w->y);
    if (follows_scales(w))
        begin_tolerances(w);

    for (integer tries = 0; !is_abandoned(w);) {
        if (may_land(w) || (has_algebraic(w) && tries == 0))
            cross_switches(w, tries == 0);
        if (is_abandoned(w) || !review_systems(w))
            break;
        if (tries >= w->launch->slice && !is_any_detouring(w))
            break;

        const integer left = w->launch->slice - tries;
        const integer cleared = has_clear_steps(w) && tries ? take_clear_steps(w, left) : 0;
        tries += cleared ? cleared : take_steps(w, tries == 0, left);
    }
    for (int l = 0; l < LANES && is_abandoned(w); l++)
        if (ran[l])
            halt(&w->system[l], STRIA_OUTCOME_INTERRUPTED);
    store_systems(w, ran, tally);
}

#endif
