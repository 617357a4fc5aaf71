/* Loading the lanes' systems, and storing them again. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_RECORDS_H
#define STRIA_DYNAMICS_ODE_SHARED_RECORDS_H

#include "dynamics/ode/shared/samples.h"

SHARED word *field_of(const stepper *w, integer system, int field)
{
    return (word *)w->launch->records.data + system + field * w->launch->records.col_stride;
}

SHARED word load_field(const stepper *w, integer system, int field)
{
    const word blank = {field == FIELD_TIME ? w->launch->blank_time : 0};

    return w->launch->is_blank ? blank : *field_of(w, system, field);
}

SHARED void add_to_field(const stepper *w, integer system, int field, integer count)
{
    field_of(w, system, field)->count = load_field(w, system, field).count + count;
}

/* A lane past the last system repeats that one, so that it computes nothing strange. */
SHARED integer system_in(const stepper *w, int l)
{
    return w->first + l < w->launch->systems ? w->first + l : w->launch->systems - 1;
}

SHARED void load_record(const stepper *w, integer system, system_state *c)
{
    const ode_launch *launch = w->launch;

    c->time = load_field(w, system, FIELD_TIME).real_value;
    c->control.step = load_field(w, system, FIELD_STEP).real_value;
    c->control.last_step = load_field(w, system, FIELD_LAST_STEP).real_value;
    c->control.last_error = load_field(w, system, FIELD_LAST_ERROR).real_value;
    c->steps = load_field(w, system, FIELD_STEPS).count;
    c->due = load_field(w, system, FIELD_DUE).count;
    c->rejected = c->evaluations = c->factorizations = 0;
    c->control.step = c->control.step == 0 ? launch->first_step : c->control.step;
    if (launch->resuming) {
        c->outcome = (stria_outcome)field_of(w, system, FIELD_OUTCOME)->count;
        c->origin = field_of(w, system, FIELD_ORIGIN)->real_value;
        c->tries = field_of(w, system, FIELD_TRIES)->count;
        c->cursor = field_of(w, system, FIELD_CURSOR)->count;
        return;
    }
    c->outcome = STRIA_OUTCOME_INTERRUPTED;
    c->origin = c->time;
    c->tries = c->cursor = 0;
    if (launch->every) {
        /* The next multiple, unless it is this very step and an earlier call has sampled that. */
        const integer from = c->steps + (c->due > c->steps);
        c->due = (from + launch->every - 1) / launch->every * launch->every;
    }
}

SHARED bool can_go_on(integer outcome)
{
    return outcome >= STRIA_OUTCOME_TOO_MANY_STEPS && outcome <= STRIA_OUTCOME_INTERRUPTED;
}

/* A system that was held up takes the steps that it would have taken without that. One that had
 * finished starts from its time, step and states alone, as a saved run does. */
SHARED void load_history(const stepper *w, integer system, bool goes_on, system_state *c)
{
    const word none = {0};
    const bool has_errors = goes_on && (follows_scales(w) || seeks_switches(w));
    const bool has_marks = goes_on && (may_land(w) || has_algebraic(w) || has_domain(w) ||
                                       knows_growth(w) || computes_growth(w));
    const bool sees_ahead = goes_on && w->launch->resuming && has_forcing(w);
    const word errors = has_errors ? *field_of(w, system, FIELD_ERRORS) : none;
    const word marks = has_marks ? *field_of(w, system, FIELD_CULPRIT) : none;

    c->horizon = sees_ahead ? field_of(w, system, FIELD_HORIZON)->real_value : c->time;
    c->longest = sees_ahead ? field_of(w, system, FIELD_LONGEST)->real_value : 0;
    c->event_time =
        goes_on && events_of(w) ? field_of(w, system, FIELD_EVENT_TIME)->real_value : c->time;
    c->growing_mode = goes_on && computes_growth(w)
                          ? field_of(w, system, FIELD_GROWING_MODE(states_of(w)))->real_value
                          : 0;
    c->last_event = marks.marks.last_event;
    c->rejected_error = errors.errors.rejected_error;
    c->stalls = errors.errors.stalls;
    c->culprit = marks.marks.culprit;
    c->orientation = marks.marks.is_negative ? -1 : 1;
    c->thawed = marks.marks.thawed;
    c->follows_growth = marks.marks.follows_growth;
    c->rings = marks.marks.rings;
}

