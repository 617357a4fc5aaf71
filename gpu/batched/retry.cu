// The retry of backend/retry.h. Each group of threads has a workspace in global memory, and takes
// one failed item after another.
#include "batched/groups.cuh"

#include "backend/retry.h"

namespace gpu::batched
{

namespace
{

template <stria_type TYPE>
__global__ void __launch_bounds__(tuning::most_block_threads)
    retry_items(const __grid_constant__ retry_job job, int size)
{
    const int64_t group = (int64_t{blockIdx.x} * blockDim.x + threadIdx.x) / size;

    if (group < job.groups)
        retry_share({static_cast<int>(threadIdx.x % size), size}, &job, TYPE, group);
}

} // namespace

void retry(queue q, const retry_job *job)
{
    constexpr std::array kernels = {retry_items<STRIA_FLOAT>, retry_items<STRIA_DOUBLE>,
                                    retry_items<STRIA_COMPLEX_FLOAT>,
                                    retry_items<STRIA_COMPLEX_DOUBLE>};
    const group_shape shape = groups_for(job->largest, tuning::most_block_threads);

    kernels[job->a.type -
            STRIA_FLOAT]<<<shape.blocks_for(job->groups), shape.threads, 0, stream_of(q)>>>(
        *job, shape.size);
    check_launch(q, "retrying a batch");
}

} // namespace gpu::batched
