// The one barrier a column, in which every block gives its best offer and learns the best of all.
//
// Both kinds live in shared memory and have the same members:
//   open()                    before anything else
//   trade<LIVE>(own, step)    the winning offer, of whose row the first LIVE entries count
//   synchronize()             a full barrier, which also orders global memory
//
// Two sets of slots, used by turns, are enough: a block makes its offer for step j + 2 after it has
// every offer for step j + 1, and those were made by blocks that had finished with step j.
#pragma once

#include "barrier.cuh"
#include "mailbox.cuh"
#include "panel/candidate.cuh"
#include "panel/panel.h"

#include <cooperative_groups.h>

// A cluster's blocks write to each other by st.async, which the assembler knows from CUDA 12.1.
#define HAVE_ASYNC_STORES (CUDART_VERSION >= 12010)

namespace gpu
{

// Any GPU: offers go through global memory, among the blocks of a cooperative launch.
template <class T, int WIDTH>
class grid_exchange
{
  public:
    struct mailbox {
        mailbox_slot<candidate> terms;
        mailbox_slot<divisor<T>> by;
        mailbox_slot<T> row[WIDTH];
    };

    __device__ void open() {}

    template <int LIVE>
    __device__ const offer<T, WIDTH> &trade(const offer<T, WIDTH> &own, unsigned step,
                                            void *post_office)
    {
        mailbox *boxes = static_cast<mailbox *>(post_office) + step % 2 * gridDim.x;
        const uint32_t tag = step + 1;

        if (warp_id() == 1 && lane_id() == 0)
            boxes[blockIdx.x].terms.post(own.terms, tag);
        if (warp_id() == 2 && lane_id() < LIVE)
            boxes[blockIdx.x].row[lane_id()].post(own.row[lane_id()], tag);
        if (warp_id() == 3 && lane_id() == 0)
            boxes[blockIdx.x].by.post(own.by, tag);
        if (warp_id() == 0)
            collect<LIVE>(boxes, tag);
        __syncthreads();
        return winner;
    }

    __device__ void synchronize()
    {
        cooperative_groups::this_grid().sync();
    }

  private:
    template <int LIVE>
    __device__ void collect(const mailbox *boxes, uint32_t tag)
    {
        candidate best = candidate::none();
        unsigned bidder = 0;

        for (unsigned block = lane_id(); block < gridDim.x; block += WARP) {
            const candidate theirs = boxes[block].terms.collect(tag);
            if (theirs.beats(best)) {
                best = theirs;
                bidder = block;
            }
        }

        const int lane = winning_lane(best);
        bidder = __shfl_sync(ALL_LANES, bidder, lane);
        divisor<T> by;
        T entry;
        while (!(boxes[bidder].by.try_collect(&by, tag) &
                 boxes[bidder].row[lane_id() % LIVE].try_collect(&entry, tag))) {
        }
        if (lane_id() == lane) {
            winner.terms = best;
            winner.by = by;
        }
        if (lane_id() < LIVE)
            winner.row[lane_id()] = entry;
    }

    offer<T, WIDTH> winner;
};

// Hopper and later: each block of one cluster stores its offer straight into the shared memory of
// all the others, where a transaction barrier counts the bytes in.
template <class T, int WIDTH>
class cluster_exchange
{
  public:
    __device__ void open()
    {
#if __CUDA_ARCH__ >= 900
        if (threadIdx.x < 2)
            open_barrier(shared_address(&arrivals[threadIdx.x]), 1);
        synchronize();
#endif
    }

    template <int LIVE>
    __device__ const offer<T, WIDTH> &trade(const offer<T, WIDTH> &own, unsigned step, void *)
    {
#if __CUDA_ARCH__ >= 900
        constexpr int CHUNKS = sizeof(offer<T, LIVE>) / sizeof(uint4);
        const uint32_t barrier = shared_address(&arrivals[step % 2]);

        if (lane_id() < CHUNKS) {
            const uint4 chunk = reinterpret_cast<const uint4 *>(&own)[lane_id()];
            const uint32_t slot =
                shared_address(&inbox[step % 2][blockIdx.x]) + lane_id() * sizeof chunk;
#pragma unroll
            for (int round = 0; round < LARGEST_CLUSTER * WARP / PANEL_THREADS; round++) {
                const unsigned block = warp_id() + round * (PANEL_THREADS / WARP);
                if (block < gridDim.x)
                    send(chunk, in_block(slot, block), in_block(barrier, block));
            }
        }
        if (threadIdx.x == 0)
            arrive_expecting(barrier, gridDim.x * CHUNKS * sizeof(uint4));
        wait_for_round<true>(barrier, step / 2);
#endif
        return best_offer(inbox[step % 2], gridDim.x);
    }

    __device__ void synchronize()
    {
#if __CUDA_ARCH__ >= 900
        cooperative_groups::this_cluster().sync();
#endif
    }

  private:
#if __CUDA_ARCH__ >= 900
    static __device__ uint32_t in_block(uint32_t own, unsigned block)
    {
        uint32_t theirs;
        asm("mapa.shared::cluster.u32 %0, %1, %2;" : "=r"(theirs) : "r"(own), "r"(block));
        return theirs;
    }

    static __device__ void send(uint4 chunk, uint32_t slot, uint32_t barrier)
    {
#if HAVE_ASYNC_STORES
        asm volatile("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32"
                     " [%0], {%1, %2, %3, %4}, [%5];" ::"r"(slot),
                     "r"(chunk.x), "r"(chunk.y), "r"(chunk.z), "r"(chunk.w), "r"(barrier)
                     : "memory");
#else
        __trap(); // largest_cluster() is 0, so this kernel is never launched
#endif
    }
#endif

    offer<T, WIDTH> inbox[2][LARGEST_CLUSTER];
    uint64_t arrivals[2];
};

} // namespace gpu
