// Hopper's transaction barriers, which count threads and bytes in. They are in shared memory, and
// are named by their addresses there. Code for an older GPU must not call these functions.
#pragma once

#include <cstdint>

namespace gpu
{

__device__ inline uint32_t shared_address(const void *pointer)
{
    return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

// A barrier of the block or the cluster must follow, before any thread uses this one.
__device__ inline void open_barrier(uint32_t barrier, uint32_t threads)
{
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;"
                 "fence.mbarrier_init.release.cluster;" ::"r"(barrier),
                 "r"(threads)
                 : "memory");
}

__device__ inline void arrive(uint32_t barrier)
{
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

__device__ inline void arrive_expecting(uint32_t barrier, uint32_t bytes)
{
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

// Waits for the end of a barrier's round, of which only the last bit counts.
template <bool FROM_OTHER_BLOCKS = false>
__device__ void wait_for_round(uint32_t barrier, uint32_t round)
{
    uint32_t over;

    do {
        if constexpr (FROM_OTHER_BLOCKS)
            asm volatile("{ .reg .pred p;"
                         "  mbarrier.try_wait.parity.acquire.cluster.shared::cta.b64 p, [%1], %2;"
                         "  selp.u32 %0, 1, 0, p; }"
                         : "=r"(over)
                         : "r"(barrier), "r"(round % 2)
                         : "memory");
        else
            asm volatile("{ .reg .pred p;"
                         "  mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                         "  selp.u32 %0, 1, 0, p; }"
                         : "=r"(over)
                         : "r"(barrier), "r"(round % 2)
                         : "memory");
    } while (over == 0);
}

} // namespace gpu
