/* Landing on switches, and what follows there: new modes, events and consistent algebraic states.
 */
#ifndef STRIA_DYNAMICS_ODE_SHARED_SWITCHES_H
#define STRIA_DYNAMICS_ODE_SHARED_SWITCHES_H

#include "dynamics/ode/shared/newton.h"
#include "dynamics/ode/shared/search.h"
#include "dynamics/ode/shared/tolerances.h"

/* A step that a switch on the states cuts to this part of the time since the call began has
 * stalled. */
#define STALL (IS_SINGLE ? 0x1p-16 : 0x1p-24)

/* Stalls add up, and progress halves their sum. From LOOSE_STALLS on, steps are tried across such
 * switches, which error control allows if they hardly matter. If that fails too, the system
 * chatters. */
enum { STALL_WEIGHT = 8, LOOSE_STALLS = 32, CHATTERING_STALLS = 64 };

/* The most that an Euler step to the edge of the rates' domain may be: as a part of the time since
 * the call began, and as a change of the states in units of the tolerance. */
#define EDGE_TIME (IS_SINGLE ? 1e-3 : 1e-5)
#define EDGE_CHANGE 1e-2

/* Of the dense output's coefficients, as a part of the whole step's change. */
#define DENSE_ROUNDING ((real)(IS_SINGLE ? 0x1p-19 : 0x1p-48))

SHARED double stall_time(const system_state *c)
{
    return fmax(STALL * (c->time - c->origin), 256 * TIME_RESOLUTION * fabs(c->time));
}

SHARED bool has_stalled(const system_state *c)
{
    return c->end - c->time < fmax(stall_time(c), STALL * c->size);
}

/* A fixed step passes over the switches on states in its rates, so it also serves a sliding mode.
 */
SHARED bool watches_states(const stepper *w, const system_state *c)
{
    return is_adaptive(w) && c->stalls < LOOSE_STALLS;
}

SHARED int control_of(const stepper *w, int l, int which)
{
    const system_state *c = &w->system[l];

    if (which == CONTROL_EVENT)
        return c->event;
    if (which == CONTROL_WATCH_STATE)
        return watches_states(w, c);
    return c->holds > which;
}

/* How many of the two kinds of switch the next step holds. */
SHARED void choose_holds(const stepper *w, system_state *c)
{
    const int holds = c->thawed ? 0 : 1 + watches_states(w, c);

    c->has_stale_rates |= holds != c->holds;
    c->holds = holds;
}

/* For a try that was accepted, or rejected for its error. */
SHARED void count_stalls(const stepper *w, system_state *c)
{
    const bool is_on_states = c->accepted && c->landing > 0;

    if (is_on_states && has_stalled(c))
        c->stalls += (float)STALL_WEIGHT / (float)(c->landing == c->culprit ? 1 : modes_of(w) + 1);
    else if (c->accepted)
        c->stalls = c->stalls / 2 + (float)is_on_states;
    else if (c->stalls >= LOOSE_STALLS)
        c->stalls += STALL_WEIGHT;
    c->culprit = is_on_states ? c->landing : c->culprit;
}

/* The rates may be NaN just beyond a switch, as sqrt(h - 2) is for `stop h <= 2`, so that no step
 * can cross it. Lanes in that position get Euler's step as their dense output. */
SHARED void try_euler_steps(stepper *w, const bool *chosen, real *square)
{
    for (int l = 0; l < LANES; l++)
        if (chosen[l]) {
            EACH_ROW (w, i) {
                w->k[0][i][l] = mass(w, i) * (real)w->system[l].size * w->rates[i][l];
                w->k[1][i][l] = w->k[2][i][l] = w->k[3][i][l] = 0;
            }
        }
    mean_square(w, w->k[0], w->y, w->y, square);
}

/* Moves `next` to the switch. If the held equations run wild beyond it, the dense output before it
 * may be mostly rounding, which counts as an error. */
SHARED void cut_steps(stepper *w, const bool *lands)
{
    lanes square;

    for (int l = 0; l < LANES; l++) {
        const real x = fraction_at(&w->system[l], w->system[l].end);

        if (lands[l]) {
            EACH_ROW (w, i) {
                w->point[i][l] = DENSE_ROUNDING * x * change_at(w, i, l, 1);
                set_next(w, i, l, change_at(w, i, l, x));
            }
        }
    }
    if (!is_adaptive(w))
        return;
    mean_square(w, w->point, w->y, w->next, square);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];

        if (lands[l] && square[l] > 1 && !c->is_last_resort) {
            c->error = rough_sqrt((float)square[l]);
            c->accepted = is_acceptable(c->error);
        }
    }
}

/* Cuts the steps short at their first switch. */
SHARED void land_on_switches(stepper *w)
{
    bool at_edge[LANES];
    bool chosen[LANES];
    lanes square = {0};

    for (int l = 0; l < LANES; l++) {
        const system_state *c = &w->system[l];

        at_edge[l] = is_adaptive(w) && c->running && c->thawed && c->error != c->error;
        chosen[l] = at_edge[l] || c->accepted;
    }
    if (any_of(at_edge))
        try_euler_steps(w, at_edge, square);
    find_switches(w, chosen);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];
        const real x = fraction_at(c, c->end);

        if (at_edge[l] && c->landing && x * x * square[l] <= EDGE_CHANGE * EDGE_CHANGE &&
            c->end - c->time <= EDGE_TIME * (c->time - c->origin)) {
            c->accepted = true;
            c->error = 1;
        }
        chosen[l] = c->accepted && c->landing;
    }
    if (any_of(chosen))
        cut_steps(w, chosen);
}

