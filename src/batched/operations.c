#include "batched/operations.h"

#include "backend/queue.h"

int64_t largest_item(queue q, stria_type type)
{
    return q.backend->ops->batched->largest_size(q.backend, type);
}

void solve_items(queue q, batched_job job)
{
    if (!start_operation(q, job.a.count > 0, WORK_PANEL))
        return;
    q.backend->ops->batched->solve(q, &job);
    finish_operation(q);
}

void solve_tridiagonal(queue q, tridiagonal_job job)
{
    if (!start_operation(q, job.x.count > 0 && job.x.rows > 0 && job.x.cols > 0, WORK_PANEL))
        return;
    q.backend->ops->batched->tridiagonal(q, &job);
    finish_operation(q);
}

void potrf_items(queue q, batch a, int32_t *info)
{
    if (!start_operation(q, a.count > 0, WORK_PANEL))
        return;
    q.backend->ops->batched->potrf(q, &a, info);
    finish_operation(q);
}

void postprocess(queue q, postprocess_job task)
{
    if (!start_operation(q, task.a.count > 0, WORK_OTHER))
        return;
    q.backend->ops->batched->postprocess(q, &task);
    finish_operation(q);
}

void retry_items(queue q, retry_job job)
{
    if (!start_operation(q, job.failures > 0, WORK_PANEL))
        return;
    q.backend->ops->batched->retry(q, &job);
    finish_operation(q);
}

void count_failures(queue q, const int32_t *info, int64_t count, failure_keys *found,
                    int32_t *failed)
{
    if (!start_operation(q, count > 0, WORK_OTHER))
        return;
    q.backend->ops->batched->count_failures(q, info, count, found, failed);
    finish_operation(q);
}

void getrf_side_by_side(queue q, batch a, int64_t *pivots, bool pivoting)
{
    if (!start_operation(q, a.count > 0, WORK_PANEL))
        return;
    q.backend->ops->batched->side_by_side->getrf(q, &a, pivots, pivoting);
    finish_operation(q);
}

void getrs_side_by_side(queue q, bool transposed, batch lu, const int64_t *pivots, batch x)
{
    if (!start_operation(q, x.count > 0 && x.cols > 0, WORK_PANEL))
        return;
    q.backend->ops->batched->side_by_side->getrs(q, transposed, &lu, pivots, &x);
    finish_operation(q);
}

void copy_items(queue q, batch from, batch to, bool square)
{
    if (!start_operation(q, from.count > 0 && from.rows > 0 && from.cols > 0, WORK_OTHER))
        return;
    q.backend->ops->batched->copy(q, &from, &to, square);
    finish_operation(q);
}
