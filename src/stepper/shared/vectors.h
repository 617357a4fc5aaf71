/* Small operations on the vectors and the lanes of a stepper. */
#ifndef STRIA_STEPPER_SHARED_VECTORS_H
#define STRIA_STEPPER_SHARED_VECTORS_H

#include "stepper/shared/stepper.h"

#ifdef __CUDACC__
#define NOT_A_NUMBER __int_as_float(0x7fc00000)
#else
#define NOT_A_NUMBER NAN
#endif

SHARED real *element(strided a, integer i, integer j)
{
    return (real *)a.data + i * a.row_stride + j * a.col_stride;
}

SHARED bool is_padding(const stepper *w, int i)
{
    return state_in(w, i) >= states_of(w);
}

/* The diagonal of M. */
SHARED real mass(const stepper *w, int i)
{
    return has_algebraic(w) && !is_padding(w, i) && is_algebraic(w, state_in(w, i)) ? 0 : 1;
}

SHARED bool any_of(const bool *flags)
{
    bool any = false;

    for (int l = 0; l < LANES; l++)
        any = any || flags[l];
    return any;
}

SHARED void find_running(const stepper *w, bool *running)
{
    for (int l = 0; l < LANES; l++)
        running[l] = w->course[l].running;
}

SHARED void halt(course *c, stria_outcome outcome)
{
    c->running = false;
    c->accepted = false;
    c->outcome = outcome;
}

SHARED void copy_vector(const stepper *w, lanes *from, lanes *to)
{
    EACH_ROW (w, i)
        EACH_LANE (l)
            to[i][l] = from[i][l];
}

/* Copies the lanes that are `chosen`. */
SHARED void copy_lanes(const stepper *w, lanes *from, lanes *to, const bool *chosen)
{
    lanes mask;

    for (int l = 0; l < LANES; l++)
        mask[l] = (real)chosen[l];
    EACH_ROW (w, i)
        EACH_LANE (l)
            to[i][l] = mask[l] != 0 ? from[i][l] : to[i][l];
}

/* Zero for a lane that is all finite, and NaN for any other. */
SHARED void test_finite(stepper *w, lanes *v, real *zero)
{
    EACH_LANE (l)
        zero[l] = 0;
    EACH_ROW (w, i)
        EACH_LANE (l)
            zero[l] += 0 * v[i][l];
    add_shares(w, zero);
}

/* The mean square of `v`, each state in units of its tolerance at the larger of `a` and `b`. It is
 * NaN unless `b` is finite. */
SHARED void mean_square(stepper *w, lanes *v, lanes *a, lanes *b, real *result)
{
    const real *tolerances = (const real *)w->job->tolerances;
    const int n = states_of(w);

    EACH_LANE (l)
        result[l] = 0;
    EACH_ROW (w, i) {
        const real rtol = is_padding(w, i) ? 0 : tolerances[state_in(w, i)];
        const real atol = is_padding(w, i) ? 1 : tolerances[n + state_in(w, i)];

        EACH_LANE (l) {
            const real before = REAL_MATH(fabs)(a[i][l]);
            const real after = REAL_MATH(fabs)(b[i][l]);
            const real x = v[i][l] / (atol + rtol * (before > after ? before : after));
            result[l] += x * x + 0 * after;
        }
    }
    add_shares(w, result);
    EACH_LANE (l)
        result[l] *= 1 / (real)n;
}

/* The states `y`, at the given fraction of each lane's step. */
SHARED position along_step(const stepper *w, double fraction, lanes *y)
{
    position at;

    for (int l = 0; l < LANES; l++) {
        const course *c = &w->course[l];
        const double inside = fraction == 0 ? c->time : c->time + fraction * c->size;
        at.time[l] = fraction == 1 ? c->end : inside;
    }
    at.y = y;
    return at;
}

/* These count the work for the lanes that `need` it. */
SHARED void find_rates(stepper *w, const position *at, lanes *rates, const bool *need)
{
    evaluate(w, at, rates);
    for (int l = 0; l < LANES; l++)
        w->course[l].evaluations += need[l];
}

SHARED void find_factors(stepper *w, const position *at, lanes *rates, const real *shift,
                         bool frozen, const bool *need)
{
    factor(w, at, rates, shift, frozen);
    for (int l = 0; l < LANES; l++)
        w->course[l].factorizations += need[l];
}

#endif
