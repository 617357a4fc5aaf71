// A square tile that a block holds in registers, and the inverse of a triangular one.
#pragma once

#include "trsm/slab.cuh"

namespace gpu::triangles
{

// A thread's part of the tile. Neighbouring lanes share a row, and take its entries in turn.
template <class T>
struct tile {
    static constexpr int ROWS = BANDS<T> / 2; // bands
    static constexpr int SIZE = ROWS * WARP;
    static constexpr int SHARERS = THREADS / SIZE;
    static constexpr int PER_THREAD = SIZE / SHARERS;

    T entry[PER_THREAD];

    static __device__ int row()
    {
        return threadIdx.x / SHARERS;
    }

    static __device__ int share()
    {
        return threadIdx.x % SHARERS;
    }

    static __device__ int column(int r)
    {
        return share() + r * SHARERS;
    }

    // Gives all the sharers the sum of their values.
    template <class Value>
    static __device__ Value sum_along_row(Value own)
    {
#pragma unroll
        for (int distance = 1; distance < SHARERS; distance *= 2)
            own = own + from_lane(own, lane_id() ^ distance);
        return own;
    }

    // The W of  W T = -I,  a row at a time, by substitution from the last column.
    template <class Stored>
    static __device__ tile negated_inverse(const slab<Stored, ROWS> (&t)[ROWS], bool unit)
    {
        tile w;

#pragma unroll
        for (int r = 0; r < PER_THREAD; r++)
            w.entry[r] = from_parts<T>(column(r) == row() ? -1 : 0, 0);
#pragma unroll
        for (int r = PER_THREAD - 1; r >= 0; r--)
#pragma unroll 1
            for (int owner = SHARERS - 1; owner >= 0; owner--) {
                const int k = owner + r * SHARERS;
                T solved = from_lane(w.entry[r], lane_id() - share() + owner);
                const divisor<Stored> pivot = t[r * SHARERS / WARP].pivot[k % WARP];

                if (!unit)
                    solved = divisor<T>{convert<T>(pivot.reciprocal), pivot.scale}.divide(solved);
                if (share() == owner)
                    w.entry[r] = solved;
#pragma unroll
                for (int left = r; left >= 0; left--) {
                    const Stored t_kj =
                        t[left * SHARERS / WARP].entry[left * SHARERS % WARP + share()][k];

                    if (left < r || share() < owner)
                        w.entry[left] = minus_product(w.entry[left], solved, convert<T>(t_kj));
                }
            }
        return w;
    }

    // The sum of  |tile(row, j)| weight(j).
    template <class Weight>
    __device__ real<T> row_norm(Weight weight) const
    {
        real<T> sum = 0;

#pragma unroll
        for (int r = 0; r < PER_THREAD; r++)
            sum += magnitude(entry[r]) * weight(column(r));
        return sum_along_row(sum);
    }
};

} // namespace gpu::triangles
