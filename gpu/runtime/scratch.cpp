// Device memory that operations keep for themselves.
#include "backend/table.h"
#include "runtime/context.h"
#include "runtime/state.h"
#include "tuning.h"

#include <new>

namespace gpu
{

namespace
{

// cudaFree waits for the device, so no queued kernel still uses the memory.
void release(state &gpu, scratch &slot)
{
    if (slot.data != nullptr)
        (void)cudaFree(slot.data);
    gpu.allocated -= slot.bytes;
    slot = {};
}

// A graph may point to the memory, which then stays until a trim. Returns the size to take instead:
// growing by no less than a half bounds the sum of all that stays.
int64_t outgrow(state &gpu, scratch &slot, int64_t bytes)
{
    if (!gpu.was_captured || slot.data == nullptr) {
        release(gpu, slot);
        return bytes;
    }
    try {
        gpu.outgrown.push_back(slot);
    } catch (const std::bad_alloc &) {
        backend_fail(&gpu, STRIA_OUT_OF_MEMORY, "out of host memory");
    }
    bytes = greatest(bytes, slot.bytes + slot.bytes / 2);
    slot = {};
    return bytes;
}

void release_expendable(state &gpu)
{
    release(gpu, gpu.int8_scratch);
    gpu.expendable = 0;
}

bool exceeds_budget(const state &gpu, int64_t bytes)
{
    return gpu.budget != 0 && gpu.allocated + bytes > gpu.budget;
}

void *try_allocating(int64_t bytes)
{
    void *data = nullptr;

    if (cudaMalloc(&data, bytes) == cudaSuccess)
        return data;
    (void)cudaGetLastError();
    return nullptr;
}

} // namespace

void *reserve_scratch(queue q, scratch_id id, int64_t bytes)
{
    state &gpu = state_of(q.backend);
    scratch &slot = queue_state_of(q).scratches[id];

    if (slot.bytes >= bytes)
        return slot.data;
    bytes = outgrow(gpu, slot, bytes);

    const bool is_too_much = exceeds_budget(gpu, bytes - gpu.expendable);
    void *data = is_too_much ? nullptr : allocate_device_memory(gpu, bytes);
    if (data == nullptr) {
        backend_fail(
            &gpu, STRIA_OUT_OF_MEMORY, "out of GPU memory: %.4g MiB of scratch space exceed %s",
            static_cast<double>(bytes) / (1 << 20), is_too_much ? "the budget" : "what is free");
        return nullptr;
    }
    slot = {data, bytes};
    gpu.allocated += bytes;
    return data;
}

void *allocate_device_memory(state &gpu, int64_t bytes)
{
    if (gpu.expendable > 0 && exceeds_budget(gpu, bytes))
        release_expendable(gpu);

    void *data = try_allocating(bytes);
    if (data != nullptr || gpu.expendable == 0)
        return data;
    release_expendable(gpu);
    return try_allocating(bytes);
}

// Once a graph points to it, it is no longer expendable.
void grow_expendable(state &gpu)
{
    scratch &slot = gpu.int8_scratch;

    if (slot.bytes < gpu.int8.bytes) {
        const int64_t unused = gpu.ops->free_bytes(&gpu) - tuning::unused_bytes;
        const int64_t in_budget =
            gpu.budget != 0 ? gpu.budget - gpu.allocated + gpu.expendable : unused;
        const int64_t bytes = least(gpu.int8.bytes, least(unused, in_budget));

        if (bytes > slot.bytes) {
            if (gpu.expendable > 0)
                release_expendable(gpu);
            (void)outgrow(gpu, slot, bytes);
            slot.data = try_allocating(bytes);
            slot.bytes = slot.data != nullptr ? bytes : 0;
            gpu.allocated += slot.bytes;
            gpu.expendable = slot.bytes;
        }
        gpu.int8.bytes = least(gpu.int8.bytes, slot.bytes);
    }
    if (is_capturing(gpu))
        gpu.expendable = 0;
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
        for (scratch &slot : each.scratches)
            release(gpu, slot);
    release_expendable(gpu);
    for (scratch &slot : gpu.outgrown)
        release(gpu, slot);
    gpu.outgrown.clear();
    gpu.was_captured = false;
}

} // namespace gpu
