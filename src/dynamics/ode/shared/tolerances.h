/* The default absolute tolerance, which follows the sizes that the states have had in the call.
 *
 * With A for the type's default, and G for the 1-norm of the states but at most 1, that of state i
 * is the largest min(A G, c_i |y_i|) so far. So small units change nothing, and a small state
 * beside large ones is still resolved. The host chooses c_i.
 *
 * A state at zero takes its change in the step for its size. If it has no rate either, it is fed by
 * way of other states and will rise as a power of t, which soon dwarfs its first errors. Until that
 * rise slows or c_i |y_i| reaches A G, it has an atol of 0, which tolerance() reads as a loose one.
 */
#ifndef STRIA_DYNAMICS_ODE_SHARED_TOLERANCES_H
#define STRIA_DYNAMICS_ODE_SHARED_TOLERANCES_H

#include "dynamics/ode/shared/vectors.h"

/* The power of t at which a rise has slowed. */
#define SLOW_RISE ((real)1.5)

/* Rounding noise in a state's rate does not converge as the step shrinks. If that is seen in an
 * error of at most MOST_NOISE, the state's tolerance is raised by NOISE_FACTOR. */
#define MOST_NOISE 100
#define NOISE_FACTOR 16

/* See is_idle(). */
#define IDLE_MOTION 8
#define MOST_IDLE_ERROR 4

/* See probe_siphons(). A rate must fall to SIPHON_SLACK times the share that is left of the states.
 */
#define SIPHON_SHARE ((real)0x1p-10)
#define SIPHON_SLACK 4
#define SIPHON_LOWERING 8

/* Fractions have a G of 1 whichever way their sum is rounded, so that their tolerances settle. */
#define NEARLY_ONE ((real)0.999)

SHARED void sum_sizes(stepper *w, real *sum)
{
    EACH_LANE (l)
        sum[l] = -(real)0;
    EACH_ROW (w, i)
        EACH_LANE (l)
            sum[l] += REAL_MATH(fabs)(w->y[i][l]);
    sum_over_group(w, sum);
}

/* Sets `scale` to G, or to 1 if all states are zero. */
SHARED void set_scale(stepper *w, const real *sum)
{
    EACH_LANE (l)
        w->scale[l] = sum[l] < NEARLY_ONE && sum[l] > 0 ? sum[l] : 1;
}

/* A fixed step cannot detect noise, and an algebraic state has that of the others. */
SHARED bool has_own_scale(const stepper *w, int i)
{
    return is_adaptive(w) && mass(w, i) != 0 && setting(w, i, SETTING_SHARE) >= 0;
}

/* For the states that have brought no tolerance with them. */
SHARED void begin_tolerances(stepper *w)
{
    lanes sum;

    sum_sizes(w, sum);
    set_scale(w, sum);
    EACH_LASTING_ROW (w, i) {
        const real most = setting(w, i, SETTING_ATOL);
        const bool is_given = setting(w, i, SETTING_SHARE) < 0;

        for (int l = 0; l < LANES; l++) {
            const real first = is_given ? most : greater(most * w->scale[l], LEAST_ATOL);

            if (w->atol[i][l] != w->atol[i][l])
                w->atol[i][l] = has_own_scale(w, i) ? LEAST_ATOL : first;
        }
    }
}

/* The tolerance that its present `size` gives row i of lane l. */
SHARED real own_tolerance(const stepper *w, int i, int l, real size)
{
    return lesser(setting(w, i, SETTING_SHARE) * size, setting(w, i, SETTING_ATOL) * w->scale[l]);
}

/* Begins and ends a state's rise from zero. `elapsed` is the time since the run began, and `h` the
 * step. */
