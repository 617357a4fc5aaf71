// Scratch memory for batches. No block is freed to make room for a larger one, so each new block is
// a power of two, which bounds their sum.
#include "backend/table.h"
#include "batched/batched.h"

namespace gpu::batched
{

namespace
{

int64_t power_of_two_above(int64_t bytes)
{
    int64_t power = 1 << 20;

    while (power < bytes)
        power *= 2;
    return power;
}

// Allocates as much of `wanted` as the budget and the device allow, but at least `needed`.
scratch allocate_block(state &gpu, int64_t wanted, int64_t needed)
{
    const int64_t left = gpu.budget != 0 ? gpu.budget - gpu.allocated : INT64_MAX;

    for (int64_t bytes = least(power_of_two_above(wanted), left); bytes >= needed;
         bytes = bytes > needed ? greatest(bytes / 2, needed) : 0) {
        void *data = gpu.ops->allocate(&gpu, bytes);
        if (data != nullptr) {
            gpu.allocated += bytes;
            return {data, bytes};
        }
    }
    return {};
}

} // namespace

shares reserve_shares(state &gpu, int64_t wanted, int64_t bytes_each)
{
    const int64_t limit =
        gpu.budget != 0 ? least(gpu.budget / 4, tuning::scratch_bytes) : tuning::scratch_bytes;
    const int64_t bytes = greatest(least(wanted, limit / bytes_each), 1) * bytes_each;
    size_t used = 0;

    while (used < gpu.batch_scratches.size() && gpu.batch_scratches[used].data != nullptr)
        used++;

    scratch largest = used > 0 ? gpu.batch_scratches[used - 1] : scratch{};
    if (largest.bytes < bytes && used < gpu.batch_scratches.size()) {
        const scratch grown = allocate_block(gpu, bytes, greatest(bytes_each, 2 * largest.bytes));
        if (grown.data != nullptr)
            largest = gpu.batch_scratches[used] = grown;
    }
    if (largest.bytes < bytes_each)
        backend_fail(&gpu, STRIA_OUT_OF_MEMORY,
                     "out of GPU memory for a batch's scratch space: %.4g MiB needed",
                     static_cast<double>(bytes_each) / (1 << 20));
    return {largest.data, least(wanted, largest.bytes / bytes_each)};
}

void release_shares(state &gpu)
{
    for (scratch &block : gpu.batch_scratches) {
        if (block.data != nullptr)
            gpu.ops->release(&gpu, block.data);
        gpu.allocated -= block.bytes;
        block = {};
    }
}

} // namespace gpu::batched
