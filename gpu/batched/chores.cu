// The chores of backend/chores.h, and copies. A crew is a part of a warp, or for large items a
// block.
#include "batched/items.cuh"

namespace
{

struct crew {
    int rank, size;
};

__device__ double crew_worst(crew all, double x);

} // namespace

#include "backend/chores.h"

namespace
{

using gpu::WARP;

constexpr int THREADS = 256;

__device__ double crew_worst(crew all, double x)
{
    __shared__ double of_warp[THREADS / WARP];
    const int lanes = min(all.size, WARP);
    const unsigned members = gpu::ALL_LANES >> (WARP - lanes) << (gpu::lane_id() / lanes * lanes);

    for (int distance = lanes / 2; distance > 0; distance /= 2)
        x = worse_of(x, __shfl_xor_sync(members, x, distance));
    if (all.size <= WARP)
        return x;
    __syncthreads(); // the last results have been read
    if (gpu::lane_id() == 0)
        of_warp[gpu::warp_id()] = x;
    __syncthreads();
    for (const double other : of_warp)
        x = worse_of(x, other);
    return x;
}

template <stria_type TYPE>
__global__ void __launch_bounds__(THREADS) do_chores(const __grid_constant__ chore task, int size)
{
    const int crews = THREADS / size;

    for (int64_t t = int64_t{blockIdx.x} * crews + threadIdx.x / size; t < task.a.count;
         t += int64_t{gridDim.x} * crews)
        do_chore_for_item({static_cast<int>(threadIdx.x % size), size}, &task, TYPE, t);
}

// A thread copies an element.
template <class T>
__global__ void copy_items(const __grid_constant__ batch from, const __grid_constant__ batch to,
                           bool square)
{
    const int64_t elements = from.rows * from.cols;

    for (int64_t index = int64_t{blockIdx.x} * THREADS + threadIdx.x; index < from.count * elements;
         index += int64_t{gridDim.x} * THREADS) {
        const int64_t t = index / elements;
        const int64_t n = size_of(&from, t);
        const int64_t i = index % elements % from.rows;
        const int64_t j = index % elements / from.rows;
        if (i < n && (!square || j < n))
            gpu::batched::item_at<T>(to, t, n)(i, j) = gpu::batched::item_at<T>(from, t, n)(i, j);
    }
}

} // namespace

namespace gpu::batched
{

void do_chore(queue q, const chore *task)
{
    constexpr std::array kernels = {do_chores<STRIA_FLOAT>, do_chores<STRIA_DOUBLE>,
                                    do_chores<STRIA_COMPLEX_FLOAT>,
                                    do_chores<STRIA_COMPLEX_DOUBLE>};
    int size = task->a.rows > 4 * WARP ? THREADS : 1;

    while (size < least(task->a.rows / 2, WARP))
        size *= 2;
    kernels[task->a.type - STRIA_FLOAT]<<<grid_size(pieces(task->a.count, THREADS / size)), THREADS,
                                          0, stream_of(q)>>>(*task, size);
    check_launch(q, "checking a batch");
}

void copy(queue q, const batch *from, const batch *to, bool square)
{
    const unsigned blocks = grid_size(pieces(from->count * from->rows * from->cols, THREADS));

    with_type(from->type, [&](auto zero) {
        copy_items<decltype(zero)><<<blocks, THREADS, 0, stream_of(q)>>>(*from, *to, square);
    });
    check_launch(q, "copying a batch");
}

} // namespace gpu::batched
