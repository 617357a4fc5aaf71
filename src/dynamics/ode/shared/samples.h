/* Samples of the states along the way. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_SAMPLES_H
#define STRIA_DYNAMICS_ODE_SHARED_SAMPLES_H

#include "dynamics/ode/shared/dense.h"

SHARED void move_cursor(const stepper *w, system_state *c, integer cursor)
{
    c->cursor = cursor;
    c->sample_time = cursor < w->launch->time_count ? w->launch->times[cursor] : ENDLESS;
}

/* Stores lane l of `values` as the system's next sample, or NaN if it has none. */
SHARED void write_sample(stepper *w, int l, double time, lanes *values, bool exists)
{
    const ode_launch *launch = w->launch;
    system_state *c = &w->system[l];
    const integer row = (c->cursor - launch->window_begin) * launch->systems + w->first + l;

    move_cursor(w, c, c->cursor + 1);
    if (!exists || !store_in_pairs(launch->samples, row, values)) {
        EACH_ROW (w, i)
            if (!is_padding(w, i))
                *element(launch->samples, row, state_in(w, i)) =
                    exists ? values[i][l] : NOT_A_NUMBER;
    }
    if (launch->sample_times.data && is_leader(w))
        ((double *)launch->sample_times.data)[row * launch->sample_times.row_stride] =
            exists ? time : NOT_A_NUMBER;
}

/* Whether the window has room for another sample. If not, the system waits for the next one. */
SHARED bool has_room(const stepper *w, system_state *c)
{
    if (c->cursor >= w->launch->window_end)
        halt(c, STRIA_OUTCOME_OUTPUT_FULL);
    return c->running;
}

/* The samples that fall due where the system stands. */
SHARED void sample_present(stepper *w, int l)
{
    const ode_launch *launch = w->launch;
    system_state *c = &w->system[l];

    if (launch->every) {
        if (c->steps == c->due && has_room(w, c)) {
            write_sample(w, l, c->time, w->y, true);
            c->due += launch->every;
        }
        return;
    }
    while (c->sample_time <= c->time && has_room(w, c))
        write_sample(w, l, c->time, w->y, c->sample_time == c->time);
}

/* A step's end is accurate even where its inside is not. So a detour is a step to the next sample
 * time, which gives that sample and is then forgotten. */
SHARED void plan_detour(const stepper *w, system_state *c)
{
    c->end = c->sample_time;
    c->size = fmax(c->end - c->time, LEAST_STEP);
    c->landing = 0;
    c->detouring = has_room(w, c);
}

SHARED void sample_detour(stepper *w, int l)
{
    EACH_ROW (w, i)
        w->point[i][l] = with_sign_kept(sign_rule_in(w, i), w->y[i][l], w->next[i][l]);
    write_sample(w, l, w->system[l].end, w->point, true);
}

/* The samples inside the step. If the window fills, the step is dropped, to be taken again just as
 * it was: so the window's size changes no result. */
SHARED void sample_step(stepper *w, int l)
{
    system_state *c = &w->system[l];

    while (c->sample_time < c->end && has_room(w, c)) {
        const double time = c->sample_time;
        const real x = fraction_at(c, time);

        EACH_ROW (w, i)
            w->point[i][l] = with_sign_kept(sign_rule_in(w, i), w->y[i][l], state_at(w, i, l, x));
        write_sample(w, l, time, w->point, true);
    }
}

#endif
