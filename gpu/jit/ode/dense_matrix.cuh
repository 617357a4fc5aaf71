// One thread's matrix shift M - J, dense and in registers.
#pragma once

#define STRIA_SMALL_UNROLLED STATES
#include "stria/small.h"

// An explicit method has no matrix.
constexpr int DENSE_ORDER = ENTRIES > 0 ? STATES : 0;

SHARED void factor(stepper *w, const position *at, lanes *, const real *shift, bool frozen,
                   const bool *)
{
    real *a = w->own.a;

    find_jacobian(w, at, frozen);
    UNROLLED
    for (int i = 0; i < DENSE_ORDER; i++)
        a[i * STATES + i] += mass(w, i) * shift[0];
    w->own.singular = stria_small_factor(DENSE_ORDER, a, w->own.pivots) != 0;
    w->own.is_negative = false;
    UNROLLED
    for (int k = 0; k < DENSE_ORDER; k++)
        w->own.is_negative ^= (a[k * STATES + k] < 0) != (w->own.pivots[k] != k + 1);
}

SHARED void solve(stepper *w, lanes *b)
{
    real x[STATES];

    copy_unrolled(row_view{b}, x);
    stria_small_substitute(DENSE_ORDER, w->own.a, w->own.pivots, x);
    x[0] = w->own.singular ? NOT_A_NUMBER : x[0];
    copy_unrolled(x, row_view{b});
}
