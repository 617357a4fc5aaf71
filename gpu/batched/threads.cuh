// The smallest items: a thread holds one in registers, and solves it with <stria/small.h>.
//
// A warp moves its 32 items through shared memory, so that global accesses are coalesced in every
// layout. There an item is a tile of N x (N + 1): A and one right-hand side, and later N of those.
#pragma once

#include "batched/certificate.cuh"
#include "stria/small.h"

#include <algorithm>

namespace gpu::batched
{

template <int N, class T>
struct warp_tiles {
    static constexpr int PITCH = N * (N + 1) + 1; // odd, so that the lanes' tiles share no bank
    static constexpr int THREADS = PITCH * sizeof(T) > 256 ? 64 : 128;

    // Left to itself, the compiler spends on addresses the registers that more warps need.
    static constexpr int REGISTERS = std::clamp<int>(N * (N + 5) * sizeof(T) / 4 + 24, 64, 255);
    static constexpr int BLOCKS = 65536 / (THREADS * REGISTERS);

    T *data;
    int64_t first; // item
    int count;

    __device__ T &at(int slot, int i, int j) const
    {
        return data[slot * PITCH + i * (N + 1) + j];
    }

    __device__ T &mine(int i, int j) const
    {
        return at(lane_id(), i, j);
    }

    // Calls visit(slot, i, j, element) for `cols` <= COLS columns of the warp's items, from column
    // `from` on. Neighbouring lanes get neighbours in memory.
    template <int COLS, class Visit>
    __device__ void for_each(const batch &a, int64_t from, int cols, Visit visit) const
    {
        constexpr unsigned SIZE = N * COLS;
        const bool across = a.col_stride <= a.row_stride;
        const auto walk = [&](bool interleaved, auto element) {
#pragma unroll 2
            for (unsigned step = 0; step < SIZE; step++) {
                const unsigned index = step * WARP + lane_id();
                const int slot = interleaved ? lane_id() : index / SIZE;
                const unsigned place = interleaved ? step : index % SIZE;
                const int i = across ? place / COLS : place % N;
                const int j = across ? place % COLS : place / N;
                if (slot < count && j < cols)
                    visit(slot, i, j, *element(index, slot, i, j));
            }
        };

        if (a.cols == COLS && has_no_gaps(a, across)) {
            T *start = static_cast<T *>(a.data) + first * SIZE;
            walk(false, [&](unsigned index, int, int, int) { return start + index; });
        } else if (a.item_stride == 1 && !a.indirect) {
            const item<T> mine{static_cast<T *>(a.data) + first + lane_id(), a.row_stride,
                               a.col_stride};
            walk(true, [&](unsigned, int, int i, int j) { return &mine(i, from + j); });
        } else {
            walk(false, [&](unsigned, int slot, int i, int j) {
                return &item_at<T>(a, first + slot, N)(i, from + j);
            });
        }
    }

    template <int COLS>
    __device__ void start_loading(const batch &a, int64_t from, int cols, int to) const
    {
        for_each<COLS>(a, from, cols, [&](int slot, int i, int j, const T &element) {
            start_copy(at(slot, i, to + j), element);
        });
    }

    template <int COLS>
    __device__ void store(const batch &a, int64_t to, int cols, int from) const
    {
        __syncwarp();
        for_each<COLS>(a, to, cols, [&](int slot, int i, int j, T &element) {
            element = at(slot, i, from + j);
        });
        __syncwarp();
    }

  private:
    static __device__ bool has_no_gaps(const batch &a, bool across)
    {
        const bool rows_fit = N == 1 || a.row_stride == (across ? a.cols : 1);
        const bool cols_fit = a.cols == 1 || a.col_stride == (across ? 1 : N);
        return !a.indirect && a.item_stride == N * a.cols && rows_fit && cols_fit;
    }
};

// The factors as certify() sees them: the thread has all N rows.
template <int N, class T>
struct thread_factors {
    const T *lu;
    const int *pivots;

    static __device__ bool has_row(int /*r*/)
    {
        return true;
    }

    static __device__ int origin_of(int r)
    {
        return r;
    }

    __device__ void solve(T (&x)[N]) const
    {
        stria_small_substitute(N, lu, pivots, x);
    }

    __device__ void solve_transposed(T (&x)[N]) const
    {
        stria_small_substitute_transposed_(N, lu, pivots, x);
    }

    template <class Combine>
    static __device__ real<T> reduce(real<T> x, Combine /*combine*/)
    {
        return x;
    }

    static __device__ bool anywhere(bool condition)
    {
        return condition;
    }

    static __device__ item<T> share(const T (&x)[N], T (&copy)[N])
    {
#pragma unroll
        for (int i = 0; i < N; i++)
            copy[i] = x[i];
        return {copy, 1, 1};
    }
};

template <int N, class T, bool MAY_CHECK>
struct small_system {
    T lu[N * N];
    int pivots[N];
    int info = 0;      // from the pivots
    int verdict = 0;   // from the checks, and then from X
    real<T> limit = 0; // the least entry of B that is safe from underflow

    __device__ void factor(const batched_job &job, const warp_tiles<N, T> &tiles)
    {
        const bool has_pivots = job.pivots != nullptr && lane_id() < tiles.count;
        int32_t *stored = job.pivots + (tiles.first + lane_id()) * N;

#pragma unroll
        for (int k = 0; k < N * N; k++)
            lu[k] = tiles.mine(k / N, k % N);
        if (!job.factored)
            info = stria_small_factor_(N, lu, pivots, job.pivoting);
#pragma unroll
        for (int k = 0; k < N; k++) {
            if (job.factored) {
                pivots[k] = has_pivots ? stored[k] : k + 1;
                info = stria_small_judge_(info, k, lu[k * N + k]);
            } else if (has_pivots) {
                stored[k] = pivots[k];
            }
        }
    }

