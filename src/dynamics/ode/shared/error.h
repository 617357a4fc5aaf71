/* Judging an adaptive step. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_ERROR_H
#define STRIA_DYNAMICS_ODE_SHARED_ERROR_H

#include "dynamics/ode/shared/dense.h"
#include "dynamics/ode/shared/tolerances.h"

/* The error that a step is given for striding over a growing mode, which about halves the next. */
#define STRIDING_ERROR 16.0F

/* A motion below this part of the tolerance is rounding. */
#define LEAST_MOTION ((real)1e-7)

/* See sum_faint_modes(). A perturbation is followed once it is the FAINTEST part of its state. */
#define MOTION_SHARE ((real)0.01)
#define MOST_DAMPING 4
#define FAINTEST ((real)(IS_SINGLE ? 1e-5 : 1e-10))

/* See sum_false_damping(). */
#define MOST_MULTIPLICATION 64

/* See resolve_growth(). It looks at one try in so many, at each with a reversal, and at each that
 * is longer than this share of the run. */
#define GROWTH_INTERVAL 8
#define LONG_STEP (1.0 / 64)

/* Somewhat below the rate 1 / (gamma h), a growing mode is turned round, which can send it to the
 * wrong equilibrium. The sum is nonzero if there are states whose rate the first stage has more
 * than doubled, as 1 / (1 - gamma h rate) does there, and which have yet moved against it. Those
 * whose tolerance noise has raised are left out. */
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
                (way * (w->y[i][l] - w->next[i][l]) > noise) & (is_given | (w->atol[i][l] >= 0))
                    ? REAL_MATH(fabs)(f)
                    : 0;

            sum[l] += way * w->k[0][i][l] > twice[l] * REAL_MATH(fabs)(f) ? reversal : 0;
        }
    }
    sum_over_group(w, sum);
}

/* A perturbation within rtol shows in no error, and no sign shows a pair of modes that make it
 * grow. So unless the model tells of them, the first step must not damp a state's small distance
 * from rest, and later steps must follow a state that gathers speed to a share of its motion. This
 * adds to `sum` if a state does not. The step's errors are in `point`. */
SHARED void sum_faint_modes(stepper *w, real *sum)
{
    lanes gamma_h;
    lanes first;
    lanes found = {0};

    for (int l = 0; l < LANES; l++) {
        gamma_h[l] = (real)method_of(w)->gamma * (real)w->system[l].size;
        first[l] = w->system[l].steps == 0 ? 1 : 0;
    }
    EACH_ROW (w, i) {
        const real rtol = setting(w, i, SETTING_RTOL);

        if (mass(w, i) == 0)
            continue;
        EACH_LANE (l) {
            const real undamped = gamma_h[l] * w->rates[i][l];
            const real k = w->k[0][i][l];
            const real size = REAL_MATH(fabs)(w->y[i][l]);
            const real least = FAINTEST * size + REAL_MATH(fabs)(w->atol[i][l]);
            const real motion = REAL_MATH(fabs)(w->next[i][l] - w->y[i][l]);
            const bool is_damped = (first[l] != 0) & (motion > least) &
                                   (motion < MOTION_SHARE * size) &
                                   (MOST_DAMPING * REAL_MATH(fabs)(k) < REAL_MATH(fabs)(undamped));
            const real error = REAL_MATH(fabs)(w->point[i][l]);
            const bool is_lost = (k * (k - undamped) > 0) & (error < rtol * size) &
                                 (error > MOTION_SHARE * motion + least);

            found[l] = (is_damped | is_lost) ? 1 : found[l];
        }
    }
    sum_over_group(w, found);
    EACH_LANE (l)
        sum[l] += found[l];
}

/* Just above zero, as after a switch, the slope of a root is so steep that it holds the state back
 * and hides the error too. This adds to `sum` if a state is damped by a slope that was taken at a
 * small part of its motion. */
SHARED void sum_false_damping(stepper *w, real *sum)
{
    lanes gamma_h;
    lanes found = {0};

    for (int l = 0; l < LANES; l++)
        gamma_h[l] =
            w->system[l].is_last_resort ? 0 : (real)method_of(w)->gamma * (real)w->system[l].size;
    EACH_ROW (w, i) {
        const real least = mass(w, i) != 0 ? LEAST_MOTION * setting(w, i, SETTING_ATOL) : ENDLESS;

        EACH_LANE (l) {
            const real undamped = REAL_MATH(fabs)(gamma_h[l] * w->rates[i][l]);
            const real k = REAL_MATH(fabs)(w->k[0][i][l]);
            const real size = REAL_MATH(fabs)(w->y[i][l]);
            const bool is_false = (undamped > MOST_DAMPING * k + least) &
                                  (k > MOST_MULTIPLICATION * size) & (size > 0);

            found[l] = is_false ? 1 : found[l];
        }
    }
    sum_over_group(w, found);
    EACH_LANE (l)
        sum[l] += found[l];
}

