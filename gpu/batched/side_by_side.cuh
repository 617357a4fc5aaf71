// The kernels of side_by_side.cu. Each launch does one step for every item, which blockIdx.z picks.
#pragma once

#include "batched/rows.cuh"

namespace gpu::batched
{

// The same part of every item.
template <class T>
struct item_parts {
    item<T> first;
    int64_t item_stride;

    item_parts from(int64_t i, int64_t j) const
    {
        return {{first.data + i * first.row_stride + j * first.col_stride, first.row_stride,
                 first.col_stride},
                item_stride};
    }

    __device__ item<T> mine() const
    {
        return {first.data + blockIdx.z * item_stride, first.row_stride, first.col_stride};
    }
};

// GETRF of a narrow panel. A block takes an item, and a thread holds two rows in registers. They
// move only at the end, across the whole matrix.
constexpr int PANEL_THREADS = 1024, PANEL_ROWS = 2;

template <class T>
struct narrow_panel {
    static constexpr int W = sizeof(T) == 16 ? 4 : 8;

    // Each warp's strongest candidate, with its row.
    struct offers {
        pivot_candidate candidates[PANEL_THREADS / WARP];
        T rows[PANEL_THREADS / WARP][W];
    };

    struct move {
        int from, to;
    };

    T a[PANEL_ROWS][W];
    int positions[PANEL_ROWS]; // -1 for no row

    // Step k, whose column is a[.][s]. It returns the position that the pivot had.
    __device__ int eliminate_column(offers &offered, int s, int k, bool pivoting)
    {
        const pivot_candidate one = candidate_of(a[0][s], positions[0], k, pivoting);
        const pivot_candidate two = candidate_of(a[1][s], positions[1], k, pivoting);
        const bool takes_two = is_stronger(two, one);
        const pivot_candidate mine = takes_two ? two : one;

        if (lane_id() == max(strongest_lane<WARP>(mine), 0)) {
            offered.candidates[warp_id()] = mine;
#pragma unroll
            for (int j = s; j < W; j++)
                offered.rows[warp_id()][j] = takes_two ? a[1][j] : a[0][j];
        }
        __syncthreads();

        const int warp = strongest_lane<WARP>(
            lane_id() * WARP < blockDim.x ? offered.candidates[lane_id()] : pivot_candidate{});
        const int chosen = offered.candidates[warp].position;
        const divisor<T> by = divisor<T>::of_pivot(offered.rows[warp][s]);
#pragma unroll
        for (int r = 0; r < PANEL_ROWS; r++) {
            if (positions[r] == k || positions[r] == chosen)
                positions[r] = k + chosen - positions[r];
            if (positions[r] <= k)
                continue;
            a[r][s] = by.divide(a[r][s]);
#pragma unroll
            for (int j = s + 1; j < W; j++)
                a[r][j] = minus_product(a[r][j], a[r][s], offered.rows[warp][j]);
        }
        return chosen;
    }

