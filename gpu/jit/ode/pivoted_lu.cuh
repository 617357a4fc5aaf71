// The LU factorization with partial pivoting of one thread's sparse matrix, taken as a dense one.
// It is rarely needed, so it is out of line and takes none of the caller's registers.
#pragma once

#include "jit/ode/thread_workspace.cuh"

SHARED void exchange(real &x, real &y)
{
    const real kept = x;

    x = y;
    y = kept;
}

// The row, from k on, of the first largest entry in column k.
SHARED int pivot_row(interleaved a, int k)
{
    int row = k;

#pragma unroll 1
    for (int i = k + 1; i < UNKNOWNS; i++)
        row = fabs(a[i * UNKNOWNS + k]) > fabs(a[row * UNKNOWNS + k]) ? i : row;
    return row;
}

// L21 <- A21 / a11, A22 <- A22 - L21 A12.
SHARED void eliminate(interleaved a, int k)
{
    const interleaved upper = a + k * UNKNOWNS;
    const real inverse = upper[k] = reciprocal(upper[k]);

#pragma unroll 1
    for (int i = k + 1; i < UNKNOWNS; i++) {
        const interleaved row = a + i * UNKNOWNS;
        const real l = row[k] *= inverse;

#pragma unroll 1
        for (int j = k + 1; j < UNKNOWNS && l != 0; j++)
            row[j] -= l * upper[j];
    }
}

// Factors the workspace's `entries`, and returns whether the determinant is negative.
__device__ __noinline__ bool factor_with_pivoting(void *workspace)
{
    const system_workspace r = workspace_of(workspace);
    bool is_negative = false;

#pragma unroll 1
    for (int i = 0; i < UNKNOWNS * UNKNOWNS; i++)
        r.dense[i] = PLACES[i] < 0 ? 0 : r.entries[PLACES[i]];
#pragma unroll 1
    for (int k = 0; k < UNKNOWNS; k++) {
        const int row = pivot_row(r.dense, k);

        r.pivots[k] = real(row);
#pragma unroll 1
        for (int j = 0; j < UNKNOWNS && row != k; j++)
            exchange(r.dense[k * UNKNOWNS + j], r.dense[row * UNKNOWNS + j]);
        is_negative ^= (r.dense[k * UNKNOWNS + k] < 0) != (row != k);
        eliminate(r.dense, k);
    }
    return is_negative;
}

// x_i - sum_j a_ij x_j, for j from `begin` to `end`.
SHARED real remainder_of(const system_workspace &r, int i, int begin, int end)
{
    real x = r.out[i];

#pragma unroll 2
    for (int j = begin; j < end; j++)
        x -= r.dense[i * UNKNOWNS + j] * r.out[j];
    return x;
}

// out <- A^-1 out, where the hubs' rows start as zeros.
__device__ __noinline__ void solve_with_pivoting(void *workspace)
{
    const system_workspace r = workspace_of(workspace);

    for (int i = STATES; i < UNKNOWNS; i++)
        r.out[i] = 0;
#pragma unroll 1
    for (int i = 0; i < UNKNOWNS; i++) {
        exchange(r.out[i], r.out[int(r.pivots[i])]);
        r.out[i] = remainder_of(r, i, 0, i);
    }
#pragma unroll 1
    for (int i = UNKNOWNS - 1; i >= 0; i--)
        r.out[i] = remainder_of(r, i, i + 1, UNKNOWNS) * r.dense[i * UNKNOWNS + i];
}
