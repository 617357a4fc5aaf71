#include "factor/schedule.h"

#include "backend/queue.h"
#include "core/context.h"
#include "core/tuning.h"

static view trailing(view a, int64_t begin)
{
    return block(a, between(begin, a.rows), between(begin, a.cols));
}

span stripe_at(const schedule *s, backend *engine, int64_t begin)
{
    const view remaining = trailing(s->a, begin);
    int64_t width = s->policy.stripe_width;

    if (is_empty(remaining))
        return between(begin, begin);
    if (!width) { /* no update hides the first panel, so it is that of a smaller matrix */
        const span part =
            between(0, begin ? remaining.cols : pieces(remaining.cols, FIRST_STRIPE_DIVISOR));
        width = engine->ops->stripe_width(engine, columns(remaining, part), s->policy.gemm);
    }
    return between(begin, begin + least(width, least(remaining.rows, remaining.cols)));
}

/* The columns after the stripe `next` that the panel queue updates too. */
static span deeper_than(const schedule *s, backend *engine, span next)
{
    span deeper = between(next.end, next.end);

    for (int level = 1; level < s->policy.depth; level++)
        deeper.end = stripe_at(s, engine, deeper.end).end;
    return deeper;
}

static void factor(const schedule *s, queue q, span panel)
{
    if (length(panel) > 0)
        s->factor_panel(s, q, panel);
}

static void update(const schedule *s, queue q, span panel, span range)
{
    if (length(range) > 0)
        s->update_columns(s, q, panel, range);
}

void factor_with_look_ahead(queue q, const schedule *s)
{
    span panel = stripe_at(s, q.backend, 0);
    const queue ahead = panel.end < s->a.cols ? queue_of(q.backend, QUEUE_PANEL) : q;
    event rest_updated = record_event(q);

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
    follow(q, ahead);
}

double elimination_flops(view a)
{
    const double shorter = (double)least(a.rows, a.cols);
    const double longer = (double)greatest(a.rows, a.cols);

    return (is_complex(a.type) ? 4 : 1) * shorter * shorter * (longer - shorter / 3);
}
