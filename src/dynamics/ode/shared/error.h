/* Judging an adaptive step. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_ERROR_H
#define STRIA_DYNAMICS_ODE_SHARED_ERROR_H

#include "dynamics/ode/shared/dense.h"
#include "dynamics/ode/shared/tolerances.h"

/* The error that a step is given for striding over a growing mode or a bump, which about halves the
 * next. */
#define STRIDING_ERROR 16.0F

/* A motion below this part of the tolerance is rounding. */
#define LEAST_MOTION ((real)1e-7)

/* Somewhat below the rate 1 / (gamma h), a growing mode is turned round, which can send it to the
 * wrong equilibrium. The sum is nonzero if there are states whose rate the first stage has more
 * than doubled, as 1 / (1 - gamma h rate) does there, and which have yet moved against it. */
SHARED void sum_reversals(stepper *w, real *sum)
{
    const bool is_given = has_given_atol(w);
    lanes twice;

    for (int l = 0; l < LANES; l++) {
        twice[l] = (real)(2 * method_of(w)->gamma) * (real)w->system[l].size;
        sum[l] = 0;
    }
    EACH_ROW (w, i) {
        const real least = LEAST_MOTION * setting(w, i, SETTING_RTOL);
        const real given = setting(w, i, SETTING_ATOL);

        if (mass(w, i) == 0)
            continue;
        EACH_LANE (l) {
            const real f = w->rates[i][l];
            const real way = REAL_MATH(copysign)((real)1, f);
            const real held = REAL_MATH(fabs)(w->atol[i][l]);
            const real noise = least * REAL_MATH(fabs)(w->y[i][l]) +
                               LEAST_MOTION * greater(is_given ? given : held, least * least);
            const real reversal =
                way * (w->y[i][l] - w->next[i][l]) > noise ? REAL_MATH(fabs)(f) : 0;

            sum[l] += way * w->k[0][i][l] > twice[l] * REAL_MATH(fabs)(f) ? reversal : 0;
        }
    }
    sum_over_group(w, sum);
}

/* A stiff method damps a mode that grows at a rate beyond 1 / (gamma h), and while the mode is
 * small that shows in no error. But each such real mode changes the sign of det(M / (gamma h) - J).
 *
 * For short steps that sign is positive, or that of the algebraic equations' own Jacobian. That may
 * change on the way, which shows when no step at all can keep it. */
SHARED void refuse_strides(stepper *w)
{
    bool is_negative[LANES];
    lanes reversals;

    sum_reversals(w, reversals);
    find_negative_determinants(w, is_negative);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];
        const int sign = is_negative[l] ? -1 : 1;

        if (has_algebraic(w) && !c->detouring && is_last_resort(c))
            c->orientation = sign;

        /* With no error at all, the system rests on its equilibrium. */
        const bool strides = sign != (has_algebraic(w) ? c->orientation : 1) || reversals[l] > 0;
        if (strides && c->error > 0 && c->error < STRIDING_ERROR) {
            c->error = STRIDING_ERROR;
            c->rejected_error = 0;
        }
    }
}

/* Rejects the steps that stride over a bump in the states; see model/bumps.h. Their line
 * is the diagonal of the box round the dense output that runs the way each state has moved. */
SHARED void refuse_bumps(stepper *w)
{
    region line = {.lower = w->k[4], .upper = w->k[5]};
    bool accepted[LANES];
    lanes start;
    lanes whole;

    for (int l = 0; l < LANES; l++) {
        line.from[l] = w->system[l].time;
        line.to[l] = w->system[l].end;
        accepted[l] = w->system[l].accepted;
        start[l] = 0;
        whole[l] = 1;
    }
    bound_states(w, start, whole, 0, line.lower, line.upper);
    EACH_ROW (w, i)
        EACH_LANE (l) {
            const real lowest = line.lower[i][l];
            const real highest = line.upper[i][l];
            const bool falls = w->next[i][l] < w->y[i][l];

            line.lower[i][l] = falls ? highest : lowest;
            line.upper[i][l] = falls ? lowest : highest;
        }
    examine(w, ASK_BUMPS, &line, accepted);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];

        if (c->accepted && w->results[0][l] != 0 && !is_last_resort(c)) {
            c->accepted = false;
            c->error = STRIDING_ERROR;
            c->rejected_error = 0;
        }
    }
}

/* Sets each lane's `error`. It is NaN if the step gave no finite states. */
SHARED void estimate_error(stepper *w)
{
    const tableau *m = method_of(w);
    lanes square;

    EACH_ROW (w, i)
        combine_stages(w, i, m->e, m->stages, w->point[i]);
    if (has_sign_rules(w))
        add_crossings(w, w->point);
    mean_square(w, w->point, w->y, w->next, square);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];

        c->error = rough_sqrt((float)square[l]);
        c->error = square[l] > 0 && c->error == 0 ? 1e-20F : c->error;
        if (follows_scales(w) && c->running && !c->detouring &&
            (looks_like_noise(c) || is_last_resort(c)))
            allow_for_noise(w, l, w->point);
    }
    if (m->family == FAMILY_ROSENBROCK)
        refuse_strides(w);
}

#endif
