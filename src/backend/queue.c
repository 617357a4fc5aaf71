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

event record_event(queue q)
{
    return q.backend->ops->record(q);
}

void wait_for_event(queue q, event e)
{
    if (e.serial && e.queue != q.id)
        q.backend->ops->wait(q, e);
}

void follow(queue later, queue earlier)
{
    if (later.id != earlier.id)
        wait_for_event(later, record_event(earlier));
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

void start_download(queue q, view from, view host)
{
    transfer(q, from, host, TO_HOST_BY_SYNC);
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

void conjugate_in_place(queue q, view a)
{
    if (is_complex(a.type))
        copy_as(q, a, a, (copy_mode){.conjugate = true});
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

void getrf_panel(queue q, view a, interchanges chosen, bool pivoting, view zero_pivot)
{
    if (!start_operation(q, !is_empty(a), WORK_PANEL))
        return;
    q.backend->ops->getrf_panel(q, a, chosen, pivoting, zero_pivot);
    finish_operation(q);
}

void potrf_panel(queue q, view a, int64_t offset, view bad_pivot)
{
    if (!start_operation(q, !is_empty(a), WORK_PANEL))
        return;
    q.backend->ops->potrf_panel(q, a, offset, bad_pivot);
    finish_operation(q);
}

void swap_rows(queue q, view a, interchanges chosen, swap_order order)
{
    if (is_empty(chosen.pivots) || !start_operation(q, !is_empty(a), WORK_SWAP))
        return;
    q.backend->ops->laswp(q, a, chosen, order);
    finish_operation(q);
}

void trsm_block(queue q, triangle t, view b)
{
    if (!start_operation(q, !is_empty(b), WORK_TRIANGLE))
        return;
    q.backend->ops->trsm(q, t, b);
    finish_operation(q);
}

void subtract_product_as(queue q, view a, view b, view c, gemm_mode mode)
{
    if (is_empty(a) || !start_operation(q, !is_empty(c), WORK_PRODUCT))
        return;
    q.backend->ops->gemm(q, a, b, c, is_complex(c.type) ? mode : (gemm_mode){.kind = mode.kind});
    finish_operation(q);
}

void subtract_product(queue q, view a, view b, view c, gemm_kind kind)
{
    subtract_product_as(q, a, b, c, (gemm_mode){.kind = kind});
}

void subtract_adjoint_product(queue q, view a, view b, view c)
{
    subtract_product_as(q, transposed(a), b, c, (gemm_mode){GEMM_INT8, .conjugate_a = true});
}

void herk(queue q, view a, view c, gemm_kind kind)
{
    if (is_empty(a) || !start_operation(q, !is_empty(c), WORK_PRODUCT))
        return;
    q.backend->ops->herk(q, a, c, kind);
    finish_operation(q);
}

bool fused_laswp_trsm(queue q, view l11, interchanges chosen, view b)
{
    const backend_ops *ops = q.backend->ops;

    if (!ops->laswp_trsm || is_empty(chosen.pivots) ||
        !start_operation(q, !is_empty(b), WORK_TRIANGLE))
        return false;

    const bool is_done = ops->laswp_trsm(q, l11, chosen, b);
    finish_operation(q);
    return is_done;
}

/* A profile times the three apart. */
bool fused_getrf_update(queue q, view l, interchanges chosen, view b)
{
    const backend_ops *ops = q.backend->ops;
    const span top = between(0, l.cols);

    if (!ops->getrf_update || q.backend->profiler || failed(q) || is_empty(b) ||
        is_empty(chosen.pivots) || l.rows <= l.cols ||
        l.cols > ops->trsm_width(q.backend, rows(l, top), rows(b, top)))
        return false;
    ops->getrf_update(q, l, chosen, b);
    return true;
}

void geqrf_panel(queue q, view a, view t)
{
    if (!start_operation(q, !is_empty(a), WORK_PANEL))
        return;
    q.backend->ops->geqrf_panel(q, a, t);
    finish_operation(q);
}

void keep_triangle(queue q, triangle t)
{
    if (!start_operation(q, !is_empty(t.matrix), WORK_OTHER))
        return;
    q.backend->ops->keep_triangle(q, t);
    finish_operation(q);
}

void nrm2(queue q, view a, view norms)
{
    if (!start_operation(q, !is_empty(a), WORK_OTHER))
        return;
    q.backend->ops->nrm2(q, a, norms);
    finish_operation(q);
}

void mirror_lower(queue q, view a)
{
    if (!start_operation(q, !is_empty(a), WORK_OTHER))
        return;
    q.backend->ops->mirror_lower(q, a);
    finish_operation(q);
}

void sum_structure(queue q, view a, int64_t row, int64_t col, view sums)
{
    if (!start_operation(q, !is_empty(a), WORK_OTHER))
        return;
    q.backend->ops->sum_structure(q, a, row, col, sums);
    finish_operation(q);
}

void column_norms(queue q, view a, norm_request request)
{
    if (!start_operation(q, !is_empty(a), WORK_OTHER))
        return;
    q.backend->ops->column_norms(q, a, &request);
    finish_operation(q);
}

void measure_at_once(queue q, view a, measure_request request)
{
    if (!start_operation(q, !is_empty(a), WORK_OTHER))
        return;
    q.backend->ops->measure(q, a, &request);
    finish_operation(q);
}

void fill_random(queue q, view a)
{
    if (!start_operation(q, !is_empty(a), WORK_OTHER))
        return;
    q.backend->ops->fill_random(q, a);
    finish_operation(q);
}

void norm_gradient(queue q, view x, gradient_request request)
{
    if (!start_operation(q, !is_empty(x), WORK_OTHER))
        return;
    q.backend->ops->norm_gradient(q, x, &request);
    finish_operation(q);
}

const struct small_diagnostics *gesv_small(queue q, view a, view b, view x)
{
    const backend_ops *ops = q.backend->ops;
    struct small_diagnostics *found = ops->mapped_memory(q.backend, MAPPED_SLOTS - 1);

    if (!found || failed(q) || !ops->gesv_small(q, a, b, x, found))
        return NULL;
    sync_queue(q);
    return failed(q) ? NULL : found;
}
