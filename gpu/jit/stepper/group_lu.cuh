// Gaussian elimination with partial pivoting by the GROUP threads that share a system.
//
// The matrix is column-major in shared memory, or in global memory if it is too large. Thread r
// updates rows r, r + GROUP, ... A model's Jacobian is mostly zeros, so a step passes over the
// columns in which the pivot's row has one.
#pragma once

// Odd, so that neither a row nor a column has two entries in one bank.
constexpr int STRIDE = STATES | 1;

// What a group keeps outside its registers. src/stepper/kernel_source.c knows the sizes.
struct room {
    real *a;
    real *in, *out; // vectors on their way between the threads
    real *inverses; // of the pivots
    int *order;     // row i of the factors is row order[i] of the matrix
};

SHARED room room_of(void *workspace)
{
    extern __shared__ real shared_memory[];
    constexpr int matrix = STATES * STRIDE;
    const int group = threadIdx.x / GROUP;
    real *vectors = shared_memory + group * (SHARED_BYTES / int(sizeof(real)) / (THREADS / GROUP));
    const long long slot = (long long)blockIdx.x * (THREADS / GROUP) + group;

    return {MATRIX_IS_SHARED ? vectors + 4 * STATES
                             : static_cast<real *>(workspace) + slot * matrix,
            vectors, vectors + STATES, vectors + 2 * STATES,
            reinterpret_cast<int *>(vectors + 3 * STATES)};
}

SHARED int rank_in_group()
{
    return threadIdx.x % GROUP;
}

SHARED int first_lane()
{
    return threadIdx.x % WARP / GROUP * GROUP;
}

SHARED unsigned group_mask()
{
    return ~0U >> (WARP - GROUP) << first_lane();
}

SHARED void sync_group()
{
    __syncwarp(group_mask());
}

// Bit r tells of thread r of the group.
SHARED unsigned poll_group(bool holds)
{
    return (__ballot_sync(group_mask(), holds) & group_mask()) >> first_lane();
}

// The row, from k on, of the first largest entry in column k. It is seldom any but k.
SHARED int pivot_row(const real *column, int k)
{
    real largest = fabs(column[k]);
    int row = k;

    UNROLLED
    for (int i = rank_in_group(); i < ROWS * GROUP + rank_in_group(); i += GROUP)
        if (i > k && i < STATES && fabs(column[i]) > largest) {
            largest = fabs(column[i]);
            row = i;
        }
    if (poll_group(row != k) == 0)
        return k;
    UNROLLED
    for (int distance = GROUP / 2; distance > 0; distance /= 2) {
        const real size = __shfl_xor_sync(group_mask(), largest, distance);
        const int other = __shfl_xor_sync(group_mask(), row, distance);

        row = size > largest || (size == largest && other < row) ? other : row;
        largest = fmax(largest, size);
    }
    return row;
}

template <class T>
SHARED void exchange(T &x, T &y)
{
    const T kept = x;

    x = y;
    y = kept;
}

SHARED void exchange_rows(const room &r, int k, int other)
{
    sync_group(); // the search has read these rows
    for (int j = rank_in_group(); j < STATES; j += GROUP)
        exchange(r.a[j * STRIDE + k], r.a[j * STRIDE + other]);
    if (rank_in_group() == 0)
        exchange(r.order[k], r.order[other]);
    sync_group();
}

// L21 <- A21 / a11, A22 <- A22 - L21 A12.
SHARED void eliminate(const room &r, int k)
{
    real *mine = r.a + rank_in_group();
    const real pivot = r.a[k * STRIDE + k];
    const real inverse = 1 / pivot + 0 * pivot; // an infinite pivot must not pass for zero
    real multipliers[ROWS];

    if (rank_in_group() == 0)
        r.inverses[k] = inverse;
    UNROLLED
    for (int i = 0; i < ROWS; i++) {
        const int row = rank_in_group() + i * GROUP;

        multipliers[i] = 0;
        if (row > k && row < STATES)
            multipliers[i] = mine[k * STRIDE + i * GROUP] *= inverse;
    }
    for (int base = k + 1; base < STATES; base += GROUP) {
        const int probed = base + rank_in_group();

        for (unsigned left = poll_group(probed < STATES && r.a[probed * STRIDE + k] != 0); left;
             left &= left - 1) {
            const int j = base + __ffs(left) - 1;
            const real u = r.a[j * STRIDE + k];

            UNROLLED
            for (int i = 0; i < ROWS; i++)
                if (multipliers[i] != 0)
                    mine[j * STRIDE + i * GROUP] -= multipliers[i] * u;
        }
    }
    sync_group();
}

__device__ __noinline__ void factor_in_group(void *workspace)
{
    const room r = room_of(workspace);

    for (int i = rank_in_group(); i < STATES; i += GROUP)
        r.order[i] = i;
    sync_group();
#pragma unroll 1
    for (int k = 0; k < STATES; k++) {
        const int row = pivot_row(r.a + k * STRIDE, k);

        if (row != k)
            exchange_rows(r, k, row);
        eliminate(r, k);
    }
}

// out <- A^-1 in. Each unknown is broadcast by the thread that holds it.
__device__ __noinline__ void solve_in_group(void *workspace)
{
    const room r = room_of(workspace);
    const int rank = rank_in_group();
    const real *mine = r.a + rank;
    real x[ROWS];
    real inverses[ROWS];

    UNROLLED
    for (int i = 0; i < ROWS; i++) {
        const int row = rank + i * GROUP;

        x[i] = row < STATES ? r.in[r.order[row]] : 0;
        inverses[i] = row < STATES ? r.inverses[row] : 0;
    }
    UNROLLED
    for (int k = 0; k < STATES - 1; k++) {
        const real known = __shfl_sync(group_mask(), x[k / GROUP], k % GROUP, GROUP);

        UNROLLED
        for (int i = k / GROUP; i < ROWS; i++)
            if (rank + i * GROUP > k && rank + i * GROUP < STATES)
                x[i] -= mine[k * STRIDE + i * GROUP] * known;
    }
    UNROLLED
    for (int k = STATES - 1; k > 0; k--) {
        const real known =
            __shfl_sync(group_mask(), x[k / GROUP] * inverses[k / GROUP], k % GROUP, GROUP);

        UNROLLED
        for (int i = 0; i <= k / GROUP; i++)
            if (rank + i * GROUP < k)
                x[i] -= mine[k * STRIDE + i * GROUP] * known;
    }
    UNROLLED
    for (int i = 0; i < ROWS; i++)
        if (rank + i * GROUP < STATES)
            r.out[rank + i * GROUP] = x[i] * inverses[i];
}
