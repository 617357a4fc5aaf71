// The largest and the sum of the moduli in each column.
#include "backend/formulas.h"
#include "launch.cuh"
#include "operations.h"
#include "totals.cuh"
#include "warp.cuh"

namespace gpu
{

namespace
{

constexpr int THREADS = 512;
constexpr int BATCH = 8; // loads in flight for each thread

struct norm_job {
    const double *weights;
    bool upper_only, accumulate;
    matrix<double> largest, sum, unit_scales;
    int across; // columns that a block takes at once
    bool down;
};

template <class T>
__device__ totals scan_slice(matrix<T> a, const norm_job &job, int64_t j, int slice, int slices)
{
    const int64_t end = job.upper_only && j < a.rows ? j + 1 : a.rows;
    const int64_t step = slices * a.row_stride;
    const T *next = &a(slice, j);
    totals own = {0, 0};
    const auto take_batch = [&](int64_t first, int count) {
        T values[BATCH];
#pragma unroll
        for (int r = 0; r < BATCH; r++, next += step)
            values[r] = r < count ? *next : T{};
#pragma unroll
        for (int r = 0; r < BATCH; r++) {
            double term = modulus(values[r]);
            if (job.weights != nullptr && r < count)
                term *= job.weights[first + r * slices];
            own.include({term, term});
        }
    };

    int64_t first = slice;
    for (; first + (BATCH - 1) * slices < end; first += BATCH * slices)
        take_batch(first, BATCH);
    if (first < end)
        take_batch(first, (static_cast<int>(end - first) + slices - 1) / slices);
    return own;
}

__device__ void report(const norm_job &job, int64_t j, totals found)
{
    const double largest = found.largest_or_nan();

    if (job.largest.data != nullptr) {
        double &kept = job.largest(j, 0);
        kept = job.accumulate && (kept > largest || isnan(kept)) ? kept : largest;
    }
    if (job.sum.data != nullptr)
        job.sum(j, 0) = job.accumulate ? job.sum(j, 0) + found.sum : found.sum;
    if (job.unit_scales.data != nullptr) {
        job.unit_scales(j, 0) = unit_scale(largest);
        job.unit_scales(j, 1) = 1 / unit_scale(largest);
    }
}

// On a multiprocessor, which holds 1,024 threads on Turing.
template <class T>
#if __CUDA_ARCH__ == 750
constexpr int LEAST_BLOCKS = 2;
#else
constexpr int LEAST_BLOCKS = sizeof(T) <= 8 ? 3 : 2;
#endif

// A block takes `across` columns. The threads of a column take its rows in turn, and their totals
// meet in a fixed tree, so the bits never vary.
template <class T>
__global__ void __launch_bounds__(THREADS, LEAST_BLOCKS<T>)
    reduce_columns(matrix<T> a, norm_job job)
{
    __shared__ totals partial[THREADS];
    const int t = threadIdx.x;
    const int slices = THREADS / job.across;
    const int slice = job.down ? t % slices : t / job.across;
    const int neighbour = job.down ? 1 : job.across; // from one slice of a column to the next

    for (int64_t first = static_cast<int64_t>(blockIdx.x) * job.across; first < a.cols;
         first += static_cast<int64_t>(gridDim.x) * job.across) {
        const int64_t j = first + (job.down ? t / slices : t % job.across);

        partial[t] = j < a.cols ? scan_slice(a, job, j, slice, slices) : totals{0, 0};
        for (int half = slices / 2; half > 0; half /= 2) {
            __syncthreads();
            if (slice < half)
                partial[t].include(partial[t + half * neighbour]);
        }
        if (slice == 0 && j < a.cols)
            report(job, j, partial[t]);
        __syncthreads();
    }
}

// Few columns get many threads each, as their time is latency. Otherwise a block reads long runs.
int columns_in_a_block(view a, int multiprocessors)
{
    const bool is_wide = a.cols >= int64_t{THREADS / WARP} * multiprocessors;

    if (!runs_down(a))
        return is_wide ? THREADS / WARP : THREADS / WARP / 2;
    if (a.rows <= WARP * BATCH)
        return THREADS / WARP;
    return a.cols <= multiprocessors ? 1 : 4;
}

} // namespace

void column_norms(queue q, view a, const norm_request *request)
{
    const bool down = runs_down(a);
    const int across = columns_in_a_block(a, state_of(q.backend).multiprocessors);
    const norm_job job = {static_cast<const double *>(request->weights.data),
                          request->upper_only,
                          request->accumulate,
                          matrix<double>(request->largest),
                          matrix<double>(request->sum),
                          matrix<double>(request->unit_scales),
                          across,
                          down};

    with_type(a.type, [&](auto zero) {
        reduce_columns<<<grid_size(pieces(a.cols, across)), THREADS, 0, stream_of(q)>>>(
            matrix<decltype(zero)>(a), job);
    });
    check_launch(q, "a norm");
}

} // namespace gpu
