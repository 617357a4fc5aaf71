// A triangle of any size and one right-hand side, in one pass over the triangle.
#pragma once

#include "letter.cuh"
#include "triangle/slab.cuh"

namespace gpu::triangles
{

// A block owns SIZE rows. It subtracts the terms of each earlier block's unknowns as they are
// posted, with that tile already in registers; then one warp solves the diagonal tile and posts the
// result. Blocks take their rows by ticket, so those that one waits for have always started.
template <class T>
struct vector_solver {
    using wide = std::conditional_t<PARTS<T> == 1, double, complex<double>>;

    static constexpr int ROWS = BANDS<T> / 2;
    static constexpr int SIZE = ROWS * WARP;
    static constexpr int SHARERS = THREADS / SIZE; // neighbouring lanes that share a row
    static constexpr int PER_THREAD = SIZE / SHARERS;
    static constexpr uint32_t POSTED = 1;

    slab<T, ROWS> diagonal[ROWS];
    T known[2][SIZE];
    T remainder[SIZE];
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

    // remainder <- b - (the tiles left of the diagonal) x
    //
    // The tiles' terms are added up in double. A long sum of floats would round anew for each b,
    // and that noise, unlike the fixed error of the factors, is beyond a Krylov method's reach.
    __device__ void subtract_known(const system<T> &sys, int64_t first, const letter<T> *unknowns)
    {
        const int share = threadIdx.x % SHARERS;
        const int64_t i = min(first + threadIdx.x / SHARERS, sys.t.rows - 1);
        wide total = convert<wide>(share == 0 ? sys.b(i, 0) : T{});

        for (int64_t j = 0; j < first; j += SIZE) {
            T *x = known[j / SIZE % 2];
            T tile[PER_THREAD];
            T sum[2] = {};
#pragma unroll
            for (int r = 0; r < PER_THREAD; r++)
                tile[r] = sys.t(i, j + share + r * SHARERS);
            if (threadIdx.x < SIZE) {
                T posted;
                while (!unknowns[j + threadIdx.x].try_collect(&posted, POSTED))
                    if (j + SIZE < first) // leave the cache to the block that is next
                        __nanosleep(200);
                x[threadIdx.x] = posted;
            }
            __syncthreads();
#pragma unroll
            for (int r = 0; r < PER_THREAD; r++)
                sum[r % 2] = minus_product(sum[r % 2], tile[r], x[share + r * SHARERS]);
            total = total + convert<wide>(sum[0] + sum[1]);
        }
        for (int distance = 1; distance < SHARERS; distance *= 2)
            total = total + from_lane(total, lane_id() ^ distance);
        if (share == 0)
            remainder[threadIdx.x / SHARERS] = convert<T>(total);
    }

    __device__ void solve_diagonal(const system<T> &sys, int64_t first, letter<T> *unknowns) const
    {
        T x[ROWS];

#pragma unroll
        for (int s = 0; s < ROWS; s++)
            x[s] = remainder[s * WARP + lane_id()];
#pragma unroll
        for (int s = 0; s < ROWS; s++) {
            const int64_t i = first + s * WARP + lane_id();
            diagonal[s].substitute(sys.unit, s, x);
            if (i < sys.t.rows) {
                unknowns[i].post(x[s], POSTED);
                sys.b(i, 0) = x[s];
            }
        }
    }
};

template <class T>
__global__ void __launch_bounds__(THREADS, 3)
    solve_vector(system<T> sys, letter<T> *unknowns, unsigned *tickets)
{
    __shared__ vector_solver<T> solver;

    if (threadIdx.x == 0)
        solver.ticket = atomicAdd(tickets, 1);
    __syncthreads();

    const int64_t first = int64_t{solver.ticket} * solver.SIZE;
    solver.load_diagonal(sys, first);
    solver.subtract_known(sys, first, unknowns);
    __syncthreads();
    if (warp_id() == 0)
        solver.solve_diagonal(sys, first, unknowns);
}

} // namespace gpu::triangles
