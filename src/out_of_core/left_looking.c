/* The back end holds one slab of columns. Every earlier panel is streamed past it; then its own
 * panels are factored and stored, and the next slab's columns take their places as they leave. With
 * slabs of w columns this reads n^3 / (3 w) words of LU's L, or half as many of Cholesky's, and
 * writes each column once. */
#include "out_of_core/left_looking.h"

#include "backend/queue.h"
#include "factor/schedule.h"
#include "out_of_core/early_transfer.h"

#include <math.h>

typedef struct slab_run {
    const slab_work *work;
    const slab_method *method;
    queue q;
    view workspace; /* for a slab */
    double flops;
    int64_t replaced_rows; /* rows of the slab that have made way for the next one's */
} slab_run;

static span piece_at(const slab_run *p, int64_t begin, int64_t width)
{
    return between(begin, least(begin + width, p->work->matrix->shape.cols));
}

/* Where some columns of a slab are. */
static view place(const slab_run *p, span range)
{
    const int64_t begin = (range.begin - p->work->first) % p->work->slab_width;

    return columns(p->workspace, between(begin, begin + length(range)));
}

static slab_columns columns_at(const slab_run *p, span range)
{
    return (slab_columns){place(p, range), range};
}

static double total_flops(const slab_work *work, view a)
{
    return elimination_flops(a) / (work->factors->lower_only ? 2 : 1);
}

/* Counts a panel's work on the columns in `range`. Progress waits for an idle queue, and so for
 * nothing. */
static void count_work(slab_run *p, span panel, span range)
{
    const view shape = p->work->matrix->shape;
    const span top = p->work->factors->lower_only ? range : panel;
    const double height = fmax((double)shape.rows - (double)(top.begin + top.end) / 2, 0);

    p->flops +=
        (is_complex(shape.type) ? 8 : 2) * height * (double)length(panel) * (double)length(range);
    report_progress(p->work->options, queue_of(p->q.backend, QUEUE_COPY_IN), "factor",
                    fmin(p->flops / total_flops(p->work, shape), 1));
}

static sweep columns_of_matrix(const slab_run *p, span slab)
{
    sweep it = sweep_over(p->work->pipe, p->work->matrix, PART_WHOLE,
                          p->work->load_slab ? between(0, 0) : slab, false);

    it.width = p->work->pipe->width;
    return it;
}

/* False if there were none left. */
static bool fetch_columns(const slab_run *p, sweep *incoming)
{
    incoming->first_row = p->work->factors->lower_only ? incoming->unseen.begin : p->replaced_rows;
    return advance(incoming);
}

static void take_columns(const slab_run *p, const sweep *incoming)
{
    copy_as(p->q, incoming->block, rows(place(p, incoming->columns), rows_in(incoming)),
            (copy_mode){.row_scale = rows(p->work->row_scale, rows_in(incoming)),
                        .col_scale = rows(p->work->col_scale, incoming->columns)});
}

static bool is_in_host_memory(const store *s)
{
    return s->memory.cols == s->shape.cols && !s->resident;
}

/* A file takes only whole columns. */
static early_transfer early_transfer_for(const slab_run *p, span slab)
{
    const slab_work *work = p->work;
    const span next = piece_at(p, slab.end, work->slab_width);

    if (p->q.backend == work->pipe->cpu || work->load_slab || !is_in_host_memory(work->matrix) ||
        !is_in_host_memory(work->factors) || work->factors->file_count || work->factors->lower_only)
        return (early_transfer){0};
    return (early_transfer){
        work->pipe, place(p, slab), columns(work->factors->memory, slab),
        columns(work->matrix->memory, next),
        .scaling = {.row_scale = work->row_scale, .col_scale = rows(work->col_scale, next)}};
}

