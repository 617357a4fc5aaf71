// A small triangle, and few right-hand sides, for which latency is all that counts.
#pragma once

#include "trsm/slab.cuh"

namespace gpu::triangles
{

// A warp holds one right-hand side in registers, while the block passes the triangle through shared
// memory a slab at a time.
template <class T>
__global__ void __launch_bounds__(THREADS, 2) solve_columns(system<T> sys)
{
    using slab_type = slab<T, BANDS<T>>;
    __shared__ slab_type part;
    const int64_t j = int64_t{blockIdx.x} * WARPS + warp_id();
    T x[BANDS<T>] = {};
    T held[slab_type::PER_THREAD];
    const auto for_each_unknown = [&](auto visit) {
#pragma unroll
        for (int r = 0; r < BANDS<T>; r++)
            if (r * WARP + lane_id() < sys.b.rows && j < sys.b.cols)
                visit(x[r], sys.b(r * WARP + lane_id(), j));
    };

    slab_type::fetch(sys, 0, 0, held);
    for_each_unknown([](T &own, T &stored) { own = stored; });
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
    for_each_unknown([](T &own, T &stored) { stored = own; });
}

} // namespace gpu::triangles
