/* The post-processing of backend/postprocess.h, the retry of backend/retry.h, copies, and the count
 * of failures. A group is one thread. */
#include "backend/cpu/batched/kernels.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "backend/cpu/tuning.h"

#include <string.h>

typedef struct thread_group {
    int rank, size;
} thread_group;

static double group_max(thread_group all, double x)
{
    (void)all;
    return x;
}

static double group_sum(thread_group all, double x)
{
    (void)all;
    return x;
}

static void group_sync(thread_group all)
{
    (void)all;
}

#include "backend/postprocess.h"
#include "backend/retry.h"

static void share_items(queue q, const batch *a, task_fn *task, const void *job)
{
    const int64_t elements = least(a->count, 1 << 24) * least(a->rows * a->cols, 1 << 24);

    cpu_catch_up(q.backend);
    parallel_for(q, threads_for(q, elements, THREAD_ELEMENTS), a->count, 1, task, job);
}

static void postprocess_items(const void *job, span range, int thread)
{
    const postprocess_job *task = job;
    const thread_group alone = {0, 1};

    (void)thread;
    for (int64_t t = range.begin; t < range.end; t++) {
        if (task->a.type == STRIA_FLOAT)
            postprocess_item(alone, task, STRIA_FLOAT, t);
        else if (task->a.type == STRIA_DOUBLE)
            postprocess_item(alone, task, STRIA_DOUBLE, t);
        else if (task->a.type == STRIA_COMPLEX_FLOAT)
            postprocess_item(alone, task, STRIA_COMPLEX_FLOAT, t);
        else
            postprocess_item(alone, task, STRIA_COMPLEX_DOUBLE, t);
    }
}

void cpu_postprocess(queue q, const postprocess_job *task)
{
    share_items(q, &task->a, postprocess_items, task);
}

static void retry_shares(const void *shared, span range, int thread)
{
    const retry_job *job = shared;
    const thread_group alone = {0, 1};

    (void)thread;
    for (int64_t group = range.begin; group < range.end; group++) {
        if (job->a.type == STRIA_FLOAT)
            retry_share(alone, job, STRIA_FLOAT, group);
        else if (job->a.type == STRIA_DOUBLE)
            retry_share(alone, job, STRIA_DOUBLE, group);
        else if (job->a.type == STRIA_COMPLEX_FLOAT)
            retry_share(alone, job, STRIA_COMPLEX_FLOAT, group);
        else
            retry_share(alone, job, STRIA_COMPLEX_DOUBLE, group);
    }
}

void cpu_retry(queue q, const retry_job *job)
{
    const int64_t n = job->largest + 8;
    const int threads = threads_for(q, job->failures * n * n * n, BATCH_THREAD_PRODUCTS);

    cpu_catch_up(q.backend);
    parallel_for(q, threads, job->groups, 1, retry_shares, job);
}

void cpu_count_failures(queue q, const int32_t *info, int64_t count, failure_keys *found,
                        int32_t *failed)
{
    failure_keys keys = {0};
    int32_t any = 0;

    cpu_catch_up(q.backend);
    for (int64_t t = 0; t < count; t++)
        any |= info[t];
    for (int64_t t = 0; any && t < count; t++) {
        if (info[t] == 0)
            continue;

        const uint64_t key = failure_key(gravity_of(info[t]), t, info[t]);
        if (failed)
            failed[keys.count] = (int32_t)t;
        if (keys.count++ == 0)
            keys.first = failure_key(0, t, info[t]);
        keys.gravest = key > keys.gravest ? key : keys.gravest;
    }
    *found = keys;
}

typedef struct copy_job {
    const batch *from, *to;
    bool square;
} copy_job;

static inline void copy_elements(view from, view to, int64_t bytes)
{
    for (int64_t j = 0; j < from.cols; j++)
        for (int64_t i = 0; i < from.rows; i++)
            memcpy((char *)to.data + (i * to.row_stride + j * to.col_stride) * bytes,
                   (char *)from.data + (i * from.row_stride + j * from.col_stride) * bytes,
                   (size_t)bytes);
}

static void copy_range(const void *shared, span range, int thread)
{
    const copy_job *job = shared;
    const int64_t bytes = (int64_t)stria_type_size(job->from->type);

    (void)thread;
    for (int64_t t = range.begin; t < range.end; t++) {
        const int64_t n = size_of(job->from, t);
        const view to = item_of(job->to, t, n, bytes);
        view from = item_of(job->from, t, n, bytes);

        from.cols = job->square ? n : from.cols;
        if (bytes == 4)
            copy_elements(from, to, 4);
        else if (bytes == 8)
            copy_elements(from, to, 8);
        else
            copy_elements(from, to, 16);
    }
}

void cpu_copy_items(queue q, const batch *from, const batch *to, bool square)
{
    share_items(q, from, copy_range, &(copy_job){from, to, square});
}
