// A small triangle, and few right-hand sides, for which latency is all that counts.
#pragma once

#include "permutation.cuh"
#include "trsm/slab.cuh"

namespace gpu::triangles
{

// A warp holds one right-hand side in registers, while the block passes the triangle through shared
// memory a slab at a time.
template <class T>
class column_thread
{
  public:
    using slab_type = slab<T, BANDS<T>>;

    __device__ explicit column_thread(const system<T> &sys) : sys(sys)
    {
        slab_type::fetch(sys, 0, 0, held);
    }

    __device__ void load()
    {
        for_each_unknown([&](int r, int i) { x[r] = sys.b(i, j); });
    }

    // The same after row exchanges, of which those with rows below the triangle are completed.
    __device__ void load_exchanged(const permutation<THREADS> &moves)
    {
        T sinking[BANDS<T>];

        for_each_unknown([&](int r, int i) {
            x[r] = sys.b(moves.from[i], j);
            sinking[r] = sys.b(moves.from[THREADS + i], j);
        });
        __syncwarp();
        for_each_unknown([&](int r, int i) {
            if (moves.from[THREADS + i] != moves.to[THREADS + i])
                sys.b(moves.to[THREADS + i], j) = sinking[r];
        });
    }

    __device__ void solve(slab_type &part)
    {
#pragma unroll
        for (int s = 0; s < BANDS<T>; s++) {
            if (s * WARP >= sys.t.rows)
                break;
            part.store(sys, s, held);
            __syncthreads();
            if (s + 1 < BANDS<T>)
                slab_type::fetch(sys, 0, s + 1, held);
            part.substitute(sys.unit, s, x);
            __syncthreads(); // the next slab overwrites this one
        }
        for_each_unknown([&](int r, int i) { sys.b(i, j) = x[r]; });
    }

  private:
    template <class Visit>
    __device__ void for_each_unknown(Visit visit) const
    {
#pragma unroll
        for (int r = 0; r < BANDS<T>; r++)
            if (r * WARP + lane_id() < sys.t.rows && j < sys.b.cols)
                visit(r, r * WARP + lane_id());
    }

    const system<T> &sys;
    const int64_t j = int64_t{blockIdx.x} * WARPS + warp_id();
    T x[BANDS<T>] = {};
    T held[slab_type::PER_THREAD];
};

// With `pivots`, B has all the rows that they may name, and is exchanged first.
template <class T>
__global__ void __launch_bounds__(THREADS, 2)
    solve_columns(const __grid_constant__ system<T> sys, const int64_t *pivots, int64_t offset)
{
    __shared__ union {
        permutation<THREADS> moves;
        typename column_thread<T>::slab_type part;
    } shared;
    column_thread<T> thread(sys);

    if (pivots != nullptr) {
        shared.moves.plan(pivots, sys.t.rows, offset, sys.b.rows, THREADS);
        thread.load_exchanged(shared.moves);
        __syncthreads();
    } else {
        thread.load();
    }
    thread.solve(shared.part);
}

} // namespace gpu::triangles
