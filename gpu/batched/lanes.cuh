// Items of up to 32 rows: 8, 16 or 32 lanes of a warp take one, and a lane holds a row.
//
// The item passes through a tile in shared memory, where its factors then stay.
#pragma once

#include "batched/rows.cuh"

namespace gpu::batched
{

constexpr int LANES_THREADS = 64;

// A row has up to W entries.
template <int LANES, int W>
struct lane_group {
    int rank;

    struct pivot_row {
        int lane, position;

        template <class T>
        __device__ T entry(T mine, int /*j*/) const
        {
            return from_lane(mine, lane);
        }
    };

    // A group that has finished, while another in its warp goes on, gets a position that none has.
    template <int S, class T>
    __device__ pivot_row share_pivot(pivot_candidate mine, const T (&)[W]) const
    {
        const int lane = strongest_lane<LANES>(mine);
        const int position = __shfl_sync(ALL_LANES, mine.position, lane);
        return {lane, LANES < WARP && lane < 0 ? LANES : position};
    }

    // The n columns take the last registers, so that a smaller item skips the longest steps.
    template <class T>
    __device__ void factor(T *row, int n, bool pivoting, row_state &me) const
    {
        const int skipped = W - n;
        T a[W];

#pragma unroll
        for (int j = 0; j < W; j++)
            a[j] = j >= skipped ? row[j - skipped] : T{};
        eliminate(*this, a, -skipped, skipped, W, pivoting, me);
#pragma unroll
        for (int j = 0; j < W; j++)
            if (j >= skipped)
                row[j - skipped] = a[j];
    }
};

// The factors as certify() sees them: a lane has the row at its own position.
template <int LANES, int W, class T>
struct lane_factors {
    T (&tile)[LANES][W + 1];
    const int *origins;
    int rank, n, steps;
    divisor<T> by;

    // Column `rank` of the factors, as a row of their transpose.
    struct column {
        const lane_factors &of;

        __device__ T operator[](int i) const
        {
            return of(i, of.rank);
        }
    };

    __device__ T operator()(int i, int j) const
    {
        return tile[origins[i]][j];
    }

    __device__ bool has_row(int /*r*/) const
    {
        return rank < n;
    }

    __device__ int origin_of(int /*r*/) const
    {
        return origins[rank];
    }

    __device__ void solve(T (&x)[2]) const
    {
        diagonal_block<T>{tile[origins[rank]], rank, n, steps, lane_id() - rank}.solve(x, by,
                                                                                       false);
    }

    __device__ void solve_transposed(T (&x)[1]) const
    {
        diagonal_block<T, column>{{*this}, rank, n, steps, lane_id() - rank}.solve(x, by, true);
    }

    template <class Combine>
    static __device__ real<T> reduce(real<T> x, Combine combine)
    {
        return reduce_lanes<LANES>(x, combine);
    }

    static __device__ bool anywhere(bool condition)
    {
        return __any_sync(ALL_LANES, condition);
    }

