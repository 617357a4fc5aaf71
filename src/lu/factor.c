/* Right-looking Gaussian elimination over stripes of columns, with a look-ahead of one stripe.
 *
 *     | A11 A12 |   | L11   | | U11 U12 |       the panel is the stripe from its diagonal down:
 *   P |         | = |       | |         |       A11 and A21
 *     | A21 A22 |   | L21 I | |     A22'|
 */
#include "lu/factor.h"

#include "backend/queue.h"
#include "core/context.h"
#include "core/tuning.h"
#include "lu/substitute.h"

static span from(const lu_work *lu, int64_t row)
{
    return between(row, lu->a.rows);
}

static exchanges pivots_of(const lu_work *lu, span panel)
{
    return (exchanges){rows(lu->pivots, panel), lu->origin + panel.begin};
}

static exchanges exchanges_of(const lu_work *lu, span panel)
{
    return pivots_of(lu, lu->pivoting ? panel : between(0, 0));
}

/* Repeats the panel's row exchanges in the columns in `range`, which lie to its left. */
static void swap_columns(const lu_work *lu, queue q, span panel, span range)
{
    if (length(range) > 0)
        swap_rows(q, block(lu->a, from(lu, panel.begin), range), exchanges_of(lu, panel),
                  SWAP_FORWARD);
}

/* Applies the factored panel to the columns in `range`, which lie to its right: their rows are
 * exchanged, then U12 <- L11^-1 A12 and A22' <- A22 - L21 U12. */
static void update_columns(const lu_work *lu, queue q, span panel, span range)
{
    const span below = from(lu, panel.begin);

    if (length(range) > 0)
        apply_lower(q, block(lu->a, below, panel), exchanges_of(lu, panel),
                    block(lu->a, below, range), lu->products);
}

/* Factors a panel by halves, until the back end can take one whole. */
static void factor_panel(const lu_work *lu, queue q, span panel)
{
    const view a = block(lu->a, from(lu, panel.begin), panel);

    if (is_empty(a) || failed(q))
        return;

    const int64_t narrow = q.backend->ops->panel_width(q.backend, a);
    if (a.cols <= narrow) {
        factor_narrow_panel(q, a, pivots_of(lu, panel), lu->pivoting, lu->zero_pivot);
        return;
    }

    const span left = between(panel.begin, panel.begin + first_half(a.cols, narrow));
    const span right = between(left.end, panel.end);
    factor_panel(lu, q, left);
    update_columns(lu, q, left, right);
    factor_panel(lu, q, right);
    swap_columns(lu, q, right, left);
}

/* Without pivoting, the rows below the diagonal block have no say in its factors. */
static void factor_stripe(const lu_work *lu, queue q, span panel)
{
    if (lu->pivoting) {
        factor_panel(lu, q, panel);
        return;
    }

    const triangle u11_transposed = {transposed(block(lu->a, panel, panel)), .upper = false};
    const view a21 = block(lu->a, from(lu, panel.end), panel);
    lu_work top = *lu;

    top.a = rows(lu->a, between(0, panel.end));
    factor_panel(&top, q, panel);
    solve_triangle(q, u11_transposed, transposed(a21), lu->products); /* L21 <- A21 U11^-1 */
}

/* The stripe that starts at column `begin`; it is empty when no pivots remain. */
static span stripe_at(const lu_work *lu, backend *engine, int64_t begin, int64_t width)
{
    if (begin == least(lu->a.rows, lu->a.cols))
        return between(begin, begin);

    const view remaining = block(lu->a, from(lu, begin), between(begin, lu->a.cols));
    if (!width) { /* no update hides the first panel, so it is that of a smaller matrix */
        const span part =
            between(0, begin ? remaining.cols : pieces(remaining.cols, FIRST_STRIPE_DIVISOR));
        width = engine->ops->stripe_width(engine, columns(remaining, part), lu->products);
    }
    return between(begin, begin + least(width, least(remaining.rows, remaining.cols)));
}

static double fraction_done(view a, int64_t eliminated)
{
    const view remaining = block(a, between(eliminated, a.rows), between(eliminated, a.cols));
    return 1 - lu_flops(remaining) / lu_flops(a);
}

/* Gives each stripe to the left of `panel` the exchanges of all the later ones up to that. */
static void swap_overdue(const lu_work *lu, queue q, span panel, int64_t width)
{
    for (span stripe = {0}; stripe.end < panel.begin;) {
        stripe = stripe_at(lu, q.backend, stripe.end, width);
        swap_columns(lu, q, between(stripe.end, panel.end), stripe);
    }
}

static void factor_stripes(queue q, const lu_work *lu, const stria_options *options)
{
    const queue ahead = queue_of(q.backend, QUEUE_PANEL);
    const int64_t steps = least(lu->a.rows, lu->a.cols);
    bool swaps_late = q.backend->swaps_late && is_column_major(lu->a);
    span panel = stripe_at(lu, q.backend, 0, options->stripe_width);

    if (lu->origin == 0)
        set_zero(q, lu->zero_pivot);
    record_event(q, EVENT_UPDATE_DONE);
    wait_for_event(ahead, EVENT_UPDATE_DONE);
    factor_stripe(lu, ahead, panel);

    while (length(panel) > 0 && !failed(q)) {
        const span next = stripe_at(lu, q.backend, panel.end, options->stripe_width);

        record_event(ahead, EVENT_PANEL_DONE);
        wait_for_event(q, EVENT_PANEL_DONE);

        /* The next stripe was among the rest in the step before, whose update must be done. */
        wait_for_event(ahead, EVENT_UPDATE_DONE);
        update_columns(lu, ahead, panel, next);
        factor_stripe(lu, ahead, next);

        update_columns(lu, q, panel, between(next.end, lu->a.cols));
        record_event(q, EVENT_UPDATE_DONE);
        if (!swaps_late) {
            swap_columns(lu, q, panel, between(0, panel.begin));
        } else if (next.end == steps) { /* beside the last panel */
            swap_overdue(lu, q, panel, options->stripe_width);
            swaps_late = false;
        }

        if (options->progress)
            report_progress(options, ahead, "factor", fraction_done(lu->a, panel.end));
        panel = next;
    }
    record_event(ahead, EVENT_PANEL_DONE);
    wait_for_event(q, EVENT_PANEL_DONE);
}

bool lu_wants_row_major(const backend *engine, int64_t rows, bool pivoting)
{
    return pivoting && engine->row_major_from && rows >= engine->row_major_from;
}

void lu_factor(queue q, const lu_work *lu, const stria_options *options)
{
    const view a = lu->a;

    if (a.rows != a.cols || !is_column_major(a) ||
        !lu_wants_row_major(q.backend, a.rows, lu->pivoting)) {
        factor_stripes(q, lu, options);
        return;
    }

    lu_work by_rows = *lu; /* the same matrix, stored the other way for the time being */
    by_rows.a = transposed(a);
    transpose_in_place(q, a);
    factor_stripes(q, &by_rows, options);
    transpose_in_place(q, a);
}

double lu_flops(view a)
{
    const double shorter = (double)least(a.rows, a.cols);
    const double longer = (double)greatest(a.rows, a.cols);

    return (is_complex(a.type) ? 4 : 1) * shorter * shorter * (longer - shorter / 3);
}
