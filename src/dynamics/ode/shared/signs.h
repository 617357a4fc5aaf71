/* States that must not cross zero. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_SIGNS_H
#define STRIA_DYNAMICS_ODE_SHARED_SIGNS_H

#include "dynamics/ode/shared/vectors.h"

/* A fixed step has no error control to answer for a change that nobody asked for. */
SHARED sign_rule sign_rule_in(const stepper *w, int i)
{
    const sign_rule rule = is_padding(w, i) ? SIGN_FREE : sign_rule_of(w, state_in(w, i));

    return is_adaptive(w) || rule == SIGN_DECLARED ? rule : SIGN_FREE;
}

SHARED bool is_dormant(sign_rule rule, real value)
{
    return rule == SIGN_KEPT && value == 0;
}

SHARED bool has_crossed(sign_rule rule, real start, real value)
{
    if (rule == SIGN_DECLARED)
        return start >= 0 && value < 0;
    return rule != SIGN_FREE && REAL_MATH(copysign)((real)1, start) * value < 0;
}

/* A `value` within a step from `start`. A state that never reaches zero must not be left there, as
 * it could not grow again. */
SHARED real with_sign_kept(sign_rule rule, real start, real value)
{
    const real instead = rule == SIGN_KEPT ? -value : 0;

    return has_crossed(rule, start, value) ? instead : value;
}

SHARED void keep_signs_if_thawed(stepper *w, lanes *v)
{
    for (int l = 0; has_domain(w) && has_sign_rules(w) && l < LANES; l++)
        if (w->system[l].thawed) {
            EACH_ROW (w, i)
                v[i][l] = with_sign_kept(sign_rule_in(w, i), w->y[i][l], v[i][l]);
        }
}

/* Where the exact solution keeps its sign, the distance beyond zero is an error. */
SHARED void add_crossings(stepper *w, lanes *errors)
{
    EACH_ROW (w, i) {
        const sign_rule rule = sign_rule_in(w, i);

        if (rule == SIGN_FREE || rule == SIGN_DECLARED)
            continue;
        EACH_LANE (l) {
            const real value = w->next[i][l];
            const real beyond = has_crossed(SIGN_KEPT, w->y[i][l], value) ? value : 0;

            errors[i][l] = REAL_MATH(fabs)(errors[i][l]) + REAL_MATH(fabs)(beyond);
        }
    }
}

/* Mends `next`. The rates that a last stage has left are then out of date. */
SHARED void keep_signs(stepper *w)
{
    lanes mended;

    EACH_LANE (l)
        mended[l] = 0;
    EACH_ROW (w, i) {
        const sign_rule rule = sign_rule_in(w, i);

        if (rule == SIGN_FREE)
            continue;
        EACH_LANE (l) {
            const real kept = with_sign_kept(rule, w->y[i][l], w->next[i][l]);

            mended[l] += kept != w->next[i][l] ? 1 : 0;
            if (IS_SINGLE)
                w->next_lost[i][l] = kept != w->next[i][l] ? 0 : w->next_lost[i][l];
            w->next[i][l] = kept;
        }
    }
    if (!method_of(w)->ends_on_stage)
        return;
    sum_over_group(w, mended);
    for (int l = 0; l < LANES; l++)
        w->system[l].has_stale_rates |= mended[l] != 0;
}

#endif
