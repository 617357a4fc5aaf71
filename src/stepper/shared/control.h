/* Choosing the size of each step. */
#ifndef STRIA_STEPPER_SHARED_CONTROL_H
#define STRIA_STEPPER_SHARED_CONTROL_H

#include "stepper/shared/vectors.h"

#define SAFETY 0.9F
#define LEAST_GROWTH 0.2F
#define MOST_GROWTH 6.0F

/* A few roundings of the time, and the least step whose reciprocal is safe in the states' type. */
#define TIME_RESOLUTION 0x1p-50
#define LEAST_STEP (sizeof(real) == sizeof(float) ? 1e-30 : 1e-280)

/* For lanes that have no step yet: one in which the states change by a hundredth. */
SHARED void choose_first_step(stepper *w)
{
    lanes size;
    lanes speed;

    mean_square(w, w->y, w->y, w->y, size);
    mean_square(w, w->slope, w->y, w->y, speed);
    for (int l = 0; l < LANES; l++) {
        course *c = &w->course[l];
        const double span = w->job->to - c->time;
        const double guess = 0.01 * sqrt(((double)size[l] + 1) / (double)speed[l]);

        if (c->running && c->step == 0)
            c->step = fmax(fmin(guess > 0 ? guess : 1e-12 * span, 1e-3 * span),
                           fmax(64 * TIME_RESOLUTION * fabs(c->time), LEAST_STEP));
    }
}

/* Sets `size` and `end`. Fixed steps are counted from the call's start, so they do not drift. */
SHARED void plan_step(const stepper *w, course *c)
{
    const double to = w->job->to;
    const double size = is_adaptive(w) ? fmin(c->step, w->job->max_step) : c->step;
    const double end = is_adaptive(w) ? c->time + size : c->origin + (double)(c->tries + 1) * size;
    const bool is_last = end >= to - (1e-9 * size + TIME_RESOLUTION * fabs(to));

    c->end = is_last ? to : end;
    c->size = is_last || is_adaptive(w) ? c->end - c->time : size;
    c->reached = 1;
    if (is_last && c->size < LEAST_STEP)
        c->size = LEAST_STEP;
    if (!is_last && !(size > TIME_RESOLUTION * fabs(c->time) && size >= LEAST_STEP))
        halt(c, c->error == c->error ? STRIA_OUTCOME_STEP_TOO_SMALL : STRIA_OUTCOME_NON_FINITE);
}

/* The next step after one of `size` with this `error`. Gustafsson's rule, which also follows the
 * trend from the step before, saves most rejections where a stiff solution is about to turn. */
SHARED void adapt_step(const stepper *w, course *c)
{
    const tableau *m = method_of(w);
    const float power = -1 / (float)m->error_order;
    const float error = c->error < 1e-10F ? 1e-10F : c->error;
    const float most = c->last_step < 0 ? 1 : MOST_GROWTH;
    float growth = SAFETY * exp2f(power * log2f(error));

    if (c->accepted && c->last_step != 0 && m->family == FAMILY_ROSENBROCK) {
        const float trend = (float)(c->size / fabs(c->last_step)) *
                            exp2f(power * log2f(error / (float)c->last_error));
        growth *= trend < 1 ? trend : 1;
    }
    growth = growth > LEAST_GROWTH ? growth : LEAST_GROWTH;
    growth = growth < most ? growth : most;

    if (!c->accepted) {
        c->step = c->size * growth;
        c->last_step = -fabs(c->last_step);
    } else if (c->end == w->job->to && c->size < c->step && error < 0.5F) {
        /* A step that was cut short to land on the end says little about the next call's. */
        c->step = fmax(c->step, c->size * growth);
        c->last_step = 0;
    } else {
        c->step = c->size * growth;
        c->last_step = c->size;
        c->last_error = error > 0.01F ? error : 0.01F;
    }
}

#endif
