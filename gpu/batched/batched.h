// The kernels behind the table of backend/batched.h, and the sizes at which each is used.
#pragma once

#include "backend/batched.h"
#include "runtime/state.h"

namespace gpu::batched
{

extern const batched_ops table;
extern const side_by_side_ops side_by_side;

// The items of a job that one launch takes: those with above < n <= upto.
struct size_class {
    int above, upto;
};

struct launch {
    state &gpu;
    cudaStream_t stream;
    const batched_job &job;
    size_class sizes;
};

// The three families of kernels. Each type has a file that compiles them.
template <class T>
void solve_by_threads(const launch &call);
template <class T>
void solve_by_lanes(const launch &call);
template <class T>
void solve_by_blocks(const launch &call);

// The largest item that a block can take, and whether items of `n` rows need scratch memory.
int largest_for_blocks(const state &gpu, stria_type type);
bool blocks_need_scratch(const state &gpu, stria_type type, int n);

void tridiagonal(queue q, const tridiagonal_job *job);
void postprocess(queue q, const postprocess_job *task);
void retry(queue q, const retry_job *job);
void count_failures(queue q, const int32_t *info, int64_t count, failure_keys *found,
                    int32_t *failed);
void copy(queue q, const batch *from, const batch *to, bool square);

// Scratch memory for up to `wanted` workers, as many as the limits allow and at least one. It stays
// where it is until the back end is trimmed, as a captured graph may point to it.
struct shares {
    void *data;
    int64_t count; // 0 on failure
};
shares reserve_shares(state &gpu, int64_t wanted, int64_t bytes_each);
void release_shares(state &gpu);

// Measured on an H200 with CUDA 13.0.
namespace tuning
{

// A thread holds an item for as long as it fits in registers.
constexpr int largest_for_threads(int64_t element_bytes)
{
    return element_bytes == 16 ? 5 : 8;
}

constexpr int largest_for_lanes = 32, most_block_threads = 512;

// A block keeps its matrix in shared memory if this many blocks then fit on a multiprocessor.
constexpr int fewest_shared_tiles = 6;

constexpr int64_t scratch_bytes = 256 << 20;
constexpr int tridiagonal_threads_per_multiprocessor = 1024;

// A line keeps its checkpoints in shared memory if they take no more than this.
constexpr int64_t shared_checkpoint_bytes = 432;

} // namespace tuning

} // namespace gpu::batched
