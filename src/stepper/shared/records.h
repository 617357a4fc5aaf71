/* Loading the lanes' systems, and storing them again. */
#ifndef STRIA_STEPPER_SHARED_RECORDS_H
#define STRIA_STEPPER_SHARED_RECORDS_H

#include "stepper/shared/events.h"

typedef union word {
    double real_value;
    integer count;
} word;

SHARED word *field_of(const stepper *w, integer system, int field)
{
    return (word *)w->job->records.data + system + field * w->job->records.col_stride;
}

/* A lane past the last system repeats that one, so that it computes nothing strange. */
SHARED integer system_in(const stepper *w, int l)
{
    return w->first + l < w->job->systems ? w->first + l : w->job->systems - 1;
}

SHARED void load_record(const stepper *w, integer system, course *c)
{
    const ode_job *job = w->job;

    c->time = field_of(w, system, FIELD_TIME)->real_value;
    c->step = field_of(w, system, FIELD_STEP)->real_value;
    c->last_step = field_of(w, system, FIELD_LAST_STEP)->real_value;
    c->last_error = field_of(w, system, FIELD_LAST_ERROR)->real_value;
    c->steps = field_of(w, system, FIELD_STEPS)->count;
    c->due = field_of(w, system, FIELD_DUE)->count;
    c->rejected = c->evaluations = c->factorizations = 0;
    c->step = c->step == 0 ? job->first_step : c->step;
    if (job->resuming) {
        c->outcome = (stria_outcome)field_of(w, system, FIELD_OUTCOME)->count;
        c->origin = field_of(w, system, FIELD_ORIGIN)->real_value;
        c->tries = field_of(w, system, FIELD_TRIES)->count;
        c->cursor = field_of(w, system, FIELD_CURSOR)->count;
        return;
    }
    c->outcome = STRIA_OUTCOME_INTERRUPTED;
    c->origin = c->time;
    c->tries = c->cursor = 0;
    if (job->every) {
        /* The next multiple, unless it is this very step and an earlier call has sampled that. */
        const integer from = c->steps + (c->due > c->steps);
        c->due = (from + job->every - 1) / job->every * job->every;
    }
}

SHARED void load_systems(stepper *w)
{
    for (int l = 0; l < LANES; l++) {
        const integer system = system_in(w, l);
        course *c = &w->course[l];

        load_record(w, system, c);
        if (c->outcome == STRIA_OUTCOME_OUTPUT_FULL && c->cursor < w->job->window_end)
            c->outcome = STRIA_OUTCOME_INTERRUPTED;
        c->present = system == w->first + l;
        c->running = c->present && c->outcome == STRIA_OUTCOME_INTERRUPTED;
        c->stopping = c->accepted = false;
        c->size = 1;
        c->end = c->time;
        c->reached = 1;
        c->error = 0;
        EACH_ROW (w, i)
            w->y[i][l] = is_padding(w, i) ? 0 : *element(w->job->states, system, state_in(w, i));
    }
    load_parameters(w);
}

SHARED void store_record(const stepper *w, integer system, const course *c)
{
    field_of(w, system, FIELD_TIME)->real_value = c->time;
    field_of(w, system, FIELD_STEP)->real_value = c->step;
    field_of(w, system, FIELD_LAST_STEP)->real_value = c->last_step;
    field_of(w, system, FIELD_LAST_ERROR)->real_value = c->last_error;
    field_of(w, system, FIELD_ORIGIN)->real_value = c->origin;
    field_of(w, system, FIELD_OUTCOME)->count = c->outcome;
    field_of(w, system, FIELD_STEPS)->count = c->steps;
    field_of(w, system, FIELD_DUE)->count = c->due;
    field_of(w, system, FIELD_TRIES)->count = c->tries;
    field_of(w, system, FIELD_CURSOR)->count = c->cursor;
    field_of(w, system, FIELD_REJECTED)->count += c->rejected;
    field_of(w, system, FIELD_EVALUATIONS)->count += c->evaluations;
    field_of(w, system, FIELD_FACTORIZATIONS)->count += c->factorizations;
}

SHARED void raise_to(integer *largest, integer value)
{
    *largest = value > *largest ? value : *largest;
}

SHARED bool is_waiting(const course *c)
{
    return c->outcome == STRIA_OUTCOME_INTERRUPTED || c->outcome == STRIA_OUTCOME_OUTPUT_FULL;
}

/* `samples` is how many the system has given, or 0 if an earlier launch has told of them all. */
SHARED void add_to_tally(const stepper *w, integer system, const course *c, integer samples,
                         integer *tally)
{
    const bool unfinished = c->outcome > STRIA_OUTCOME_STOPPED;
    const bool is_under_way = is_waiting(c) && c->time < w->job->to;
    const double done = is_under_way ? (c->time - c->origin) / (w->job->to - c->origin) : 1;

    tally[TALLY_STEPS] += c->steps - field_of(w, system, FIELD_STEPS)->count;
    tally[TALLY_REJECTED] += c->rejected;
    tally[TALLY_EVALUATIONS] += c->evaluations;
    tally[TALLY_FACTORIZATIONS] += c->factorizations;
    tally[TALLY_STOPPED] += c->outcome == STRIA_OUTCOME_STOPPED;
    tally[TALLY_UNFINISHED] += unfinished;
    tally[TALLY_INTERRUPTED] += c->outcome == STRIA_OUTCOME_INTERRUPTED;
    tally[TALLY_OUTPUT_FULL] += c->outcome == STRIA_OUTCOME_OUTPUT_FULL;
    tally[TALLY_PROGRESS] += (integer)(done * WHOLE_PROGRESS);
    raise_to(&tally[TALLY_SAMPLES], samples);
    raise_to(&tally[TALLY_FROM_FIRST_UNFINISHED], unfinished ? w->job->systems - system : 0);
}

/* `ran` tells the lanes that were running when they were loaded. */
SHARED void store_systems(stepper *w, const bool *ran, integer *tally)
{
    for (int l = 0; l < LANES && w->course[l].present; l++) {
        const integer system = w->first + l;
        course *c = &w->course[l];
        const integer samples = ran[l] ? c->cursor : 0;

        while (!is_waiting(c) && c->cursor < w->job->window_end)
            write_sample(w, l, 0, w->y, false);
        EACH_ROW (w, i)
            if (!is_padding(w, i))
                *element(w->job->states, system, state_in(w, i)) = w->y[i][l];
        if (is_leader(w)) {
            add_to_tally(w, system, c, samples, tally);
            store_record(w, system, c);
        }
    }
}

#endif
