// Device memory that operations keep for themselves.
#include "runtime/state.h"

#include <new>

namespace gpu
{

namespace
{

// cudaFree waits for the device, so no queued kernel still uses the memory.
void release(state &gpu, scratch &room)
{
    if (room.data != nullptr)
        (void)cudaFree(room.data);
    gpu.allocated -= room.bytes;
    room = {};
}

// A graph may point to the memory, which then stays until a trim. Returns the size to take instead:
// growing by no less than a half bounds the sum of all that stays.
int64_t outgrow(state &gpu, scratch &room, int64_t bytes)
{
    if (!gpu.was_captured || room.data == nullptr) {
        release(gpu, room);
        return bytes;
    }
    try {
        gpu.outgrown.push_back(room);
    } catch (const std::bad_alloc &) {
        backend_fail(&gpu, STRIA_OUT_OF_MEMORY, "out of host memory");
    }
    bytes = greatest(bytes, room.bytes + room.bytes / 2);
    room = {};
    return bytes;
}

} // namespace

void *reserve_scratch(queue q, scratch_id id, int64_t bytes)
{
    state &gpu = state_of(q.backend);
    scratch &room = queue_state_of(q).scratches[id];

    if (room.bytes >= bytes)
        return room.data;
    bytes = outgrow(gpu, room, bytes);
    if (gpu.budget != 0 && gpu.allocated + bytes > gpu.budget) {
        backend_fail(&gpu, STRIA_OUT_OF_MEMORY,
                     "out of GPU memory: %.4g MiB of scratch space exceed the budget",
                     static_cast<double>(bytes) / (1 << 20));
        return nullptr;
    }
    void *data = nullptr;
    if (!check(&gpu, cudaMalloc(&data, bytes), "allocating scratch space"))
        return nullptr;
    room = {data, bytes};
    gpu.allocated += bytes;
    return data;
}

void *zeroed_scratch(queue q, scratch_id id, int64_t bytes)
{
    void *data = reserve_scratch(q, id, bytes);

    if (data == nullptr ||
        !check(q.backend, cudaMemsetAsync(data, 0, bytes, stream_of(q)), "clearing scratch space"))
        return nullptr;
    return data;
}

// Like the queue's events it is outside the budget, which a plan may fill to the byte. A graph
// clears it for itself, and what is captured has not yet run.
unsigned *block_counter(queue q)
{
    void *&counter = queue_state_of(q).scratches[SCRATCH_COUNTER].data;
    const bool is_new = counter == nullptr;

    if (is_new && !check(q.backend, cudaMalloc(&counter, sizeof(unsigned)), "allocating a counter"))
        return nullptr;
    if ((is_new || state_of(q.backend).was_captured) &&
        !check(q.backend, cudaMemsetAsync(counter, 0, sizeof(unsigned), stream_of(q)),
               "clearing a counter"))
        return nullptr;
    return static_cast<unsigned *>(counter);
}

void release_scratch(state &gpu)
{
    for (queue_state &each : gpu.queues)
        for (scratch &room : each.scratches)
            release(gpu, room);
    for (scratch &room : gpu.outgrown)
        release(gpu, room);
    gpu.outgrown.clear();
    gpu.was_captured = false;
}

} // namespace gpu
