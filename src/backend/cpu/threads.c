#include "backend/cpu/threads.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/tuning.h"

#include <cblas.h>
#include <stdlib.h>

/* Only a program that uses OpenMP has it. */
int omp_in_parallel(void) __attribute__((weak));

/* The count that OpenBLAS starts with depends on how it was built, and on what OpenMP had bound by
 * then. Only a change to it, by openblas_set_num_threads(), tells what the program wants. */
static int first_blas_threads;

__attribute__((constructor)) static void note_blas_threads(void)
{
    first_blas_threads = openblas_get_num_threads();
}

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

/* The first of a list such as "4,2", or 0. */
static int count_in(const char *variable)
{
    const char *text = getenv(variable);

    return text ? (int)least(greatest(strtoll(text, NULL, 10), 0), MOST_THREADS) : 0;
}

/* OpenBLAS's variables, in its order. */
static int blas_limit(void)
{
    static const char *const variables[] = {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS",
                                            "OMP_NUM_THREADS"};

    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++)
        if (count_in(variables[i]))
            return count_in(variables[i]);
    return MOST_THREADS;
}

static int default_count(cpu_backend *cpu)
{
    if (!cpu->cores) {
        cpu->cores = usable_cores();
        cpu->stated_threads = count_in("STRIA_NUM_THREADS");
        cpu->blas_limit = blas_limit();
    }
    if (omp_in_parallel && omp_in_parallel())
        return 1;
    if (cpu->stated_threads)
        return cpu->stated_threads;

    const int blas_threads = openblas_get_num_threads();
    return (int)least(cpu->cores, blas_threads == first_blas_threads ? cpu->blas_limit
                                                                     : greatest(blas_threads, 1));
}

int wanted_threads(backend *self, const stria_options *options)
{
    return options->threads ? (int)options->threads : default_count(cpu_of(self));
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

static loop_priority priority_of(queue q)
{
    return q.id == QUEUE_PANEL ? PRIORITY_HIGH : PRIORITY_NORMAL;
}

void parallel_for(queue q, int threads, int64_t count, int64_t grain, task_fn *task,
                  const void *job)
{
    pool_run(threads > 1 && count > grain ? pool_of(q.backend) : NULL,
             (parallel_loop){task, job, count, grain, threads, priority_of(q),
                             cpu_of(q.backend)->runners[q.id]});
}

void parallel_wavefront(queue q, int threads, int64_t blocks, step_fn *take_step, block_fn *revisit,
                        const void *job)
{
    run_wavefront(threads > 1 ? pool_of(q.backend) : NULL,
                  (wavefront){take_step, revisit, job, blocks, threads, priority_of(q),
                              cpu_of(q.backend)->runners[q.id]});
}

void parallel_pair(backend *self, task_fn *task, const void *job)
{
    pool_run(cpu_of(self)->threads > 1 ? pool_of(self) : NULL,
             (parallel_loop){task, job, .count = 2, .grain = 1, .threads = 2, PRIORITY_OUTER, 0});
}

void start_idle_loop(backend *self, int64_t count, task_fn *task, const void *job)
{
    thread_pool *pool = cpu_of(self)->threads > 1 ? pool_of(self) : NULL;

    if (pool)
        pool_start(pool, (parallel_loop){task, job, count, 1, pool_size(pool), PRIORITY_IDLE, 0});
}

void finish_idle_loop(backend *self)
{
    if (pool_size(cpu_of(self)->pool) > 1)
        pool_finish(cpu_of(self)->pool, PRIORITY_IDLE);
}
