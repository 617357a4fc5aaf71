// The largest and the sum of the moduli in each column.
#include "launch.cuh"
#include "operations.h"
#include "warp.cuh"

namespace gpu
{

namespace
{

constexpr int THREADS = 512;
constexpr int BATCH = 4; // loads in flight for each thread

struct norm_job {
    const double *weights;
    bool upper_only;
    matrix<double> largest, sum;
    int across; // columns that a block takes at once
    bool down;
};

struct totals {
    double largest, sum;

    __device__ void include(totals other)
    {
        largest = fmax(largest, other.largest);
        sum += other.sum;
    }
};

template <class T>
__device__ double modulus(T x)
{
    if constexpr (PARTS<T> == 1)
        return fabs(x);
    else // hypot(Inf, NaN) is Inf
        return isnan(x.re) || isnan(x.im) ? NAN : hypot(double{x.re}, double{x.im});
}

template <class T>
__device__ totals scan_slice(matrix<T> a, const norm_job &job, int64_t j, int slice, int slices)
{
    const int64_t end = job.upper_only && j < a.rows ? j + 1 : a.rows;
    totals own = {0, 0};

    for (int64_t first = slice; first < end; first += BATCH * slices) {
        T values[BATCH];
#pragma unroll
        for (int r = 0; r < BATCH; r++)
            values[r] = first + r * slices < end ? a(first + r * slices, j) : T{};
#pragma unroll
        for (int r = 0; r < BATCH; r++) {
            double term = modulus(values[r]);
            if (job.weights != nullptr && first + r * slices < end)
                term *= job.weights[first + r * slices];
            own.include({term, term});
        }
    }
    return own;
}

// A block takes `across` columns. The threads of a column take its rows in turn, and their totals
// meet in a fixed tree, so the bits never vary.
template <class T>
__global__ void __launch_bounds__(THREADS) reduce_columns(matrix<T> a, norm_job job)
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
        if (slice == 0 && j < a.cols) { // fmax drops a NaN, but the sum keeps it
            job.largest(j, 0) = isnan(partial[t].sum) ? NAN : partial[t].largest;
            job.sum(j, 0) = partial[t].sum;
        }
        __syncthreads();
    }
}

} // namespace

void column_norms(queue q, view a, const norm_request *request)
{
    const bool down = runs_down(a);
    const int across = down && a.rows >= BATCH * THREADS ? 1 : THREADS / WARP;
    const norm_job job = {static_cast<const double *>(request->weights.data),
                          request->upper_only,
                          matrix<double>(request->largest),
                          matrix<double>(request->sum),
                          across,
                          down};

    with_type(a.type, [&](auto zero) {
        reduce_columns<<<grid_size(pieces(a.cols, across)), THREADS, 0, stream_of(q)>>>(
            matrix<decltype(zero)>(a), job);
    });
    check_launch(q, "a norm");
}

} // namespace gpu
