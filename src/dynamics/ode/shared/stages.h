/* One step of a Rosenbrock or an explicit method. See tableau.h. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_STAGES_H
#define STRIA_DYNAMICS_ODE_SHARED_STAGES_H

#include "dynamics/ode/shared/signs.h"

/* sum <- sum_j weights_j k_j in row i, over the stages before `count`. An explicit method's are
 * held as rates, so that their step size joins the sum and not each term. */
SHARED __attribute__((always_inline)) void combine_stages(stepper *w, int i, const double *weights,
                                                          int count, real *sum)
{
    EACH_LANE (l)
        sum[l] = -(real)0; /* which adding leaves out, as it could not +0 */
    UNROLLED
    for (int j = 0; j < count; j++) {
        const real weight = (real)weights[j];

        if (weight != 0) {
            EACH_LANE (l)
                sum[l] += weight * w->k[j][i][l];
        }
    }
    if (method_of(w)->family == FAMILY_EXPLICIT) {
        EACH_LANE (l)
            sum[l] *= w->h[l];
    }
}

/* to <- y + sum_j weights_j k_j. The small terms are summed first. */
SHARED void step_along(stepper *w, const double *weights, int count, lanes *to)
{
    EACH_ROW (w, i) {
        lanes sum;

        combine_stages(w, i, weights, count, sum);
        EACH_LANE (l)
            to[i][l] = w->y[i][l] + sum[l];
    }
}

/* The same for `next`, from the first `count` stages. */
SHARED void finish_step(stepper *w, int count)
{
    EACH_ROW (w, i) {
        lanes sum;

        combine_stages(w, i, method_of(w)->b, count, sum);
        EACH_LANE (l)
            set_next(w, i, l, sum[l]);
    }
}

SHARED void find_stage_point(stepper *w, int s)
{
    const tableau *m = method_of(w);

    if (m->ends_on_stage && s == m->stages - 1) {
        finish_step(w, s);
        copy_vector(w, w->next, w->point);
    } else if (s > 0) {
        step_along(w, m->a[s], s, w->point);
    }
}

/* Sets `spare` to f at the point of a stage after the first. */
SHARED void find_stage_rates(stepper *w, int s, const bool *running)
{
    const position at = along_step(w, method_of(w)->c[s], w->point);

    AS_CONSTANT (known, s)
        find_stage_point(w, known);
    keep_signs_if_thawed(w, w->point);
    find_rates(w, &at, w->spare, running);
}

SHARED lanes *stage_rates(const stepper *w, int s)
{
    return s == 0 ? w->rates : w->spare;
}

/* The right-hand side of a Rosenbrock stage. */
SHARED void find_right_side(stepper *w, int s, const real *over_h, lanes *side)
{
    const tableau *m = method_of(w);
    const real d = is_autonomous(w) ? 0 : (real)m->d[s];
    lanes *rates = stage_rates(w, s);

    EACH_ROW (w, i) {
        const real inertia = mass(w, i);
        lanes sum;

        combine_stages(w, i, m->g[s], s, sum);
        EACH_LANE (l)
            side[i][l] = rates[i][l] + inertia * over_h[l] * sum[l];
        if (d != 0) {
            EACH_LANE (l)
                side[i][l] += d * w->h[l] * w->dfdt[i][l];
        }
    }
}

/* A solve that all stages share works on one vector. The stages are then evenly spaced. */
SHARED void rosenbrock_stage(stepper *w, int s, const real *over_h)
{
    lanes *side = ROLLS_STAGES ? w->spare : w->k[s];

    AS_CONSTANT (known, s)
        find_right_side(w, known, over_h, side);
    solve(w, side);
    if (ROLLS_STAGES)
        copy_vector(w, side, w->k[0] + s * (w->k[1] - w->k[0]));
}

/* Sets `k` and `next`. An explicit method's last rates are left in `spare`. */
SHARED void take_stages(stepper *w)
{
    const tableau *m = method_of(w);
    const position start = along_step(w, 0, w->y);
    bool running[LANES];
    lanes over_h;
    lanes shift;

    find_running(w, running);
    EACH_LANE (l) {
        w->h[l] = (real)w->system[l].size;
        over_h[l] = 1 / w->h[l];
        shift[l] = over_h[l] * (real)(1 / m->gamma);
    }
    if (m->family == FAMILY_ROSENBROCK)
        find_factors(w, &start, w->rates, shift, false, running);
    STAGES_UNROLLED
    for (int s = 0; s < m->stages; s++) {
        FORGET_MEMORY();
        if (s > 0)
            find_stage_rates(w, s, running);
        FORGET_MEMORY();
        if (m->family == FAMILY_ROSENBROCK)
            rosenbrock_stage(w, s, over_h);
        else
            copy_vector(w, stage_rates(w, s), w->k[s]);
    }
    if (!m->ends_on_stage)
        finish_step(w, m->stages);
    FORGET_MEMORY();
}

#endif
