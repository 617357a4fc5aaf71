// The products' block sizes and crossovers, measured on an H100 and an H200 with CUDA 13.0.
#pragma once

#include "backend/backend.h"

namespace gpu::tuning
{

// Rows that remain to be factored, counted twice if complex.
inline int64_t size_of(view remaining)
{
    return least(remaining.rows, remaining.cols) * (is_complex(remaining.type) ? 2 : 1);
}

// Wide stripes make the update efficient; narrow ones shorten the chain of panels, which sets the
// pace once the update no longer hides it. A split update is faster, and so hides less.
inline int64_t stripe_width(view remaining, gemm_kind kind)
{
    struct step {
        int64_t width, from, split_from; // sizes
    };
    constexpr step steps[] = {
        {2048, 20000, 34000}, {1024, 10000, 20000}, {512, 8192, 8192}, {256, 2048, 2048}};
    const bool is_tall = remaining.rows >= 4 * remaining.cols; // and so has more to update
    const int64_t size = size_of(remaining) * (is_tall && size_of(remaining) >= 4096 ? 2 : 1);

    for (const step &each : steps)
        if (size >= (kind == GEMM_FP16X3 ? each.split_from : each.from))
            return each.width;
    return 128;
}

// The panels set the pace from this size down. To change streams does not repay for a small rest.
inline bool makes_way_for_panels(view remaining, gemm_kind kind, bool does_already)
{
    const int64_t size = size_of(remaining);

    return size <= (kind == GEMM_FP16X3 ? 36000 : 10240) && size >= (does_already ? 1 : 1024);
}

// From this size down, the update is so short that it may even wait for the next panel's own.
constexpr int64_t update_waits_from = 6144;

// Beside panels that have their own multiprocessors, a native update of less than this size is best
// left with one panel's width.
constexpr int64_t narrowest_stripes_below = 4608, narrowest_stripe = 128;

// Of the multiprocessors, what the updates must keep.
constexpr double least_share_beside_panels = 0.8;

// cuBLAS multiplies doubles at two thirds of its rate unless all columns start on 16 bytes. From
// this size, that costs more than copying the operands.
constexpr int64_t realigned_rows = 3072;

// Where memory is scarce the copies take at most these bytes, and a multiple of these terms.
constexpr int64_t realigned_bytes = 64 << 20, realigned_terms = 256;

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

// The inner dimension of one int8 product. In a shallower one, chance alone would fail the guard.
constexpr int64_t int8_least_depth = 512, int8_most_depth = 8192;

// The guard: no entry of |A| |B| is below this share of the product of its row's and column's
// norms.
constexpr float int8_least_cosine = 1.0F / 16;

// A block's columns stay in the second-level cache, a plane at a time, while its rows stream past.
constexpr int64_t int8_block_cols = 4096, int8_block_rows = 32768;

// A block of threads takes tiles until it has had this many terms.
constexpr int64_t int8_terms_a_block = 8192;

// Wide stripes leave more to native products, and need a large update to hide behind: there must be
// room for this many.
constexpr int64_t int8_stripes = 4, int8_widest_stripe = 4096;

// A matrix repays them from this many times the depth that pays.
constexpr int64_t int8_rows_per_term = 7;

// With less scratch memory, a card that is fast in double gives it all to the main queue.
constexpr int64_t int8_shared_from_bytes = 768 << 20;

// cuBLAS's advice for Hopper.
constexpr size_t blas_workspace_bytes = 32 << 20;

} // namespace gpu::tuning
