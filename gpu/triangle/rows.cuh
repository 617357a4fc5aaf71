// A small triangle, and many right-hand sides that are stored by rows.
#pragma once

#include "triangle/system.cuh"

namespace gpu::triangles
{

// A warp owns a band of 16 rows, and each lane holds that band of COLS right-hand sides. In step s,
// warp s finishes its band and shows it in shared memory; the warps below subtract its terms. Each
// warp passes its own 16 x 16 tiles of the triangle through shared memory, one for each step.
template <class T>
struct row_solver {
    static constexpr int BAND = 16;
    static constexpr int WARPS = BANDS<T> * WARP / BAND;
    static constexpr int COLS = sizeof(T) <= 8 ? 2 : 1;
    static constexpr int PER_LANE = BAND * BAND / WARP;

    alignas(16) T tile[WARPS][BAND][BAND + 16 / sizeof(T)]; // by columns
    T known[2][BAND][COLS][WARP];
    divisor<T> pivot[WARPS][BAND];

    template <class Visit>
    static __device__ void for_each_entry(bool down, Visit visit)
    {
#pragma unroll
        for (int r = 0; r < PER_LANE; r++) {
            const int fast = lane_id() % BAND;
            const int slow = lane_id() / BAND + r * (WARP / BAND);
            visit(r, down ? fast : slow, down ? slow : fast);
        }
    }

    static __device__ void fetch(const system<T> &sys, int s, T (&held)[PER_LANE])
    {
        for_each_entry(sys.down, [&](int r, int i, int k) {
            held[r] = sys.entry(warp_id() * BAND + i, s * BAND + k);
        });
    }

    __device__ void store(const system<T> &sys, const T (&held)[PER_LANE])
    {
        __syncwarp(); // the last tile is finished with
        for_each_entry(sys.down, [&](int r, int i, int k) { tile[warp_id()][k][i] = held[r]; });
        __syncwarp();
    }

    __device__ void finish_band(bool unit, int s, T (&x)[BAND][COLS])
    {
        if (!unit && lane_id() < BAND)
            pivot[s][lane_id()] = divisor<T>::of(tile[s][lane_id()][lane_id()]);
        __syncwarp();
#pragma unroll
        for (int k = 0; k < BAND; k++)
#pragma unroll
            for (int c = 0; c < COLS; c++) {
                if (!unit)
                    x[k][c] = pivot[s][k].divide(x[k][c]);
                known[s & 1][k][c][lane_id()] = x[k][c];
#pragma unroll
                for (int i = k + 1; i < BAND; i++)
                    x[i][c] = minus_product(x[i][c], tile[s][k][i], x[k][c]);
            }
    }

    __device__ void subtract_band(int s, T (&x)[BAND][COLS]) const
    {
#pragma unroll 2
        for (int k = 0; k < BAND; k++)
#pragma unroll
            for (int c = 0; c < COLS; c++)
#pragma unroll
                for (int i = 0; i < BAND; i++)
                    x[i][c] = minus_product(x[i][c], tile[warp_id()][k][i],
                                            known[s & 1][k][c][lane_id()]);
    }
};

template <class T>
__global__ void __launch_bounds__(row_solver<T>::WARPS *WARP, 2) solve_rows(system<T> sys)
{
    using solver_type = row_solver<T>;
    constexpr int BAND = solver_type::BAND;
    constexpr int COLS = solver_type::COLS;
    __shared__ solver_type solver;
    T x[BAND][COLS] = {};
    T held[solver_type::PER_LANE];
    const auto for_each_unknown = [&](auto visit) {
        int first_row = warp_id() * BAND;
        asm volatile("" : "+r"(first_row)); // or the compiler keeps every address, and spills
        const int64_t first_col = int64_t{blockIdx.x} * COLS * WARP + lane_id();
#pragma unroll
        for (int i = 0; i < BAND; i++)
#pragma unroll
            for (int c = 0; c < COLS; c++)
                if (first_row + i < sys.b.rows && first_col + c * WARP < sys.b.cols)
                    visit(x[i][c], (&sys.b(first_row + i, first_col))[c * WARP]);
    };

    solver_type::fetch(sys, 0, held);
    for_each_unknown([](T &own, T &stored) { own = stored; });
#pragma unroll 1
    for (int s = 0; s * BAND < sys.t.rows; s++) {
        if (s <= warp_id())
            solver.store(sys, held);
        if (s == warp_id())
            solver.finish_band(sys.unit, s, x);
        if (s < warp_id())
            solver_type::fetch(sys, s + 1, held);
        __syncthreads();
        if (s < warp_id())
            solver.subtract_band(s, x);
    }
    for_each_unknown([](T &own, T &stored) { stored = own; });
}

} // namespace gpu::triangles
