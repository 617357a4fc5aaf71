// The panel kernel for any height: a few columns, which stay in global memory.
//
// The threads of a cooperative grid take the rows in turn, and each always the same ones. At such
// heights memory traffic sets the pace, so rows simply move, between two barriers a column.
#include "launch.cuh"
#include "panel/candidate.cuh"
#include "panel/panel.h"

#include <cooperative_groups.h>

namespace gpu
{

namespace
{

constexpr int THREADS = 512;

using tall_candidate = basic_candidate<int64_t>;

// The best of the threads' candidates, in every thread.
__device__ tall_candidate best_in_block(tall_candidate own)
{
    __shared__ tall_candidate candidates[THREADS];

    candidates[threadIdx.x] = own;
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half && candidates[threadIdx.x + half].beats(candidates[threadIdx.x]))
            candidates[threadIdx.x] = candidates[threadIdx.x + half];
    }
    __syncthreads();
    own = candidates[0];
    __syncthreads();
    return own;
}

template <class Visit>
__device__ void for_own_rows(int64_t rows, Visit visit)
{
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < rows; i += gridDim.x * THREADS)
        visit(i);
}

template <class T>
__device__ int64_t find_pivot(matrix<T> a, int j, bool pivoting, tall_candidate *posted)
{
    tall_candidate best = tall_candidate::none();

    for_own_rows(pivoting ? a.rows : j + 1, [&](int64_t i) {
        const tall_candidate own = tall_candidate::of(magnitude(a(i, j)), i, i);
        if (i >= j && own.beats(best))
            best = own;
    });
    best = best_in_block(best);
    if (threadIdx.x == 0)
        posted[blockIdx.x] = best;
    cooperative_groups::this_grid().sync();
    return best_in_block(threadIdx.x < gridDim.x ? posted[threadIdx.x] : tall_candidate::none())
        .row;
}

template <class T>
__global__ void __launch_bounds__(THREADS)
    factor_tall(matrix<T> a, panel_job job, tall_candidate *posted)
{
    __shared__ T pivot_row[WIDEST_TALL_PANEL];
    __shared__ T displaced_row[WIDEST_TALL_PANEL];

    for (int j = 0; j < a.cols; j++) {
        const int64_t p = find_pivot(a, j, job.pivoting, posted);
        if (threadIdx.x < a.cols) {
            pivot_row[threadIdx.x] = a(p, threadIdx.x);
            displaced_row[threadIdx.x] = a(j, threadIdx.x);
        }
        cooperative_groups::this_grid().sync(); // all have both rows before their owners swap them

        const bool singular = is_zero(pivot_row[j]);
        const divisor<T> by = divisor<T>::of_pivot(pivot_row[j]);
        for_own_rows(a.rows, [&](int64_t i) {
            if (i == j || i == p)
                for (int c = 0; c < a.cols; c++)
                    a(i, c) = i == j ? pivot_row[c] : displaced_row[c];
            if (i <= j)
                return;
            const T multiplier = by.divide(a(i, j));
            a(i, j) = multiplier;
            for (int c = j + 1; c < a.cols; c++)
                a(i, c) = minus_product(a(i, c), multiplier, pivot_row[c]);
        });
        if (blockIdx.x == 0 && threadIdx.x == 0) {
            job.pivots[j] = job.offset + p + 1;
            if (singular && *job.zero_pivot == 0)
                *job.zero_pivot = job.offset + j + 1;
        }
    }
}

} // namespace

void factor_in_memory(queue q, const panel_job &job)
{
    const int64_t blocks = least(state_of(q.backend).multiprocessors, THREADS);
    void *posted = reserve_scratch(q, SCRATCH_MAILBOX, blocks * sizeof(tall_candidate));

    if (posted == nullptr)
        return;
    with_type(job.a.type, [&](auto zero) {
        using T = decltype(zero);
        matrix<T> a(job.a);
        void *arguments[] = {&a, const_cast<panel_job *>(&job), &posted};
        check(q.backend,
              cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(factor_tall<T>), blocks,
                                          THREADS, arguments, 0, stream_of(q)),
              "the tall panel kernel");
    });
}

} // namespace gpu
