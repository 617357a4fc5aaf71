/* The table of backend/batched.h: each entry shares its items among the threads. */
#include "backend/cpu/batched/kernels.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"

extern const dense_kernel VARIANT_NAMES(dense_kernel);
extern const tridiagonal_kernel VARIANT_NAMES(tridiagonal_kernel);

enum { LINE_BYTES = 128 };

typedef struct shared_job {
    const void *kernel, *job;
    char *thread_scratch;
    int64_t workspace_bytes;
} shared_job;

static void solve_range(const void *shared, span range, int thread)
{
    const shared_job *s = shared;
    ((const dense_kernel *)s->kernel)
        ->run(s->job, range, s->thread_scratch + thread * s->workspace_bytes);
}

static void solve_lines(const void *shared, span range, int thread)
{
    const shared_job *s = shared;
    ((const tridiagonal_kernel *)s->kernel)
        ->run(s->job, range, s->thread_scratch + thread * s->workspace_bytes);
}

/* Runs `task` on `count` systems that each cost `products`. */
static void share(queue q, task_fn *task, shared_job s, int64_t count, int64_t products)
{
    const int64_t work = least(count, 1 << 24) * least(products, 1 << 24);
    const int threads = count > MOST_LANES ? threads_for(q, work, BATCH_THREAD_PRODUCTS) : 1;

    cpu_catch_up(q.backend);
    s.workspace_bytes = round_up(s.workspace_bytes, LINE_BYTES);

    const int64_t bytes = s.workspace_bytes * (threads > 1 ? thread_count(q) : 1);
    s.thread_scratch = cpu_scratch(q, bytes);
    if (!s.thread_scratch)
        backend_fail(q.backend, STRIA_OUT_OF_MEMORY,
                     "out of host memory for a batch's scratch space: %.4g MiB needed",
                     (double)bytes / (1 << 20));
    else if (threads > 1)
        parallel_for(q, threads, count, MOST_LANES, task, &s);
    else
        task(&s, between(0, count), 0);
}

static int64_t largest_size(backend *self, stria_type type)
{
    (void)self, (void)type;
    return LARGEST_ITEM;
}

static void solve(queue q, const batched_job *job)
{
    static const dense_kernel *const kernels[][SCALAR_TYPES] = VARIANTS(dense_kernel);
    const dense_kernel *kernel = kernels[cpu_of(q.backend)->level][scalar_index(job->a.type)];
    const int64_t n = least(job->a.rows, LARGEST_ITEM) + 2;

    share(q, solve_range, (shared_job){kernel, job, NULL, kernel->workspace_bytes(job)},
          job->a.count, n * n * (n / 3 + job->x.cols));
}

static void tridiagonal(queue q, const tridiagonal_job *job)
{
    static const tridiagonal_kernel *const kernels[][SCALAR_TYPES] = VARIANTS(tridiagonal_kernel);
    const tridiagonal_kernel *kernel = kernels[cpu_of(q.backend)->level][scalar_index(job->x.type)];

    share(q, solve_lines, (shared_job){kernel, job, NULL, kernel->workspace_bytes(job)},
          job->x.count * job->x.cols, 16 * job->x.rows);
}

typedef struct potrf_job {
    const batch *a;
    int32_t *info;
} potrf_job;

static void factor_range(const void *shared, span range, int thread)
{
    const shared_job *s = shared;
    const potrf_job *job = s->job;

    for (int64_t t = range.begin; t < range.end; t++) {
        const int64_t n = size_of(job->a, t);
        view item = item_of(job->a, t, n, (int64_t)stria_type_size(job->a->type));
        int64_t info = has_bad_size(job->a, t) ? STRIA_ITEM_BAD_SIZE : 0;

        item.cols = n;
        view local = scratch_layout(item);
        local.data = s->thread_scratch + thread * s->workspace_bytes;
        if (n > 0)
            info = ((const cpu_kernels *)s->kernel)->potrf(item, local);
        if (job->info)
            job->info[t] = (int32_t)info;
    }
}

static void potrf(queue q, const batch *a, int32_t *info)
{
    const view local = scratch_layout(shape_of(a->type, a->rows + 1, a->rows + 1));
    potrf_job job = {.a = a};

    job.info = info;
    share(q, factor_range,
          (shared_job){kernels_for(q, local), &job, NULL,
                       local.col_stride * local.cols * element_size(local)},
          a->count, local.rows * local.rows * (local.rows / 6 + 8));
}

const batched_ops cpu_batched_ops = {
    .largest_size = largest_size,
    .solve = solve,
    .tridiagonal = tridiagonal,
    .potrf = potrf,
    .postprocess = cpu_postprocess,
    .retry = cpu_retry,
    .count_failures = cpu_count_failures,
    .copy = cpu_copy_items,
};
