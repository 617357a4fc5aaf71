/* Keeping a stiff method from striding over a mode that grows, and which it would damp. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_MODES_H
#define STRIA_DYNAMICS_ODE_SHARED_MODES_H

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

/* See is_sampled(). */
enum { HELD_INTERVAL = 16, RINGING_INTERVAL = 128, CALM_INTERVAL = 256 };
#define RINGING_SPACING (1.0 / 8)
#define CALM_SPACING (1.0 / 3)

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

/* With no error at all, the system rests on its equilibrium. */
SHARED void refuse_try(system_state *c)
{
    if (c->error > 0 && c->error < STRIDING_ERROR) {
        c->error = STRIDING_ERROR;
        c->rejected_error = 0;
    }
}

/* So many steps damp a mode by about 1e-4 a radian at most. */
SHARED double steps_per_radian(const tableau *m)
{
    return m->error_order > 3 ? 1 / 1.5 : 1 / 0.3;
}

SHARED double span_of(const stepper *w)
{
    return w->launch->to - w->launch->start;
}

/* Finds the modulus of the fastest mode that grows at the step's end, or 0. One that would not grow
 * by e in the whole run is left alone. */
SHARED void examine_growth(stepper *w, const bool *need)
{
    region ahead = {.lower = w->next, .upper = w->next};

    for (int l = 0; l < LANES; l++) {
        ahead.from[l] = w->system[l].end;
        ahead.to[l] = ahead.from[l] + span_of(w);
    }
    examine(w, ASK_GROWTH, &ahead, need);
}

/* A mode that grows, however faint, gets steps that resolve it. */
SHARED void resolve_growth(stepper *w, const real *reversals)
{
    const tableau *m = method_of(w);
    const double per_radian = steps_per_radian(m);
    const double span = span_of(w);
    bool is_due[LANES];

    for (int l = 0; l < LANES; l++) {
        const system_state *c = &w->system[l];

        is_due[l] = c->running & !c->detouring & (c->error > 0) &
                    (c->follows_growth | (reversals[l] > 0) |
                     ((c->tries & (GROWTH_INTERVAL - 1)) == 0) | (c->size > LONG_STEP * span));
    }
    if (!any_of(is_due))
        return;
    examine_growth(w, is_due);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];
        const float error =
            error_of_ratio(m, (float)(per_radian * c->size * w->results[GROWTH_MODULUS][l]));

        if (!is_due[l])
            continue;
        c->follows_growth = error > c->error && !c->is_last_resort;
        c->error = c->follows_growth ? error : c->error;
    }
}

/* The longest step that resolves the mode of the last sample. */
SHARED double resolving_step(const stepper *w, const system_state *c)
{
    return 1 / (steps_per_radian(method_of(w)) * c->growing_mode);
}

SHARED bool is_held_by_growth(const stepper *w, const system_state *c)
{
    return 2 * c->control.step > resolving_step(w, c);
}

/* One try in so many, and more if their spacing would be too large a share of the run. A mode rings
 * before it grows. The intervals are powers of two, so that lanes share their tries. */
SHARED bool is_sampled(const stepper *w, const system_state *c)
{
    const int usual = c->rings ? RINGING_INTERVAL : CALM_INTERVAL;
    const integer count = c->tries & ((is_held_by_growth(w, c) ? HELD_INTERVAL : usual) - 1);
    const double spacing = 2 * (double)(count & -count) * c->size;

    return count == 0 || spacing > (c->rings ? RINGING_SPACING : CALM_SPACING) * span_of(w);
}

/* The same as resolve_growth(), where an answer costs several steps. So it is kept, and limits the
 * steps until the next sample. */
SHARED void sample_growth(stepper *w)
{
    bool is_due[LANES];

    for (int l = 0; l < LANES; l++) {
        const system_state *c = &w->system[l];

        is_due[l] = c->running && !c->detouring && c->error > 0 && is_sampled(w, c);
    }
    if (!any_of(is_due))
        return;
    examine_growth(w, is_due);
    for (int l = 0; l < LANES; l++) {
        system_state *c = &w->system[l];

        if (!is_due[l])
            continue;
        c->growing_mode = c->is_last_resort ? 0 : w->results[GROWTH_MODULUS][l];
        c->rings = w->results[GROWTH_RINGS][l] != 0;
        if (c->size > 2 * resolving_step(w, c))
            refuse_try(c);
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
        if (sign != (has_algebraic(w) ? c->orientation : 1) || doubts[l] > 0)
            refuse_try(c);
    }
    if (computes_growth(w))
        sample_growth(w);
}

#endif
