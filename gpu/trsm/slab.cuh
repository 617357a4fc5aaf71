// Substitution within a warp, whose lanes hold the rows and pass each unknown by a shuffle.
#pragma once

#include "trsm/system.cuh"

namespace gpu::triangles
{

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / WARP;

// 32 columns of a triangle of 32 * ROWS rows, in shared memory. Entries outside the strict lower
// half are never used.
template <class T, int ROWS>
struct slab {
    static constexpr int STEP = 4;
    static constexpr int PER_BAND = WARP / WARPS;
    static constexpr int PER_THREAD = ROWS * PER_BAND;

    T entry[WARP][ROWS * WARP + 1];
    divisor<T> pivot[WARP];

    // Calls visit(r, i, k) for this thread's entries of slab `s`, from its diagonal down.
    template <class Visit>
    static __device__ void for_each_entry(bool down, int s, Visit visit)
    {
#pragma unroll
        for (int r = s * PER_BAND; r < PER_THREAD; r++) {
            const int slow = warp_id() + r % PER_BAND * WARPS;
            visit(r, r / PER_BAND * WARP + (down ? lane_id() : slow), down ? slow : lane_id());
        }
    }

    // Reads slab `s` of the triangle whose corner is t(first, first).
    static __device__ void fetch(const system<T> &sys, int64_t first, int s, T (&held)[PER_THREAD])
    {
        for_each_entry(sys.down, s, [&](int r, int i, int k) {
            held[r] = sys.entry(first + i, first + s * WARP + k);
        });
    }

    // A barrier must follow.
    __device__ void store(const system<T> &sys, int s, const T (&held)[PER_THREAD])
    {
        for_each_entry(sys.down, s, [&](int r, int i, int k) { entry[k][i] = held[r]; });
        if (sys.unit)
            return;
        __syncthreads();
        if (threadIdx.x < WARP)
            pivot[threadIdx.x] = divisor<T>::of(entry[threadIdx.x][s * WARP + threadIdx.x]);
    }

    // Lane l holds rows l, l + 32, ... of a right-hand side. This finishes the 32 rows of band `s`,
    // and subtracts their terms from the rows below. A shuffle takes as long as several products,
    // so every lane solves for STEP unknowns after each round of them.
    template <bool UNIT>
    __device__ void substitute(int s, T (&x)[ROWS]) const
    {
#pragma unroll 2 // more code would take longer to fetch than to run
        for (int first = 0; first < WARP; first += STEP) {
            T solved[STEP];
#pragma unroll
            for (int a = 0; a < STEP; a++)
                solved[a] = from_lane(x[s], first + a);
#pragma unroll
            for (int a = 0; a < STEP; a++) {
                const int k = first + a;

                if (!UNIT)
                    solved[a] = pivot[k].divide(solved[a]);
#pragma unroll
                for (int b = a + 1; b < STEP; b++)
                    solved[b] = minus_product(solved[b], entry[k][s * WARP + first + b], solved[a]);
                eliminate<UNIT>(s, k, solved[a], x);
            }
        }
    }

    // Takes unknown k of band `s` into this lane's rows.
    template <bool UNIT>
    __device__ void eliminate(int s, int k, T solved, T (&x)[ROWS]) const
    {
#pragma unroll
        for (int r = s; r < ROWS; r++)
            if (r > s || lane_id() > k)
                x[r] = minus_product(x[r], entry[k][r * WARP + lane_id()], solved);
        if (!UNIT && lane_id() == k)
            x[s] = solved;
    }

    __device__ void substitute(bool unit, int s, T (&x)[ROWS]) const
    {
        if (unit)
            substitute<true>(s, x);
        else
            substitute<false>(s, x);
    }
};

} // namespace gpu::triangles
