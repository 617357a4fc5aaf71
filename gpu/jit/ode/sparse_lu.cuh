// The LU factorization of a sparse matrix by one thread, in place and row by row, in an order that
// was fixed beforehand. The diagonal is left with the pivots' reciprocals.
//
// Generated source has the steps; see src/dynamics/ode/lu_source.c.
#pragma once

#include "dynamics/ode/shared/pivot_growth.h"
#include "jit/ode/thread_workspace.cuh"

// It follows each row's diagonal entry on the way to its pivot.
struct pivot_watch {
    bool is_stable = true;
    bool is_negative = false; // the determinant
    real most = 0;

    SHARED void begin(real diagonal)
    {
        most = MOST_GROWTH_OF_PIVOTS * fabs(diagonal);
    }
    SHARED void see(real diagonal)
    {
        is_stable &= fabs(diagonal) <= most;
    }
    SHARED void invert(real &pivot)
    {
        is_negative ^= pivot < 0;
        pivot = reciprocal(pivot);
    }
};

#if OUT_OF_LINE
// Of the workspace's `entries`.
SHARED pivot_watch factor_in_order(stepper *w)
{
    const int faults =
        eliminate_in_order(workspace_of(w->launch->workspace).entries.first, MOST_GROWTH_OF_PIVOTS);

    return {.is_stable = !(faults & PIVOT_UNSTABLE), .is_negative = (faults & PIVOT_NEGATIVE) != 0};
}

// b <- A^-1 b
SHARED void solve_in_order(stepper *w, row_view b)
{
    const system_workspace r = workspace_of(w->launch->workspace);

    copy_states(b, r.out);
    substitute_in_order(r.entries.first, r.out.first);
    copy_states(r.out, b);
}
#else
// Of the thread's own `a`.
SHARED pivot_watch factor_in_order(stepper *w)
{
    pivot_watch watch;

    eliminate_in_order(w->own.a, watch);
    UNROLLED
    for (int e = 0; e < NEAR_ENTRIES; e++)
        w->own.near_entries[e] = w->own.a[NEAR_PLACES[e]];
    return watch;
}

// b <- A^-1 b, where the hubs' rows are zeros.
SHARED void solve_in_order(stepper *w, row_view b)
{
    real x[UNKNOWNS] = {};

    UNROLLED
    for (int e = 0; e < NEAR_ENTRIES; e++)
        w->own.a[NEAR_PLACES[e]] = w->own.near_entries[e];
    copy_unrolled(b, x);
    substitute_in_order(w->own.a, x);
    copy_unrolled(x, b);
}
#endif
