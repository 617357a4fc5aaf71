// Moving matrices between the host and the device.
//
// The driver stages pageable memory on one thread, at a seventh of the link's rate. Large transfers
// therefore go through our own pinned buffers, which several threads fill or empty.
#include "base/thread_pool.h"
#include "operations.h"
#include "runtime/context.h"
#include "tuning.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>

namespace gpu
{

namespace
{

int64_t pitch(view a)
{
    return leading_dimension(a) * element_size(a);
}

int64_t column_bytes(view a)
{
    return a.rows * element_size(a);
}

cudaError_t copy_async(view from, view to, cudaStream_t stream)
{
    const int64_t bytes = column_bytes(from);

    if (pitch(from) == bytes && pitch(to) == bytes)
        return cudaMemcpyAsync(to.data, from.data, bytes * from.cols, cudaMemcpyDefault, stream);
    if (greatest(pitch(from), pitch(to)) <= INT32_MAX) // the longest pitch that CUDA takes
        return cudaMemcpy2DAsync(to.data, pitch(to), from.data, pitch(from), bytes, from.cols,
                                 cudaMemcpyDefault, stream);

    cudaError_t error = cudaSuccess;
    for (int64_t j = 0; j < from.cols && error == cudaSuccess; j++)
        error = copy_async(column(from, j), column(to, j), stream);
    return error;
}

void copy_on_host(view from, view to)
{
    for (int64_t j = 0; j < from.cols; j++)
        // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a tile is never empty
        std::memcpy(static_cast<char *>(to.data) + j * pitch(to),
                    static_cast<const char *>(from.data) + j * pitch(from), column_bytes(from));
}

// A transfer cut into tiles that each fit a staging buffer. Threads take the tiles in turn.
class tiled_transfer
{
  public:
    tiled_transfer(view host, view device, transfer_direction direction, cudaStream_t stream)
        : host(host), device(device), direction(direction), stream(stream),
          height(least(host.rows, tuning::staging_bytes / element_size(host))),
          width(tuning::staging_bytes / element_size(host) / height),
          down(pieces(host.rows, height)), count(down * pieces(host.cols, width))
    {
    }

    // One thread's share. While one staging buffer is on the link, the thread works on the other.
    void work(const staging_buffer *pair)
    {
        int64_t in_flight = count;
        for (int turn = 0; error == cudaSuccess; turn ^= 1) {
            const int64_t index = next++;
            if (index < count)
                start(index, pair[turn]);
            if (in_flight < count)
                finish(in_flight, pair[turn ^ 1]);
            if (index >= count)
                return;
            in_flight = index;
        }
    }

    cudaError_t result() const
    {
        return error;
    }

  private:
    view tile(view a, int64_t index) const
    {
        const int64_t row = index % down * height;
        const int64_t col = index / down * width;
        return block(a, between(row, least(row + height, a.rows)),
                     between(col, least(col + width, a.cols)));
    }

    view staged(int64_t index, const staging_buffer &via) const
    {
        const view part = tile(host, index);
        return packed(via.data, part.type, part.rows, part.cols);
    }

    void start(int64_t index, const staging_buffer &via)
    {
        if (direction == TO_BACKEND) {
            copy_on_host(tile(host, index), staged(index, via));
            note(copy_async(staged(index, via), tile(device, index), stream));
        } else {
            note(copy_async(tile(device, index), staged(index, via), stream));
        }
        note(cudaEventRecord(via.idle, stream));
    }

    void finish(int64_t index, const staging_buffer &via)
    {
        note(cudaEventSynchronize(via.idle));
        if (direction != TO_BACKEND && error == cudaSuccess)
            copy_on_host(staged(index, via), tile(host, index));
    }

    void note(cudaError_t outcome)
    {
        if (outcome != cudaSuccess)
            error = outcome;
    }

    view host, device;
    transfer_direction direction;
    cudaStream_t stream;
    int64_t height, width, down, count;
    std::atomic<int64_t> next{0};
    std::atomic<cudaError_t> error{cudaSuccess};
};

// Pinned memory may be scarce. Fewer staging buffers than asked for only slow the transfer.
void grow_staging_buffers(state &gpu, size_t count)
{
    gpu.staging_buffers.reserve(count);
    while (gpu.staging_buffers.size() < count) {
        staging_buffer made;
        if (cudaMallocHost(&made.data, tuning::staging_bytes) != cudaSuccess ||
            cudaEventCreateWithFlags(&made.idle, cudaEventDisableTiming) != cudaSuccess) {
            (void)cudaFreeHost(made.data);
            (void)cudaGetLastError();
            return;
        }
        gpu.staging_buffers.push_back(made);
    }
}

// False if there are no staging buffers to be had.
bool staged_transfer(queue q, view host, view device, transfer_direction direction)
{
    state &gpu = state_of(q.backend);
    const int64_t wanted = least(least(usable_cores(), tuning::staging_threads),
                                 bytes_in(host) / (2 * tuning::staging_bytes));
    tiled_transfer tiles(host, device, direction, stream_of(q));
    const auto share = [&](int thread) {
        const on_device scope(gpu);
        tiles.work(&gpu.staging_buffers[2 * static_cast<size_t>(thread)]);
    };
    task_fn *task = [](const void *job, span /*range*/, int thread) {
        (*static_cast<decltype(share) *>(job))(thread);
    };

    try {
        grow_staging_buffers(gpu, 2 * wanted);
    } catch (const std::exception &) { // those that there are will do
    }

    const int threads = static_cast<int>(std::min<size_t>(wanted, gpu.staging_buffers.size() / 2));
    if (threads == 0)
        return false;
    thread_pool *pool = create_pool(threads, 0);
    pool_run(pool, {task, &share, threads, 1, threads, PRIORITY_NORMAL, 0});
    destroy_pool(pool);
    check(&gpu, tiles.result(), "a transfer");
    return true;
}

bool is_large_and_pageable(view host)
{
    cudaPointerAttributes where{};

    return column_bytes(host) * host.cols >= tuning::staged_from_bytes &&
           cudaPointerGetAttributes(&where, host.data) == cudaSuccess &&
           where.type == cudaMemoryTypeUnregistered;
}

} // namespace

void transfer(queue q, view from, view to, transfer_direction direction)
{
    const view host = direction == TO_BACKEND ? from : to;
    const view device = direction == TO_BACKEND ? to : from;

    if (!is_large_and_pageable(host) || !staged_transfer(q, host, device, direction))
        check(q.backend, copy_async(from, to, stream_of(q)), "a transfer");
    if (direction != TO_HOST_BY_SYNC)
        check(q.backend, cudaStreamSynchronize(stream_of(q)), "queued work");
}

void release_staging_buffers(state &gpu)
{
    for (const staging_buffer &each : gpu.staging_buffers) {
        (void)cudaFreeHost(each.data);
        (void)cudaEventDestroy(each.idle);
    }
    gpu.staging_buffers.clear();
}

} // namespace gpu
