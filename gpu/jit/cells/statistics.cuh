// A pass of statistics. A thread takes cells a whole launch apart, and keeps their statistics in
// registers. A block merges those of its threads, and the host those of the blocks.
#pragma once

#include "jit/cells/cell.cuh"

struct running_statistics {
    int count = 0;
    real lowest = __int_as_float(0x7f800000), highest = -__int_as_float(0x7f800000);
    real sum = 0, squares = 0;

    SHARED void add(real x)
    {
        const real number = isnan(x) ? 0 : x;

        count += !isnan(x);
        lowest = fmin(lowest, x);
        highest = fmax(highest, x);
        sum += number;
        squares += number * number;
    }
};

__device__ __noinline__ void merge_block(cell_statistics own, cell_statistics *to)
{
    __shared__ cell_statistics shares[THREADS];

    shares[threadIdx.x] = own;
    for (int half = THREADS / 2; half > 0; half /= 2) {
        __syncthreads();
        if (threadIdx.x < half)
            merge_statistics(&shares[threadIdx.x], shares[threadIdx.x + half]);
    }
    if (threadIdx.x == 0)
        *to = shares[0];
    __syncthreads(); // the next call may overwrite the shares
}

extern "C" __global__ void __launch_bounds__(THREADS)
    pass_kernel(const __grid_constant__ kernel_arguments args)
{
    running_statistics own[RESULTS];

    for (integer i = blockIdx.x * THREADS + threadIdx.x; i < args.cells; i += gridDim.x * THREADS) {
        real results[RESULTS];
        cell at = {args};
        cell_number rest = i;

        UNROLLED
        for (int axis = 2; axis >= 0; axis--)
            if (!IS_FLAT[axis]) {
                at.index[axis] = rest % args.extent[axis];
                rest /= args.extent[axis];
            }
        pass_results(at, cell_outputs{nullptr, results});
        UNROLLED
        for (int k = 0; k < RESULTS; k++)
            own[k].add(results[k]);
    }
    UNROLLED
    for (int k = 0; k < RESULTS; k++)
        merge_block(
            {double(own[k].count), own[k].lowest, own[k].highest, own[k].sum, own[k].squares},
            args.partials + blockIdx.x * RESULTS + k);
}
