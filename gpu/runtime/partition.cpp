// A panel's kernels have priority, but cannot start until blocks of the update have ended, and the
// cluster needs a whole group of multiprocessors to be free at once. So while the panels set the
// pace, the main queue moves to a green context that lacks one such group. Towards the end it also
// lets the small kernels between two panels go first, which would otherwise share multiprocessors
// with it.
//
// This only saves time. Where the toolkit or the driver has no green contexts, nothing changes.
#include "runtime/partition.h"

#include "gemm/tuning.h"
#include "runtime/context.h"
#include "runtime/driver.h"

#include <utility>

namespace gpu
{

namespace
{

#if CUDA_VERSION >= 12050

struct green_functions {
    void *library = driver().library;
    FROM_DRIVER(cuDevResourceGenerateDesc);
    FROM_DRIVER(cuDevSmResourceSplitByCount);
    FROM_DRIVER(cuDeviceGetDevResource);
    FROM_DRIVER(cuGreenCtxCreate);
    FROM_DRIVER(cuGreenCtxDestroy);
    FROM_DRIVER(cuGreenCtxStreamCreate); // the newest
};

void create_partition(state &gpu)
{
    const green_functions call;
    partition &made = gpu.beside_panels;
    CUdevResource all{};
    CUdevResource for_panels{};
    CUdevResource rest{};
    CUdevResourceDesc description = nullptr;
    unsigned groups = 1;

    if (call.cuGreenCtxStreamCreate != nullptr &&
        call.cuDeviceGetDevResource(gpu.ordinal, &all, CU_DEV_RESOURCE_TYPE_SM) == CUDA_SUCCESS &&
        call.cuDevSmResourceSplitByCount(&for_panels, &groups, &all, &rest,
                                         CU_DEV_SM_RESOURCE_SPLIT_MAX_POTENTIAL_CLUSTER_SIZE,
                                         gpu.cluster_blocks) == CUDA_SUCCESS &&
        rest.sm.smCount >= tuning::least_share_beside_panels * gpu.multiprocessors &&
        call.cuDevResourceGenerateDesc(&description, &rest, 1) == CUDA_SUCCESS &&
        call.cuGreenCtxCreate(&made.context, description, gpu.ordinal,
                              CU_GREEN_CTX_DEFAULT_STREAM) == CUDA_SUCCESS &&
        call.cuGreenCtxStreamCreate(&made.other_stream, made.context, CU_STREAM_NON_BLOCKING, 0) ==
            CUDA_SUCCESS)
        made.multiprocessors = static_cast<int>(rest.sm.smCount);
}

void destroy_context(CUgreenCtx_st *context)
{
    (void)green_functions().cuGreenCtxDestroy(context);
}

#else

void create_partition(state & /*gpu*/) {}

void destroy_context(CUgreenCtx_st * /*context*/) {}

#endif

// A graph would keep the context, which may be gone when it runs.
bool has_partition(state &gpu)
{
    if (gpu.cluster_blocks == 0 || gpu.portable || is_capturing(gpu))
        return false;
    if (!std::exchange(gpu.beside_panels.was_tried, true))
        create_partition(gpu);
    return gpu.beside_panels.multiprocessors > 0;
}

void follow(state &gpu, cudaStream_t later, cudaStream_t earlier)
{
    if (check(&gpu, cudaEventRecord(gpu.handover, earlier), "a record"))
        check(&gpu, cudaStreamWaitEvent(later, gpu.handover, 0), "a wait");
}

} // namespace

void make_way_for_panels(queue q, view remaining, gemm_kind kind)
{
    state &gpu = state_of(q.backend);
    partition &part = gpu.beside_panels;
    cudaStream_t &stream = queue_state_of(q).stream;
    const bool is_wanted =
        tuning::makes_way_for_panels(remaining, kind, part.is_in_use) && has_partition(gpu);

    if (is_wanted != part.is_in_use) {
        follow(gpu, part.other_stream, stream);
        std::swap(stream, part.other_stream);
        part.is_in_use = is_wanted;
    }
    if (is_wanted && tuning::size_of(remaining) <= tuning::update_waits_from)
        follow(gpu, stream, gpu.queues[QUEUE_PANEL].stream);
}

void destroy_partition(state &gpu)
{
    if (gpu.beside_panels.other_stream != nullptr)
        (void)cudaStreamDestroy(gpu.beside_panels.other_stream);
    if (gpu.beside_panels.context != nullptr)
        destroy_context(gpu.beside_panels.context);
}

} // namespace gpu
