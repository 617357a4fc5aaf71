/* The back end holds one slab of columns. Every earlier panel is streamed past it; then its own
 * panels are factored and stored, and the next slab's columns take their places as they leave. With
 * slabs of w columns this reads n^3 / (3 w) words of L, and writes each column once. */
#include "slabs/left_looking.h"

#include "backend/queue.h"
#include "lu/substitute.h"
#include "slabs/substitute_stored.h"

typedef struct slab_run {
    const slab_work *work;
    queue q;
    view room; /* for a slab */
    double flops;
} slab_run;

static span piece_at(const slab_run *p, int64_t begin, int64_t width)
{
    return between(begin, least(begin + width, p->work->matrix->shape.cols));
}

/* Where some columns of a slab are. */
static view place(const slab_run *p, span range)
{
    const int64_t begin = (range.begin - p->work->first) % p->work->slab_width;

    return columns(p->room, between(begin, begin + length(range)));
}

/* The rows of a panel's lower part. */
static span from_diagonal(const slab_run *p, span panel)
{
    return between(least(panel.begin, p->room.rows), p->room.rows);
}

static exchanges exchanges_of(const slab_run *p, span panel)
{
    const lu_work *lu = &p->work->lu;
    const span steps =
        between(least(panel.begin, lu->pivots.rows), least(panel.end, lu->pivots.rows));

    return (exchanges){rows(lu->pivots, steps), panel.begin};
}

/* Counts a panel's work on `width` columns. Progress waits for an idle queue, and so for nothing.
 */
static void count_work(slab_run *p, span panel, double width)
{
    const view shape = p->work->matrix->shape;
    const double height = (double)length(from_diagonal(p, panel)) - (double)length(panel) / 2;

    p->flops += (is_complex(shape.type) ? 8 : 2) * (height > 0 ? height : 0) *
                (double)length(panel) * width;
    report_progress(p->work->options, queue_of(p->q.backend, QUEUE_COPY_IN), "factor",
                    p->flops < lu_flops(shape) ? p->flops / lu_flops(shape) : 1);
}

static sweep columns_of_matrix(const slab_run *p, span slab)
{
    sweep it = sweep_over(p->work->pipe, p->work->matrix, PART_WHOLE, slab, false);

    it.width = p->work->pipe->width;
    return it;
}

/* False if there were none left. */
static bool take_columns(const slab_run *p, sweep *incoming)
{
    const slab_work *work = p->work;

    if (!advance(incoming))
        return false;
    copy_as(p->q, incoming->block, place(p, incoming->columns),
            (copy_mode){.row_scale = work->row_scale,
                        .col_scale = rows(work->col_scale, incoming->columns)});
    return true;
}

static void apply_earlier_panels(slab_run *p, span slab)
{
    const slab_work *work = p->work;
    const span earlier = between(0, least(slab.begin, p->room.rows));

    for (sweep it = sweep_over(work->pipe, work->factors, PART_LOWER, earlier, false);
         advance(&it);) {
        apply_stored_lower(&it, work->lu.pivoting ? work->lu.pivots : no_view(), place(p, slab));
        if (work->panel_spent && slab.end == work->matrix->shape.cols)
            work->panel_spent(work->owner, it.columns, earlier.end);
        count_work(p, it.columns, (double)length(slab));
    }
}

static void factor_panel(const slab_run *p, span panel)
{
    const stria_options defaults = {.size = sizeof defaults};
    lu_work lu = p->work->lu;

    lu.a = rows(place(p, panel), from_diagonal(p, panel));
    lu.pivots = exchanges_of(p, panel).pivots;
    lu.origin = panel.begin;
    lu_factor(p->q, &lu, &defaults);
    if (p->work->panel_factored)
        p->work->panel_factored(p->work->owner, place(p, panel), panel);
}

static void update_rest(const slab_run *p, span panel, span rest)
{
    const span below = from_diagonal(p, panel);
    const exchanges chosen = exchanges_of(p, panel);
    const view l = block(place(p, panel), below, between(0, chosen.pivots.rows));

    apply_lower(p->q, l, p->work->lu.pivoting ? chosen : (exchanges){no_view(), 0},
                rows(place(p, rest), below), PRODUCT_EXACT);
}

static void retire(const slab_run *p, span panel, sweep *incoming)
{
    put_panel(p->work->pipe, p->work->factors, panel, place(p, panel));
    take_columns(p, incoming);
}

/* Moving a panel holds up this thread, so the back end is first given the next one to factor. */
static void factor_own_panels(slab_run *p, span slab)
{
    const int64_t width = p->work->pipe->width;
    sweep incoming = columns_of_matrix(p, piece_at(p, slab.end, p->work->slab_width));
    span last = between(slab.begin, slab.begin);

    while (last.end < slab.end && !failed(p->q)) {
        const span panel = piece_at(p, last.end, width);
        const span rest = between(panel.end, slab.end);

        factor_panel(p, panel);
        if (length(last) > 0)
            retire(p, last, &incoming);
        record_event(p->q, EVENT_BLOCK_READY);
        update_rest(p, panel, rest);
        count_work(p, panel, (double)length(rest) + (double)length(panel) / 2);
        last = panel;
    }
    if (!failed(p->q))
        retire(p, last, &incoming);
}

static view reserve_slab(const slab_work *work, buffer *memory)
{
    backend *engine = work->pipe->q.backend;
    const view shape =
        shape_of(work->matrix->shape.type, work->matrix->shape.rows, work->slab_width);

    if (lu_wants_row_major(engine, shape.rows, work->lu.pivoting))
        return transposed(reserve(engine, memory, shape.type, shape.cols, shape.rows, "a slab"));
    return reserve(engine, memory, shape.type, shape.rows, shape.cols, "a slab");
}

void factor_by_slabs(const slab_work *work)
{
    const view shape = work->matrix->shape;
    buffer memory = {0};
    slab_run p = {.work = work,
                  .q = work->pipe->q,
                  .room = reserve_slab(work, &memory),
                  .flops = lu_flops(columns(shape, between(0, work->first)))};
    span slab = piece_at(&p, work->first, work->slab_width);

    set_zero(p.q, work->lu.zero_pivot);
    for (sweep incoming = columns_of_matrix(&p, slab); take_columns(&p, &incoming);) {
    }
    for (; length(slab) > 0 && !failed(p.q); slab = piece_at(&p, slab.end, work->slab_width)) {
        apply_earlier_panels(&p, slab);
        factor_own_panels(&p, slab);
        if (work->slab_stored && !failed(p.q))
            work->slab_stored(work->owner, slab);
    }
    drain(work->pipe);
    sync_queue(p.q);
    release(&memory);
    if (!failed(p.q))
        report_progress(work->options, p.q, "factor", 1);
}
