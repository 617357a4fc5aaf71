// The register kernel for real types. The complex ones have their own file, to compile beside it.
#include "operations.h"
#include "panel/registers.cuh"

namespace gpu
{

void factor_real_in_registers(queue q, const panel_job &job, panel_shape shape)
{
    if (is_single(job.a.type))
        factor_as<float>(q, job, shape);
    else
        factor_as<double>(q, job, shape);
}

// Asked of a variant that fills a multiprocessor, so that the answer holds for all of them.
int largest_cluster()
{
    using thread = panel_thread_of<double, 4, cluster_exchange>;
    const auto kernel = factor_in_registers<double, thread>;
    const panel_launch launch(kernel, sizeof(thread::shared_memory), LARGEST_CLUSTER, true,
                              nullptr);
    cudaFuncAttributes compiled{};
    int blocks = 0;

    // Code that was compiled for an older GPU has no cluster instructions.
    if (!HAVE_ASYNC_STORES || cudaFuncGetAttributes(&compiled, kernel) != cudaSuccess ||
        compiled.ptxVersion < 90 ||
        cudaOccupancyMaxPotentialClusterSize(&blocks, kernel, &launch.config) != cudaSuccess)
        blocks = 0;
    (void)cudaGetLastError();
    return std::min(blocks, LARGEST_CLUSTER);
}

} // namespace gpu
