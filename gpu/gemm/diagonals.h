// The part of C that a product changes.
#pragma once

#include <cstdint>
#include <cuda_runtime_api.h>

namespace gpu
{

// The entries whose row minus column lies in a range. By default that is all of them.
struct diagonals {
    static constexpr int64_t FAR = INT64_MAX / 8;
    int64_t lowest = -FAR, highest = FAR;

    // Whether a block with that corner has any.
    __host__ __device__ bool meets(int64_t row, int64_t col, int64_t rows = 1,
                                   int64_t cols = 1) const
    {
        return row + rows - 1 - col >= lowest && row - (col + cols - 1) <= highest;
    }

    bool is_all() const
    {
        return lowest < -FAR / 2 && highest > FAR / 2;
    }

    // The same entries, as a block with that corner counts them.
    diagonals from(int64_t row, int64_t col) const
    {
        return {lowest - (row - col), highest - (row - col)};
    }

    diagonals transposed() const
    {
        return {-highest, -lowest};
    }
};

constexpr diagonals lower_triangle = {0};

} // namespace gpu
