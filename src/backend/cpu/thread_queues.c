/* The queue of a thread is that of a back end of its own, which has no other thread. */
#include "backend/thread_queues.h"

#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "backend/cpu/tuning.h"

#include <stdlib.h>

/* The portable level leaves large products to OpenBLAS, which has threads of its own. */
int64_t wavefront_width(const backend *engine, view a)
{
    if (engine->device != STRIA_DEVICE_CPU || ((const cpu_backend *)engine)->level == SIMD_PORTABLE)
        return 0;
    if (!is_column_major(a) || a.cols < WAVEFRONT_LEAST_COLUMNS ||
        a.rows * a.cols < WAVEFRONT_LEAST_ELEMENTS || bytes_in(a) > WAVEFRONT_MOST_BYTES)
        return 0;
    if (a.rows >= TALL_WAVEFRONT_FROM * a.cols && a.cols <= WIDE_STRIPE)
        return TALL_WAVEFRONT_STRIPE;
    return a.cols >= WIDE_WAVEFRONT_FROM ? WIDE_WAVEFRONT_STRIPE : WAVEFRONT_STRIPE;
}

void release_thread_queues(backend *self)
{
    cpu_backend *cpu = cpu_of(self);

    for (int i = 0; i < cpu->worker_count; i++)
        cpu_trim(&cpu->workers[i].base);
    free(cpu->workers);
    cpu->workers = NULL;
    cpu->worker_count = 0;
}

static bool has_thread_queues(cpu_backend *cpu)
{
    if (cpu->worker_count == cpu->threads)
        return true;
    release_thread_queues(&cpu->base);
    cpu->workers = calloc((size_t)cpu->threads, sizeof *cpu->workers);
    for (; cpu->workers && cpu->worker_count < cpu->threads; cpu->worker_count++)
        cpu->workers[cpu->worker_count] =
            (cpu_backend){.base = {.ops = cpu->base.ops, .device = STRIA_DEVICE_CPU},
                          .level = cpu->level,
                          .kernels = cpu->kernels,
                          .block_bytes = cpu->block_bytes,
                          .threads = 1};
    return cpu->workers;
}

typedef struct columns_job {
    column_tasks tasks;
    int64_t cols, block_width;
    int64_t lacking; /* columns by which the first block is narrower */
    queue q;
    cpu_backend *workers; /* NULL if there is only `q` */
} columns_job;

static queue own_queue(const columns_job *job, int thread)
{
    return job->workers ? (queue){&job->workers[thread].base, QUEUE_UPDATE} : job->q;
}

static span columns_of(const columns_job *job, int64_t block)
{
    const int64_t begin = block * job->block_width - job->lacking;

    return between(greatest(begin, 0), least(begin + job->block_width, job->cols));
}

static void take_step(const void *shared, int64_t block, int64_t step, int thread)
{
    const columns_job *job = shared;

    job->tasks.take_step(job->tasks.job, own_queue(job, thread), columns_of(job, block),
                         columns_of(job, step));
}

static void revisit(const void *shared, int64_t block, int thread)
{
    const columns_job *job = shared;

    job->tasks.revisit(job->tasks.job, own_queue(job, thread), columns_of(job, block));
}

/* The calling thread's operations go into the profile, and the others' do not. */
static void pass_profile(cpu_backend *from, cpu_backend *to)
{
    to->base.profiler = from->base.profiler;
    to->stamps = from->stamps;
    to->stamp_capacity = from->stamp_capacity;
}

static void gather_errors(cpu_backend *cpu)
{
    for (cpu_backend *own = cpu->workers; own < cpu->workers + cpu->worker_count; own++)
        if (own->base.status != STRIA_OK) {
            backend_fail(&cpu->base, own->base.status, "%s", own->base.message);
            own->base.status = STRIA_OK;
        }
}

void wavefront_over_columns(queue q, view a, int64_t width, column_tasks tasks)
{
    cpu_backend *cpu = cpu_of(q.backend);
    const int64_t stripes = pieces(a.cols, width);
    const int64_t threads = least(
        threads_for((queue){q.backend, QUEUE_UPDATE}, a.rows * a.cols, THREAD_STRIPE_ELEMENTS),
        stripes);
    const int64_t in_a_block =
        least(greatest(stripes / (threads * BLOCKS_PER_THREAD), 1), STRIPES_PER_BLOCK);
    /* The last block has the most steps. At half the width it keeps its thread no longer than the
     * others are busy. */
    const int64_t blocks = pieces(stripes + in_a_block / 2, in_a_block);
    const int64_t lacking = blocks * in_a_block - in_a_block / 2 - stripes;
    columns_job job = {tasks, a.cols, in_a_block * width, lacking * width, .q = q};

    cpu_catch_up(q.backend);
    if (q.backend->status != STRIA_OK)
        return;
    if (threads > 1 && has_thread_queues(cpu)) {
        job.workers = cpu->workers;
        pass_profile(cpu, job.workers);
    }
    parallel_wavefront(q, job.workers ? (int)threads : 1, blocks, take_step, revisit, &job);
    if (job.workers) {
        pass_profile(job.workers, cpu);
        gather_errors(cpu);
    }
}
