/* Newton's iteration with damping, for LANES systems of equations r(z) = 0 side by side.
 *
 * It ends with a correction whose 2-norm, each unknown in units of atol + rtol |z|, is at most 1.
 *
 * Before this header its user defines what portable.h lists, OVER_SOLVER to declare a function of
 * its type `solver`, and
 *
 *     find_residual(s, r)        evaluates the equations at the unknowns
 *     solve_jacobian(s, r)       r <- J^-1 r there, which is NaN or Inf if J is singular. False if
 * J is an old one, whose corrections are not yet to be trusted. tolerance_of(s, i, l, z)   atol +
 * rtol |z| for unknown i in lane l sum_over_solvers(s, x)     sums over the threads that share the
 * unknowns, if there are any */
#ifndef STRIA_DYNAMICS_COMMON_SHARED_NEWTON_H
#define STRIA_DYNAMICS_COMMON_SHARED_NEWTON_H

#include "dynamics/common/shared/portable.h"

enum { MOST_ROUNDS = 100 };

/* For a correction's sum of squares. Where rounding keeps the residual from falling any further, a
 * larger one will do. */
#define CONVERGED ((real)1)
#define CONVERGED_AT_ROUNDING ((real)1e4)

typedef struct iteration {
    int n;
    lanes *z;      /* the unknowns */
    lanes *delta;  /* the residual, and then the correction */
    lanes *taken;  /* the last whole correction */
    real *pending; /* 1 in the lanes that have not converged, else 0 */

    /* A step that is cut to this without lowering the residual is given up for a whole new one. */
    real least_damping;

    /* Near an infinite slope, as that of log z at a tiny z, a correction is small though the root
     * is far. So in this many rounds none is the last that more than doubles an unknown. Noise
     * round a root at zero can look the same for ever. */
    int wary_rounds;
} iteration;

SHARED bool any_lane(const real *flags)
{
    int any = 0;

    for (int l = 0; l < LANES; l++)
        any |= flags[l] != 0;
    return any;
}

/* The 1-norm. Squares would take a small residual for none. */
OVER_SOLVER void measure_residual(solver *s, const iteration *w, real *norm)
{
    EACH_LANE (l)
        norm[l] = 0;
    UNROLLED
    for (int i = 0; i < w->n; i++)
        EACH_LANE (l)
            norm[l] += REAL_MATH(fabs)(w->delta[i][l]);
    sum_over_solvers(s, norm);
}

OVER_SOLVER void measure_correction(solver *s, const iteration *w, real *size)
{
    EACH_LANE (l)
        size[l] = 0;
    UNROLLED
    for (int i = 0; i < w->n; i++)
        EACH_LANE (l) {
            const real x = w->delta[i][l] / tolerance_of(s, i, l, w->z[i][l]);
            size[l] += x * x;
        }
    sum_over_solvers(s, size);
}

/* Adds to `doubts` the unknowns that the correction more than doubles. */
OVER_SOLVER void count_leaps(solver *s, const iteration *w, real *doubts)
{
    UNROLLED
    for (int i = 0; i < w->n; i++)
        EACH_LANE (l) {
            const real z = w->z[i][l];
            doubts[l] += REAL_MATH(fabs)(z - w->delta[i][l]) > 2 * REAL_MATH(fabs)(z) ? 1 : 0;
        }
    sum_over_solvers(s, doubts);
}

/* z <- z - weight taken. A weight of 1 takes the new correction, and a negative one goes back along
 * the last. */
SHARED void move_unknowns(const iteration *w, const real *weight)
{
    UNROLLED
    for (int i = 0; i < w->n; i++)
        EACH_LANE (l) {
            const real fresh = w->delta[i][l];
            const real last = w->taken[i][l];
            const real step = weight[l] < 0 ? last : fresh;
            const real z = w->z[i][l];

            w->taken[i][l] = step;
            w->z[i][l] = weight[l] != 0 ? z - weight[l] * step : z;
        }
}

OVER_SOLVER void solve_linear(solver *s, const iteration *w)
{
    find_residual(s, w->delta);
    solve_jacobian(s, w->delta);
    UNROLLED
    for (int i = 0; i < w->n; i++)
        EACH_LANE (l)
            w->z[i][l] -= w->delta[i][l];
    EACH_LANE (l)
        w->pending[l] = 0;
}

/* A correction that does not lower the residual is halved until it does. A root needs none, and may
 * have none. A residual that is not finite from the start makes the unknowns NaN. Lanes that fail
 * in any other way stay pending. */
OVER_SOLVER void solve_nonlinear(solver *s, const iteration *w)
{
    lanes best;
    lanes damping;

    EACH_LANE (l)
        best[l] = damping[l] = 0;
    for (int round = 0; round < MOST_ROUNDS && any_lane(w->pending); round++) {
        const real first = (real)(round == 0);
        lanes residual;
        lanes size;
        lanes doubts;
        lanes weight;

        find_residual(s, w->delta);
        measure_residual(s, w, residual);

        const real distrust = solve_jacobian(s, w->delta) ? 0 : 1;
        measure_correction(s, w, size);
        EACH_LANE (l)
            doubts[l] = distrust;
        if (round < w->wary_rounds)
            count_leaps(s, w, doubts);
        EACH_LANE (l) {
            const real poison = first != 0 ? 0 * residual[l] : 0;
            const real lowered = residual[l] < best[l] ? 1 : first;
            const real near = size[l] <= (lowered != 0 ? CONVERGED : CONVERGED_AT_ROUNDING) ? 1 : 0;
            const real done = doubts[l] == 0 ? near : 0;
            const real fresh = damping[l] < w->least_damping ? 1 : lowered + near;
            const real moving = residual[l] != 0 ? w->pending[l] : 0;
            const real halved = damping[l] * (real)0.5;
            const real step = fresh != 0 ? 1 + poison : -halved;

            weight[l] = moving != 0 ? step : 0;
            damping[l] = fresh != 0 ? 1 : halved;
            best[l] = fresh != 0 ? residual[l] : best[l];
            w->pending[l] = done + poison == 0 ? moving : 0;
        }
        move_unknowns(w, weight);
    }
}

#endif
