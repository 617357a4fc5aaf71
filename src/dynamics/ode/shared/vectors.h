/* Small operations on the vectors and the lanes of a stepper. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_VECTORS_H
#define STRIA_DYNAMICS_ODE_SHARED_VECTORS_H

#include "dynamics/ode/shared/stepper.h"

#ifdef __CUDACC__
#define HAS_FMINF true
#define NOT_A_NUMBER __int_as_float(0x7fc00000)
#define ENDLESS __longlong_as_double(0x7ff0000000000000)
#else
#define HAS_FMINF false
#define NOT_A_NUMBER NAN
#define ENDLESS INFINITY
#endif

#define IS_SINGLE (sizeof(real) == sizeof(float))

/* The least step whose reciprocal is safe in the states' type. */
#define LEAST_STEP (IS_SINGLE ? 1e-30 : 1e-280)

/* Each is one instruction where there is one, so its result is open if y is NaN. */
SHARED real lesser(real x, real y)
{
    return HAS_FMINF && IS_SINGLE ? fminf((float)x, (float)y) : x < y ? x : y;
}

SHARED real greater(real x, real y)
{
    return HAS_FMINF && IS_SINGLE ? fmaxf((float)x, (float)y) : x > y ? x : y;
}

SHARED real *element(strided a, integer i, integer j)
{
    return (real *)a.data + i * a.row_stride + j * a.col_stride;
}

SHARED bool is_padding(const stepper *w, int i)
{
    return state_in(w, i) >= states_of(w);
}

/* The diagonal of M. */
SHARED real mass(const stepper *w, int i)
{
    return has_algebraic(w) && !is_padding(w, i) && is_algebraic(w, state_in(w, i)) ? 0 : 1;
}

SHARED bool any_of(const bool *flags)
{
    bool any = false;

    for (int l = 0; l < LANES; l++)
        any = any || flags[l];
    return any;
}

SHARED void find_running(const stepper *w, bool *running)
{
    for (int l = 0; l < LANES; l++)
        running[l] = w->system[l].running;
}

SHARED void halt(system_state *c, stria_outcome outcome)
{
    c->running = false;
    c->accepted = c->detouring = false;
    c->outcome = outcome;
}

SHARED void copy_vector(const stepper *w, lanes *from, lanes *to)
{
    EACH_ROW (w, i)
        EACH_LANE (l)
            to[i][l] = from[i][l];
}

/* Copies the lanes that are `chosen`. */
SHARED void copy_lanes(const stepper *w, lanes *from, lanes *to, const bool *chosen)
{
    lanes mask;

    for (int l = 0; l < LANES; l++)
        mask[l] = (real)chosen[l];
    EACH_ROW (w, i)
        EACH_LANE (l)
            to[i][l] = mask[l] != 0 ? from[i][l] : to[i][l];
}

/* Zero for a lane that is all finite, and NaN for any other. */
SHARED void test_finite(stepper *w, lanes *v, real *zero)
{
    EACH_LANE (l)
        zero[l] = 0;
    EACH_ROW (w, i)
        EACH_LANE (l)
            zero[l] += 0 * v[i][l];
    sum_over_group(w, zero);
}

/* What the host has given for row i. Padding has a constant tolerance of 1. */
SHARED real setting(const stepper *w, int i, enum setting which)
{
    if (is_padding(w, i))
        return which == SETTING_SHARE ? -1 : 1;
    return w->settings[which * states_of(w) + state_in(w, i)];
}

/* No tolerance is zero, however small the states are. */
#define LEAST_ATOL ((real)(IS_SINGLE ? 1e-36 : 1e-300))

/* See tolerances.h. A rising state is held to this part of its size, which counts as at least
 * LEAST_SEEN times A G. */
#define RISING_SHARE ((real)1e-2)
#define LEAST_SEEN ((real)(IS_SINGLE ? 1e-13 : 1e-10))

/* `most` is A, and `scale` G. */
SHARED real absolute_tolerance(real atol, real most, real scale, real size)
{
    const real loose =
        lesser(most * scale, RISING_SHARE * (size + LEAST_SEEN * (most * scale))) + LEAST_ATOL;

    return atol != 0 ? REAL_MATH(fabs)(atol) : loose;
}

