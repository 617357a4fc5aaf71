// Sums over a sparse matrix. A group of threads in one warp shares the edges of a receiver.
#pragma once

struct edge {
    const kernel_arguments &args;
    int receiver, sender;
    integer number;

    SHARED real received(int i) const
    {
        return args.read(i, receiver);
    }
    SHARED real sent(int i) const
    {
        return args.read(i, sender);
    }
    SHARED real weight(int) const
    {
        return __ldg(static_cast<const real *>(args.links.weights) + number);
    }
    SHARED real uniform(int i) const
    {
        return args.uniforms[i];
    }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    pass_kernel(const __grid_constant__ kernel_arguments args)
{
    const int receiver = blockIdx.x * (THREADS / args.group) + threadIdx.x / args.group;
    const int member = threadIdx.x % args.group;
    const bool is_present = receiver < args.cells;
    const integer end = is_present ? args.links.starts[receiver + 1] : 0;
    real sums[RESULTS] = {};

    for (integer e = is_present ? args.links.starts[receiver] + member : 0; e < end;
         e += args.group)
        pass_results(edge{args, receiver, __ldg(args.links.senders + e), e},
                     pair_totals{sums, true});
    UNROLLED
    for (int i = 0; i < RESULTS; i++) {
        for (int distance = args.group / 2; distance > 0; distance /= 2)
            sums[i] += __shfl_xor_sync(~0U, sums[i], distance);
        if (is_present && member == 0)
            args.write(i, receiver, sums[i]);
    }
}
