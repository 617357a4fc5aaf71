/* One step of a Rosenbrock or an explicit method. See tableau.h. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_STAGES_H
#define STRIA_DYNAMICS_ODE_SHARED_STAGES_H

#include "dynamics/ode/shared/signs.h"

/* k_s. An array of pointers could not stay in registers if its index were not a constant. */
SHARED lanes *stage(const stepper *w, int s)
{
    return ROLLS_EVERY_LOOP ? w->k[0] + s * (w->k[1] - w->k[0]) : w->k[s];
}

/* The first of the weights that is not 0, or else 1. */
SHARED double leading_weight(const double *weights, int count)
{
    double lead = 1;

    UNROLLED
    for (int j = count - 1; j >= 0; j--)
        lead = weights[j] != 0 ? weights[j] : lead;
    return lead;
}

/* sum <- scale sum_j weights_j k_j in row i, over the stages before `count`. Where the weights are
 * constants, the first joins the scale, which saves each row a product. */
SHARED __attribute__((always_inline)) void add_stages(stepper *w, int i, const double *weights,
                                                      int count, const real *scale, real *sum)
{
    const double lead = HAS_CONSTANT_WEIGHTS ? leading_weight(weights, count) : 1;

    /* Without branches between them, the loads of a rolled loop wait together. */
    const int terms = ROLLS_EVERY_LOOP ? method_of(w)->stages : count;

    EACH_LANE (l)
        sum[l] = -(real)0; /* which adding leaves out, as it could not +0 */
    UNROLLED
    for (int j = 0; j < terms; j++) {
        const real weight = (real)(weights[j] / lead);

        if (ROLLS_EVERY_LOOP || weight != 0) {
            EACH_LANE (l)
                sum[l] += weight * (j < count ? w->k[j][i][l] : 0);
        }
    }
    EACH_LANE (l)
        sum[l] *= scale ? (real)lead * scale[l] : (real)lead;
}

/* sum <- sum_j weights_j k_j. An explicit method's stages are held as rates, so that their step
 * size joins the sum and not each term. */
SHARED __attribute__((always_inline)) void combine_stages(stepper *w, int i, const double *weights,
                                                          int count, real *sum)
{
    if (method_of(w)->family == FAMILY_EXPLICIT)
        add_stages(w, i, weights, count, w->h, sum);
    else
        add_stages(w, i, weights, count, (const real *)0, sum);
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

/* One pass over the earlier stages gives the point of a Rosenbrock stage, and in `next` their share
 * of its right-hand side. */
SHARED void combine_rosenbrock_stages(stepper *w, int s)
{
    EACH_ROW (w, i) {
        lanes sum;
        lanes share;

        combine_stages(w, i, method_of(w)->a[s], s, sum);
        add_stages(w, i, method_of(w)->g[s], s, w->over_h, share);
        EACH_LANE (l) {
            w->point[i][l] = w->y[i][l] + sum[l];
            w->next[i][l] = share[l];
        }
    }
}

SHARED void find_stage_point(stepper *w, int s)
{
    const tableau *m = method_of(w);

    if (m->family == FAMILY_ROSENBROCK) {
        combine_rosenbrock_stages(w, s);
    } else if (m->ends_on_stage && s == m->stages - 1) {
        finish_step(w, s);
        copy_vector(w, w->next, w->point);
    } else {
        step_along(w, m->a[s], s, w->point);
    }
}

/* Sets `spare` to f at the point of a stage after the first. */
SHARED void find_stage_rates(stepper *w, int s, const bool *running)
{
    const position at = along_step(w, method_of(w)->c[s], w->point);

    CALL_FOR_STAGE(find_stage_point, w, s);
    keep_signs_if_thawed(w, w->point);
    find_rates(w, &at, w->spare, running);
}

/* The right-hand side of a Rosenbrock stage. */
SHARED void find_right_side(stepper *w, int s, lanes *side)
{
    const real d = is_autonomous(w) ? 0 : (real)method_of(w)->d[s];

    if (s == 0) {
        copy_vector(w, w->rates, side);
    } else {
        EACH_ROW (w, i) {
            const real inertia = mass(w, i);

            EACH_LANE (l)
                side[i][l] = w->spare[i][l] + inertia * w->next[i][l];
        }
    }
    if (d != 0) {
        EACH_ROW (w, i)
            EACH_LANE (l)
                side[i][l] += d * w->h[l] * w->dfdt[i][l];
    }
}

/* Where registers are short, all stages share one solve, in `spare`. The last stays there, and the
 * others are evenly spaced. */
SHARED void rosenbrock_stage(stepper *w, int s)
{
    lanes *side = LACKS_REGISTERS ? w->spare : stage(w, s);

    find_right_side(w, s, side);
    solve(w, side);
    if (LACKS_REGISTERS && s < method_of(w)->stages - 1)
        copy_vector(w, side, w->k[0] + s * (w->k[1] - w->k[0]));
}

/* 1 / (gamma h) */
SHARED void find_shift(const stepper *w, real *shift)
{
    EACH_LANE (l)
        shift[l] = w->over_h[l] * (real)(1 / method_of(w)->gamma);
}

/* Brings back the factors of the stages. */
SHARED void restore_factors(stepper *w, const bool *need)
{
    const position start = along_step(w, 0, w->y);
    lanes shift;

    if (!has_dropped_factors(w))
        return;
    find_shift(w, shift);
    factor(w, &start, w->rates, shift, false, need);
}

/* Sets `k` and `next`. An explicit method's last rates are left in `spare`. */
SHARED void take_stages(stepper *w)
{
    const tableau *m = method_of(w);
    const position start = along_step(w, 0, w->y);
    bool running[LANES];
    lanes shift;

    find_running(w, running);
    EACH_LANE (l) {
        w->h[l] = (real)w->system[l].size;
        w->over_h[l] = reciprocal(w->h[l]);
    }
    find_shift(w, shift);
    if (m->family == FAMILY_ROSENBROCK)
        find_factors(w, &start, w->rates, shift, false, running);
    STAGES_UNROLLED
    for (int s = 0; s < m->stages; s++) {
        FORGET_MEMORY();
        if (s > 0)
            find_stage_rates(w, s, running);
        FORGET_MEMORY();
        if (m->family == FAMILY_ROSENBROCK)
            rosenbrock_stage(w, s);
        else
            copy_vector(w, s == 0 ? w->rates : w->spare, stage(w, s));
    }
    if (LACKS_REGISTERS)
        copy_vector(w, w->spare, w->k[m->stages - 1]);
    if (!m->ends_on_stage)
        finish_step(w, m->stages);
    FORGET_MEMORY();
}

#endif
