// Gaussian elimination with partial pivoting by the GROUP threads that share a system.
//
// The matrix is column-major in shared memory, but for its first FAR_COLUMNS, which are in global
// memory. Thread r updates rows r, r + GROUP, ... A model's Jacobian is mostly zeros, so a step
// passes over the columns in which the pivot's row has one.
#pragma once

// Odd, so that neither a row nor a column has two entries in one bank.
constexpr int STRIDE = STATES | 1;

// Columns whose entries a substitution loads before it needs the first, to hide the wait for far
// ones.
constexpr int CHUNK = FAR_COLUMNS == 0 ? 1 : GROUP < 8 ? GROUP : 8;
constexpr int CHUNKS_UNROLLED = FAR_COLUMNS == 0 ? GROUP : 1;
static_assert(FAR_COLUMNS % CHUNK == 0, "a chunk is all in one kind of memory");

// What a group keeps outside its registers. src/dynamics/ode/kernel_shape.c knows the sizes.
struct system_workspace {
    real *near, *far; // the two parts of the matrix
    real *in, *out;   // vectors on their way between the threads
    real *inverses;   // of the pivots
    int *order;       // row i of the factors is row order[i] of the matrix

    SHARED real *column(int j) const
    {
        return FAR_COLUMNS > 0 && j < FAR_COLUMNS ? far + j * STRIDE
                                                  : near + (j - FAR_COLUMNS) * STRIDE;
    }
    SHARED real &entry(int i, int j) const
    {
        return column(j)[i];
    }
};

