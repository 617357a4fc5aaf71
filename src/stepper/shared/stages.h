/* One step of a Rosenbrock or an explicit method, and its dense output. See tableau.h. */
#ifndef STRIA_STEPPER_SHARED_STAGES_H
#define STRIA_STEPPER_SHARED_STAGES_H

#include "stepper/shared/vectors.h"

/* sum <- sum_j weights_j k_j in row i, over the stages before `count`. */
SHARED void combine_stages(stepper *w, int i, const double *weights, int count, real *sum)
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

/* Returns f at the point of stage s. */
SHARED lanes *stage_rates(stepper *w, int s, const bool *running)
{
    const tableau *m = method_of(w);

    if (s == 0)
        return w->slope;
    step_along(w, m->a[s], s, w->point);

    const position at = along_step(w, m->c[s], w->point);
    find_rates(w, &at, w->spare, running);
    return w->spare;
}

SHARED void rosenbrock_stage(stepper *w, int s, lanes *rates, const real *h, const real *over_h)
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
                w->k[s][i][l] += d * h[l] * w->drift[i][l];
        }
    }
    solve(w, w->k[s]);
}

SHARED void explicit_stage(stepper *w, int s, lanes *rates, const real *h)
{
    EACH_ROW (w, i)
        EACH_LANE (l)
            w->k[s][i][l] = h[l] * rates[i][l];
}

/* Sets `k` and `next`. The last stage's rates are left in `spare`, and its point in `point`. */
SHARED void take_stages(stepper *w)
{
    const tableau *m = method_of(w);
    const position start = along_step(w, 0, w->y);
    bool running[LANES];
    lanes h;
    lanes over_h;
    lanes shift;

    find_running(w, running);
    EACH_LANE (l) {
        h[l] = (real)w->course[l].size;
        over_h[l] = 1 / h[l];
        shift[l] = over_h[l] * (real)(1 / m->gamma);
    }
    if (m->family == FAMILY_ROSENBROCK)
        find_factors(w, &start, w->slope, shift, false, running);
    UNROLLED
    for (int s = 0; s < m->stages; s++) {
        lanes *rates = stage_rates(w, s, running);

        if (m->family == FAMILY_ROSENBROCK)
            rosenbrock_stage(w, s, rates, h, over_h);
        else
            explicit_stage(w, s, rates, h);
    }
    if (m->ends_on_stage)
        copy_vector(w, w->point, w->next);
    else
        step_along(w, m->b, m->stages, w->next);
}

/* Sets lane l of `point` to the states at the fraction x of its step: exactly `next` at 1. */
SHARED void interpolate(stepper *w, int l, real x)
{
    const tableau *m = method_of(w);

    EACH_ROW (w, i)
        w->point[i][l] = 0;
    UNROLLED
    for (int j = 0; j < m->stages; j++) {
        const real weight =
            (real)m->dense[0][j] + x * ((real)m->dense[1][j] + x * (real)m->dense[2][j]);

        EACH_ROW (w, i)
            w->point[i][l] += weight * w->k[j][i][l];
    }
    EACH_ROW (w, i) {
        const real change = w->next[i][l] - w->y[i][l] + (1 - x) * w->point[i][l];
        w->point[i][l] = x == 1 ? w->next[i][l] : w->y[i][l] + x * change;
    }
}

/* An algebraic state can be exact at both ends of a long step, and far off between them. So its
 * equation is tried once on the dense output: `square` measures Newton's correction there. */
SHARED void measure_defect(stepper *w, real *square)
{
    const position at = along_step(w, 0.375, w->point);
    bool running[LANES];

    find_running(w, running);
    for (int l = 0; l < LANES; l++)
        interpolate(w, l, (real)0.375);
    find_rates(w, &at, w->spare, running);
    EACH_ROW (w, i)
        EACH_LANE (l)
            w->spare[i][l] *= 1 - mass(w, i);
    solve(w, w->spare);
    mean_square(w, w->spare, w->y, w->next, square);
}

/* Sets each lane's `error`. It is NaN if the step gave no finite states. */
SHARED void estimate_error(stepper *w)
{
    const tableau *m = method_of(w);
    lanes square;
    lanes defect = {0};

    EACH_ROW (w, i)
        combine_stages(w, i, m->e, m->stages, w->point[i]);
    mean_square(w, w->point, w->y, w->next, square);
    if (has_algebraic(w))
        measure_defect(w, defect);
    for (int l = 0; l < LANES; l++)
        w->course[l].error = sqrtf((float)(square[l] + defect[l]));
}

#endif
