// One item of a batch, as a kernel sees it.
#pragma once

#include "backend/numbers.h"
#include "batched/batched.h"
#include "launch.cuh"
#include "warp.cuh"

#include <cuda_pipeline_primitives.h>

#include <cmath>

namespace gpu::batched
{

template <class T>
constexpr stria_type TYPE_OF = PARTS<T> == 1
                                   ? (sizeof(T) == 4 ? STRIA_FLOAT : STRIA_DOUBLE)
                                   : (sizeof(T) == 8 ? STRIA_COMPLEX_FLOAT : STRIA_COMPLEX_DOUBLE);

template <class T>
struct item {
    T *data;
    int64_t row_stride, col_stride;

    __device__ T &operator()(int64_t i, int64_t j) const
    {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.UndefReturn): an item is never empty
        return data[i * row_stride + j * col_stride];
    }

    // Whether neighbours in a row are the ones to give to neighbouring lanes.
    __device__ bool runs_across() const
    {
        return col_stride <= row_stride;
    }

    __host__ __device__ item transposed() const
    {
        return {data, col_stride, row_stride};
    }
};

template <class T>
__device__ item<T> item_at(const batch &a, int64_t t, int64_t n)
{
    const view found = item_of(&a, t, n, sizeof(T));
    return {static_cast<T *>(found.data), found.row_stride, found.col_stride};
}

// Item t of the job's `a`, or its transpose if the job is for that.
template <class T>
__device__ item<T> operand_at(const batched_job &job, int64_t t, int64_t n)
{
    const item<T> a = item_at<T>(job.a, t, n);
    return is_transposed(&job) ? a.transposed() : a;
}

// A^H X = B is A^T conj(X) = conj(B), so this applies to an entry of either.
template <class T>
__device__ T conjugate_for(const batched_job &job, T x)
{
    return job.operation == STRIA_CONJUGATE_TRANSPOSE ? conjugate(x) : x;
}

template <class T>
__device__ T negated_if(bool negative, T x)
{
    return x * real<T>(negative ? -1 : 1);
}

// Stores the product of n pivots that lie `step` apart, each negated if its step exchanged rows,
// and returns the item's info. One copy serves all kernels, which keeps them quick to compile.
template <class T>
__device__ __attribute__((noinline)) int32_t
multiply_pivots(determinants to, int64_t t, const T *pivots, int step, int n, int32_t info)
{
    long_product det = {{1, 0}, 0};

#pragma unroll 1
    for (int k = 0; k < n; k++, pivots += step)
        multiply_by_pivot(&det, {real_part(*pivots), imaginary_part(*pivots)}, false);
    return store_determinant(to, TYPE_OF<T>, t, det, info);
}

template <class T>
__device__ T no_answer()
{
    return from_parts<T>(NAN, NAN);
}

template <class T>
__device__ bool is_finite(T x)
{
    return isfinite(real_part(x)) && isfinite(imaginary_part(x));
}

constexpr int RUN = 4;

template <class T>
struct alignas(16) run_of {
    T entries[RUN];
};

// Entry j of a row that starts on 16 bytes. Reads of neighbours merge into wide ones.
template <class T>
__device__ T &aligned_entry(T *row, int j)
{
    return reinterpret_cast<run_of<T> *>(row)[j / RUN].entries[j % RUN];
}

// Starts a copy from global to shared memory that passes through no register.
template <class T>
__device__ void start_copy(T &to, const T &from)
{
    __pipeline_memcpy_async(&to, &from, sizeof(T));
}

// Waits for the copies that the warp has started.
__device__ inline void finish_copies()
{
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncwarp();
}

// Asks for an element well before it is needed. It does nothing for shared memory.
__device__ inline void prefetch(const void *element)
{
    asm volatile("prefetch.L2 [%0];" : : "l"(element));
}

} // namespace gpu::batched