    static __device__ void move_entries(item<T> matrix, int j, const move *moves, int count)
    {
        T moved[2 * W];

#pragma unroll
        for (int m = 0; m < 2 * W; m++)
            moved[m] = m < count ? matrix(moves[m].from, j) : T{};
#pragma unroll
        for (int m = 0; m < 2 * W; m++)
            if (m < count)
                matrix(moves[m].to, j) = moved[m];
    }
};

// The last panel may reach into the padding of the rows.
template <class T>
__global__ void __launch_bounds__(PANEL_THREADS)
    factor_panels(item_parts<T> all, int n, int first, int64_t *pivots, bool pivoting)
{
    using panel_type = narrow_panel<T>;
    constexpr int W = panel_type::W;
    __shared__ typename panel_type::offers offered[2]; // in turn, so that a step has one barrier
    __shared__ typename panel_type::move moves[2 * W];
    __shared__ int move_count;
    const item<T> matrix = all.mine();
    const auto start_of = [&](int r) -> int { return first + threadIdx.x + r * blockDim.x; };
    panel_type panel;

    if (threadIdx.x == 0)
        move_count = 0;
#pragma unroll
    for (int r = 0; r < PANEL_ROWS; r++) {
        panel.positions[r] = start_of(r) < n ? start_of(r) : -1;
#pragma unroll
        for (int j = 0; j < W; j++)
            panel.a[r][j] = aligned_entry(&matrix(min(start_of(r), n - 1), first), j);
    }
#pragma unroll
    for (int s = 0; s < W; s++) {
        if (first + s >= n)
            break;
        const int chosen = panel.eliminate_column(offered[s % 2], s, first + s, pivoting);
        if (threadIdx.x == 0)
            pivots[int64_t{blockIdx.z} * n + first + s] = chosen + 1;
    }
#pragma unroll
    for (int r = 0; r < PANEL_ROWS; r++) {
        if (panel.positions[r] < 0)
            continue;
#pragma unroll
        for (int j = 0; j < W; j++)
            aligned_entry(&matrix(panel.positions[r], first), j) = panel.a[r][j];
        if (panel.positions[r] != start_of(r))
            moves[atomicAdd(&move_count, 1)] = {start_of(r), panel.positions[r]};
    }
    __syncthreads();
    for (int j = threadIdx.x; j < n; j += blockDim.x)
        if (j < first || j >= first + W)
            panel_type::move_entries(matrix, j, moves, move_count);
}

// TRSM with a triangle of up to 32 rows. A lane holds a row of X, and a warp TRSM_COLUMNS columns.
constexpr int TRSM_THREADS = 256, TRSM_COLUMNS = 4;

template <bool UPPER, class T>
__global__ void __launch_bounds__(TRSM_THREADS)
    solve_triangles(item_parts<T> triangles, item_parts<T> xs, int n, int64_t cols, bool transposed)
{
    __shared__ T tile[WARP][WARP + 1];
    const item<T> triangle = triangles.mine();
    const item<T> x = xs.mine();
    const int64_t first = (int64_t{blockIdx.x} * (TRSM_THREADS / WARP) + warp_id()) * TRSM_COLUMNS;
    const int i = lane_id();
    T entries[TRSM_COLUMNS];

    for (int line = warp_id(); line < n && i < n; line += TRSM_THREADS / WARP)
        (transposed ? tile[i][line] : tile[line][i]) =
            transposed ? triangle(i, line) : triangle(line, i);
#pragma unroll
    for (int c = 0; c < TRSM_COLUMNS; c++)
        entries[c] = i < n && first + c < cols ? x(i, first + c) : T{};
    __syncthreads();
    if (first >= cols)
        return;
    diagonal_block<T>{tile[i], i, n, n, 0}.template substitute<UPPER>(
        entries, divisor<T>::of_pivot(i < n ? tile[i][i] : T{}), transposed);
#pragma unroll
    for (int c = 0; c < TRSM_COLUMNS; c++)
        if (i < n && first + c < cols)
            x(i, first + c) = entries[c];
}

// GEMM, C <- C - A B. A block holds a square tile of C, and a thread 8 x 4 of that in registers.
// Terms are summed in their order, so an item's bits do not depend on the count, as they might
// with cuBLAS's choice of kernels.
constexpr int GEMM_THREADS = 128, GEMM_TILE = 64, GEMM_DEPTH = 16;

template <class T>
struct alignas(16) gemm_slice {
    T entries[GEMM_DEPTH][GEMM_TILE + 16 / sizeof(T)];