/* Whether the stepper's `atol` and `scale` are in use. */
SHARED bool follows_scales(const stepper *w)
{
    return !has_given_atol(w) &&
           (is_adaptive(w) || method_of(w)->family == FAMILY_NEWTON || has_algebraic(w));
}

/* The error that is allowed in row i of lane l, where the state has that `size`. */
SHARED real tolerance(const stepper *w, int i, int l, real size)
{
    const real most = setting(w, i, SETTING_ATOL);

    return (has_given_atol(w) ? most : absolute_tolerance(w->atol[i][l], most, w->scale[l], size)) +
           setting(w, i, SETTING_RTOL) * size;
}

/* next <- y + change. In float, by Kahan's compensated sum: what rounding drops is added later. */
SHARED void set_next(stepper *w, int i, int l, real change)
{
    const real whole = IS_SINGLE ? change + w->lost[i][l] : change;

    w->next[i][l] = w->y[i][l] + whole;
    if (IS_SINGLE)
        w->next_lost[i][l] = whole - (w->next[i][l] - w->y[i][l]);
}

/* Whether a step can end anywhere but where its size or the call's end put it. */
SHARED bool may_land(const stepper *w)
{
    return seeks_switches(w) || has_switch_times(w);
}

/* Adds row i to mean_square()'s sum. */
SHARED void add_square(const stepper *w, int i, const real *v, const real *a, const real *b,
                       bool may_rise, real *sum)
{
    const bool is_given = has_given_atol(w);
    const real rtol = setting(w, i, SETTING_RTOL);
    const real most = setting(w, i, SETTING_ATOL);

    EACH_LANE (l) {
        const real after = REAL_MATH(fabs)(b[l]);
        const real size = greater(REAL_MATH(fabs)(a[l]), after);
        const real held = may_rise ? absolute_tolerance(w->atol[i][l], most, w->scale[l], size)
                                   : REAL_MATH(fabs)(w->atol[i][l]);
        const real x = rough_quotient(v[l], (is_given ? most : held) + rtol * size);

        sum[l] += x * x;
        sum[l] += 0 * after;
    }
}

SHARED __attribute__((always_inline)) void mean_square_if(bool may_rise, stepper *w, lanes *v,
                                                          lanes *a, lanes *b, real *result)
{
    EACH_LANE (l)
        result[l] = 0;
    EACH_ROW (w, i)
        add_square(w, i, v[i], a[i], b[i], may_rise, result);
    sum_over_group(w, result);
    EACH_LANE (l)
        result[l] *= 1 / (real)states_of(w);
}

/* The mean square of `v`, each state in units of its tolerance at the larger of `a` and `b`. It is
 * NaN unless `b` is finite. */
SHARED void mean_square(stepper *w, lanes *v, lanes *a, lanes *b, real *result)
{
    mean_square_if(true, w, v, a, b, result);
}

/* The states `y`, at the given fraction of each lane's step. */
SHARED position along_step(const stepper *w, double fraction, lanes *y)
{
    position at;

    for (int l = 0; l < LANES; l++) {
        const system_state *c = &w->system[l];
        const double inside = fraction == 0 ? c->time : c->time + fraction * c->size;
        at.time[l] = fraction == 1 ? c->end : inside;
    }
    at.y = y;
    return at;
}

/* These count the work for the lanes that `need` it. */
SHARED void find_rates(stepper *w, const position *at, lanes *rates, const bool *need)
{
    evaluate(w, at, rates, need);
    for (int l = 0; l < LANES; l++)
        w->system[l].evaluations += need[l] ? 1 : 0;
}

SHARED void find_factors(stepper *w, const position *at, lanes *rates, const real *shift,
                         bool frozen, const bool *need)
{
    factor(w, at, rates, shift, frozen, need);
    for (int l = 0; l < LANES; l++)
        w->system[l].factorizations += need[l] ? 1 : 0;
}

#endif
