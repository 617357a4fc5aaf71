// Finding the structure of a matrix, and completing a Hermitian one.
#include "backend/structure.h"
#include "launch.cuh"
#include "operations.h"
#include "warp.cuh"

namespace gpu
{

namespace
{

constexpr int THREADS = 256;
constexpr int BATCH = 4; // loads in flight for each thread
constexpr int SIDE = 16;

// A thread takes an entry. Only blocks on a diagonal come here, which stay in the cache.
template <class T>
__global__ void __launch_bounds__(SIDE *SIDE) mirror_entries(matrix<T> a)
{
    const int64_t i = int64_t{blockIdx.x} * SIDE + threadIdx.x;
    const int64_t j = int64_t{blockIdx.y} * SIDE + threadIdx.y;

    if (i <= j && j < a.cols)
        a(i, j) = i == j ? from_parts<T>(real_part(a(i, i)), 0) : conjugate(a(j, i));
}

__device__ void add_to_totals(uint64_t (&sums)[STRUCTURE_SUMS], unsigned long long *totals)
{
#pragma unroll
    for (int k = 0; k < STRUCTURE_SUMS; k++) {
        for (int distance = WARP / 2; distance > 0; distance /= 2)
            sums[k] += __shfl_xor_sync(ALL_LANES, sums[k], distance);
        if (lane_id() == 0)
            atomicAdd(&totals[k], sums[k]);
    }
}

// A block takes whole lines in turn, with its threads along them.
template <class T>
__global__ void __launch_bounds__(THREADS)
    sum_lines(matrix<T> lines, bool are_rows, int64_t row, int64_t col, unsigned long long *totals)
{
    uint64_t sums[STRUCTURE_SUMS] = {};

    for (int64_t j = blockIdx.x; j < lines.cols; j += gridDim.x)
        for (int64_t first = threadIdx.x; first < lines.rows; first += BATCH * THREADS) {
            T held[BATCH];
#pragma unroll
            for (int r = 0; r < BATCH; r++)
                held[r] = lines(min(first + r * THREADS, lines.rows - 1), j);
#pragma unroll
            for (int r = 0; r < BATCH; r++)
                if (const int64_t i = first + r * THREADS; i < lines.rows)
                    add_to_structure(sums, real_part(held[r]), imaginary_part(held[r]),
                                     PARTS<T> == 2, row + (are_rows ? j : i),
                                     col + (are_rows ? i : j));
        }
    add_to_totals(sums, totals);
}

} // namespace

void mirror_lower(queue q, view a)
{
    const unsigned tiles = pieces(a.rows, SIDE);

    with_type(a.type, [&](auto zero) {
        mirror_entries<<<dim3(tiles, tiles), dim3(SIDE, SIDE), 0, stream_of(q)>>>(
            matrix<decltype(zero)>(a));
    });
    check_launch(q, "mirroring a triangle");
}

void sum_structure(queue q, view a, int64_t row, int64_t col, view sums)
{
    const view lines = runs_down(a) ? a : transposed(a);
    const unsigned blocks =
        least(pieces(lines.cols, BATCH), 8 * state_of(q.backend).multiprocessors);

    with_type(a.type, [&](auto zero) {
        sum_lines<<<blocks, THREADS, 0, stream_of(q)>>>(
            matrix<decltype(zero)>(lines), !runs_down(a), row, col,
            static_cast<unsigned long long *>(sums.data));
    });
    check_launch(q, "looking for structure");
}

} // namespace gpu
