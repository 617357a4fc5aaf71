/* Right-looking Gaussian elimination over stripes of columns, on the look-ahead schedule.
 *
 *     | A11 A12 |   | L11   | | U11 U12 |       the panel is the stripe from its diagonal down:
 *   P |         | = |       | |         |       A11 and A21
 *     | A21 A22 |   | L21 I | |     A22'|
 */
#include "factor/lu/factor.h"

#include "backend/queue.h"
#include "factor/lu/substitute.h"

static span from(const lu_work *lu, int64_t row)
{
    return between(row, lu->a.rows);
}

static interchanges pivots_of(const lu_work *lu, span panel)
{
    return (interchanges){rows(lu->pivots, panel), lu->origin + panel.begin};
}

static interchanges interchanges_of(const lu_work *lu, span panel)
{
    return pivots_of(lu, lu->pivoting ? panel : between(0, 0));
}

/* Repeats the panel's row interchanges in the columns in `range`, which lie to its left. */
static void swap_columns(const lu_work *lu, queue q, span panel, span range)
{
    if (length(range) > 0)
        swap_rows(q, block(lu->a, from(lu, panel.begin), range), interchanges_of(lu, panel),
                  SWAP_FORWARD);
}

/* Applies the factored panel to the columns in `range`, which lie to its right: their rows are
 * exchanged, then U12 <- L11^-1 A12 and A22' <- A22 - L21 U12. */
static void update_columns(const lu_work *lu, queue q, span panel, span range)
{
    const span below = from(lu, panel.begin);

    if (length(range) > 0)
        apply_lower(q, block(lu->a, below, panel), interchanges_of(lu, panel),
                    block(lu->a, below, range), lu->policy.gemm);
}

/* Factors a panel by halves, until the back end can take one whole. */
static void factor_panel(const lu_work *lu, queue q, span panel)
{
    const view a = block(lu->a, from(lu, panel.begin), panel);

    if (is_empty(a) || failed(q))
        return;

    const int64_t narrow = q.backend->ops->panel_width(q.backend, a);
    if (a.cols <= narrow) {
        getrf_panel(q, a, pivots_of(lu, panel), lu->pivoting, lu->zero_pivot);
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
static void factor_stripe(const schedule *s, queue q, span panel)
{
    const lu_work *lu = s->factorization;

    if (lu->pivoting) {
        factor_panel(lu, q, panel);
        return;
    }

    const triangle u11_transposed = {transposed(block(lu->a, panel, panel)), .upper = false};
    const view a21 = block(lu->a, from(lu, panel.end), panel);
    lu_work top = *lu;

    top.a = rows(lu->a, between(0, panel.end));
    factor_panel(&top, q, panel);
    solve_triangle(q, u11_transposed, transposed(a21), lu->policy.gemm); /* L21 <- A21 U11^-1 */
}

static void update_stripes(const schedule *s, queue q, span panel, span range)
{
    update_columns(s->factorization, q, panel, range);
}

static void swap_stripes(const schedule *s, queue q, span panels, span range)
{
    swap_columns(s->factorization, q, panels, range);
}

/* Repeats the panel's row interchanges in L. A back end may want each stripe to have them all at
 * once, which is done beside the last panel. */
static void swap_left(const schedule *s, queue q, span panel)
{
    const lu_work *lu = s->factorization;
    const int64_t steps = least(lu->a.rows, lu->a.cols);

    if (!q.backend->swaps_late || !is_column_major(lu->a) || panel.end == steps) {
        swap_columns(lu, q, panel, between(0, panel.begin));
    } else if (stripe_at(s, q.backend, panel.end).end == steps) {
        for (span stripe = {0}; stripe.end < panel.begin;) {
            stripe = stripe_at(s, q.backend, stripe.end);
            swap_columns(lu, q, between(stripe.end, panel.end), stripe);
        }
    }
}

static void factor_stripes(queue q, const lu_work *lu, const stria_options *options)
{
    if (lu->origin == 0)
        set_zero(q, lu->zero_pivot);
    factor_with_look_ahead(q, &(schedule){.a = lu->a,
                                          .policy = lu->policy,
                                          .options = options,
                                          .has_slow_panels = lu->pivoting,
                                          .factor_panel = factor_stripe,
                                          .update_columns = update_stripes,
                                          .finish_panel = swap_left,
                                          .update_left = swap_stripes,
                                          .factorization = lu});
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