SHARED void follow_rise(stepper *w, int i, const real *elapsed, const real *h)
{
    const real most = setting(w, i, SETTING_ATOL);
    const real unseen = setting(w, i, SETTING_SHARE) > 0 ? LEAST_SEEN * most : 0;
    const real highest = (real)(states_of(w) + 1); /* beyond that power, the rise is exponential */
    const bool is_own = has_own_scale(w, i);

    EACH_LANE (l) {
        const real y = w->y[i][l];
        const real f = w->rates[i][l];
        const real held = w->atol[i][l];
        const real size = REAL_MATH(fabs)(y != 0 ? y : h[l] * f);
        const real own = own_tolerance(w, i, l, size);
        const real rise = y < 0 ? -f * elapsed[l] : f * elapsed[l];
        const bool is_power = (rise > SLOW_RISE * size) & (rise < highest * size);
        const bool is_early = is_power & (y != 0) & (own < most * w->scale[l]);
        const bool is_seen = size > unseen * w->scale[l];
        const real anew = (is_seen & !is_early) ? greater(own, LEAST_ATOL) : 0;
        const bool is_due = is_own & ((held == 0) | ((y == 0) & (held > 0)));

        w->atol[i][l] = is_due ? anew : held;
    }
}

/* Raises a tolerance with the sizes, unless it is 0. One that is given stays as it is. */
SHARED void follow_size(stepper *w, int i)
{
    const bool is_own = is_adaptive(w) && mass(w, i) != 0;

    EACH_LANE (l) {
        const real held = w->atol[i][l];
        const real least = is_own ? own_tolerance(w, i, l, REAL_MATH(fabs)(w->y[i][l]))
                                  : setting(w, i, SETTING_ATOL) * w->scale[l];
        const bool rises = (least > REAL_MATH(fabs)(held)) & (held != 0);

        w->atol[i][l] = rises ? REAL_MATH(copysign)(least, held) : held;
    }
}

/* The absolute tolerance, as a multiple of that which the state's present size would give it. */
SHARED real faintness(const stepper *w, int i, int l)
{
    return w->atol[i][l] / (setting(w, i, SETTING_SHARE) * REAL_MATH(fabs)(w->y[i][l]));
}

/* Finds the siphons of C functions, which have no text for model/siphons.c to read. The states that
 * are too faint for a relative error are scaled down together. Those whose rates fall with them
 * have no source, and their tolerances follow them down. */
SHARED void probe_siphons(stepper *w)
{
    const position at = along_step(w, 0, w->point);
    bool is_due[LANES] = {false};

    EACH_ROW (w, i)
        for (int l = 0; l < LANES; l++) {
            const real faint = faintness(w, i, l);

            w->point[i][l] = w->y[i][l] * (4 * faint > 1 ? SIPHON_SHARE : 1);
            is_due[l] |= w->system[l].running && faint > 2 && w->y[i][l] != 0 &&
                         w->atol[i][l] > LEAST_ATOL && has_own_scale(w, i);
        }
    if (!any_of(is_due))
        return;
    find_rates(w, &at, w->spare, is_due);
    EACH_ROW (w, i)
        for (int l = 0; l < LANES; l++) {
            const real most = SIPHON_SLACK * SIPHON_SHARE * REAL_MATH(fabs)(w->rates[i][l]);

            if (is_due[l] && has_own_scale(w, i) && w->point[i][l] != w->y[i][l] &&
                REAL_MATH(fabs)(w->spare[i][l]) <= most)
                w->atol[i][l] = greater(w->atol[i][l] / SIPHON_LOWERING, LEAST_ATOL);
        }
}

SHARED bool holds_in_any_lane(stepper *w, real *flags)
{
    bool any = false;

    sum_over_group(w, flags);
    for (int l = 0; l < LANES; l++)
        any = any || flags[l] != 0;
    return any;
}

SHARED bool has_zero(stepper *w, lanes *v)
{
    lanes found = {0};

    EACH_ROW (w, i)
        EACH_LANE (l)
            found[l] = v[i][l] == 0 && !is_padding(w, i) ? 1 : found[l];
    return holds_in_any_lane(w, found);
}

/* A tolerance has settled if it is A G, or if it is the least and follows no size. It then moves
 * only if G rises or a state is at zero. Sets `settled_sum`. */
SHARED void see_what_has_settled(stepper *w, const real *sum)
{
    lanes moving = {0};

    EACH_LASTING_ROW (w, i) {
        const bool may_move = !is_adaptive(w) || setting(w, i, SETTING_SHARE) != 0;
        const real most = setting(w, i, SETTING_ATOL);

        EACH_LANE (l)
            moving[l] =
                (may_move & (REAL_MATH(fabs)(w->atol[i][l]) < most * w->scale[l])) ? 1 : moving[l];
    }
    sum_over_group(w, moving);
    EACH_LANE (l)
        w->settled_sum[l] = moving[l] != 0 ? -1 : w->scale[l] < 1 ? sum[l] : (real)ENDLESS;
}

