/* The equations that Newton's iteration solves: an implicit step's, and the algebraic ones alone.
 */
#ifndef STRIA_DYNAMICS_ODE_SHARED_NEWTON_H
#define STRIA_DYNAMICS_ODE_SHARED_NEWTON_H

#include "dynamics/ode/shared/vectors.h"

/* For the mean square of a correction with old factors, in units of the tolerance. It is trusted if
 * it has shrunk by GOOD_RATE or is NEGLIGIBLE, and leaves a SMALL_REMAINDER. */
#define GOOD_RATE ((real)(0.2 * 0.2))
#define NEGLIGIBLE ((real)(1e-4 * 1e-4))
#define SMALL_REMAINDER ((real)(0.05 * 0.05))

/* The equations shift M (z - y - lead) = f(t, z) for z = at->y. If `frozen`, they are the algebraic
 * ones alone, and the other states stay as they are. */
typedef struct solver {
    stepper *w;
    const position *at;
    lanes *lead;
    const real *shift;
    bool frozen;
    real *pending;

    /* Where factors are kept from round to round. */
    int rounds;
    bool renew;
    bool inherited; /* they are those of an earlier step */
    bool astray;    /* and have led away from the root */
    real previous;  /* the size of the last correction */
} solver;

SHARED void find_pending(const solver *s, bool *pending)
{
    for (int l = 0; l < LANES; l++)
        pending[l] = s->pending[l] != 0;
}

/* The rates are left in `spare`. */
SHARED void find_residual(solver *s, lanes *r)
{
    stepper *w = s->w;
    bool pending[LANES];

    find_pending(s, pending);
    find_rates(w, s->at, w->spare, pending);
    EACH_ROW (w, i) {
        const real inertia = mass(w, i);

        if (s->frozen) {
            EACH_LANE (l)
                r[i][l] = inertia == 0 ? -w->spare[i][l] : 0;
        } else {
            EACH_LANE (l)
                r[i][l] = inertia * s->shift[l] * (s->at->y[i][l] - w->y[i][l] - s->lead[i][l]) -
                          w->spare[i][l];
        }
    }
}

/* A matrix that is far too stiff, as an old one can be, makes a correction small wherever z is. So
 * this measures, as a change of z, what each equation keeps beyond a fifth of its first residual.
 */
SHARED real measure_remainder(solver *s, lanes *r)
{
    stepper *w = s->w;
    lanes *first = w->k[3];
    lanes remainder;

    if (s->rounds == 0)
        copy_vector(w, r, first);
    EACH_ROW (w, i) {
        const real excess = REAL_MATH(fabs)(r[i][0]) - REAL_MATH(fabs)(first[i][0]) / 5;
        w->point[i][0] = excess > 0 ? excess / s->shift[0] : 0;
    }
    mean_square(w, w->point, w->y, s->at->y, remainder);
    return remainder[0];
}

/* The factors are renewed when the corrections shrink slowly. If those of an earlier step make them
 * grow, the iteration is given up. */
SHARED bool solve_with_kept_factors(solver *s, lanes *r)
{
    stepper *w = s->w;
    const bool is_near = measure_remainder(s, r) <= SMALL_REMAINDER;
    const bool is_fresh = s->renew;
    lanes size;

    solve(w, r);
    mean_square(w, r, w->y, s->at->y, size);

    const bool shrinks =
        is_fresh || (size[0] <= NEGLIGIBLE && is_near) || size[0] < GOOD_RATE * s->previous;
    s->renew = !shrinks && s->rounds > 0;
    s->astray = s->renew && s->inherited && !(size[0] < s->previous);
    s->inherited = s->inherited && !s->renew;
    s->previous = size[0];
    s->rounds++;
    if (s->astray)
        s->pending[0] = 0;
    return is_fresh || (shrinks && is_near && size[0] <= SMALL_REMAINDER);
}

/* Keeps in k[4] what rounding drops of the correction r, which in float may be all of it. */
SHARED void keep_remainder(solver *s, lanes *r)
{
    EACH_ROW (s->w, i)
        EACH_LANE (l) {
            const real z = s->at->y[i][l];
            const real dropped = z - (z - r[i][l]) - r[i][l];

            s->w->k[4][i][l] = s->pending[l] != 0 ? dropped : s->w->k[4][i][l];
        }
}

/* The frozen matrix has the sign of the determinant that short steps give; see error.h. */
SHARED void note_orientation(stepper *w, const bool *pending)
{
    bool is_negative[LANES];

    find_negative_determinants(w, is_negative);
    for (int l = 0; l < LANES; l++)
        if (pending[l])
            w->system[l].orientation = is_negative[l] ? -1 : 1;
}

