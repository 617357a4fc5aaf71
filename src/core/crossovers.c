/* The constants were measured on one kind of card, and are scaled from it by a model. */
#include "core/crossovers.h"

#include "base/span.h"
#include "core/tuning.h"

#include <math.h>

crossovers crossovers_of(hardware m)
{
    const double gpu =
        m.gpu_fp64_rate > 0 ? fmin(m.gpu_fp64_rate, TUNED_FP64_RATE) : TUNED_FP64_RATE;
    const double cpu = THREAD_FP64_RATE * (double)least(m.cpu_threads, MOST_USEFUL_THREADS);
    const double flops =
        m.gpu_is_started
            ? GPU_FLOPS_WARM
            : GPU_FLOPS_COLD * (double)least(m.cpu_threads, COLD_THREADS) / COLD_THREADS;

    /* Each operation on the GPU saves 1 / cpu - 1 / gpu seconds, towards a fixed cost. */
    const double slowness = (1 / cpu - 1 / TUNED_FP64_RATE) / (1 / cpu - 1 / gpu);

    /* Float factors save n^3 / gpu. Their cost lies between n^2, for the residuals, and a constant,
     * for the launches; so the crossover lies between the first power of the rate and its cube
     * root. */
    const double mixed_rows = MIXED_ROWS_GPU * sqrt(gpu / TUNED_FP64_RATE);

    return (crossovers){.gpu_flops = flops,
                        .gpu_fp64_flops = gpu > cpu ? flops * slowness : INFINITY,
                        .gpu_mixed_rows = llround(mixed_rows),
                        .gpu_split_rows =
                            gpu >= COMPUTE_CARD_FP64_RATE ? MIXED_ROWS_GPU : INT64_MAX};
}
