// How a block of blocks.cuh lays out its memory.
#pragma once

#include "batched/batched.h"

namespace gpu::batched
{

// Twice these widths were slower at every size.
constexpr int panel_columns(int64_t element_bytes)
{
    return element_bytes == 16 ? 8 : 16;
}

// Right-hand sides in one pass over the factors.
constexpr int rhs_at_once(int64_t element_bytes)
{
    return element_bytes == 16 ? 4 : 8;
}

// What a block takes besides its plan, at most.
constexpr int static_shared_bytes = 512;

struct block_plan {
    int threads;
    int pitch;        // of the working matrix, in elements
    bool tile_shared; // whether that is in shared memory

    // Bytes from the start of shared memory, where the panel is.
    int known_at, origins_at, tile_at, shared_bytes;
};

block_plan plan_block(const state &gpu, int64_t element_bytes, int n);

} // namespace gpu::batched
