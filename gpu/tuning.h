// The GPU back end's block sizes and crossovers, measured on an H100 80GB HBM3 with CUDA 13.0.
#pragma once

#include "backend/backend.h"

#include <cstdlib>

namespace gpu::tuning
{

inline int64_t knob(const char *name, int64_t otherwise)
{
    const char *text = std::getenv(name);
    return text != nullptr ? std::atoll(text) : otherwise;
}

// Wide stripes make the update efficient; narrow ones shorten the chain of panels, which sets the
// pace once the update no longer hides it.
inline int64_t stripe_width(view remaining, product_kind kind)
{
    const int64_t size = least(remaining.rows, remaining.cols) * (is_complex(remaining.type) ? 2 : 1);
    if (size >= (kind == PRODUCT_SPLIT ? knob("K_S2048", 40000) : knob("K_2048", 20000)))
        return 2048;
    if (size >= (kind == PRODUCT_SPLIT ? knob("K_S1024", 20000) : knob("K_1024", 10000)))
        return 1024;
    if (size >= knob("K_512", 8192))
        return 512;
    if (size >= knob("K_256", 2048))
        return 256;
    return knob("K_LAST", 128);
}

// A row exchange in a column-major matrix moves a whole sector for each element, and takes six
// times as long. From this size, that costs more than transposing the matrix twice.
constexpr int64_t row_major_from = 6144;

// cuBLAS multiplies doubles at two thirds of its rate unless all columns start on 16 bytes. From
// this size, that costs more than copying the operands.
constexpr int64_t realigned_rows = 3072;

// Columns that one launch of the register kernel factors. Its own updates run on its few
// multiprocessors, so the more that each thread holds, the sooner cuBLAS should take over.
inline int64_t panel_width(stria_type type, int64_t rows, int rows_per_thread)
{
    const int64_t load = rows_per_thread * static_cast<int64_t>(stria_type_size(type));

    return load <= knob("K_LEAF128", 8) || rows >= knob("K_TALL", 16385) ? 128 : load <= knob("K_LEAF64", 32) ? 64 : 32;
}

// Up to this many right-hand sides are solved one at a time, each in one pass over the triangle.
constexpr int64_t single_vectors = 4;

// Up to this many, for each multiprocessor, the kernel with the least latency takes them.
constexpr int64_t few_sides_per_multiprocessor = 24;

// A split product repays its conversions when every dimension has this size.
constexpr int64_t split_rows = 512, split_depth = 256;

// Pageable memory above `relayed_bytes` moves through pinned buffers, two for each thread.
constexpr int64_t relayed_bytes = 8 << 20, relay_bytes = 2 << 20;
constexpr unsigned relay_threads = 12;

// cuBLAS's advice for Hopper.
constexpr size_t blas_workspace_bytes = 32 << 20;

} // namespace gpu::tuning
