// Moving matrices between the host and the device.
//
// The driver stages pageable memory on one thread, at a seventh of the link's rate. Large transfers
// therefore go through our own pinned buffers, which several threads fill or empty.
#include "operations.h"
#include "tuning.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>
#include <sched.h>
#include <thread>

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
        std::memcpy(static_cast<char *>(to.data) + j * pitch(to),
                    static_cast<const char *>(from.data) + j * pitch(from), column_bytes(from));
}

// A transfer cut into tiles that each fit a relay. Threads take the tiles in turn.
class tiled_transfer
{
  public:
    tiled_transfer(view host, view device, transfer_direction direction, cudaStream_t stream)
        : host(host), device(device), direction(direction), stream(stream),
          height(least(host.rows, tuning::relay_bytes / element_size(host))),
          width(tuning::relay_bytes / element_size(host) / height), down(pieces(host.rows, height)),
          count(down * pieces(host.cols, width))
    {
    }

    // One thread's share. While one relay is on the link, the thread works on the other.
    void work(int ordinal, const relay *pair)
    {
        note(cudaSetDevice(ordinal));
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

    view relayed(int64_t index, const relay &via) const
    {
        const view part = tile(host, index);
        return packed(via.data, part.type, part.rows, part.cols);
    }

    void start(int64_t index, const relay &via)
    {
        if (direction == TO_BACKEND) {
            copy_on_host(tile(host, index), relayed(index, via));
            note(copy_async(relayed(index, via), tile(device, index), stream));
        } else {
            note(copy_async(tile(device, index), relayed(index, via), stream));
        }
        note(cudaEventRecord(via.idle, stream));
    }

    void finish(int64_t index, const relay &via)
    {
        note(cudaEventSynchronize(via.idle));
        if (direction == TO_HOST && error == cudaSuccess)
            copy_on_host(relayed(index, via), tile(host, index));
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

size_t thread_count(int64_t bytes)
{
    cpu_set_t usable;
    const int cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;

    return least(least(cores, tuning::relay_threads), bytes / (2 * tuning::relay_bytes));
}

// Pinned memory may be scarce. Fewer relays than asked for only slow the transfer.
void grow_relays(state &gpu, size_t count)
{
    gpu.relays.reserve(count);
    while (gpu.relays.size() < count) {
        relay made;
        if (cudaMallocHost(&made.data, tuning::relay_bytes) != cudaSuccess ||
            cudaEventCreateWithFlags(&made.idle, cudaEventDisableTiming) != cudaSuccess) {
            (void)cudaFreeHost(made.data);
            (void)cudaGetLastError();
            return;
        }
        gpu.relays.push_back(made);
    }
}

// False if there are no relays to be had.
bool transfer_by_relay(queue q, view host, view device, transfer_direction direction)
{
    state &gpu = state_of(q.backend);
    const size_t wanted = thread_count(column_bytes(host) * host.cols);
    tiled_transfer job(host, device, direction, stream_of(q));
    std::vector<std::thread> helpers;

    try {
        grow_relays(gpu, 2 * wanted);
        for (size_t i = 1; i < std::min(wanted, gpu.relays.size() / 2); i++)
            helpers.emplace_back(&tiled_transfer::work, &job, gpu.ordinal, &gpu.relays[2 * i]);
    } catch (const std::exception &) { // the threads that did start take all the tiles
    }
    if (gpu.relays.size() < 2)
        return false;
    job.work(gpu.ordinal, gpu.relays.data());
    for (std::thread &helper : helpers)
        helper.join();
    check(&gpu, job.result(), "a transfer");
    return true;
}

bool is_large_and_pageable(view host)
{
    cudaPointerAttributes where{};

    return column_bytes(host) * host.cols >= tuning::relayed_bytes &&
           cudaPointerGetAttributes(&where, host.data) == cudaSuccess &&
           where.type == cudaMemoryTypeUnregistered;
}

} // namespace

void transfer(queue q, view from, view to, transfer_direction direction)
{
    const view host = direction == TO_BACKEND ? from : to;
    const view device = direction == TO_BACKEND ? to : from;

    if (!is_large_and_pageable(host) || !transfer_by_relay(q, host, device, direction))
        check(q.backend, copy_async(from, to, stream_of(q)), "a transfer");
    check(q.backend, cudaStreamSynchronize(stream_of(q)), "queued work");
}

void release_relays(state &gpu)
{
    for (const relay &each : gpu.relays) {
        (void)cudaFreeHost(each.data);
        (void)cudaEventDestroy(each.idle);
    }
    gpu.relays.clear();
}

} // namespace gpu
