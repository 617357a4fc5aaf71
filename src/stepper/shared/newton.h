/* Newton's iteration: for an implicit step, and for the algebraic states alone. */
#ifndef STRIA_STEPPER_SHARED_NEWTON_H
#define STRIA_STEPPER_SHARED_NEWTON_H

#include "stepper/shared/vectors.h"

enum { MOST_ITERATIONS = 100, DOUBTING_ITERATIONS = 20 };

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

/* Counts the states that a correction more than doubles. Near an infinite slope, as that of log z
 * at a tiny z, such a one is small though the root is far. Noise round a root at zero can look the
 * same for ever, so late rounds count none. */
SHARED void count_leaps(stepper *w, int round, lanes *z, lanes *delta, real *leaps)
{
    EACH_LANE (l)
        leaps[l] = 0;
    if (round >= DOUBTING_ITERATIONS)
        return;
    EACH_ROW (w, i)
        EACH_LANE (l)
            leaps[l] +=
                REAL_MATH(fabs)(z[i][l] + delta[i][l]) > 2 * REAL_MATH(fabs)(z[i][l]) ? 1 : 0;
    add_shares(w, leaps);
}

/* delta <- the rates of the algebraic equations alone, and `sum` that of their magnitudes. Squares
 * would take a small residual for none. */
SHARED void algebraic_residual(stepper *w, lanes *rates, lanes *delta, real *sum)
{
    EACH_LANE (l)
        sum[l] = 0;
    EACH_ROW (w, i) {
        const bool counts = mass(w, i) == 0;

        EACH_LANE (l) {
            delta[i][l] = counts ? rates[i][l] : 0;
            sum[l] += REAL_MATH(fabs)(delta[i][l]);
        }
    }
    add_shares(w, sum);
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
        lanes leaps;
        lanes weight;

        find_rates(w, at, w->spare, pending);
        algebraic_residual(w, w->spare, delta, residual);
        find_factors(w, at, w->spare, one, true, pending);
        solve(w, delta);
        mean_square(w, delta, at->y, at->y, size);
        count_leaps(w, round, at->y, delta, leaps);
        for (int l = 0; l < LANES; l++) {
            fresh[l] = residual[l] < best[l] || size[l] <= CONVERGED || damping[l] < LEAST_DAMPING;
            damping[l] = fresh[l] ? 1 : damping[l] / 2;
            best[l] = fresh[l] ? residual[l] : best[l];
            weight[l] = fresh[l] ? 1 : -damping[l];

            /* A root needs no correction, and may have none: that of x^3 has a zero slope. */
            weight[l] = pending[l] && residual[l] != 0 ? weight[l] : 0;
            pending[l] = weight[l] != 0 && !(size[l] <= CONVERGED && leaps[l] == 0);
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

/* A matrix that is far too stiff, as an old one can be, makes a correction small wherever z is. So
 * this measures, as a change of z, what each equation keeps beyond a fifth of its `first` residual.
 */
SHARED void measure_remainder(stepper *w, lanes *z, lanes *residual, lanes *first,
                              const real *shift, real *remainder)
{
    EACH_ROW (w, i)
        EACH_LANE (l) {
            const real excess = REAL_MATH(fabs)(residual[i][l]) - REAL_MATH(fabs)(first[i][l]) / 5;
            w->point[i][l] = excess > 0 ? excess / shift[l] : 0;
        }
    mean_square(w, w->point, w->y, z, remainder);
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
    lanes *first = w->k[2];
    bool renew = !keeps_factors(w) || !holds_factors(w, shift[0]);
    bool inherited = !renew;
    real previous = NOT_A_NUMBER;

    copy_vector(w, w->y, at->y);
    for (int round = 0; round < MOST_ITERATIONS && any_of(pending) && !is_abandoned(w); round++) {
        lanes remainder;
        lanes size;
        lanes leaps;
        lanes weight;

        find_rates(w, at, w->spare, pending);
        step_residual(w, at->y, base, shift, delta);
        if (round == 0)
            copy_vector(w, delta, first);
        measure_remainder(w, at->y, delta, first, shift, remainder);
        if (renew)
            find_factors(w, at, w->spare, shift, false, pending);
        solve(w, delta);
        mean_square(w, delta, w->y, at->y, size);
        count_leaps(w, round, at->y, delta, leaps);

        const bool is_idle = size[0] <= NEGLIGIBLE && remainder[0] <= CONVERGED;
        const bool trusted = renew || is_idle || size[0] < GOOD_RATE * previous;
        const bool astray = !trusted && round > 0 && !(size[0] < previous);
        for (int l = 0; l < LANES; l++) {
            const bool is_near = remainder[l] <= CONVERGED || (renew && leaps[l] == 0);

            weight[l] = (real)(pending[l] && !astray);
            pending[l] = pending[l] && !(trusted && is_near && size[l] <= CONVERGED);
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
