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

/* Returns f at the point of stage s. */
SHARED lanes *stage_rates(stepper *w, int s, const bool *running)
{
    const tableau *m = method_of(w);

    if (s == 0)
        return w->rates;
    if (m->ends_on_stage && s == m->stages - 1) {
        finish_step(w, s);
        copy_vector(w, w->next, w->point);
    } else {
        step_along(w, m->a[s], s, w->point);
    }
    keep_signs_if_thawed(w, w->point);

    const position at = along_step(w, m->c[s], w->point);
    find_rates(w, &at, w->spare, running);
    return w->spare;
}

SHARED void rosenbrock_stage(stepper *w, int s, lanes *rates, const real *over_h)
{
    const tableau *m = method_of(w);
    const real d = is_autonomous(w) ? 0 : (real)m->d[s];

    EACH_ROW (w, i) {
        const real inertia = mass(w, i);
        lanes sum;

        combine_stages(w, i, m->g[s], s, sum);
        EACH_LANE (l)
            w->k[s][i][l] = rates[i][l] + inertia * over_h[l] * sum[l];
        if (d != 0) {
            EACH_LANE (l)
                w->k[s][i][l] += d * w->h[l] * w->dfdt[i][l];
        }
    }
    solve(w, w->k[s]);
}

/* Sets `k` and `next`. The last stage's rates are left in `spare`. */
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
    UNROLLED
    for (int s = 0; s < m->stages; s++) {
        lanes *rates = stage_rates(w, s, running);

        if (m->family == FAMILY_ROSENBROCK)
            rosenbrock_stage(w, s, rates, over_h);
        else
            copy_vector(w, rates, w->k[s]);
    }
    if (!m->ends_on_stage)
        finish_step(w, m->stages);
}

#endif
