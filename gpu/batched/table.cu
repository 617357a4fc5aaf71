// The table of backend/batched.h, and the choice of a kernel for each size.
#include "batched/batched.h"
#include "batched/potrf.h"
#include "launch.cuh"
#include "runtime/context.h"

namespace gpu::batched
{

namespace
{

int64_t largest_size(backend *self, stria_type type)
{
    return largest_for_blocks(state_of(self), type);
}

template <class T>
void solve_class(const launch &call)
{
    const batch &a = call.job.a;

    if (a.sizes == nullptr && a.rows > 0 && a.rows <= tuning::largest_for_threads(sizeof(T)))
        solve_by_threads<T>(call);
    else if (call.sizes.upto <= tuning::largest_for_lanes)
        solve_by_lanes<T>(call);
    else
        solve_by_blocks<T>(call);
}

// Items of unequal sizes take one launch for each power of two, so that an item's own size decides
// its kernel.
void queue_solve(state &gpu, cudaStream_t stream, const batched_job &job)
{
    const int last = static_cast<int>(least(job.a.rows, largest_size(&gpu, job.a.type)));
    size_class sizes = {-1, job.a.sizes != nullptr ? std::min(8, last) : last};

    for (; sizes.above < last; sizes = {sizes.upto, std::min(2 * sizes.upto, last)})
        with_type(job.a.type, [&](auto zero) {
            solve_class<decltype(zero)>({gpu, stream, job, sizes});
        });
    check(&gpu, cudaGetLastError(), "a batch");
}

void solve(queue q, const batched_job *job)
{
    queue_solve(state_of(q.backend), stream_of(q), *job);
}

// Scratch memory is shared among calls, so only the back end's own queue may use it.
bool solve_directly(backend *self, const stria_options *options, const batched_job *job)
{
    state &gpu = state_of(self);
    const int64_t n = job->a.rows;

    gpu.portable = options->portable_kernels != 0;
    if (!is_context_current(gpu))
        return false;
    if (n > tuning::largest_for_lanes &&
        (n > largest_size(self, job->a.type) ||
         (!job->factored && blocks_need_scratch(gpu, job->a.type, n))))
        return false;
    queue_solve(gpu, static_cast<cudaStream_t>(options->stream), *job);
    return true;
}

void reserve(backend *self)
{
    reserve_shares(state_of(self), INT64_MAX, 1);
}

} // namespace

const batched_ops table = {largest_size,   solve, tridiagonal,    potrf_items, postprocess,  retry,
                           count_failures, copy,  solve_directly, reserve,     &side_by_side};

} // namespace gpu::batched
