// One thread's matrix shift I - J, sparse and bordered by its hubs. The model has no algebraic
// equation. The fixed order of elimination is tried first, as on the CPU.
#pragma once

#include "jit/ode/pivoted_lu.cuh"
#include "jit/ode/sparse_lu.cuh"

// A hub's equation has a 1 on the diagonal.
template <class Entries>
SHARED void shift_diagonal(Entries a, real shift)
{
    UNROLLED
    for (int i = 0; i < UNKNOWNS; i++)
        a[PLACES[i * UNKNOWNS + i]] += i < STATES ? shift : 1;
}

__device__ __noinline__ void clear_workspace(void *workspace)
{
    const system_workspace r = workspace_of(workspace);

#pragma unroll 8
    for (int e = 0; e < ENTRIES; e++)
        r.entries[e] = 0;
#pragma unroll 8
    for (int i = 0; i < STATES && !AUTONOMOUS; i++)
        r.out[i] = 0;
}

__device__ __noinline__ void shift_in_workspace(void *workspace, real shift)
{
    const system_workspace r = workspace_of(workspace);

    // What negated_entry() leaves out.
    ROLLED
    for (int i = 0; OUT_OF_LINE && ADAPTIVE && HAS_SIGN_RULES && i < STATES; i++) {
        if (!is_dormant(sign_rule(SIGN_RULES[i]), r.in[i]))
            continue;
        for (int j = i; j < UNKNOWNS; j = max(j + 1, STATES))
            if (PLACES[i * UNKNOWNS + j] >= 0)
                r.entry(i, j) = 0;
    }
    shift_diagonal(r.entries, shift);
}

// Leaves the matrix in the workspace's `entries`, and df/dt in its `out`.
SHARED void assemble_in_workspace(const stepper *w, const position *at, real shift)
{
    void *workspace = w->launch->workspace;

    copy_states(row_view{at->y}, workspace_of(workspace).in);
    clear_workspace(workspace);
    run_in_workspace<PART_JACOBIAN>(w, at->time[0], false);
    shift_in_workspace(workspace, shift);
}

SHARED void factor(stepper *w, const position *at, lanes *, const real *shift, bool, const bool *)
{
    void *workspace = w->launch->workspace;

    if constexpr (OUT_OF_LINE) {
        assemble_in_workspace(w, at, shift[0]);
        if (!AUTONOMOUS)
            copy_states(workspace_of(workspace).out, row_view{w->dfdt});
    } else {
        find_jacobian(w, at, false);
        shift_diagonal(w->own.a, shift[0]);
    }

    const pivot_watch found = factor_in_order(w);
    w->own.is_negative = found.is_negative;
    w->own.needs_pivoting = !found.is_stable;
    if (w->own.needs_pivoting) [[unlikely]] {
        assemble_in_workspace(w, at, shift[0]);
        w->own.is_negative = factor_with_pivoting(workspace);
    }
}

SHARED void solve(stepper *w, lanes *b)
{
    void *workspace = w->launch->workspace;

    if (!w->own.needs_pivoting) [[likely]] {
        solve_in_order(w, row_view{b});
        return;
    }
    copy_states(row_view{b}, workspace_of(workspace).out);
    solve_with_pivoting(workspace);
    copy_states(workspace_of(workspace).out, row_view{b});
}
