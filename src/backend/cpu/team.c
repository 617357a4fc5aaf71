#include "backend/cpu/team.h"

#include <omp.h>
#include <pthread.h>

static void dismiss_threads(void)
{
    (void)omp_pause_resource_all(omp_pause_soft);
}

/* After fork(), GNU OpenMP would wait for ever for threads that only the parent has. Dismissed
 * beforehand, they start again on either side when they are needed. */
__attribute__((constructor)) static void survive_fork(void)
{
    (void)pthread_atfork(dismiss_threads, NULL, NULL);
}

int team_size(int64_t work, int64_t share)
{
    if (work < 2 * share || omp_in_parallel())
        return 1;
    return (int)least(work / share, omp_get_max_threads());
}

void team_run(int threads, int64_t count, int64_t grain, task_fn *task, const void *job)
{
    if (threads == 1 || count <= grain) {
        task(job, between(0, count), 0);
        return;
    }

    const int64_t step = pieces(pieces(count, grain), 4 * (int64_t)threads) * grain;
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int64_t begin = 0; begin < count; begin += step)
        task(job, between(begin, least(begin + step, count)), omp_get_thread_num());
}
