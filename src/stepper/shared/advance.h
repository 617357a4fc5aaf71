/* The time loop. */
#ifndef STRIA_STEPPER_SHARED_ADVANCE_H
#define STRIA_STEPPER_SHARED_ADVANCE_H

#include "stepper/shared/control.h"
#include "stepper/shared/newton.h"
#include "stepper/shared/records.h"

SHARED void halt_unless_finite(stepper *w, lanes *v)
{
    lanes zero;

    test_finite(w, v, zero);
    for (int l = 0; l < LANES; l++)
        if (w->course[l].running && !(zero[l] == 0))
            halt(&w->course[l], STRIA_OUTCOME_NON_FINITE);
}

/* The states of a system that fails here stay as they came. */
SHARED void make_consistent(stepper *w)
{
    const position at = along_step(w, 0, w->next);
    bool pending[LANES];

    copy_vector(w, w->y, w->next);
    find_running(w, pending);
    solve_algebraic(w, &at, pending);
    for (int l = 0; l < LANES; l++)
        if (pending[l])
            halt(&w->course[l], STRIA_OUTCOME_INCONSISTENT);
    find_running(w, pending);
    copy_lanes(w, w->next, w->y, pending);
}

SHARED void find_stopped(stepper *w)
{
    const position at = along_step(w, 0, w->y);
    lanes holds;

    test_stop(w, &at, holds);
    for (int l = 0; l < LANES; l++)
        w->course[l].stopping = holds[l] != 0;
}

/* Takes the samples that are due, and halts the systems that are done. False if all are. */
SHARED bool review_systems(stepper *w)
{
    bool any = false;

    for (int l = 0; l < LANES; l++) {
        course *c = &w->course[l];

        if (c->running)
            sample_present(w, l);
        if (c->running && has_stop(w) && c->stopping)
            halt(c, STRIA_OUTCOME_STOPPED);
        if (c->running && c->time >= w->job->to)
            halt(c, STRIA_OUTCOME_REACHED);
        if (c->running && c->tries >= w->job->most_tries)
            halt(c, STRIA_OUTCOME_TOO_MANY_STEPS);
        any = any || c->running;
    }
    return any;
}

/* Sets `slope`, if the method needs it and the last step has not left it. */
SHARED void find_slope(stepper *w, bool is_first)
{
    const tableau *m = method_of(w);
    const bool is_needed = m->family != FAMILY_NEWTON || m->b[0] != 0;
    const position at = along_step(w, 0, w->y);
    bool running[LANES];

    find_running(w, running);
    if (is_first || (is_needed && !m->ends_on_stage))
        find_rates(w, &at, w->slope, running);
    if (is_first)
        halt_unless_finite(w, w->slope);
    if (is_first && is_adaptive(w))
        choose_first_step(w);
}

/* Sets `next`, and whether each lane accepts it. */
SHARED void try_step(stepper *w)
{
    for (int l = 0; l < LANES; l++)
        if (w->course[l].running)
            plan_step(w, &w->course[l]);
    if (LANES == 1 && !w->course[0].running)
        return;
    if (method_of(w)->family == FAMILY_NEWTON)
        take_newton_step(w);
    else
        take_stages(w);
    if (is_adaptive(w))
        estimate_error(w);
    else
        halt_unless_finite(w, w->next);
    for (int l = 0; l < LANES; l++) {
        course *c = &w->course[l];
        c->accepted = c->running && (!is_adaptive(w) || c->error <= 1);
    }
}

/* Counts the try, and moves the lanes that accept it to its end. */
SHARED void conclude_step(stepper *w)
{
    bool accepted[LANES];

    for (int l = 0; l < LANES; l++) {
        course *c = &w->course[l];

        if (c->accepted)
            sample_step(w, l);
        if (c->running && is_adaptive(w))
            adapt_step(w, c);
        if (has_stop(w) && c->accepted && c->reached < 1) {
            interpolate(w, l, c->reached);
            EACH_ROW (w, i)
                w->next[i][l] = w->point[i][l];
        }
        c->tries += c->running;
        c->steps += c->accepted;
        c->rejected += c->running && !c->accepted;
        c->time = c->accepted ? c->end : c->time;
        accepted[l] = c->accepted;
    }
    copy_lanes(w, w->next, w->y, accepted);
    if (method_of(w)->ends_on_stage)
        copy_lanes(w, w->spare, w->slope, accepted);
}

/* How many fixed steps lie well before the end, the next sample time and every limit. */
SHARED integer clear_steps(const stepper *w, const course *c, integer most)
{
    const ode_job *job = w->job;
    const double until = c->cursor < job->time_count ? job->times[c->cursor] : job->to;
    const double samples = (double)(job->window_end - c->cursor);
    double count = fmin((double)most, 0x1p30);

    count = fmin(count, fmin((until - c->origin) / c->step - 2, (double)job->most_tries) -
                            (double)c->tries);
    if (job->every)
        count = fmin(count, (double)(c->due - c->steps - 1) + samples * (double)job->every);
    if (c->step < LEAST_STEP || c->step < 4 * TIME_RESOLUTION * (fabs(c->origin) + fabs(until)))
        return 0;
    return count > 0 ? (integer)count : 0;
}

/* An explicit fixed step can cost less than its bookkeeping, so one lane takes the clear ones with
 * none. It returns how many, and leaves one that fails for the full loop to judge. */
SHARED integer take_clear_steps(stepper *w, integer most)
{
    course *c = &w->course[0];
    const int count = (int)clear_steps(w, c, most);
    double ordinal = (double)c->tries;
    int done = 0;

    c->size = c->step;
    for (; done < count; done++) {
        lanes zero;

        ordinal++;
        c->end = c->origin + ordinal * c->step;
        find_slope(w, false);
        take_stages(w);
        test_finite(w, w->next, zero);
        if (!(zero[0] == 0))
            break;
        copy_vector(w, w->next, w->y);
        c->time = c->end;
        if (++c->steps == c->due && w->job->every) {
            write_sample(w, 0, c->time, w->y, true);
            c->due += w->job->every;
        }
    }
    c->tries += done;
    return done;
}

SHARED bool has_clear_steps(const stepper *w)
{
    const tableau *m = method_of(w);

    return m->family == FAMILY_EXPLICIT && !m->ends_on_stage && !is_adaptive(w) && !has_stop(w) &&
           LANES == 1;
}

/* Takes the systems from w->first on as far as one launch goes, and adds them to `tally`. */
SHARED void advance_systems(stepper *w, integer *tally)
{
    bool ran[LANES];

    load_systems(w);
    find_running(w, ran);
    halt_unless_finite(w, w->y);
    if (has_algebraic(w) && !w->job->resuming)
        make_consistent(w);
    if (has_stop(w) && any_of(ran))
        find_stopped(w);

    for (integer tries = 0; !is_abandoned(w) && review_systems(w) && tries < w->job->slice;
         tries++) {
        const integer cleared =
            has_clear_steps(w) && tries ? take_clear_steps(w, w->job->slice - tries) : 0;

        if (cleared) {
            tries += cleared - 1;
            continue;
        }
        find_slope(w, tries == 0);
        try_step(w);
        if (has_stop(w))
            locate_stop(w);
        if (!is_abandoned(w))
            conclude_step(w);
    }
    for (int l = 0; l < LANES && is_abandoned(w); l++)
        if (ran[l])
            halt(&w->course[l], STRIA_OUTCOME_INTERRUPTED);
    store_systems(w, ran, tally);
}

#endif
