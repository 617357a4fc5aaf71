// Sums over a sparse matrix. A group of threads in one warp shares the edges of a receiver.
#pragma once

struct edge {
    const pass_job &job;
    int receiver, sender;
    integer number;

    SHARED real received(int i) const
    {
        return job.read(i, receiver);
    }
    SHARED real sent(int i) const
    {
        return job.read(i, sender);
    }
    SHARED real weight(int) const
    {
        return __ldg(static_cast<const real *>(job.links.weights) + number);
    }
    SHARED real uniform(int i) const
    {
        return job.uniforms[i];
    }
};

extern "C" __global__ void __launch_bounds__(THREADS)
    pass_kernel(const __grid_constant__ pass_job job)
{
    const int receiver = blockIdx.x * (THREADS / job.group) + threadIdx.x / job.group;
    const int member = threadIdx.x % job.group;
    const bool is_present = receiver < job.cells;
    const integer end = is_present ? job.links.starts[receiver + 1] : 0;
    real sums[RESULTS] = {};

    for (integer e = is_present ? job.links.starts[receiver] + member : 0; e < end; e += job.group)
        pass_results(edge{job, receiver, __ldg(job.links.senders + e), e}, totals{sums, true});
    UNROLLED
    for (int i = 0; i < RESULTS; i++) {
        for (int distance = job.group / 2; distance > 0; distance /= 2)
            sums[i] += __shfl_xor_sync(~0U, sums[i], distance);
        if (is_present && member == 0)
            job.write(i, receiver, sums[i]);
    }
}
