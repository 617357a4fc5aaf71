/* The dense output: the states at the fraction x of a step, as y + sum_j k_j x^(j + 1) for j < 4.
 */
#ifndef STRIA_DYNAMICS_ODE_SHARED_DENSE_H
#define STRIA_DYNAMICS_ODE_SHARED_DENSE_H

#include "dynamics/ode/shared/stages.h"

/* Where the dense output is held against the equations. */
#define DEFECT_FRACTION 0.375
#define SECOND_DEFECT_FRACTION 0.8125

/* Replaces the stages by the polynomial's coefficients. */
SHARED void prepare_dense_output(stepper *w)
{
    const tableau *m = method_of(w);

    EACH_ROW (w, i) {
        lanes d[3];

        UNROLLED
        for (int j = 0; j < 3; j++)
            combine_stages(w, i, m->dense[j], m->stages, d[j]);
        EACH_LANE (l) {
            const real carried = IS_SINGLE ? w->next_lost[i][l] - w->lost[i][l] : 0;

            w->k[0][i][l] = w->next[i][l] - w->y[i][l] + carried + d[0][l];
            w->k[1][i][l] = d[1][l] - d[0][l];
            w->k[2][i][l] = d[2][l] - d[1][l];
            w->k[3][i][l] = -d[2][l];
        }
    }
}

SHARED real change_at(stepper *w, int i, int l, real x)
{
    return x * (w->k[0][i][l] + x * (w->k[1][i][l] + x * (w->k[2][i][l] + x * w->k[3][i][l])));
}

SHARED real state_at(stepper *w, int i, int l, real x)
{
    return w->y[i][l] + (IS_SINGLE ? change_at(w, i, l, x) + w->lost[i][l] : change_at(w, i, l, x));
}

/* By x. */
SHARED real derivative_at(stepper *w, int i, int l, real x)
{
    return w->k[0][i][l] +
           x * (2 * w->k[1][i][l] + x * (3 * w->k[2][i][l] + x * 4 * w->k[3][i][l]));
}

SHARED real fraction_at(const system_state *c, double time)
{
    return (real)((time - c->time) / c->size);
}

/* Bounds each state from x to x + width. A polynomial lies between its Bernstein coefficients,
 * which follow from Taylor's at x. A state that moves, even if only there and back, is taken to be
 * uncertain by the part `blur`, and by the least tolerance, since the rounding of a subnormal
 * number is no such part. */
SHARED void bound_states(stepper *w, const real *x, const real *width, real blur, lanes *lower,
                         lanes *upper)
{
    EACH_ROW (w, i)
        EACH_LANE (l) {
            const real s = width[l];
            const real k2 = w->k[2][i][l];
            const real k3 = w->k[3][i][l];
            const real c1 = s * derivative_at(w, i, l, x[l]);
            const real c2 = s * s * (w->k[1][i][l] + x[l] * (3 * k2 + x[l] * 6 * k3));
            const real c3 = s * s * s * (k2 + x[l] * 4 * k3);
            const real b1 = c1 * (real)0.25;
            const real b2 = c1 * (real)0.5 + c2 * (real)(1.0 / 6);
            const real b3 = c1 * (real)0.75 + c2 * (real)0.5 + c3 * (real)0.25;
            const real b4 = c1 + c2 + c3 + s * s * s * s * k3;
            const real start = state_at(w, i, l, x[l]);
            const bool moves = (w->k[0][i][l] != 0) | (w->k[1][i][l] != 0) | (k2 != 0) | (k3 != 0);
            const real margin =
                (moves & (blur > 0)) ? blur * REAL_MATH(fabs)(start) + LEAST_ATOL : 0;

            lower[i][l] = start + (lesser(lesser(lesser(b1, b2), lesser(b3, b4)), 0) - margin);
            upper[i][l] = start + (greater(greater(greater(b1, b2), greater(b3, b4)), 0) + margin);
        }
}

/* A stiff or an algebraic state can be exact at both ends of a long step, and far off between them.
 * So the equations are tried at the fraction x of the dense output p: the error there is about the
 * correction (M / (gamma h) - J)^-1 (f - M p'), whose mean square this gives. */
SHARED void measure_defect(stepper *w, double x, const bool *need, real *square)
{
    const position at = along_step(w, x, w->point);

    EACH_ROW (w, i)
        EACH_LANE (l)
            w->point[i][l] = state_at(w, i, l, (real)x);
    keep_signs_if_thawed(w, w->point);
    find_rates(w, &at, w->spare, need);
    EACH_ROW (w, i) {
        const real inertia = mass(w, i);

        EACH_LANE (l)
            w->spare[i][l] -= inertia * w->over_h[l] * derivative_at(w, i, l, (real)x);
    }
    solve(w, w->spare);
    mean_square(w, w->spare, w->y, w->next, square);
}

#endif
