// <stria/small.h> in a kernel of your own, with a thread for each cell. There is nothing to link.
#include "reactions.h"

#include <cstdio>
#include <vector>

constexpr int CELLS = 3 << 16, THREADS = 128;

__global__ void react_everywhere(double *left)
{
    const int i = blockIdx.x * THREADS + threadIdx.x;
    left[i] = react(0.06 * (i + 1) / CELLS);
}

int main()
{
    std::vector<double> left(CELLS);
    double *on_gpu = nullptr;

    if (cudaMalloc(&on_gpu, CELLS * sizeof(double)) != cudaSuccess) {
        std::puts("this example needs a GPU");
        return 77;
    }
    react_everywhere<<<CELLS / THREADS, THREADS>>>(on_gpu);
    if (cudaMemcpy(left.data(), on_gpu, CELLS * sizeof(double), cudaMemcpyDeviceToHost) !=
        cudaSuccess)
        return 1;
    for (int i = 1; i <= 3; i++)
        std::printf("rate %.2f leaves %.3f\n", 0.02 * i, left[i * CELLS / 3 - 1]);
    cudaFree(on_gpu);
    return 0;
}
