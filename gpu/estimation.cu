// The steps of a norm estimator that lie between its solves. A block takes a column.
#include "backend/formulas.h"
#include "launch.cuh"
#include "operations.h"
#include "warp.cuh"

namespace gpu
{

namespace
{

constexpr int THREADS = 1024;

struct gradient_job {
    const double *weights;
    double scale;
    matrix<double> norms, gains;

    __device__ double weight(int64_t i) const
    {
        return weights != nullptr ? scale * weights[i] : scale;
    }
};

// A term of a norm, and the row that it came from.
struct term {
    double size;
    int row;
};

// Joins the threads' terms in a fixed tree, and gives every thread the result.
template <class Join>
__device__ term join_terms(term own, Join join)
{
    __shared__ term of_warps[THREADS / WARP];
    const auto join_lanes = [&] {
        for (int distance = 1; distance < WARP; distance *= 2)
            own = join(own, {from_lane(own.size, lane_id() ^ distance),
                             __shfl_xor_sync(ALL_LANES, own.row, distance)});
    };

    static_assert(THREADS == WARP * WARP);
    join_lanes();
    if (lane_id() == 0)
        of_warps[warp_id()] = own;
    __syncthreads();
    own = of_warps[lane_id()];
    join_lanes();
    return own;
}

// NaN is the largest, and of equals the first row.
__device__ term larger(term x, term y)
{
    const bool is_tie = x.size == y.size || (isnan(x.size) && isnan(y.size));

    return (is_tie ? x.row < y.row : x.size > y.size || isnan(x.size)) ? x : y;
}

template <class T>
__global__ void __launch_bounds__(THREADS) take_signs(matrix<T> x, gradient_job job)
{
    const int j = blockIdx.x;
    term sum = {0, 0};

    for (int i = threadIdx.x; i < x.rows; i += THREADS) {
        const T value = x(i, j);
        const double size = modulus(value);
        const double weight = job.weight(i);

        sum.size += weight * size;
        x(i, j) = size > 0 ? from_parts<T>(real_part(value) / size * weight,
                                           imaginary_part(value) / size * weight)
                           : from_parts<T>(weight, 0);
    }
    sum = join_terms(sum, [](term a, term b) { return term{a.size + b.size, 0}; });
    if (threadIdx.x == 0) {
        job.norms(j, 0) = sum.size;
        job.gains(j, 0) = 1;
    }
}

template <class T>
__global__ void __launch_bounds__(THREADS) take_unit_vectors(matrix<T> x, gradient_job job)
{
    const int j = blockIdx.x;
    term best = {-1, 0};

    for (int i = threadIdx.x; i < x.rows; i += THREADS)
        best = larger(best, {job.weight(i) * modulus(x(i, j)), i});
    best = join_terms(best, larger);
    for (int i = threadIdx.x; i < x.rows; i += THREADS)
        x(i, j) = from_parts<T>(i == best.row, 0);
    if (threadIdx.x == 0) {
        job.norms(j, 0) = best.size;
        job.gains(j, 0) = job.weight(best.row);
    }
}

template <class T>
__global__ void __launch_bounds__(THREADS) randomize(matrix<T> a)
{
    for (int i = threadIdx.x; i < a.rows; i += THREADS)
        a(i, blockIdx.x) = from_parts<T>(random_entry(i, blockIdx.x), 0);
}

} // namespace

void fill_random(queue q, view a)
{
    with_type(a.type, [&](auto zero) {
        randomize<<<a.cols, THREADS, 0, stream_of(q)>>>(matrix<decltype(zero)>(a));
    });
    check_launch(q, "random vectors");
}

void norm_gradient(queue q, view x, const gradient_request *request)
{
    const gradient_job job = {static_cast<const double *>(request->weights.data), request->scale,
                              matrix<double>(request->norms), matrix<double>(request->gains)};

    with_type(x.type, [&](auto zero) {
        using T = decltype(zero);
        const auto kernel = request->kind == NORM_ONE ? take_signs<T> : take_unit_vectors<T>;
        kernel<<<x.cols, THREADS, 0, stream_of(q)>>>(matrix<T>(x), job);
    });
    check_launch(q, "a norm estimate");
}

} // namespace gpu