static void apply_earlier_panels(slab_run *p, span slab)
{
    const slab_work *work = p->work;
    const span earlier = between(0, least(slab.begin, p->workspace.rows));
    sweep it = sweep_over(work->pipe, work->factors, PART_LOWER, earlier, false);
    early_transfer early = early_transfer_for(p, slab);

    it.first_row = work->factors->lower_only ? slab.begin : 0;
    while (advance(&it)) {
        transfer_finished_rows(&early, it.columns.begin);
        p->method->apply_stored(p->method->factorization, &it, columns_at(p, slab));
        if (work->panel_spent && slab.end == work->matrix->shape.cols)
            work->panel_spent(work->owner, it.columns, earlier.end);
        count_work(p, it.columns, slab);
    }
    p->replaced_rows = finish_early_transfer(&early);
}

static void factor_panel(const slab_run *p, span panel)
{
    p->method->factor_panel(p->method->factorization, p->q, columns_at(p, panel));
    if (p->work->panel_factored)
        p->work->panel_factored(p->work->owner, place(p, panel), panel);
}

/* A panel that is factored. The present block of the incoming columns may be its successor. */
typedef struct leaving_panel {
    span range;
    event factored;
    bool has_successor;
} leaving_panel;

static void retire(const slab_run *p, leaving_panel panel, sweep *incoming)
{
    if (length(panel.range) == 0 || failed(p->q))
        return;
    make_way_for_panel(incoming);
    put_panel(p->work->pipe, p->work->factors, panel.range, place(p, panel.range), p->replaced_rows,
              panel.factored);
    if (panel.has_successor)
        take_columns(p, incoming);
}

/* Moving columns holds up this thread, so the back end is first given the next panel's work. */
static void factor_own_panels(slab_run *p, span slab)
{
    sweep incoming = columns_of_matrix(p, piece_at(p, slab.end, p->work->slab_width));
    leaving_panel last = {between(slab.begin, slab.begin), {0}, false};

    while (last.range.end < slab.end && !failed(p->q)) {
        const span panel = piece_at(p, last.range.end, p->work->pipe->width);
        const span rest = between(panel.end, slab.end);

        factor_panel(p, panel);

        const event factored = record_event(p->q);
        p->method->apply_own(p->method->factorization, p->q, columns_at(p, panel),
                             columns_at(p, rest));
        retire(p, last, &incoming);
        last = (leaving_panel){panel, factored, fetch_columns(p, &incoming)};
        if (p->q.backend == p->work->pipe->cpu) { /* there it is the write that must start early */
            retire(p, last, &incoming);
            last.range.begin = last.range.end;
        }
        count_work(p, panel, between(panel.begin + length(panel) / 2, slab.end));
    }
    retire(p, last, &incoming);
}

static view reserve_slab(const slab_work *work, bool by_rows, buffer *memory)
{
    backend *engine = work->pipe->q.backend;
    const view shape =
        shape_of(work->matrix->shape.type, work->matrix->shape.rows, work->slab_width);

    if (by_rows)
        return transposed(reserve(engine, memory, shape.type, shape.cols, shape.rows, "a slab"));
    return reserve(engine, memory, shape.type, shape.rows, shape.cols, "a slab");
}

void factor_by_slabs(const slab_work *work, const slab_method *method)
{
    const view shape = work->matrix->shape;
    buffer memory = {0};
    slab_run p = {.work = work,
                  .method = method,
                  .q = work->pipe->q,
                  .workspace = reserve_slab(work, method->by_rows, &memory),
                  .flops = total_flops(work, columns(shape, between(0, work->first)))};
    span slab = piece_at(&p, work->first, work->slab_width);

    for (sweep incoming = columns_of_matrix(&p, slab); fetch_columns(&p, &incoming);)
        take_columns(&p, &incoming);
    for (; length(slab) > 0 && !failed(p.q); slab = piece_at(&p, slab.end, work->slab_width)) {
        if (work->load_slab)
            work->load_slab(work->owner, place(&p, slab), slab);
        apply_earlier_panels(&p, slab);
        factor_own_panels(&p, slab);
        if (work->slab_stored && !failed(p.q) && !work->slab_stored(work->owner, slab))
            break;
    }
    drain(work->pipe);
    sync_queue(p.q);
    release(&memory);
    if (!failed(p.q))
        report_progress(work->options, p.q, "factor", 1);
}
