// A triangle of any size and up to COLS right-hand sides, in one pass over the triangle.
#pragma once

#include "mailbox.cuh"
#include "trsm/slab.cuh"

namespace gpu::triangles
{

// A block owns SIZE rows of a group of COLS right-hand sides. It subtracts the terms of each
// earlier block's unknowns as they are posted, with that tile already in registers; then a warp for
// each right-hand side solves the diagonal tile and posts the result. Blocks take their rows by
// ticket, so those that one waits for have always started.
template <class T, int COLS>
struct trsv_block {
    using wide = std::conditional_t<PARTS<T> == 1, double, complex<double>>;

    static constexpr int ROWS = BANDS<T> / 2;
    static constexpr int SIZE = ROWS * WARP;
    static constexpr int SHARERS = THREADS / SIZE; // neighbouring lanes that share a row
    static constexpr int PER_THREAD = SIZE / SHARERS;
    static constexpr int COLLECTED = (SIZE * COLS + THREADS - 1) / THREADS; // by each thread
    static constexpr int PITCH = COLS == 1 ? 1 : COLS + 16 / sizeof(T);
    static constexpr uint32_t POSTED = 1;
    static_assert(COLS <= WARPS);

    slab<T, ROWS> diagonal[ROWS];
    alignas(16) T known[2][SIZE][PITCH];
    unsigned ticket;

    __device__ void load_diagonal(const system<T> &sys, int64_t first)
    {
#pragma unroll
        for (int s = 0; s < ROWS; s++) {
            T held[slab<T, ROWS>::PER_THREAD];
            slab<T, ROWS>::fetch(sys, first, s, held);
            diagonal[s].store(sys, s, held);
        }
    }

    // A tile's unknowns are posted one right-hand side after the other.
    static __device__ void collect(const mailbox_slot<T> *posted, bool is_next, T (&x)[SIZE][PITCH])
    {
        T values[COLLECTED];

        if (threadIdx.x >= SIZE * COLS)
            return;
        for (bool arrived = false; !arrived;) {
            arrived = true;
#pragma unroll
            for (int r = 0; r < COLLECTED; r++)
                arrived &= posted[threadIdx.x + r * THREADS].try_collect(&values[r], POSTED);
            if (!arrived && !is_next) // leave the cache to the block that is next
                __nanosleep(200);
        }
#pragma unroll
        for (int r = 0; r < COLLECTED; r++)
            x[threadIdx.x % SIZE][(threadIdx.x + r * THREADS) / SIZE] = values[r];
    }

    // The buffer of `known` that the last tile did not use.
    __device__ auto &remainder(int64_t first)
    {
        return known[first / SIZE % 2];
    }

    // remainder <- B - (the tiles left of the diagonal) X
    //
    // The tiles' terms are added up in double. A long sum of floats would round anew for each b,
    // and that noise, unlike the fixed error of the factors, is beyond a Krylov method's reach.
    __device__ void subtract_known(const system<T> &sys, int64_t first, int64_t first_col,
                                   const mailbox_slot<T> *unknowns)
    {
        const int share = threadIdx.x % SHARERS;
        const int64_t i = min(first + threadIdx.x / SHARERS, sys.t.rows - 1);
        wide total[COLS];

#pragma unroll
        for (int c = 0; c < COLS; c++)
            total[c] = convert<wide>(
                share == 0 && first_col + c < sys.b.cols ? sys.b(i, first_col + c) : T{});
        for (int64_t j = 0; j < first; j += SIZE) {
            auto &x = known[j / SIZE % 2];
            constexpr int CHAINS = COLS == 1 ? 2 : 1;
            T tile[PER_THREAD];
            T sum[COLS][CHAINS] = {};
#pragma unroll
            for (int r = 0; r < PER_THREAD; r++)
                tile[r] = sys.t(i, j + share + r * SHARERS);
            collect(unknowns + j * COLS, j + SIZE == first, x);
            __syncthreads();
#pragma unroll
            for (int r = 0; r < PER_THREAD; r++)
#pragma unroll
                for (int c = 0; c < COLS; c++)
                    sum[c][r % CHAINS] =
                        minus_product(sum[c][r % CHAINS], tile[r], x[share + r * SHARERS][c]);
#pragma unroll
            for (int c = 0; c < COLS; c++)
                total[c] = total[c] +
                           convert<wide>(CHAINS == 1 ? sum[c][0] : sum[c][0] + sum[c][CHAINS - 1]);
        }
#pragma unroll
        for (int c = 0; c < COLS; c++) {
#pragma unroll
            for (int distance = 1; distance < SHARERS; distance *= 2)
                total[c] = total[c] + from_lane(total[c], lane_id() ^ distance);
            if (share == 0)
                remainder(first)[threadIdx.x / SHARERS][c] = convert<T>(total[c]);
        }
    }

    __device__ void solve_diagonal(const system<T> &sys, int64_t first, int64_t col,
                                   mailbox_slot<T> *unknowns)
    {
        T x[ROWS];

#pragma unroll
        for (int s = 0; s < ROWS; s++)
            x[s] = remainder(first)[s * WARP + lane_id()][warp_id()];
#pragma unroll
        for (int s = 0; s < ROWS; s++) {
            const int row = s * WARP + lane_id();
            diagonal[s].substitute(sys.unit, s, x);
            unknowns[first * COLS + warp_id() * SIZE + row].post(x[s], POSTED);
            if (first + row < sys.t.rows && col < sys.b.cols)
                sys.b(first + row, col) = x[s];
        }
    }
};

// Each group has a mailbox slot for each of its unknowns, in whole tiles.
template <class T, int COLS>
__global__ void __launch_bounds__(THREADS, COLS == 1 ? 3 : 2)
    trsv(system<T> sys, unsigned groups, mailbox_slot<T> *unknowns, unsigned *tickets)
{
    __shared__ trsv_block<T, COLS> solver;

    if (threadIdx.x == 0)
        solver.ticket = atomicAdd(tickets, 1);
    __syncthreads();

    const int64_t first = int64_t{solver.ticket / groups} * solver.SIZE;
    const int64_t first_col = int64_t{solver.ticket % groups} * COLS;
    unknowns += first_col * (gridDim.x / groups) * solver.SIZE;
    solver.load_diagonal(sys, first);
    solver.subtract_known(sys, first, first_col, unknowns);
    __syncthreads();
    if (warp_id() < COLS)
        solver.solve_diagonal(sys, first, first_col + warp_id(), unknowns);
}

} // namespace gpu::triangles
