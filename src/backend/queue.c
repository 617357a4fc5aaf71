#include "backend/queue.h"

bool start_operation(queue q, bool has_work, work_kind kind)
{
    if (failed(q) || !has_work)
        return false;
    if (q.backend->profiler)
        profiler_start(q, kind);
    return true;
}

void finish_operation(queue q)
{
    if (q.backend->profiler)
        profiler_finish(q);
}

void record_event(queue q, event_id event)
{
    q.backend->ops->record(q, event);
}

void wait_for_event(queue q, event_id event)
{
    q.backend->ops->wait(q, event);
}

void sync_queue(queue q)
{
    q.backend->ops->sync(q);
}

static void transfer(queue q, view from, view to, transfer_direction direction)
{
    if (!start_operation(q, !is_empty(from), WORK_OTHER))
        return;
    if (is_column_major(from) && is_column_major(to))
        q.backend->ops->transfer(q, from, to, direction);
    else
        q.backend->ops->transfer(q, transposed(from), transposed(to), direction);
    finish_operation(q);
}

void upload(queue q, view host, view to)
{
    transfer(q, host, to, TO_BACKEND);
}

void download(queue q, view from, view host)
{
    transfer(q, from, host, TO_HOST);
}

void copy_as(queue q, view from, view to, copy_mode mode)
{
    if (!start_operation(q, !is_empty(from), WORK_OTHER))
        return;
    q.backend->ops->copy(q, from, to, &mode);
    finish_operation(q);
}

void copy(queue q, view from, view to)
{
    copy_as(q, from, to, (copy_mode){0});
}

void transpose_in_place(queue q, view a)
{
    if (!start_operation(q, !is_empty(a), WORK_OTHER))
        return;
    q.backend->ops->transpose(q, a);
    finish_operation(q);
}

static void fill(queue q, view a, double on_diagonal)
{
    if (!start_operation(q, !is_empty(a), WORK_OTHER))
        return;
    q.backend->ops->fill(q, a, on_diagonal);
    finish_operation(q);
}

void set_zero(queue q, view a)
{
    fill(q, a, 0);
}

void set_identity(queue q, view a)
{
    fill(q, a, 1);
}

void factor_narrow_panel(queue q, view a, exchanges chosen, bool pivoting, view zero_pivot)
{
    if (!start_operation(q, !is_empty(a), WORK_PANEL))
        return;
    q.backend->ops->factor_panel(q, a, chosen, pivoting, zero_pivot);
    finish_operation(q);
}

void swap_rows(queue q, view a, exchanges chosen, swap_order order)
{
    if (is_empty(chosen.pivots) || !start_operation(q, !is_empty(a), WORK_SWAP))
        return;
    q.backend->ops->swap_rows(q, a, chosen, order);
    finish_operation(q);
}

void solve_small_triangle(queue q, triangle t, view b)
{
    if (!start_operation(q, !is_empty(b), WORK_TRIANGLE))
        return;
    q.backend->ops->solve_triangle(q, t, b);
    finish_operation(q);
}

void subtract_product(queue q, view a, view b, view c, product_kind kind)
{
    if (is_empty(a) || !start_operation(q, !is_empty(c), WORK_PRODUCT))
        return;
    q.backend->ops->subtract_product(q, a, b, c, kind);
    finish_operation(q);
}

void column_norms(queue q, view a, norm_request request)
{
    if (!start_operation(q, !is_empty(a), WORK_OTHER))
        return;
    q.backend->ops->column_norms(q, a, &request);
    finish_operation(q);
}
