#include "batched/operations.h"

#include "backend/profiler.h"
#include "backend/queue.h"

static bool start(queue q, bool has_work, work_kind kind)
{
    if (failed(q) || !has_work)
        return false;
    if (q.backend->profiler)
        profiler_start(q, kind);
    return true;
}

static void finish(queue q)
{
    if (q.backend->profiler)
        profiler_finish(q);
}

int64_t largest_item(queue q, stria_type type)
{
    return q.backend->ops->batched->largest_size(q.backend, type);
}

void solve_items(queue q, batched_job job)
{
    if (!start(q, job.a.count > 0, WORK_PANEL))
        return;
    q.backend->ops->batched->solve(q, &job);
    finish(q);
}

void solve_tridiagonal(queue q, tridiagonal_job job)
{
    if (!start(q, job.x.count > 0 && job.x.rows > 0 && job.x.cols > 0, WORK_PANEL))
        return;
    q.backend->ops->batched->tridiagonal(q, &job);
    finish(q);
}

void do_chore(queue q, chore task)
{
    if (!start(q, task.a.count > 0, WORK_OTHER))
        return;
    q.backend->ops->batched->do_chore(q, &task);
    finish(q);
}

void copy_items(queue q, batch from, batch to, bool square)
{
    if (!start(q, from.count > 0 && from.rows > 0 && from.cols > 0, WORK_OTHER))
        return;
    q.backend->ops->batched->copy(q, &from, &to, square);
    finish(q);
}