    // The tile still holds A.
    __device__ void check(const batched_job &job, const warp_tiles<N, T> &tiles)
    {
        const item<T> a{&tiles.mine(0, 0), N + 1, 1};
        real<T> norm = 0;
        real<T> growth = 0;

#pragma unroll
        for (int k = 0; k < N; k++) {
            norm = fmax(norm, column_sum<T>(a, k, N));
            growth = fmax(growth, growth_at<T>([&](int i, int j) { return lu[i * N + j]; }, k, N,
                                               job.pivoting));
        }

        const factored_item f{TYPE_OF<T>, N, norm, growth};
        verdict = certify<N, T>(thread_factors<N, T>{lu, pivots}, f, a, job.checks);
        limit = job.checks.underflow ? underflow_limit(f) : 0;
    }

    // Solves for column j of the tile, or if `unit` >= 0 for that column of the identity.
    __device__ void solve(const batched_job &job, const warp_tiles<N, T> &tiles, int j, int unit)
    {
        T x[N];

#pragma unroll
        for (int i = 0; i < N; i++)
            x[i] = unit < 0 ? conjugate_for(job, tiles.mine(i, j))
                            : from_parts<T>(i == unit ? 1 : 0, 0);
#pragma unroll
        for (int i = 0; i < N && MAY_CHECK && job.checks.underflow; i++)
            if (is_below(x[i], limit) && verdict != STRIA_ITEM_NON_FINITE)
                verdict = STRIA_ITEM_INACCURATE;
        if (is_transposed(&job))
            stria_small_substitute_transposed_(N, lu, pivots, x);
        else
            stria_small_substitute(N, lu, pivots, x);
        verdict = stria_small_are_finite_(N, x, 1) ? verdict : STRIA_ITEM_NON_FINITE;
#pragma unroll
        for (int i = 0; i < N; i++)
            tiles.mine(i, j) = info == 0 ? conjugate_for(job, x[i]) : no_answer<T>();
    }

    __device__ void find_determinant(const batched_job &job, const warp_tiles<N, T> &tiles)
    {
#pragma unroll
        for (int k = 0; k < N; k++)
            tiles.mine(0, k) = negated_if(pivots[k] != k + 1, lu[k * N + k]);
        if (lane_id() < tiles.count)
            info = multiply_pivots(job.det, tiles.first + lane_id(), &tiles.mine(0, 0), 1, N, info);
    }
};

template <int N, class T, bool MAY_CHECK>
__global__ void __launch_bounds__(warp_tiles<N, T>::THREADS, warp_tiles<N, T>::BLOCKS)
    solve_in_threads(const __grid_constant__ batched_job job)
{
    using tiles_type = warp_tiles<N, T>;
    __shared__ T workspace[tiles_type::THREADS * tiles_type::PITCH];
    const int64_t first = int64_t{blockIdx.x} * tiles_type::THREADS + warp_id() * WARP;
    const tiles_type tiles{workspace + warp_id() * WARP * tiles_type::PITCH, first,
                           static_cast<int>(min(job.a.count - first, int64_t{WARP}))};
    const bool has_b = is_given(&job.b);
    const bool single = has_b && job.b.cols == 1;
    small_system<N, T, MAY_CHECK> system;

    tiles.template start_loading<N>(job.a, 0, N, 0);
    if (single)
        tiles.template start_loading<1>(job.b, 0, 1, N);
    finish_copies();
    system.factor(job, tiles);
    if (MAY_CHECK && job.checks.growth)
        system.check(job, tiles);
    if (is_given(&job.lu)) {
#pragma unroll
        for (int k = 0; k < N * N; k++)
            tiles.mine(k / N, k % N) = system.lu[k];
        tiles.template store<N>(job.lu, 0, N, 0);
    }

    for (int64_t done = 0; done < job.x.cols; done += N) {
        const int cols = min(job.x.cols - done, int64_t{N});
        if (has_b && !single) {
            __syncwarp(); // every lane has read its A
            tiles.template start_loading<N>(job.b, done, cols, 0);
            finish_copies();
        }
#pragma unroll 1
        for (int j = 0; j < cols; j++)
            system.solve(job, tiles, single ? N : j, has_b ? -1 : j);
        if (single)
            tiles.template store<1>(job.x, 0, 1, N);
        else
            tiles.template store<N>(job.x, done, cols, 0);
    }
    if (job.det.values != nullptr)
        system.find_determinant(job, tiles);
    if (job.info != nullptr && lane_id() < tiles.count)
        job.info[first + lane_id()] = system.info != 0 ? system.info : system.verdict;
}

template <class T, int N = tuning::largest_for_threads(sizeof(T))>
void launch_threads(const launch &call)
{
    constexpr int threads = warp_tiles<N, T>::THREADS;
    // The checks take registers even when they are off, so real types have a kernel without them.
    // Complex ones do not: the compiler fuses their products differently in the two.
    const auto kernel = call.job.checks.growth ? solve_in_threads<N, T, true>
                                               : solve_in_threads<N, T, PARTS<T> == 2>;

    if (call.job.a.rows == N)
        kernel<<<pieces(call.job.a.count, threads), threads, 0, call.stream>>>(call.job);
    else if constexpr (N > 1)
        launch_threads<T, N - 1>(call);
}

template <class T>
void solve_by_threads(const launch &call)
{
    launch_threads<T>(call);
}

} // namespace gpu::batched
