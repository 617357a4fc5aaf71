#include "factor/schedule.h"

#include "backend/queue.h"
#include "backend/thread_queues.h"
#include "core/context.h"
#include "core/tuning.h"

static view trailing(view a, int64_t begin)
{
    return block(a, between(begin, a.rows), between(begin, a.cols));
}

/* The columns from `begin` that are still to be factored, from their diagonal down. */
static view unfactored(const schedule *s, int64_t begin)
{
    return trailing(columns(s->a, between(0, least(s->a.rows, s->a.cols))), begin);
}

/* The width of the narrow stripes in which a wavefront factors them all, or 0 if none does. */
static int64_t narrow_width(const schedule *s, const backend *engine, int64_t begin)
{
    return s->update_left && !s->policy.stripe_width ? wavefront_width(engine, unfactored(s, begin))
                                                     : 0;
}

span stripe_at(const schedule *s, backend *engine, int64_t begin)
{
    const view remaining = trailing(s->a, begin);
    int64_t width = s->policy.stripe_width;

    if (is_empty(remaining))
        return between(begin, begin);
    if (narrow_width(s, engine, begin)) {
        width = remaining.cols;
    } else if (!width) { /* no update hides the first panel, so it is that of a smaller matrix */
        const span part =
            between(0, begin ? remaining.cols : pieces(remaining.cols, FIRST_STRIPE_DIVISOR));
        width = engine->ops->stripe_width(engine, columns(remaining, part), s->policy.gemm);
    }
    return between(begin, begin + least(width, least(remaining.rows, remaining.cols)));
}

int64_t narrower_int8_stripe(backend *engine, view a)
{
    const view part = shape_of(a.type, a.rows, a.cols / NARROWER_STRIPE_DIVISOR);
    const int64_t width = engine->ops->stripe_width(engine, part, GEMM_INT8);

    return width > engine->ops->stripe_width(engine, part, GEMM_NATIVE) ? width : 0;
}

/* The columns after the stripe `next` that the panel queue updates too. */
static span deeper_than(const schedule *s, backend *engine, span next)
{
    span deeper = between(next.end, next.end);

    for (int level = 1; level < s->policy.depth; level++)
        deeper.end = stripe_at(s, engine, deeper.end).end;
    return deeper;
}

static void update(const schedule *s, queue q, span panel, span range)
{
    if (length(range) > 0)
        s->update_columns(s, q, panel, range);
}

/* The wavefront's columns count from the start of `whole`. */
typedef struct last_stripe {
    const schedule *s;
    span whole;
    int64_t width; /* of its narrow stripes */
} last_stripe;

static span narrow_stripe(const last_stripe *last, int64_t column)
{
    const int64_t begin = last->whole.begin + column;

    return between(begin, least(begin + last->width, last->whole.end));
}

/* Applies the panels in `used` to the stripes in `block`, whose own are factored on the way. A last
 * few columns round in their own way, so they are updated apart, whichever block holds them. */
static void advance_block(const void *job, queue q, span block, span used)
{
    const last_stripe *last = job;
    const schedule *s = last->s;
    const int64_t end = last->whole.begin + block.end;
    const int64_t ragged = end - block.end % last->width;

    for (int64_t k = used.begin; k < used.end; k += last->width) {
        const span panel = narrow_stripe(last, k);
        const int64_t first = greatest(last->whole.begin + block.begin, panel.end);

        if (k >= block.begin)
            s->factor_panel(s, q, panel);
        update(s, q, panel, between(least(first, ragged), ragged));
        update(s, q, panel, between(greatest(first, ragged), end));
    }
}

static void finish_block(const void *job, queue q, span block)
{
    const last_stripe *last = job;

    for (int64_t j = block.begin; j < block.end; j += last->width) {
        const span stripe = narrow_stripe(last, j);

        if (stripe.end < last->whole.end)
            last->s->update_left(last->s, q, between(stripe.end, last->whole.end), stripe);
    }
}

static void factor(const schedule *s, queue q, span panel)
{
    const last_stripe last = {s, panel, narrow_width(s, q.backend, panel.begin)};

    if (last.width)
        wavefront_over_columns(q, unfactored(s, panel.begin), last.width,
                               (column_tasks){advance_block, finish_block, &last});
    else if (length(panel) > 0)
        s->factor_panel(s, q, panel);
}

static void make_way(const schedule *s, queue q, view remaining)
{
    if (s->has_slow_panels && q.backend->ops->make_way_for_panels)
        q.backend->ops->make_way_for_panels(q, remaining, s->policy.gemm);
}

void factor_with_look_ahead(queue q, const schedule *s)
{
    span panel = stripe_at(s, q.backend, 0);
    const queue ahead = panel.end < s->a.cols ? queue_of(q.backend, QUEUE_PANEL) : q;
    event rest_updated = record_event(q);

    q.backend->int8.is_shared = ahead.id != q.id;
    wait_for_event(ahead, rest_updated);
    factor(s, ahead, panel);
    while (length(panel) > 0 && !failed(q)) {
        const span next = stripe_at(s, q.backend, panel.end);
        const span deeper = deeper_than(s, q.backend, next);
        const bool is_deep = s->policy.depth > 1;

        /* The last stripe of the look-ahead was among the rest in the step before. */
        follow(q, ahead);
        if (!is_deep)
            wait_for_event(ahead, rest_updated);
        update(s, ahead, panel, next);
        make_way(s, q, trailing(s->a, panel.end));
        factor(s, ahead, next);
        if (is_deep)
            wait_for_event(ahead, rest_updated);
        update(s, ahead, panel, deeper);

        update(s, q, panel, between(deeper.end, s->a.cols));
        rest_updated = record_event(q);
        if (s->finish_panel)
            s->finish_panel(s, q, panel);

        if (s->options->progress)
            report_progress(s->options, ahead, "factor",
                            1 - elimination_flops(trailing(s->a, panel.end)) /
                                    elimination_flops(s->a));
        panel = next;
    }
    make_way(s, q, no_view());
    follow(q, ahead);
    q.backend->int8.is_shared = false;
}

double elimination_flops(view a)
{
    const double shorter = (double)least(a.rows, a.cols);
    const double longer = (double)greatest(a.rows, a.cols);

    return (is_complex(a.type) ? 4 : 1) * shorter * shorter * (longer - shorter / 3);
}
