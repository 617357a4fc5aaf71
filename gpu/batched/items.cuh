// One item of a batch, as a kernel sees it.
#pragma once

#include "batched/batched.h"
#include "launch.cuh"
#include "warp.cuh"

#include <cuda_pipeline_primitives.h>

#include <cmath>

namespace gpu::batched
{

template <class T>
struct item {
    T *data;
    int64_t row_stride, col_stride;

    __device__ T &operator()(int64_t i, int64_t j) const
    {
        return data[i * row_stride + j * col_stride];
    }

    // Whether neighbours in a row are the ones to give to neighbouring lanes.
    __device__ bool runs_across() const
    {
        return col_stride <= row_stride;
    }
};

template <class T>
__device__ item<T> item_at(const batch &a, int64_t t, int64_t n)
{
    const view found = item_of(&a, t, n, sizeof(T));
    return {static_cast<T *>(found.data), found.row_stride, found.col_stride};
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
