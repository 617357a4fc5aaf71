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

void do_chore(queue q, chore task)
{
    if (!start_operation(q, task.a.count > 0, WORK_OTHER))
        return;
    q.backend->ops->batched->do_chore(q, &task);
    finish_operation(q);
}

void copy_items(queue q, batch from, batch to, bool square)
{
    if (!start_operation(q, from.count > 0 && from.rows > 0 && from.cols > 0, WORK_OTHER))
        return;
    q.backend->ops->batched->copy(q, &from, &to, square);
    finish_operation(q);
}
