// It has a file to itself, as the driver compiles PTX a whole file at a time.
#include "runtime/context.h"

namespace gpu
{

namespace
{

__global__ void do_nothing() {}

} // namespace

cudaError_t load_first_kernel()
{
    cudaFuncAttributes attributes{};

    return cudaFuncGetAttributes(&attributes, do_nothing);
}

} // namespace gpu