SHARED bool solve_jacobian(solver *s, lanes *r)
{
    bool pending[LANES];
    bool is_trusted = true;

    find_pending(s, pending);
    if (s->renew)
        find_factors(s->w, s->at, s->w->spare, s->shift, s->frozen, pending);
    if (s->frozen && is_adaptive(s->w))
        note_orientation(s->w, pending);
    if (is_abandoned(s->w))
        s->pending[0] = 0;
    if (keeps_factors(s->w) && !s->frozen)
        is_trusted = solve_with_kept_factors(s, r);
    else
        solve(s->w, r);
    if (IS_SINGLE && !s->frozen)
        keep_remainder(s, r);
    return is_trusted;
}

SHARED real tolerance_of(const solver *s, int i, int l, real z)
{
    return tolerance(s->w, i, l, REAL_MATH(fabs)(z));
}

SHARED void sum_over_solvers(solver *s, real *x)
{
    sum_over_group(s->w, x);
}

#define OVER_SOLVER SHARED
#include "dynamics/common/shared/newton.h"

/* Iterates in the lanes that are `pending`. Those that fail stay so. */
SHARED void iterate(solver *s, bool *pending)
{
    stepper *w = s->w;
    lanes unsolved;
    lanes zero;
    const iteration newton = {rows_held(w), s->at->y, w->k[1], w->k[2], unsolved, (real)1e-9, 20};

    for (int l = 0; l < LANES; l++)
        unsolved[l] = (real)pending[l];
    s->pending = unsolved;
    s->previous = NOT_A_NUMBER;
    solve_nonlinear(s, &newton);
    test_finite(w, s->at->y, zero);
    for (int l = 0; l < LANES; l++)
        pending[l] =
            pending[l] && (unsolved[l] != 0 || !(zero[l] == 0) || s->astray || is_abandoned(w));
}

/* Solves the algebraic equations for the algebraic states of at->y. */
SHARED void solve_algebraic(stepper *w, const position *at, bool *pending)
{
    lanes one;
    solver s = {.w = w, .at = at, .shift = one, .frozen = true, .renew = true};

    EACH_LANE (l)
        one[l] = 1;
    iterate(&s, pending);
}

/* Solves shift M (z - y - lead) = f(t, z) for z = at->y, from the guess y. */
SHARED void solve_implicit(stepper *w, const position *at, lanes *lead, const real *shift,
                           bool *pending)
{
    bool inherits = keeps_factors(w) && holds_factors(w, shift[0]);

    for (bool again = true; again; inherits = false) {
        solver s = {.w = w,
                    .at = at,
                    .lead = lead,
                    .shift = shift,
                    .renew = !inherits,
                    .inherited = inherits};

        copy_vector(w, w->y, at->y);
        iterate(&s, pending);
        again = s.astray;
    }
}

/* Goes on from z, in `next`, by `stretch` times the way there. */
SHARED void finish_newton_step(stepper *w, real stretch)
{
    EACH_ROW (w, i)
        EACH_LANE (l) {
            const real z = w->next[i][l];
            real more = stretch * (z - w->y[i][l]);

            if (IS_SINGLE) {
                /* What was lost of a large y must not be added to a z that has decayed from it. */
                const real dropped = w->lost[i][l] + (1 + stretch) * w->k[4][i][l];
                more +=
                    REAL_MATH(fabs)(dropped) <= (real)0x1p-21 * REAL_MATH(fabs)(z) ? dropped : 0;
                w->next_lost[i][l] = more - (z + more - z);
            }
            w->next[i][l] = z + more;
        }
}

/* Sets `next` by a Newton method, or to NaN where that fails. */
SHARED void take_newton_step(stepper *w)
{
    const tableau *m = method_of(w);
    const position inner = along_step(w, m->c[0], w->next);
    const position end = along_step(w, 1, w->next);
    const real stretch = (real)(1 / m->c[0] - 1);
    lanes *lead = w->k[0];
    bool pending[LANES];
    bool inconsistent[LANES];
    lanes shift;
    lanes h;

    for (int l = 0; l < LANES; l++) {
        h[l] = (real)w->system[l].size;
        shift[l] = 1 / (real)(m->gamma * w->system[l].size);
    }
    EACH_ROW (w, i)
        EACH_LANE (l)
            lead[i][l] = m->b[0] != 0 ? (real)m->b[0] * h[l] * w->rates[i][l] : 0;
    find_running(w, pending);
    solve_implicit(w, &inner, lead, shift, pending);
    if (stretch != 0 || IS_SINGLE)
        finish_newton_step(w, stretch);

    /* Going on from z to the step's end leaves the algebraic equations, so they are solved anew. */
    for (int l = 0; l < LANES; l++)
        inconsistent[l] = stretch != 0 && has_algebraic(w) && w->system[l].running && !pending[l];
    if (stretch != 0 && has_algebraic(w))
        solve_algebraic(w, &end, inconsistent);
    for (int l = 0; l < LANES; l++)
        w->next[0][l] = pending[l] || inconsistent[l] ? NOT_A_NUMBER : w->next[0][l];
}

#endif