/* A tolerance that noise has raised is negative, and outlasts the call. What a state has lost is
 * dropped if the caller has made the state so small that it would matter. */
SHARED void load_states(stepper *w, int l, integer system, bool goes_on)
{
    w->scale[l] = 1;
    w->settled_sum[l] = -1;
    EACH_ROW (w, i) {
        w->y[i][l] = w->lost[i][l] = 0;
        w->atol[i][l] = 1;
        if (is_padding(w, i))
            continue;

        const word kept = load_field(w, system, FIELD_COUNT + state_in(w, i));
        const real atol = IS_SINGLE ? kept.pair[0] : (real)kept.real_value;
        const real y = *element(w->launch->states, system, state_in(w, i));

        /* With a branch here, a GPU would wait for each state before it asked for the next. */
        w->y[i][l] = y;
        if (follows_scales(w))
            w->atol[i][l] = (goes_on | (atol < 0)) ? atol : NOT_A_NUMBER;
        if (IS_SINGLE) {
            const bool is_slight = fabsf(kept.pair[1]) <= (real)0x1p-23 * REAL_MATH(fabs)(y);

            w->lost[i][l] = ((w->launch->resuming != 0) | is_slight) ? kept.pair[1] : 0;
        }
    }
}

SHARED void store_states(stepper *w, int l, integer system)
{
    EACH_ROW (w, i) {
        word kept = {.real_value = w->atol[i][l]};

        if (is_padding(w, i))
            continue;
        if (IS_SINGLE) {
            kept.pair[0] = (float)w->atol[i][l];
            kept.pair[1] = (float)w->lost[i][l];
        }
        if (IS_SINGLE || follows_scales(w))
            *field_of(w, system, FIELD_COUNT + state_in(w, i)) = kept;
        *element(w->launch->states, system, state_in(w, i)) = w->y[i][l];
    }
}

SHARED void load_systems(stepper *w)
{
    for (int l = 0; l < LANES; l++) {
        const integer system = system_in(w, l);
        system_state *c = &w->system[l];
        const bool goes_on = can_go_on(load_field(w, system, FIELD_OUTCOME).count);

        load_record(w, system, c);
        move_cursor(w, c, c->cursor);
        load_history(w, system, goes_on, c);
        if (c->outcome == STRIA_OUTCOME_OUTPUT_FULL && c->cursor < w->launch->window_end)
            c->outcome = STRIA_OUTCOME_INTERRUPTED;
        c->present = system == w->first + l;
        c->running = c->present && c->outcome == STRIA_OUTCOME_INTERRUPTED;
        c->stopping = c->accepted = c->detouring = c->has_stale_rates = false;
        c->size = 1;
        c->end = c->detour_end = c->time;
        c->landing = c->holds = c->event = 0;
        c->error = 0;
        load_states(w, l, system, goes_on);
    }
    w->may_rise = true;
    load_parameters(w);
}

SHARED void store_record(const stepper *w, integer system, const system_state *c)
{
    field_of(w, system, FIELD_TIME)->real_value = c->time;
    field_of(w, system, FIELD_STEP)->real_value = c->control.step;
    field_of(w, system, FIELD_LAST_STEP)->real_value = c->control.last_step;
    field_of(w, system, FIELD_LAST_ERROR)->real_value = c->control.last_error;
    field_of(w, system, FIELD_ORIGIN)->real_value = c->origin;
    field_of(w, system, FIELD_OUTCOME)->count = c->outcome;
    field_of(w, system, FIELD_STEPS)->count = c->steps;
    field_of(w, system, FIELD_DUE)->count = c->due;
    field_of(w, system, FIELD_TRIES)->count = c->tries;
    field_of(w, system, FIELD_CURSOR)->count = c->cursor;
    add_to_field(w, system, FIELD_REJECTED, c->rejected);
    add_to_field(w, system, FIELD_EVALUATIONS, c->evaluations);
    add_to_field(w, system, FIELD_FACTORIZATIONS, c->factorizations);
}

