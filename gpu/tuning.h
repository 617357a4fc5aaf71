// The GPU back end's block sizes and crossovers, measured on an H100 80GB HBM3 with CUDA 13.0.
#pragma once

#include "backend/backend.h"

namespace gpu::tuning
{

// Columns that one launch of the register kernel factors. Its own updates run on its few
// multiprocessors, so the more that each thread holds, the sooner cuBLAS should take over. But a
// tall panel is hidden anyway, and each of its launches has to wait for the update to make room.
inline int64_t panel_width(view panel, int rows_per_thread)
{
    const int64_t bytes = rows_per_thread * element_size(panel);

    if (bytes <= 8 || panel.rows > 16384)
        return 128;
    return bytes <= 32 ? 64 : 32;
}

// A row exchange in a column-major matrix moves a whole sector for each element, and takes six
// times as long. From this size, that costs more than transposing the matrix twice.
constexpr int64_t row_major_from = 6144;

// Up to this many rows below the diagonal block, for each multiprocessor, the Cholesky kernel takes
// them too. Beyond that its blocks would repeat too much of each other's work.
constexpr int64_t potrf_rows_per_multiprocessor = 48;

constexpr int64_t swap_blocks_per_multiprocessor = 8;

// Up to this many right-hand sides are solved in one pass over a triangle of any size. More are so
// with as many rows as give this many entries, unless a budget forbids the scratch memory.
constexpr int64_t one_pass_columns = 16, one_pass_entries = 1 << 18;

// From this many rows, that pass repays inverting the triangle's diagonal tiles.
constexpr int64_t inverted_tiles_rows = 768;

// The cards whose tensor cores are fast in double, as in trsm/tile_products.cuh.
constexpr bool has_fp64_mma(int capability)
{
    return capability == 80 || capability == 90 || capability == 100;
}

// Up to this many right-hand sides, for each multiprocessor, the kernel with the least latency
// takes them.
constexpr int64_t few_rhs_per_multiprocessor = 24;

// Expendable scratch memory leaves this much free, for cuBLAS and for kernels not yet loaded.
constexpr int64_t unused_bytes = 512 << 20;

// Pageable memory above `staged_from_bytes` moves through pinned buffers, two for each thread.
constexpr int64_t staged_from_bytes = 8 << 20, staging_bytes = 2 << 20;
constexpr int64_t staging_threads = 12;

} // namespace gpu::tuning
