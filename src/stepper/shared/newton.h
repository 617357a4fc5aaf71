/* Newton's iteration: for an implicit step, and for the algebraic states alone. */
#ifndef STRIA_STEPPER_SHARED_NEWTON_H
#define STRIA_STEPPER_SHARED_NEWTON_H

#include "stepper/shared/vectors.h"

enum { MOST_ITERATIONS = 100 };

/* For the mean square of a correction, in units of the tolerance. With old factors it must also
 * have shrunk by GOOD_RATE, unless it is NEGLIGIBLE. */
#define CONVERGED ((real)(0.05 * 0.05))
#define NEGLIGIBLE ((real)(1e-4 * 1e-4))
#define GOOD_RATE ((real)(0.2 * 0.2))
#define LEAST_DAMPING ((real)1e-9)

/* z <- z + weight delta, in the lanes whose weight is not zero. */
SHARED void correct(const stepper *w, lanes *z, const real *weight, lanes *delta)
{
    EACH_ROW (w, i)
        EACH_LANE (l)
            z[i][l] = weight[l] != 0 ? z[i][l] + weight[l] * delta[i][l] : z[i][l];
}

/* delta <- the rates of the algebraic equations alone. `square` is its sum of squares. */
SHARED void algebraic_residual(stepper *w, lanes *rates, lanes *delta, real *square)
{
    EACH_LANE (l)
        square[l] = 0;
    EACH_ROW (w, i) {
        const bool counts = mass(w, i) == 0;

        EACH_LANE (l) {
            delta[i][l] = counts ? rates[i][l] : 0;
            square[l] += delta[i][l] * delta[i][l];
        }
    }
    add_shares(w, square);
}

/* Solves the algebraic equations for the algebraic states, in the lanes that are `pending`. Those
 * that fail stay so. A correction that does not lower the residual is halved until it does. */
SHARED void solve_algebraic(stepper *w, const position *at, bool *pending)
{
    lanes *delta = w->k[0];
    lanes *taken = w->k[1];
    lanes one;
    lanes best;
    lanes damping;

    EACH_LANE (l) {
        one[l] = 1;
        best[l] = damping[l] = 0;
    }
    for (int round = 0; round < MOST_ITERATIONS && any_of(pending) && !is_abandoned(w); round++) {
        bool fresh[LANES];
        lanes residual;
        lanes size;
        lanes weight;

        find_rates(w, at, w->spare, pending);
        algebraic_residual(w, w->spare, delta, residual);
        find_factors(w, at, w->spare, one, true, pending);
        solve(w, delta);
        mean_square(w, delta, at->y, at->y, size);
        for (int l = 0; l < LANES; l++) {
            fresh[l] = residual[l] < best[l] || size[l] <= CONVERGED || damping[l] < LEAST_DAMPING;
            damping[l] = fresh[l] ? 1 : damping[l] / 2;
            best[l] = fresh[l] ? residual[l] : best[l];
            weight[l] = fresh[l] ? 1 : -damping[l];

            /* A root needs no correction, and may have none: that of x^3 has a zero slope. */
            weight[l] = pending[l] && residual[l] != 0 ? weight[l] : 0;
            pending[l] = weight[l] != 0 && !(size[l] <= CONVERGED);
        }
        copy_lanes(w, delta, taken, fresh);
        correct(w, at->y, weight, taken);
    }
}

/* delta <- f - shift M (z - base), which is zero where z solves the step's equations. */
SHARED void step_residual(stepper *w, lanes *z, lanes *base, const real *shift, lanes *delta)
{
    EACH_ROW (w, i) {
        const real inertia = mass(w, i);

        EACH_LANE (l)
            delta[i][l] = w->spare[i][l] - inertia * shift[l] * (z[i][l] - base[i][l]);
    }
}

/* Solves shift M (z - base) = f(t, z) for z = at->y, from the guess y, in the lanes that are
 * `pending`. Those that fail stay so.
 *
 * Where factors are kept, they are renewed when the corrections shrink slowly. If those of an
 * earlier step have led the iteration astray, it starts again. */
SHARED void solve_implicit(stepper *w, const position *at, lanes *base, const real *shift,
                           bool *pending)
{
    lanes *delta = w->k[1];
    bool renew = !keeps_factors(w) || !holds_factors(w, shift[0]);
    bool inherited = !renew;
    real previous = NOT_A_NUMBER;

    copy_vector(w, w->y, at->y);
    for (int round = 0; round < MOST_ITERATIONS && any_of(pending) && !is_abandoned(w); round++) {
        lanes size;
        lanes weight;

        find_rates(w, at, w->spare, pending);
        step_residual(w, at->y, base, shift, delta);
        if (renew)
            find_factors(w, at, w->spare, shift, false, pending);
        solve(w, delta);
        mean_square(w, delta, w->y, at->y, size);

        const bool trusted = renew || size[0] <= NEGLIGIBLE || size[0] <= GOOD_RATE * previous;
        const bool astray = !trusted && round > 0 && !(size[0] < previous);
        for (int l = 0; l < LANES; l++) {
            weight[l] = (real)(pending[l] && !astray);
            pending[l] = pending[l] && !(trusted && size[l] <= CONVERGED);
        }
        correct(w, at->y, weight, delta);
        if (astray && inherited)
            copy_vector(w, w->y, at->y);
        renew = !keeps_factors(w) || (!trusted && round > 0);
        inherited = inherited && !renew;
        previous = size[0];
    }
}

/* Sets `next` by a Newton method, or halts the lane. */
SHARED void take_newton_step(stepper *w)
{
    const tableau *m = method_of(w);
    const position inner = along_step(w, m->c[0], w->next);
    const position end = along_step(w, 1, w->next);
    const real stretch = (real)(1 / m->c[0] - 1);
    lanes *base = w->k[0];
    bool pending[LANES];
    bool unsettled[LANES];
    lanes shift;
    lanes lead;

    for (int l = 0; l < LANES; l++) {
        shift[l] = 1 / (real)(m->gamma * w->course[l].size);
        lead[l] = (real)(m->b[0] * w->course[l].size);
    }
    copy_vector(w, w->y, base);
    if (m->b[0] != 0)
        correct(w, base, lead, w->slope);
    find_running(w, pending);
    solve_implicit(w, &inner, base, shift, pending);

    /* Going on from z to the step's end leaves the algebraic equations, so they are solved anew. */
    for (int l = 0; l < LANES; l++)
        unsettled[l] = stretch != 0 && has_algebraic(w) && w->course[l].running && !pending[l];
    if (stretch != 0) {
        EACH_ROW (w, i)
            EACH_LANE (l)
                w->next[i][l] += stretch * (w->next[i][l] - w->y[i][l]);
    }
    if (stretch != 0 && has_algebraic(w))
        solve_algebraic(w, &end, unsettled);
    for (int l = 0; l < LANES; l++)
        if (pending[l] || unsettled[l])
            halt(&w->course[l], STRIA_OUTCOME_NO_CONVERGENCE);
}

#endif