    __device__ item<T> share(const T (&x)[1], T (&)[1]) const
    {
        tile[rank][W] = x[0];
        __syncwarp();
        return {&tile[0][W], W + 1, 1};
    }
};

// Starts to copy the n entries of a line, which lie `step` apart, to places `to_step` apart.
template <class T>
__device__ void start_line(T *to, int to_step, const T *from, int64_t step, int n)
{
#pragma unroll 4
    for (int k = 0; k < n; k++, to += to_step, from += step)
        start_copy(*to, *from);
}

template <int LANES, int W, class T>
__global__ void __launch_bounds__(LANES_THREADS)
    solve_in_lanes(const __grid_constant__ batched_job job, size_class sizes)
{
    constexpr int GROUPS = LANES_THREADS / LANES;
    __shared__ T tiles[GROUPS][LANES][W + 1]; // an odd pitch serves rows and columns alike
    __shared__ int origins[GROUPS][LANES];    // the row that ends at each position

    const int rank = threadIdx.x % LANES;
    const int64_t t = int64_t{blockIdx.x} * GROUPS + threadIdx.x / LANES;
    const int64_t size = t < job.a.count ? size_of(&job.a, t) : -1;
    const bool taken = sizes.above < size && size <= sizes.upto;
    const int n = taken ? size : 0;
    const int steps = warp_max(n);
    auto &tile = tiles[threadIdx.x / LANES];
    auto &origin = origins[threadIdx.x / LANES];

    if (rank < n) {
        const item<T> a = operand_at<T>(job, t, n);
        const bool across = a.runs_across();
        start_line(across ? &tile[0][rank] : &tile[rank][0], across ? W + 1 : 1,
                   a.data + rank * (across ? a.col_stride : a.row_stride),
                   across ? a.row_stride : a.col_stride, n);
        if (job.b.cols > 0)
            prefetch(&item_at<T>(job.b, t, n)(rank, 0));
    }
    finish_copies();

    real<T> column_norm = 0;
    if (job.checks.growth) {
        column_norm = rank < n ? column_sum<T>(item<T>{tile[0], W + 1, 1}, rank, n) : 0;
        __syncwarp(); // before the factors take A's place
    }

    int32_t *pivots = job.pivots != nullptr && taken ? job.pivots + t * job.a.rows : nullptr;
    row_state me = {rank < n ? rank : -1, 0};
    if (job.factored)
        me.position = follow_exchanges(pivots, n, me.position);
    else
        lane_group<LANES, W>{rank}.factor(tile[rank], steps, job.pivoting, me);
    origin[rank < n ? me.position : rank] = rank;
    __syncwarp();

    if (!job.factored && pivots != nullptr && rank < n)
        pivots[rank] = me.pivot;
    if (is_given(&job.lu) && rank < n) {
        const item<T> lu = item_at<T>(job.lu, t, n);
        for_each_entry(n, rank, lu.runs_across(),
                       [&](int i, int j) { lu(i, j) = tile[origin[i]][j]; });
    }

    // From here on a lane has the row at its own position.
    const diagonal_block<T> factors{tile[job.factored ? rank : origin[rank]], rank, n, steps,
                                    lane_id() - rank};
    const T pivot = rank < n ? factors.row[rank] : from_parts<T>(1, 0);
    const divisor<T> by = divisor<T>::of_pivot(pivot);
    certificate<T> found{};
    if (job.checks.growth) {
        const lane_factors<LANES, W, T> own{tile, origin, rank, n, steps, by};
        const real<T> growth = rank < n ? growth_at<T>(own, rank, n, job.pivoting) : 0;
        found = certify_rows<T>(own, job, taken ? t : 0, n, column_norm, growth);
    }

    const right_hand_sides<T> rhs{
        job, t, n, rank, origin[rank], lanes_max<LANES>(trouble_with(pivot, rank)), found.limit};
    const unsigned trouble = lanes_max<LANES>(rhs.template solve<4>(steps, [&](auto &x) {
        if (found.has_answer)
            x[0] = found.answer;
        else
            factors.solve(x, by, is_transposed(&job));
        __syncwarp();
    }));
    if (job.det.values != nullptr) {
        tile[rank][W] = negated_if(me.pivot != rank + 1, pivot);
        __syncwarp();
    }
    if (!taken || rank != 0)
        return;

    int32_t info = has_bad_size(&job.a, t) ? STRIA_ITEM_BAD_SIZE : info_for(trouble);
    if (job.det.values != nullptr && info != STRIA_ITEM_BAD_SIZE)
        info = multiply_pivots(job.det, t, &tile[0][W], W + 1, n, info);
    if (job.info != nullptr)
        job.info[t] = info != 0 ? info : found.info;
}

// Widths go up in eights.
template <class T, int W = tuning::largest_for_lanes>
void launch_lanes(const launch &call)
{
    constexpr int LANES = W > WARP / 2 ? WARP : W;

    if constexpr (W > 8) {
        if (call.sizes.upto <= W - 8)
            return launch_lanes<T, W - 8>(call);
    }
    solve_in_lanes<LANES, W, T>
        <<<pieces(call.job.a.count, LANES_THREADS / LANES), LANES_THREADS, 0, call.stream>>>(
            call.job, call.sizes);
}

template <class T>
void solve_by_lanes(const launch &call)
{
    launch_lanes<T>(call);
}

} // namespace gpu::batched