/* Sets the modes, `stopping` and `event` from the present point. At the `first`, a condition that
 * holds already is no event. */
SHARED void update_modes(stepper *w, const bool *chosen, bool is_first, bool *changed)
{
    region here = {.lower = w->y, .upper = w->y};

    for (int l = 0; l < LANES; l++)
        here.from[l] = here.to[l] = w->system[l].time;
    UNROLLED
    for (int i = 0; i < modes_of(w); i++)
        for (int l = 0; is_first && l < LANES; l++)
            w->modes[i][l] = chosen[l] ? 0 : w->modes[i][l];
    examine(w, ASK_SWITCHES, &here, chosen);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];

        changed[l] = chosen[l] && !is_first && w->results[RESULT_CHANGED][l] != 0;
        c->event = chosen[l] ? (int)w->results[RESULT_EVENT][l] : 0;
        if (!chosen[l])
            continue;
        c->stopping = w->results[RESULT_STOPS][l] != 0;
        UNROLLED
        for (int i = 0; i < modes_of(w); i++)
            w->modes[i][l] = w->results[RESULT_MODES + i][l];
    }
}

/* An event that gives NaN or Inf does not happen, and halts its system. So does one that comes
 * again at once: the bounces of a ball would soon be lost in rounding, and it would fall through.
 */
SHARED void carry_out_events(stepper *w, int round)
{
    const position at = along_step(w, 0, w->y);
    bool chosen[LANES];
    lanes zero;

    for (int l = 0; l < LANES; l++)
        chosen[l] = w->system[l].event != 0;
    if (!any_of(chosen))
        return;
    reset_states(w, &at, w->next, chosen);
    test_finite(w, w->next, zero);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];
        const bool repeats = c->event == c->last_event && c->time - c->event_time < stall_time(c);
        const bool is_endless = repeats || round > CHATTERING_STALLS + 4 * events_of(w);

        if (chosen[l] && (is_endless || !(zero[l] == 0))) {
            halt(c, is_endless ? STRIA_OUTCOME_CHATTERING : STRIA_OUTCOME_NON_FINITE);
            c->culprit = modes_of(w) - events_of(w) + c->event;
        } else if (chosen[l]) {
            c->last_event = c->landing > 0 ? c->event : c->last_event;
            c->event_time = c->landing > 0 ? c->time : c->event_time;
            EACH_ROW (w, i) {
                if (IS_SINGLE && w->next[i][l] != w->y[i][l])
                    w->lost[i][l] = 0;
                w->y[i][l] = w->next[i][l];
            }
        }
    }
}

/* The states of a system that fails here stay as they came. */
SHARED void make_consistent(stepper *w, const bool *chosen)
{
    const position at = along_step(w, 0, w->next);
    bool pending[LANES];

    for (int l = 0; l < LANES; l++) {
        pending[l] = chosen[l];
        if (chosen[l] && seeks_switches(w))
            w->system[l].holds = 1;
    }
    copy_vector(w, w->y, w->next);
    solve_algebraic(w, &at, pending);
    for (int l = 0; l < LANES; l++) {
        if (pending[l])
            halt(&w->system[l], STRIA_OUTCOME_INCONSISTENT);
        pending[l] = chosen[l] && !pending[l];
    }
    copy_lanes(w, w->next, w->y, pending);
}

/* What is new for each lane in one round of cross_switches(). */
typedef struct crossing {
    bool pending[LANES];      /* it has moved since its modes were set */
    bool inconsistent[LANES]; /* its algebraic equations may not hold */
} crossing;

SHARED void cross_once(stepper *w, crossing *x, bool is_first, int round)
{
    bool changed[LANES] = {false};
    bool solves[LANES];

    for (int l = 0; l < LANES; l++)
        w->system[l].event = seeks_switches(w) && !(has_algebraic(w) && x->inconsistent[l]);
    if (seeks_switches(w))
        update_modes(w, x->pending, is_first, changed);
    if (events_of(w))
        carry_out_events(w, round);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];
        const bool is_new = x->inconsistent[l] || c->event || (changed[l] && round == 0);

        if (is_new) {
            c->has_stale_rates = true;
            c->horizon = c->time;
        }
        solves[l] = has_algebraic(w) && c->running && is_new && !c->event;
        x->inconsistent[l] = c->event != 0;
        x->pending[l] = seeks_switches(w) && c->running && (solves[l] || c->event);
    }
    if (has_algebraic(w) && any_of(solves))
        make_consistent(w, solves);
}

/* Readies the systems that have moved for their next step. Afterwards their modes follow from their
 * time and states alone, so a launch need not keep them. */
SHARED void cross_switches(stepper *w, bool is_first)
{
    crossing x;

    for (int l = 0; l < LANES; l++) {
        const system_state *c = &w->system[l];

        x.inconsistent[l] = is_first ? c->running && has_algebraic(w) && !w->launch->resuming
                                     : c->accepted && c->landing != 0;
        x.pending[l] =
            x.inconsistent[l] || (seeks_switches(w) && (is_first ? c->running : c->accepted));
    }
    for (int round = 0; any_of(x.pending) && !is_abandoned(w); round++)
        cross_once(w, &x, is_first, round);
    for (int l = 0; seeks_switches(w) && l < LANES; l++)
        choose_holds(w, &w->system[l]);
}

#endif
