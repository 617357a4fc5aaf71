// The post-processing of backend/postprocess.h, copies, and the count of failures.
#include "batched/groups.cuh"

#include "backend/postprocess.h"

namespace
{

constexpr int THREADS = 256, MOST_THREADS = 1024;

template <stria_type TYPE>
__global__ void __launch_bounds__(MOST_THREADS)
    postprocess_items(const __grid_constant__ postprocess_job task, int size)
{
    const int groups = blockDim.x / size;

    for (int64_t t = int64_t{blockIdx.x} * groups + threadIdx.x / size; t < task.a.count;
         t += int64_t{gridDim.x} * groups)
        postprocess_item({static_cast<int>(threadIdx.x % size), size}, &task, TYPE, t);
}

// `found` starts as zeros. Failures are rare, so only they touch it.
__global__ void find_failures(const int32_t *info, int count, failure_keys *found, int32_t *failed)
{
    using word = unsigned long long;
    word first = 0;
    word gravest = 0;

    for (int t = blockIdx.x * THREADS + threadIdx.x; t < count; t += gridDim.x * THREADS) {
        if (info[t] == 0)
            continue;

        const word place = atomicAdd(reinterpret_cast<word *>(&found->count), 1);
        if (failed != nullptr)
            failed[place] = t;
        first = max(first, word{failure_key(0, t, info[t])});
        gravest = max(gravest, word{failure_key(gravity_of(info[t]), t, info[t])});
    }
    if (first != 0) {
        atomicMax(reinterpret_cast<word *>(&found->first), first);
        atomicMax(reinterpret_cast<word *>(&found->gravest), gravest);
    }
}

// A thread copies an element, and neighbouring threads read neighbours.
template <class T>
__global__ void copy_items(const __grid_constant__ batch from, const __grid_constant__ batch to,
                           bool square)
{
    const int64_t elements = from.rows * from.cols;
    const bool across = from.col_stride <= from.row_stride;

    for (int64_t index = int64_t{blockIdx.x} * THREADS + threadIdx.x; index < from.count * elements;
         index += int64_t{gridDim.x} * THREADS) {
        const int64_t t = index / elements;
        const int64_t n = size_of(&from, t);
        const int64_t place = index - t * elements;
        const int64_t line = place / (across ? from.cols : from.rows);
        const int64_t i = across ? line : place - line * from.rows;
        const int64_t j = across ? place - line * from.cols : line;
        if (i < n && (!square || j < n))
            gpu::batched::item_at<T>(to, t, n)(i, j) = gpu::batched::item_at<T>(from, t, n)(i, j);
    }
}

} // namespace

namespace gpu::batched
{

void postprocess(queue q, const postprocess_job *task)
{
    constexpr std::array kernels = {postprocess_items<STRIA_FLOAT>, postprocess_items<STRIA_DOUBLE>,
                                    postprocess_items<STRIA_COMPLEX_FLOAT>,
                                    postprocess_items<STRIA_COMPLEX_DOUBLE>};
    const group_shape shape = groups_for(task->a.rows, MOST_THREADS);

    kernels[task->a.type - STRIA_FLOAT]<<<grid_size(shape.blocks_for(task->a.count)), shape.threads,
                                          0, stream_of(q)>>>(*task, shape.size);
    check_launch(q, "checking a batch");
}

void count_failures(queue q, const int32_t *info, int64_t count, failure_keys *found,
                    int32_t *failed)
{
    const int64_t blocks = least(pieces(count, THREADS), 8 * state_of(q.backend).multiprocessors);

    if (!check(q.backend, cudaMemsetAsync(found, 0, sizeof *found, stream_of(q)), "a batch"))
        return;
    find_failures<<<blocks, THREADS, 0, stream_of(q)>>>(info, count, found, failed);
    check_launch(q, "counting a batch's failures");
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
