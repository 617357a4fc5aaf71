// The LU factorization of a sparse matrix by one thread, in place and row by row, in an order that
// was fixed beforehand. The diagonal is left with the pivots' reciprocals.
//
// Generated source has the steps, as functions or, where those would take too long to compile, as
// tables; see src/dynamics/ode/lu_source.c.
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
        pivot = reciprocal_of_pivot(pivot);
    }
};

#if UNROLLS_LU
template <class Entries>
SHARED pivot_watch factor_in_order(Entries a)
{
    pivot_watch watch;

    eliminate_in_order(a, watch);
    return watch;
}

// b <- A^-1 b, where the hubs' rows are zeros.
template <class Entries, class Vector>
SHARED void solve_in_order(Entries a, Vector b)
{
    real x[UNKNOWNS] = {};

    copy_unrolled(b, x);
    substitute_in_order(a, x);
    copy_unrolled(x, b);
}
#else
// A vector whose indices come from the tables is in shared memory. A block is one warp.
SHARED interleaved shared_vector()
{
    __shared__ real vectors[UNKNOWNS * WARP];

    return {vectors + threadIdx.x};
}

// Some entries of a row, and the elements of x in their columns. Their loads wait together, and
// have no branch between them: a batch that passes the row's end repeats its last entry.
struct entry_batch {
    static constexpr int SIZE = 12;
    int columns[SIZE];
    real entries[SIZE], values[SIZE];

    template <class Entries>
    SHARED entry_batch(Entries a, interleaved x, int first, int end)
    {
        UNROLLED
        for (int k = 0; k < SIZE; k++) {
            entries[k] = a[min(first + k, end - 1)];
            columns[k] = COLUMNS[min(first + k, end - 1)];
        }
        UNROLLED
        for (int k = 0; k < SIZE; k++)
            values[k] = x[columns[k]];
    }
};

// x_j <- update(x_j, a_e), for the entries e from `begin` to `end` and their columns j.
template <class Entries, class Update>
SHARED void update_by_row(Entries a, interleaved x, int begin, int end, Update update)
{
#pragma unroll 1
    for (int first = begin; first < end; first += entry_batch::SIZE) {
        const entry_batch batch(a, x, first, end);

        UNROLLED
        for (int k = 0; k < entry_batch::SIZE; k++)
            x[batch.columns[k]] = update(batch.values[k], batch.entries[k]);
    }
}

// The sum of a_e x_j over them.
template <class Entries>
SHARED real row_product(Entries a, interleaved x, int begin, int end)
{
    real sum = 0;

#pragma unroll 1
    for (int first = begin; first < end; first += entry_batch::SIZE) {
        const entry_batch batch(a, x, first, end);

        UNROLLED
        for (int k = 0; k < entry_batch::SIZE; k++)
            sum += (first + k < end ? batch.entries[k] : 0) * batch.values[k];
    }
    return sum;
}

template <class Entries>
SHARED pivot_watch factor_in_order(Entries a)
{
    const interleaved x = shared_vector(); // the row that is being eliminated, by column
    pivot_watch watch;

#pragma unroll 1
    for (const int i : ORDER) {
        const sparse_row row = SPARSE_ROWS[i];

        update_by_row(a, x, row.begin, row.end, [](real, real entry) { return entry; });
        watch.begin(x[i]);
#pragma unroll 1
        for (int e = row.begin; e < row.diagonal; e++) {
            const int k = COLUMNS[e];
            const sparse_row upper = SPARSE_ROWS[k];
            const real l = a[upper.diagonal] * x[k];

            update_by_row(a, x, upper.diagonal + 1, upper.end,
                          [l](real old, real u) { return old - l * u; });
            a[e] = l;
            watch.see(x[i]);
        }
        watch.invert(x[i]);
#pragma unroll 4
        for (int e = row.diagonal; e < row.end; e++)
            a[e] = x[COLUMNS[e]];
    }
    return watch;
}

template <class Entries, class Vector>
SHARED void solve_in_order(Entries a, Vector b)
{
    const interleaved x = shared_vector();

    UNROLLED
    for (int i = 0; i < UNKNOWNS; i++)
        x[i] = i < STATES ? b[i] : 0;
#pragma unroll 1
    for (const int i : ORDER)
        x[i] -= row_product(a, x, SPARSE_ROWS[i].begin, SPARSE_ROWS[i].diagonal);
#pragma unroll 1
    for (int k = UNKNOWNS - 1; k >= 0; k--) {
        const int i = ORDER[k];
        const sparse_row row = SPARSE_ROWS[i];
        const real inverse = a[row.diagonal];

        x[i] = (x[i] - row_product(a, x, row.diagonal + 1, row.end)) * inverse;
    }
    copy_unrolled(x, b);
}
#endif
