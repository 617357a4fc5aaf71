/* What happens inside an accepted step: the stop condition, and samples. */
#ifndef STRIA_STEPPER_SHARED_EVENTS_H
#define STRIA_STEPPER_SHARED_EVENTS_H

#include "stepper/shared/stages.h"

/* The condition is tried at so many points of each step, so that a short spell is seen. */
enum { STOP_PROBES = 4, MOST_BISECTIONS = 200 };

/* The condition is false at the fraction `before` of the step, and true at `after` if `found`. */
typedef struct bracket {
    real before, after;
    bool found;
} bracket;

/* Where to try the condition next, or 0 if the search is over. */
SHARED real next_probe(const bracket *b)
{
    const real middle = b->before + (b->after - b->before) / 2;

    if (!b->found)
        return b->before < 1 ? b->before + 1 / (real)STOP_PROBES : 0;
    return middle > b->before && middle < b->after ? middle : 0;
}

SHARED double time_at(const course *c, real fraction)
{
    return fraction == 1 ? c->end : fmin(c->time + (double)fraction * c->size, c->end);
}

/* One probe in each lane that is still searching. False if none is. */
SHARED bool probe_stop(stepper *w, bracket *brackets)
{
    position at = along_step(w, 1, w->point);
    bool searching[LANES];
    lanes x;
    lanes holds;

    for (int l = 0; l < LANES; l++) {
        x[l] = w->course[l].accepted ? next_probe(&brackets[l]) : 0;
        searching[l] = x[l] != 0;
        at.time[l] = time_at(&w->course[l], x[l]);
        if (searching[l])
            interpolate(w, l, x[l]);
    }
    if (!any_of(searching))
        return false;
    test_stop(w, &at, holds);
    for (int l = 0; l < LANES; l++) {
        const bool met = searching[l] && holds[l] != 0;

        brackets[l].found = brackets[l].found || met;
        brackets[l].after = met ? x[l] : brackets[l].after;
        brackets[l].before = searching[l] && !met ? x[l] : brackets[l].before;
    }
    return true;
}

/* Cuts each step short at the first point where the condition holds, found by bisection on the
 * dense output. That needs no smoothness, and ends on the side where it does hold. */
SHARED void locate_stop(stepper *w)
{
    bracket brackets[LANES];

    for (int l = 0; l < LANES; l++) {
        brackets[l].before = 0;
        brackets[l].after = 1;
        brackets[l].found = false;
    }
    for (int round = 0; round < MOST_BISECTIONS && probe_stop(w, brackets); round++) {
    }
    for (int l = 0; l < LANES; l++) {
        course *c = &w->course[l];

        if (brackets[l].found) {
            c->stopping = true;
            c->reached = brackets[l].after;
            c->end = time_at(c, c->reached);
        }
    }
}

/* Stores lane l of `values` as the system's next sample, or NaN if it has none. */
SHARED void write_sample(stepper *w, int l, double time, lanes *values, bool exists)
{
    const ode_job *job = w->job;
    const integer row = (w->course[l].cursor++ - job->window_begin) * job->systems + w->first + l;

    if (!exists || !store_in_pairs(job->samples, row, values)) {
        EACH_ROW (w, i)
            if (!is_padding(w, i))
                *element(job->samples, row, state_in(w, i)) = exists ? values[i][l] : NOT_A_NUMBER;
    }
    if (job->sample_times.data && is_leader(w))
        ((double *)job->sample_times.data)[row * job->sample_times.row_stride] =
            exists ? time : NOT_A_NUMBER;
}

/* Whether the window has room for another sample. If not, the system waits for the next one. */
SHARED bool has_room(const stepper *w, course *c)
{
    if (c->cursor >= w->job->window_end)
        halt(c, STRIA_OUTCOME_OUTPUT_FULL);
    return c->running;
}

/* The samples that fall due where the system stands. */
SHARED void sample_present(stepper *w, int l)
{
    const ode_job *job = w->job;
    course *c = &w->course[l];

    if (job->every) {
        if (c->steps == c->due && has_room(w, c)) {
            write_sample(w, l, c->time, w->y, true);
            c->due += job->every;
        }
        return;
    }
    while (c->cursor < job->time_count && job->times[c->cursor] <= c->time && has_room(w, c))
        write_sample(w, l, c->time, w->y, job->times[c->cursor] == c->time);
}

/* The samples inside the step. If the window fills, the step is dropped, to be taken again just as
 * it was: so the window's size changes no result. */
SHARED void sample_step(stepper *w, int l)
{
    const ode_job *job = w->job;
    course *c = &w->course[l];

    while (c->cursor < job->time_count && job->times[c->cursor] < c->end && has_room(w, c)) {
        const double time = job->times[c->cursor];

        interpolate(w, l, (real)((time - c->time) / c->size));
        write_sample(w, l, time, w->point, true);
    }
}

#endif