    // entries[k][i] <- a(top + i, first + k), or zero outside the rows x depth of `a`.
    __device__ void load(item<T> a, int64_t top, int64_t rows, int first, int depth)
    {
        const bool across = a.runs_across();
        const int down = across ? GEMM_THREADS / GEMM_DEPTH : 0;
        const int right = across ? 0 : GEMM_THREADS / GEMM_TILE;
        int i = across ? threadIdx.x / GEMM_DEPTH : threadIdx.x % GEMM_TILE;
        int k = across ? threadIdx.x % GEMM_DEPTH : threadIdx.x / GEMM_TILE;
        const T *from = &a(top + i, first + k);
        const int64_t step = down * a.row_stride + right * a.col_stride;
        const int height = min(rows - top, int64_t{GEMM_TILE});

        // Unrolled, its addresses would take the registers that more blocks need.
#pragma unroll 1
        for (; i < GEMM_TILE && k < GEMM_DEPTH; i += down, k += right, from += step) {
            if (i < height && first + k < depth)
                start_copy(entries[k][i], *from);
            else
                entries[k][i] = T{};
        }
    }
};

template <class T>
__global__ void __launch_bounds__(GEMM_THREADS, sizeof(T) == 16 ? 2 : 4)
    subtract_products(item_parts<T> as, item_parts<T> bs, item_parts<T> cs, int rows, int64_t cols,
                      int depth)
{
    constexpr int ROWS = 8, COLS = 4, ACROSS = GEMM_TILE / COLS;
    __shared__ gemm_slice<T> a, b;
    const item<T> c = cs.mine();
    const int top = blockIdx.y * GEMM_TILE;
    const int64_t left = int64_t{blockIdx.x} * GEMM_TILE;
    const int down = threadIdx.x / ACROSS * ROWS;
    const int right = threadIdx.x % ACROSS;
    T sums[ROWS][COLS] = {};
    const auto for_each_sum = [&](auto visit) {
#pragma unroll
        for (int i = 0; i < ROWS; i++)
#pragma unroll
            for (int j = 0; j < COLS; j++)
                visit(sums[i][j], down + i, right + j * ACROSS);
    };

    for (int first = 0; first < depth; first += GEMM_DEPTH) {
        __syncthreads(); // the last slices have been read
        a.load(as.mine(), top, rows, first, depth);
        b.load(bs.mine().transposed(), left, cols, first, depth);
        finish_copies();
        __syncthreads();
#pragma unroll 2
        for (int k = 0; k < GEMM_DEPTH; k++)
            for_each_sum([&](T &sum, int i, int j) {
                sum = minus_product(sum, a.entries[k][i], b.entries[k][j]);
            });
    }
    // C comes last, so that it is rounded once; and all of it is read before any is stored.
    for_each_sum([&](T &sum, int i, int j) {
        if (top + i < rows && left + j < cols)
            sum = sum + c(top + i, left + j);
    });
    for_each_sum([&](T &sum, int i, int j) {
        if (top + i < rows && left + j < cols)
            c(top + i, left + j) = sum;
    });
}

// LASWP. One thread works out the order, and then each holds two rows of a column at a time.
constexpr int LASWP_COLUMNS = 32; // of a block

template <class T>
__global__ void __launch_bounds__(PANEL_THREADS)
    permute_rows(item_parts<T> xs, const int64_t *pivots, int n, int64_t cols, bool backward)
{
    __shared__ int others[PANEL_THREADS * PANEL_ROWS];
    __shared__ int origins[PANEL_THREADS * PANEL_ROWS];
    const item<T> x = xs.mine();
    const int64_t first = int64_t{blockIdx.x} * LASWP_COLUMNS;

    for (int k = threadIdx.x; k < n; k += blockDim.x) {
        const int64_t stored = pivots[int64_t{blockIdx.z} * n + k];
        others[k] = stored > k && stored <= n ? stored - 1 : k;
        origins[k] = k;
    }
    __syncthreads();
    for (int k = 0; k < n && threadIdx.x == 0; k++) {
        const int top = origins[k];
        origins[k] = origins[others[k]];
        origins[others[k]] = top;
    }
    __syncthreads();
    for (int64_t j = first; j < min(first + LASWP_COLUMNS, cols); j++) {
        T held[PANEL_ROWS];

#pragma unroll
        for (int r = 0, i = threadIdx.x; r < PANEL_ROWS; r++, i += blockDim.x)
            held[r] = i < n ? x(backward ? i : origins[i], j) : T{};
        __syncthreads();
#pragma unroll
        for (int r = 0, i = threadIdx.x; r < PANEL_ROWS; r++, i += blockDim.x)
            if (i < n)
                x(backward ? origins[i] : i, j) = held[r];
    }
}

} // namespace gpu::batched
