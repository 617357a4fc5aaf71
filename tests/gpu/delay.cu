#include "delay.h"

namespace
{

constexpr int blocks = 16;
constexpr int block_size = 256;
constexpr int64_t cycles_per_millisecond = 1500000;

// A few blocks hold all elements, which leaves the GPU free to run anything that does not wait.
__global__ void wait_then_copy(double *to, const double *from, int64_t count, int64_t cycles)
{
    const int64_t start = clock64();

    while (clock64() - start < cycles)
        __nanosleep(1000);
    for (int64_t i = blockIdx.x * block_size + threadIdx.x; i < count; i += blocks * block_size)
        to[i] = from[i];
}

} // namespace

cudaError_t copy_late(double *to, const double *from, int64_t count, int milliseconds,
                      cudaStream_t stream)
{
    wait_then_copy<<<blocks, block_size, 0, stream>>>(to, from, count,
                                                      milliseconds * cycles_per_millisecond);
    return cudaGetLastError();
}
