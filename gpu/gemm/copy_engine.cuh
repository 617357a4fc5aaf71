// Hopper's copy engine, which brings blocks of a matrix into shared memory and tells a barrier.
#pragma once

#include "barrier.cuh"
#include "base/view.h"

#include <cuda.h>
#include <dlfcn.h>

namespace gpu
{

// It lays a block out in lines of 128 bytes. Lengths count words of 8 bytes, whatever the type.
constexpr int LINE = 16;

// Describes a column-major matrix, of which it will take blocks of a line by `block_cols`.
inline bool describe(CUtensorMap *map, view a, unsigned block_cols)
{
    static void *const driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    static const auto encode = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(
        dlsym(driver, "cuTensorMapEncodeTiled"));
    const cuuint64_t sizes[] = {a.rows * element_size(a) / sizeof(double),
                                static_cast<cuuint64_t>(a.cols)};
    const cuuint64_t column_bytes = leading_dimension(a) * element_size(a);
    const cuuint32_t block[] = {LINE, block_cols};
    const cuuint32_t steps[] = {1, 1};

    return encode != nullptr &&
           encode(map, CU_TENSOR_MAP_DATA_TYPE_FLOAT64, 2, a.data, sizes, &column_bytes, block,
                  steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                  CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) == CUDA_SUCCESS;
}

// Code for an older GPU must not call these two.
__device__ inline void fetch_block(const void *to, const CUtensorMap &from, int row, int col,
                                   uint32_t barrier)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(to)),
                 "l"(&from), "r"(row), "r"(col), "r"(barrier)
                 : "memory");
}

// To the same place, and the same barrier, in both blocks of a cluster of two.
__device__ inline void fetch_block_for_pair(const void *to, const CUtensorMap &from, int row,
                                            int col, uint32_t barrier)
{
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
                 "l"(&from), "r"(row), "r"(col), "r"(barrier), "h"(uint16_t{0b11})
                 : "memory");
}

// Arrives at the barrier that has this address in some block of the cluster.
__device__ inline void arrive_in_block(uint32_t barrier, uint32_t block)
{
    asm volatile("{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;"
                 "  mbarrier.arrive.shared::cluster.b64 _, [there]; }" ::"r"(barrier),
                 "r"(block)
                 : "memory");
}

} // namespace gpu
