/* Newton's iteration in LANES cells side by side, in the subset that C and CUDA share.
 *
 * Before this header a platform defines what stepper/shared/stepper.h lists for lanes, OVER_SOLVER
 * to declare a function of its type `solver`, and
 *
 *     find_residual(s, r)    evaluates the equations and their Jacobian at the unknowns
 *     solve_jacobian(s, r)   r <- J^-1 r, which is NaN or Inf if J is singular */
#ifndef STRIA_CELLS_SHARED_NEWTON_H
#define STRIA_CELLS_SHARED_NEWTON_H

#include "cells/shared/job.h"

enum { MOST_ROUNDS = 100 };

/* For a correction's sum of squares, in units of the tolerance. Where rounding keeps the residual
 * from falling any further, a larger one will do. */
#define CONVERGED ((real)1)
#define CONVERGED_AT_ROUNDING ((real)1e4)

/* A step that is cut to this without lowering the residual is given up for a whole new one. */
#define LEAST_DAMPING ((real)1e-3)

typedef struct iteration {
    int n;
    lanes *z;      /* the unknowns */
    lanes *delta;  /* the residual, and then the correction */
    lanes *taken;  /* the last whole correction */
    real *pending; /* 1 in the lanes that have not converged, else 0 */
    real rtol, atol;
} iteration;

SHARED bool any_lane(const real *flags)
{
    int any = 0;

    for (int l = 0; l < LANES; l++)
        any |= flags[l] != 0;
    return any;
}

SHARED void measure_residual(const iteration *w, real *misfit)
{
    EACH_LANE (l)
        misfit[l] = 0;
    UNROLLED
    for (int i = 0; i < w->n; i++)
        EACH_LANE (l)
            misfit[l] += REAL_MATH(fabs)(w->delta[i][l]);
}

SHARED void measure_correction(const iteration *w, real *size)
{
    EACH_LANE (l)
        size[l] = 0;
    UNROLLED
    for (int i = 0; i < w->n; i++)
        EACH_LANE (l) {
            const real x = w->delta[i][l] / (w->atol + w->rtol * REAL_MATH(fabs)(w->z[i][l]));
            size[l] += x * x;
        }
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
 * have none. A residual that is not finite from the start makes the unknowns NaN. */
OVER_SOLVER void solve_nonlinear(solver *s, const iteration *w)
{
    lanes best;
    lanes damping;

    EACH_LANE (l)
        best[l] = damping[l] = 0;
    for (int round = 0; round < MOST_ROUNDS && any_lane(w->pending); round++) {
        const real first = (real)(round == 0);
        lanes misfit;
        lanes size;
        lanes weight;

        find_residual(s, w->delta);
        measure_residual(w, misfit);
        solve_jacobian(s, w->delta);
        measure_correction(w, size);
        EACH_LANE (l) {
            const real poison = first != 0 ? 0 * misfit[l] : 0;
            const real lowered = misfit[l] < best[l] ? 1 : first;
            const real done = size[l] <= (lowered != 0 ? CONVERGED : CONVERGED_AT_ROUNDING) ? 1 : 0;
            const real fresh = damping[l] < LEAST_DAMPING ? 1 : lowered + done;
            const real moving = misfit[l] != 0 ? w->pending[l] : 0;
            const real halved = damping[l] * (real)0.5;
            const real step = fresh != 0 ? 1 + poison : -halved;

            weight[l] = moving != 0 ? step : 0;
            damping[l] = fresh != 0 ? 1 : halved;
            best[l] = fresh != 0 ? misfit[l] : best[l];
            w->pending[l] = done + poison == 0 ? moving : 0;
        }
        move_unknowns(w, weight);
    }
}

#endif
