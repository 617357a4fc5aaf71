// The GPU back end's block sizes and crossovers, measured on an H100 80GB HBM3 with CUDA 13.0.
#pragma once

#include "backend/backend.h"

namespace gpu::tuning
{

// Wide stripes make the update efficient; narrow ones shorten the chain of panels, which sets the
// pace once the update no longer hides it. A split update is faster, and so hides less.
inline int64_t stripe_width(view remaining, gemm_kind kind)
{
    struct step {
        int64_t width, from, split_from; // rows that remain, counted twice if complex
    };
    constexpr step steps[] = {
        {2048, 20000, 40000}, {1024, 10000, 20000}, {512, 8192, 8192}, {256, 2048, 2048}};
    const int64_t size =
        least(remaining.rows, remaining.cols) * (is_complex(remaining.type) ? 2 : 1);

    for (const step &each : steps)
        if (size >= (kind == GEMM_FP16X3 ? each.split_from : each.from))
            return each.width;
    return 128;
}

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
constexpr int64_t few_sides_per_multiprocessor = 24;

// cuBLAS multiplies doubles at two thirds of its rate unless all columns start on 16 bytes. From
// this size, that costs more than copying the operands.
constexpr int64_t realigned_rows = 3072;

// From this inner dimension (twice it, if complex) and these doubles in C, a factorization is long
// enough to reach the power limit, where Stria's own product is faster than cuBLAS's.
constexpr int64_t dgemm_sm90_depth = 1024, dgemm_sm90_entries = 1 << 24;

// Stria's SYRK gives each tile of C to one block, which leaves most idle if C is small and A long.
constexpr int64_t dsyrk_sm90_depth_per_row = 16;

// Its large tiles need this many for each multiprocessor, and this inner dimension.
constexpr int64_t dsyrk_large_tiles_per_multiprocessor = 2, dsyrk_large_tiles_depth = 512;

// A split HERK forms the whole of C's diagonal blocks of this side.
constexpr int64_t split_herk_block = 512;

// A split product repays its conversions from these sizes of C and of the inner dimension.
constexpr int64_t split_rows = 512, split_depth = 256;

// Pageable memory above `staged_from_bytes` moves through pinned buffers, two for each thread.
constexpr int64_t staged_from_bytes = 8 << 20, staging_bytes = 2 << 20;
constexpr int64_t staging_threads = 12;

// cuBLAS's advice for Hopper.
constexpr size_t blas_workspace_bytes = 32 << 20;

} // namespace gpu::tuning
