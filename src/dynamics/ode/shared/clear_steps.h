/* A fixed explicit step can cost less than its bookkeeping, so those that are clear of every limit
 * are taken with none. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_CLEAR_STEPS_H
#define STRIA_DYNAMICS_ODE_SHARED_CLEAR_STEPS_H

#include "dynamics/ode/shared/samples.h"

enum { SHORT_BLOCK = 64 };

SHARED bool has_clear_steps(const stepper *w)
{
    const tableau *m = method_of(w);

    return m->family == FAMILY_EXPLICIT && m->stages <= CLEAR_STAGES && !is_adaptive(w) &&
           !may_land(w);
}

/* How many fixed steps lie well before the end, the next sample time and every limit. */
SHARED integer clear_steps(const stepper *w, const system_state *c, integer most)
{
    const ode_launch *launch = w->launch;
    const double until = fmin(c->sample_time, launch->to);
    const double samples = (double)(launch->window_end - c->cursor);
    double count = fmin((double)most, 0x1p30);

    count =
        fmin(count, fmin((until - c->origin) / c->control.step - 2, (double)launch->most_tries) -
                        (double)c->tries);
    if (launch->every)
        count = fmin(count, (double)(c->due - c->steps - 1) + samples * (double)launch->every);
    if (c->control.step < LEAST_STEP ||
        c->control.step < 4 * TIME_RESOLUTION * (fabs(c->origin) + fabs(until)))
        return 0;
    return count > 0 ? (integer)count : 0;
}

/* The steps before lane l's next sample, or more than a block has. */
SHARED int steps_to_sample(const stepper *w, int l, integer steps)
{
    return w->launch->every && steps <= CLEAR_BLOCK && w->system[l].running ? (int)steps
                                                                            : CLEAR_BLOCK + 1;
}

/* Takes `count` steps, and writes the samples that fall due. `at` ends where they do. Each
 * platform has its own. */
SHARED void run_block(stepper *w, int count, position *at, const bool *running);

/* Takes `count` steps, or none if any lane fails; the full loop then writes their samples again.
 * NaN and Inf stay in a state, so one test will do. */
SHARED bool take_block(stepper *w, int count, const bool *running)
{
    position at = along_step(w, 0, w->y);
    integer cursor[LANES];
    bool undone[LANES];
    bool has_failed = false;
    lanes zero;

    for (int l = 0; l < LANES; l++)
        cursor[l] = w->system[l].cursor;
    copy_vector(w, w->y, w->k[MOST_STAGES - 1]);
    copy_vector(w, w->lost, w->dfdt);
    run_block(w, count, &at, running);
    test_finite(w, w->y, zero);
    for (int l = 0; l < LANES; l++)
        has_failed = has_failed || (running[l] && !(zero[l] == 0));
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];

        undone[l] = has_failed || !running[l];
        if (undone[l]) {
            move_cursor(w, c, cursor[l]);
            c->has_stale_rates = true;
            continue;
        }
        c->time = at.time[l];
        c->tries += count;
        c->steps += count;
        c->evaluations += method_of(w)->ends_on_stage ? 0 : count; /* at the steps' starts */
        c->due += (c->cursor - cursor[l]) * w->launch->every;
    }
    if (any_of(undone)) {
        copy_lanes(w, w->k[MOST_STAGES - 1], w->y, undone);
        copy_lanes(w, w->dfdt, w->lost, undone);
    }
    return !has_failed;
}

/* Returns how many it took, and leaves those that fail for the full loop to judge. Where blocks are
 * long, the failure is first approached by bisection. */
SHARED integer take_clear_steps(stepper *w, integer most)
{
    bool running[LANES];
    int done = 0;

    find_running(w, running);
    for (int l = 0; l < LANES; l++) {
        w->system[l].size = w->system[l].control.step;
        most = running[l] ? clear_steps(w, &w->system[l], most) : most;
    }
    for (int size = 0, longest = CLEAR_BLOCK; done < (int)most; done += size) {
        size = (int)most - done < longest ? (int)most - done : longest;
        if (take_block(w, size, running))
            continue;
        if (CLEAR_BLOCK <= SHORT_BLOCK || size == 1)
            break;
        longest = size / 2;
        size = 0;
    }
    return done;
}

#endif