/* The error that the controller expects of a step which is `ratio` times as long as it may be. */
SHARED float error_of_ratio(const tableau *m, float ratio)
{
    const float cube = ratio * ratio * ratio;

    return m->error_order > 3 ? cube * ratio * ratio : cube;
}

/* A mode that grows, however faint, gets steps that damp it by about 1e-4 a radian at most. One
 * that would not grow by e in the whole run is left alone. */
SHARED void resolve_growth(stepper *w, const real *reversals)
{
    const tableau *m = method_of(w);
    const double per_radian = m->error_order > 3 ? 1 / 1.5 : 1 / 0.3;
    const double span = w->launch->to - w->launch->start;
    region ahead = {.lower = w->next, .upper = w->next};
    bool is_due[LANES];

    for (int l = 0; l < LANES; l++) {
        const system_state *c = &w->system[l];

        is_due[l] = c->running & !c->detouring & (c->error > 0) &
                    (c->follows_growth | (reversals[l] > 0) |
                     ((c->tries & (GROWTH_INTERVAL - 1)) == 0) | (c->size > LONG_STEP * span));
    }
    if (!any_of(is_due))
        return;
    for (int l = 0; l < LANES; l++) {
        ahead.from[l] = w->system[l].end;
        ahead.to[l] = ahead.from[l] + span;
    }
    examine(w, ASK_GROWTH, &ahead, is_due);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];
        const float error = error_of_ratio(m, (float)(per_radian * c->size * w->results[0][l]));

        if (!is_due[l])
            continue;
        c->follows_growth = error > c->error && !c->is_last_resort;
        c->error = c->follows_growth ? error : c->error;
    }
}

/* A stiff method damps a mode that grows at a rate beyond 1 / (gamma h), and while the mode is
 * small that shows in no error. But each such real mode changes the sign of det(M / (gamma h) - J).
 *
 * For short steps that sign is positive, or that of the algebraic equations' own Jacobian. That may
 * change on the way, which shows when no step at all can keep it. */
SHARED void refuse_strides(stepper *w)
{
    bool is_negative[LANES];
    lanes doubts;

    FORGET_MEMORY();
    sum_reversals(w, doubts);
    FORGET_MEMORY();
    if (knows_growth(w))
        resolve_growth(w, doubts);
    else if (follows_scales(w))
        sum_faint_modes(w, doubts);
    EACH_LANE (l)
        doubts[l] = knows_growth(w) ? 0 : doubts[l];
    if (has_domain(w))
        sum_false_damping(w, doubts);
    find_negative_determinants(w, is_negative);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];
        const int sign = is_negative[l] ? -1 : 1;

        if (has_algebraic(w) && !c->detouring && c->is_last_resort)
            c->orientation = sign;

        /* With no error at all, the system rests on its equilibrium. */
        const bool strides = sign != (has_algebraic(w) ? c->orientation : 1) || doubts[l] > 0;
        if (strides && c->error > 0 && c->error < STRIDING_ERROR) {
            c->error = STRIDING_ERROR;
            c->rejected_error = 0;
        }
    }
}

/* Limits the step's stride; see model/bumps.h. The path is the parabola through the middle of the
 * dense output. */
SHARED void limit_stride(stepper *w)
{
    const tableau *m = method_of(w);
    region path = {.lower = w->y, .upper = w->next, .control = w->point};
    double weights[MOST_STAGES];
    bool is_good[LANES];

    for (int l = 0; l < LANES; l++) {
        path.from[l] = w->system[l].time;
        path.to[l] = w->system[l].end;
        is_good[l] = w->system[l].running && is_acceptable(w->system[l].error);
    }
    if (!any_of(is_good))
        return;
    UNROLLED
    for (int j = 0; j < MOST_STAGES; j++)
        weights[j] = m->b[j] / 2 + m->dense[0][j] / 2 + m->dense[1][j] / 4 + m->dense[2][j] / 8;
    step_along(w, weights, m->stages, w->point);
    examine(w, ASK_BUMPS, &path, is_good);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];
        const float error = error_of_ratio(m, (float)w->results[0][l]);

        if (is_good[l] && error > c->error && !c->is_last_resort)
            c->error = error;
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
    if (follows_scales(w) && w->may_rise)
        mean_square(w, w->point, w->y, w->next, square);
    else
        mean_square_if(false, w, w->point, w->y, w->next, square);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];

        c->error = rough_sqrt((float)square[l]);
        if (m->family == FAMILY_ROSENBROCK && square[l] > 0 && c->error == 0)
            c->error = 1e-20F; /* for refuse_strides() */
        if (follows_scales(w) && c->running && !c->detouring)
            allow_for_noise(w, l, w->point);
    }
    if (m->family == FAMILY_ROSENBROCK)
        refuse_strides(w);
    if (has_bumps(w))
        limit_stride(w);
}

#endif
