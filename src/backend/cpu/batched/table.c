/* The table of backend/batched.h: each entry shares its items among the threads. */
#include "backend/cpu/batched/kernels.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/team.h"

extern const dense_kernel VARIANT_NAMES(dense_kernel);
extern const tridiagonal_kernel VARIANT_NAMES(tridiagonal_kernel);

enum { LINE_BYTES = 128 };

typedef struct shared_job {
    const void *kernel, *job;
    char *rooms;
    int64_t room_bytes;
} shared_job;

static void solve_range(const void *shared, span range, int thread)
{
    const shared_job *s = shared;
    ((const dense_kernel *)s->kernel)->run(s->job, range, s->rooms + thread * s->room_bytes);
}

static void solve_lines(const void *shared, span range, int thread)
{
    const shared_job *s = shared;
    ((const tridiagonal_kernel *)s->kernel)->run(s->job, range, s->rooms + thread * s->room_bytes);
}

/* Runs `task` on `count` systems that each cost `products`. */
static void share(queue q, task_fn *task, shared_job s, int64_t count, int64_t products)
{
    const int64_t work = least(count, 1 << 24) * least(products, 1 << 24);
    const int threads = count > MOST_LANES ? team_size(q, work, BATCH_THREAD_PRODUCTS) : 1;

    cpu_catch_up(q.backend);
    s.room_bytes = round_up(s.room_bytes, LINE_BYTES);

    const int64_t bytes = s.room_bytes * (threads > 1 ? team_capacity(q) : 1);
    s.rooms = cpu_scratch(q, bytes);
    if (!s.rooms)
        backend_fail(q.backend, STRIA_OUT_OF_MEMORY,
                     "out of host memory for a batch's scratch space: %.4g MiB needed",
                     (double)bytes / (1 << 20));
    else if (threads > 1)
        team_run(q, threads, count, MOST_LANES, task, &s);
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

    share(q, solve_range, (shared_job){kernel, job, NULL, kernel->room_bytes(job)}, job->a.count,
          n * n * (n / 3 + job->x.cols));
}

static void tridiagonal(queue q, const tridiagonal_job *job)
{
    static const tridiagonal_kernel *const kernels[][SCALAR_TYPES] = VARIANTS(tridiagonal_kernel);
    const tridiagonal_kernel *kernel = kernels[cpu_of(q.backend)->level][scalar_index(job->x.type)];

    share(q, solve_lines, (shared_job){kernel, job, NULL, kernel->room_bytes(job)},
          job->x.count * job->x.cols, 16 * job->x.rows);
}

const batched_ops cpu_batched_ops = {
    .largest_size = largest_size,
    .solve = solve,
    .tridiagonal = tridiagonal,
    .do_chore = cpu_do_chore,
    .copy = cpu_copy_items,
};
