// Exchanges among the lanes of a warp. Every lane must take part.
#pragma once

#include "scalar.cuh"

namespace gpu
{

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

__device__ inline int lane_id()
{
    return threadIdx.x % WARP;
}

__device__ inline int warp_id()
{
    return threadIdx.x / WARP;
}

__device__ inline unsigned warp_max(unsigned x)
{
#if __CUDA_ARCH__ >= 800
    return __reduce_max_sync(ALL_LANES, x);
#else
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        x = max(x, __shfl_xor_sync(ALL_LANES, x, distance));
    return x;
#endif
}

// The x of the given lane.
template <class T>
__device__ T from_lane(T x, int lane)
{
    if constexpr (PARTS<T> == 1)
        return __shfl_sync(ALL_LANES, x, lane);
    else
        return {from_lane(x.re, lane), from_lane(x.im, lane)};
}

} // namespace gpu
