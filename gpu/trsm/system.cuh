// What the substitution kernels share. They see only lower triangles.
#pragma once

#include "launch.cuh"
#include "warp.cuh"

namespace gpu::triangles
{

template <class T>
struct system {
    matrix<T> t, b;
    bool unit;
    bool down; // how to read t

    // An entry of the lower half. Beyond t's edge the triangle continues as the identity.
    __device__ T entry(int64_t i, int64_t j) const
    {
        return i < t.rows && i >= j + unit ? t(i, j) : from_parts<T>(i == j, 0);
    }
};

// Bands of 32 rows in the largest triangle that has many right-hand sides.
template <class T>
constexpr int BANDS = sizeof(T) <= 8 ? 4 : 2;

} // namespace gpu::triangles