SHARED void store_history(const stepper *w, integer system, const system_state *c)
{
    const word errors = {.errors = {c->rejected_error, c->stalls}};
    const word marks = {.marks = {c->culprit, (unsigned short)c->last_event, c->orientation < 0,
                                  c->thawed, c->follows_growth, computes_growth(w) && c->rings}};

    if (has_forcing(w)) {
        field_of(w, system, FIELD_HORIZON)->real_value = c->horizon;
        field_of(w, system, FIELD_LONGEST)->real_value = c->longest;
    }
    if (events_of(w))
        field_of(w, system, FIELD_EVENT_TIME)->real_value = c->event_time;
    if (computes_growth(w))
        field_of(w, system, FIELD_GROWING_MODE(states_of(w)))->real_value = c->growing_mode;
    *field_of(w, system, FIELD_ERRORS) = errors;
    *field_of(w, system, FIELD_CULPRIT) = marks;
}

SHARED void raise_to(integer *largest, integer value)
{
    *largest = value > *largest ? value : *largest;
}

SHARED bool is_waiting(const system_state *c)
{
    return c->outcome == STRIA_OUTCOME_INTERRUPTED || c->outcome == STRIA_OUTCOME_OUTPUT_FULL;
}

/* `samples` is how many the system has given, or 0 if an earlier launch has told of them all. */
SHARED void add_to_tally(const stepper *w, integer system, const system_state *c, integer samples,
                         integer *tally)
{
    const bool unfinished = c->outcome > STRIA_OUTCOME_STOPPED;
    const bool is_under_way = is_waiting(c) && c->time < w->launch->to;
    const double done = is_under_way ? (c->time - c->origin) / (w->launch->to - c->origin) : 1;

    tally[TALLY_STEPS] += c->steps - load_field(w, system, FIELD_STEPS).count;
    tally[TALLY_REJECTED] += c->rejected;
    tally[TALLY_EVALUATIONS] += c->evaluations;
    tally[TALLY_FACTORIZATIONS] += c->factorizations;
    tally[TALLY_STOPPED] += c->outcome == STRIA_OUTCOME_STOPPED;
    tally[TALLY_UNFINISHED] += unfinished;
    tally[TALLY_INTERRUPTED] += c->outcome == STRIA_OUTCOME_INTERRUPTED;
    tally[TALLY_OUTPUT_FULL] += c->outcome == STRIA_OUTCOME_OUTPUT_FULL;
    tally[TALLY_PROGRESS] += (integer)(done * WHOLE_PROGRESS);
    raise_to(&tally[TALLY_SAMPLES], samples);
    raise_to(&tally[TALLY_FROM_FIRST_UNFINISHED], unfinished ? w->launch->systems - system : 0);
}

/* `ran` tells the lanes that were running when they were loaded. */
SHARED void store_systems(stepper *w, const bool *ran, integer *tally)
{
    FORGET(w->first); /* or each address that was loaded from is kept all through the time loop */
    for (int l = 0; l < LANES && w->system[l].present; l++) {
        const integer system = w->first + l;
        system_state *c = &w->system[l];
        const integer samples = ran[l] ? c->cursor : 0;

        while (!is_waiting(c) && c->cursor < w->launch->window_end)
            write_sample(w, l, 0, w->y, false);
        if (ran[l])
            store_states(w, l, system);
        if (is_leader(w) && ran[l] && (c->outcome > STRIA_OUTCOME_STOPPED || w->launch->is_blank))
            store_history(w, system, c);
        if (is_leader(w)) {
            add_to_tally(w, system, c, samples, tally);
            store_record(w, system, c);
        }
    }
}

#endif
