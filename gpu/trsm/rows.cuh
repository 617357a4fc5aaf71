// A small triangle and many right-hand sides.
#pragma once

#include "trsm/system.cuh"

namespace gpu::triangles
{

// A warp owns a band of 16 rows, and each lane holds that band of COLS right-hand sides. In step s,
// warp s finishes its band and shows it in shared memory; the warps below subtract its terms. Each
// warp passes its own 16 x 16 tiles of the triangle through shared memory, one for each step.
template <class T, bool DOWN>
struct row_solver {
    static constexpr int BAND = 16;
    static constexpr int WARPS = BANDS<T> * WARP / BAND;
    static constexpr int THREADS = WARPS * WARP;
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
        int first_row = warp_id() * BAND;
        asm volatile("" : "+r"(first_row)); // as in move_band
        for_each_entry(sys.down, [&](int r, int i, int k) {
            held[r] = sys.entry(first_row + i, s * BAND + k);
        });
    }

    __device__ void store(bool down, const T (&held)[PER_LANE])
    {
        __syncwarp(); // the last tile is finished with
        for_each_entry(down, [&](int r, int i, int k) { tile[warp_id()][k][i] = held[r]; });
        __syncwarp();
    }

    // Moves this warp's band of right-hand sides between B and registers. Lanes take neighbouring
    // columns, so a B that is stored by columns is turned round in the warp's tile.
    template <bool STORE>
    __device__ void move_band(const system<T> &sys, T (&x)[BAND][COLS])
    {
        int first_row = warp_id() * BAND;
        asm volatile("" : "+r"(first_row)); // or the compiler keeps every address, and spills
        const auto move = [](T &own, T &stored) { (STORE ? stored : own) = STORE ? own : stored; };
        const auto move_entry = [&](T &own, int i, int j) {
            const int64_t col = int64_t{blockIdx.x} * COLS * WARP + j;
            if (first_row + i < sys.b.rows && col < sys.b.cols)
                move(own, sys.b(first_row + i, col));
        };

        if constexpr (!DOWN) {
#pragma unroll
            for (int i = 0; i < BAND; i++)
#pragma unroll
                for (int c = 0; c < COLS; c++)
                    move_entry(x[i][c], i, c * WARP + lane_id());
        } else {
            constexpr int PARTS_OF_BAND = COLS * WARP / BAND;
            T held[PARTS_OF_BAND][PER_LANE] = {};
            const auto move_part = [&](int part) {
                for_each_entry(true, [&](int r, int i, int k) {
                    move_entry(held[part][r], i, part * BAND + k);
                });
            };
#pragma unroll
            for (int part = 0; !STORE && part < PARTS_OF_BAND; part++)
                move_part(part);
#pragma unroll
            for (int part = 0; part < PARTS_OF_BAND; part++) {
                if (!STORE)
                    store(true, held[part]);
                __syncwarp();
                if (lane_id() / BAND == part % 2)
#pragma unroll
                    for (int i = 0; i < BAND; i++)
                        move(x[i][part / 2], tile[warp_id()][lane_id() % BAND][i]);
                __syncwarp();
                if (STORE) {
                    for_each_entry(
                        true, [&](int r, int i, int k) { held[part][r] = tile[warp_id()][k][i]; });
                    move_part(part);
                }
            }
        }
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

template <class T, bool DOWN>
__global__ void __launch_bounds__(row_solver<T, DOWN>::THREADS, 2) solve_rows(system<T> sys)
{
    using solver_type = row_solver<T, DOWN>;
    constexpr int BAND = solver_type::BAND;
    constexpr int COLS = solver_type::COLS;
    __shared__ solver_type solver;
    T x[BAND][COLS] = {};
    T held[solver_type::PER_LANE];

    solver.template move_band<false>(sys, x);
    solver_type::fetch(sys, 0, held);
#pragma unroll 1
    for (int s = 0; s * BAND < sys.t.rows; s++) {
        if (s <= warp_id())
            solver.store(sys.down, held);
        if (s == warp_id())
            solver.finish_band(sys.unit, s, x);
        if (s < warp_id())
            solver_type::fetch(sys, s + 1, held);
        __syncthreads();
        if (s < warp_id())
            solver.subtract_band(s, x);
    }
    solver.template move_band<true>(sys, x);
}

} // namespace gpu::triangles