SHARED void follow_rises(stepper *w)
{
    lanes elapsed;
    lanes h;

    for (int l = 0; l < LANES; l++) {
        elapsed[l] = (real)(w->system[l].time - w->launch->start);
        h[l] = (real)w->system[l].size;
    }
    EACH_LASTING_ROW (w, i)
        follow_rise(w, i, elapsed, h);
    w->may_rise = has_zero(w, w->atol);
}

/* Before each try. */
SHARED void follow_scales(stepper *w)
{
    const bool is_at_zero = has_zero(w, w->y);
    bool may_move = false;
    lanes sum;

    sum_sizes(w, sum);
    for (int l = 0; l < LANES; l++)
        may_move |= sum[l] > w->settled_sum[l];
    if (!(may_move | is_at_zero))
        return;
    if (!has_bounds(w))
        probe_siphons(w);
    set_scale(w, sum);
    if (is_at_zero || w->may_rise)
        follow_rises(w);
    EACH_LASTING_ROW (w, i)
        follow_size(w, i);

    /* Noise in an algebraic state needs the present scale, and probe_siphons() lowers tolerances.
     */
    EACH_LANE (l)
        w->settled_sum[l] = -1;
    if (!has_algebraic(w) && has_bounds(w) && !w->may_rise)
        see_what_has_settled(w, sum);
}

/* True errors fall with a high power of the step. These have not even fallen with its square. */
SHARED bool looks_like_noise(const system_state *c)
{
    return c->error > 1 && c->error < MOST_NOISE && c->rejected_error > 0 &&
           c->error > c->rejected_error;
}

/* A change that is lost in the rounding of its state may still show in the errors of others: by way
 * of the Jacobian, or of a last stage that has the compensated sum. Shorter steps reduce such an
 * error, but leave it as large as all the motion of its state. */
SHARED bool is_idle(const stepper *w, int i, int l, real error)
{
    const real motion =
        REAL_MATH(fabs)(w->k[0][i][l]) + REAL_MATH(fabs)(w->next[i][l] - w->y[i][l]);

    if (method_of(w)->family == FAMILY_EXPLICIT)
        return motion == 0;
    return motion < IDLE_MOTION * error && w->system[l].error < MOST_IDLE_ERROR;
}

/* Such states are looked for at three tries in a row, as those may be accepted and rejected in
 * turn. This is 0 or less for them. */
SHARED int tries_before_idle_check(const stepper *w, const system_state *c)
{
    const bool has_check =
        follows_scales(w) && (IS_SINGLE || method_of(w)->family == FAMILY_ROSENBROCK);

    return has_check ? 61 - (int)(c->tries & 63) : 1 << 30;
}

/* Raises the tolerances that the `errors` of lane l's try have strained, but not beyond A. An
 * algebraic equation can amplify the rounding of the other states, and may have up to rtol G. */
SHARED void allow_for_noise(stepper *w, int l, lanes *errors)
{
    const system_state *c = &w->system[l];

    if (__builtin_expect(c->error <= 1 && !c->is_under_review, true))
        return;
    FORGET_MEMORY();

    const bool is_noise = looks_like_noise(c) || c->is_last_resort;
    if (!is_noise && tries_before_idle_check(w, c) > 0)
        return;
    EACH_ROW (w, i) {
        const real error = REAL_MATH(fabs)(errors[i][l]);
        const real usual = setting(w, i, SETTING_ATOL);
        const real most =
            mass(w, i) != 0 ? usual : greater(usual, setting(w, i, SETTING_RTOL) * w->scale[l]);
        const real size = REAL_MATH(fabs)(w->y[i][l]);
        const real raised =
            NOISE_FACTOR * absolute_tolerance(w->atol[i][l], usual, w->scale[l], size);

        if (setting(w, i, SETTING_SHARE) >= 0 && error > tolerance(w, i, l, size) / 4 &&
            (is_noise || is_idle(w, i, l, error)))
            w->atol[i][l] = raised < most && !c->is_last_resort ? -raised : -most;
    }
}

#endif
