// The groups of threads that backend/item_groups.h asks for: a part of a warp, or a whole block.
#pragma once

#include "batched/items.cuh"

#include <algorithm>

struct thread_group {
    int rank, size;
};

namespace gpu::batched
{

struct group_shape {
    int size, threads; // of a group and of a block

    int64_t blocks_for(int64_t groups) const
    {
        return pieces(groups, threads / size);
    }
};

// A thread has about two rows of a small item, and one of a large one.
inline group_shape groups_for(int64_t n, int most_threads)
{
    constexpr int threads = 128;
    int size = 1;

    while (size < (n > 2 * WARP ? least(n, most_threads) : n / 2))
        size *= 2;
    return {size, std::max(size, threads)};
}

__device__ inline unsigned members_of(thread_group all)
{
    const int lanes = min(all.size, WARP);
    return ALL_LANES >> (WARP - lanes) << (lane_id() / lanes * lanes);
}

template <class Combine>
__device__ double reduce_group(thread_group all, double x, Combine combine)
{
    __shared__ double of_warp[WARP];

    for (int distance = min(all.size, WARP) / 2; distance > 0; distance /= 2)
        x = combine(x, __shfl_xor_sync(members_of(all), x, distance));
    if (all.size <= WARP)
        return x;
    __syncthreads(); // the last results have been read
    if (lane_id() == 0)
        of_warp[warp_id()] = x;
    __syncthreads();
    x = of_warp[0];
    for (int warp = 1; warp < all.size / WARP; warp++)
        x = combine(x, of_warp[warp]);
    return x;
}

} // namespace gpu::batched

// These two are called from many places, and one copy of each is quicker to compile.
static __device__ __attribute__((noinline)) double group_max(thread_group all, double x)
{
    return gpu::batched::reduce_group(all, x, worse_of);
}

static __device__ __attribute__((noinline)) double group_sum(thread_group all, double x)
{
    return gpu::batched::reduce_group(all, x, [](double a, double b) { return a + b; });
}

__device__ inline void group_sync(thread_group all)
{
    if (all.size > gpu::WARP)
        __syncthreads();
    else
        __syncwarp(gpu::batched::members_of(all));
}