SHARED system_workspace workspace_of(void *workspace)
{
    extern __shared__ real shared_memory[];
    const int group = threadIdx.x / GROUP;
    real *vectors = shared_memory + group * (SHARED_BYTES / int(sizeof(real)) / (THREADS / GROUP));
    const long long slot = (long long)blockIdx.x * (THREADS / GROUP) + group;

    if (FAR_COLUMNS > 0)
        __builtin_assume(__isGlobal(workspace));
    return {vectors + 4 * STATES,
            static_cast<real *>(workspace) + slot * FAR_COLUMNS * STRIDE,
            vectors,
            vectors + STATES,
            vectors + 2 * STATES,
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

SHARED void exchange_rows(const system_workspace &r, int k, int other)
{
    sync_group(); // the search has read these rows
    for (int j = rank_in_group(); j < STATES; j += GROUP)
        exchange(r.column(j)[k], r.column(j)[other]);
    if (rank_in_group() == 0)
        exchange(r.order[k], r.order[other]);
    sync_group();
}

// The thread's rows of a column <- themselves - l u. All loads go before the first store.
SHARED void subtract_multiple(real *mine, const real *l, real u)
{
    real entries[ROWS];

    UNROLLED
    for (int i = 0; i < ROWS; i++)
        entries[i] = l[i] != 0 ? mine[i * GROUP] : 0;
    UNROLLED
    for (int i = 0; i < ROWS; i++)
        if (l[i] != 0)
            mine[i * GROUP] = entries[i] - l[i] * u;
}

// L21 <- A21 / a11, A22 <- A22 - L21 A12.
SHARED void eliminate(const system_workspace &r, int k)
{
    const int rank = rank_in_group();
    const real pivot = r.column(k)[k];
    real multipliers[ROWS];
    real right[ROWS]; // of the pivot, in columns rank, rank + GROUP, ...

    UNROLLED
    for (int i = 0; i < ROWS; i++) {
        const int other = rank + i * GROUP;
        const bool is_later = other > k && other < STATES;

        multipliers[i] = is_later ? r.column(k)[other] : 0;
        right[i] = is_later ? r.column(other)[k] : 0;
    }

    const real inverse = reciprocal(pivot);
    if (rank == 0)
        r.inverses[k] = inverse;
    UNROLLED
    for (int i = 0; i < ROWS; i++)
        if (multipliers[i] != 0)
            r.column(k)[rank + i * GROUP] = multipliers[i] *= inverse;

    UNROLLED
    for (int block = 0; block < ROWS; block++) {
        if (k + 1 >= (block + 1) * GROUP)
            continue;
        for (unsigned left = poll_group(right[block] != 0); left; left &= left - 1) {
            real *column = r.column(block * GROUP + __ffs(left) - 1);
            subtract_multiple(column + rank, multipliers, column[k]);
        }
    }
    sync_group();
}

SHARED void clear(real *elements, int count)
{
#pragma unroll 4
    for (int i = rank_in_group(); i < count; i += GROUP)
        elements[i] = 0;
}

// Returns whether the determinant is negative.
__device__ __noinline__ bool factor_in_group(void *workspace)
{
    const system_workspace r = workspace_of(workspace);
    bool is_negative = false;

    for (int i = rank_in_group(); i < STATES; i += GROUP)
        r.order[i] = i;
    sync_group();
#pragma unroll 1
    for (int k = 0; k < STATES; k++) {
        const int row = pivot_row(r.column(k), k);

        if (row != k)
            exchange_rows(r, k, row);
        is_negative ^= (r.column(k)[k] < 0) != (row != k);
        eliminate(r, k);
    }
    return is_negative;
}

// The steps of x <- T^-1 x, for L or the UPPER triangle, whose unknowns are in x[block] of the
// CHUNK threads from `first` on. Each is broadcast; one of U is first multiplied by its `inverse`.
template <bool UPPER>
SHARED void substitute_chunk(const real *columns, real *x, real inverse, int block, int first)
{
    const int rank = rank_in_group();
    const real *mine = columns + rank;
    const int from = UPPER ? 0 : block;
    const int to = UPPER ? block + 1 : ROWS;
    real entries[CHUNK][ROWS];

    UNROLLED
    for (int s = 0; s < CHUNK; s++) {
        UNROLLED
        for (int i = from; i < to; i++) {
            const bool in_triangle = i != block || (UPPER ? rank < first + s : rank > first + s);
            const bool exists =
                UPPER ? (block + 1) * GROUP <= STATES || block * GROUP + first + s < STATES
                      : (i + 1) * GROUP <= STATES || i * GROUP + rank < STATES;

            entries[s][i] = in_triangle && exists ? mine[s * STRIDE + i * GROUP] : 0;
        }
    }
    UNROLLED
    for (int step = 0; step < CHUNK; step++) {
        const int s = UPPER ? CHUNK - 1 - step : step;
        const real known =
            __shfl_sync(group_mask(), UPPER ? x[block] * inverse : x[block], first + s, GROUP);

        UNROLLED
        for (int i = from; i < to; i++)
            x[i] -= entries[s][i] * known;
    }
}

template <bool UPPER>
SHARED void substitute(const system_workspace &r, real *x, const real *inverses)
{
    UNROLLED
    for (int pass = 0; pass < ROWS; pass++) {
        const int block = UPPER ? ROWS - 1 - pass : pass;
        const int chunks = (min(STATES - block * GROUP, GROUP) + CHUNK - 1) / CHUNK;

#pragma unroll CHUNKS_UNROLLED
        for (int c = 0; c < chunks; c++) {
            const int first = (UPPER ? chunks - 1 - c : c) * CHUNK;
            const int j = block * GROUP + first;

            // Loads are cheaper where the compiler knows their kind of memory.
            if (block * GROUP < FAR_COLUMNS && j < FAR_COLUMNS)
                substitute_chunk<UPPER>(r.far + j * STRIDE, x, inverses[block], block, first);
            else
                substitute_chunk<UPPER>(r.near + (j - FAR_COLUMNS) * STRIDE, x, inverses[block],
                                        block, first);
        }
    }
}

// out <- A^-1 in
__device__ __noinline__ void solve_in_group(void *workspace)
{
    const system_workspace r = workspace_of(workspace);
    const int rank = rank_in_group();
    real x[ROWS];
    real inverses[ROWS];

    UNROLLED
    for (int i = 0; i < ROWS; i++) {
        const int row = rank + i * GROUP;

        x[i] = row < STATES ? r.in[r.order[row]] : 0;
        inverses[i] = row < STATES ? r.inverses[row] : 0;
    }
    substitute<false>(r, x, inverses);
    substitute<true>(r, x, inverses);
    UNROLLED
    for (int i = 0; i < ROWS; i++)
        if (rank + i * GROUP < STATES)
            r.out[rank + i * GROUP] = x[i] * inverses[i];
}
