#include "backend/cpu/threads.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/tuning.h"

#include <cblas.h>

/* Only a program that uses OpenMP has it. */
int omp_in_parallel(void) __attribute__((weak));

static thread_pool *pool_of(backend *self)
{
    cpu_backend *cpu = cpu_of(self);

    if (pool_size(cpu->pool) != cpu->threads) {
        stop_threads(self);
        cpu->pool = create_pool(cpu->threads, 1e-6 * AWAKE_MICROSECONDS);
    }
    return cpu->pool;
}

void stop_threads(backend *self)
{
    destroy_pool(cpu_of(self)->pool);
    cpu_of(self)->pool = NULL;
}

void review_thread_count(backend *self)
{
    cpu_backend *cpu = cpu_of(self);

    if (!cpu->cores)
        cpu->cores = usable_cores();
    if (omp_in_parallel && omp_in_parallel())
        cpu->threads = 1;
    else
        cpu->threads = (int)greatest(least(openblas_get_num_threads(), cpu->cores), 1);
}

int thread_count(queue q)
{
    return cpu_of(q.backend)->threads;
}

int threads_for(queue q, int64_t work, int64_t share)
{
    if (q.id == QUEUE_PANEL)
        share *= THREAD_LOOK_AHEAD;
    return work < 2 * share ? 1 : (int)least(work / share, thread_count(q));
}

void parallel_for(queue q, int threads, int64_t count, int64_t grain, task_fn *task,
                  const void *job)
{
    const loop_priority priority = q.id == QUEUE_PANEL ? PRIORITY_HIGH : PRIORITY_NORMAL;

    pool_run(threads > 1 && count > grain ? pool_of(q.backend) : NULL,
             (parallel_loop){task, job, count, grain, threads, priority,
                             cpu_of(q.backend)->runners[q.id]});
}

void parallel_pair(backend *self, task_fn *task, const void *job)
{
    pool_run(cpu_of(self)->threads > 1 ? pool_of(self) : NULL,
             (parallel_loop){task, job, .count = 2, .grain = 1, .threads = 2, PRIORITY_OUTER, 0});
}
