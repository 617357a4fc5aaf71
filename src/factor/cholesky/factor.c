/* Right-looking Cholesky over stripes of columns, on the look-ahead schedule.
 *
 *   | A11     |   | L11   | | I      | | L11^H L21^H |       A22' = A22 - L21 L21^H
 *   | A21 A22 | = | L21 I | |   A22' | |       I     |
 */
#include "factor/cholesky/factor.h"

#include "backend/queue.h"
#include "core/tuning.h"
#include "factor/trsm.h"

typedef struct cholesky_state {
    const cholesky_work *work;
    int64_t *bad_column; /* `bad_pivot`, as the host last saw it */
} cholesky_state;

static view from_diagonal(view a, span range)
{
    return block(a, between(range.begin, a.rows), range);
}

/* Applies the factored panel to the columns in `range`, which lie to its right. */
static void update_columns(const cholesky_work *work, queue q, span panel, span range)
{
    const view l21 = block(work->a, between(range.begin, work->a.rows), panel);

    herk(q, l21, from_diagonal(work->a, range), work->policy.gemm); /* A22 <- A22 - L21 L21^H */
}

/* Factors a panel by halves, until the back end can take one whole. */
static void factor_panel(const cholesky_work *work, queue q, span panel)
{
    const view a = from_diagonal(work->a, panel);
    const int64_t narrow = q.backend->ops->potrf_width(q.backend, a);

    if (a.cols <= narrow) {
        potrf_panel(q, a, work->origin + panel.begin, work->bad_pivot);
        return;
    }

    const span left = between(panel.begin, panel.begin + first_half(a.cols, narrow));
    const span right = between(left.end, panel.end);
    factor_panel(work, q, left);
    update_columns(work, q, left, right);
    factor_panel(work, q, right);
}

static void factor_stripe(const schedule *s, queue q, span panel)
{
    const cholesky_state *state = s->factorization;

    if (!*state->bad_column)
        factor_panel(state->work, q, panel);
}

static void update_stripes(const schedule *s, queue q, span panel, span range)
{
    const cholesky_state *state = s->factorization;

    if (!*state->bad_column)
        update_columns(state->work, q, panel, range);
}

/* A GPU is asked whenever the finished columns have doubled, and only while a large update keeps it
 * busy during the wait. */
static void look_for_bad_pivot(const schedule *s, queue q, span panel)
{
    const cholesky_state *state = s->factorization;
    const bool is_cpu = q.backend->device == STRIA_DEVICE_CPU;
    const bool has_doubled = (panel.begin ^ panel.end) > panel.begin; /* a higher bit is set */

    if (!*state->bad_column && s->a.cols - panel.end >= (is_cpu ? 1 : EARLY_STOP_COLUMNS) &&
        (is_cpu || has_doubled))
        download(queue_of(q.backend, QUEUE_PANEL), state->work->bad_pivot,
                 packed(state->bad_column, STRIA_INT64, 1, 1));
}

void cholesky_factor(queue q, const cholesky_work *work, const stria_options *options)
{
    int64_t bad_column = 0;

    if (work->origin == 0)
        set_zero(q, work->bad_pivot);
    factor_with_look_ahead(
        q, &(schedule){.a = work->a,
                       .policy = work->policy,
                       .options = options,
                       .factor_panel = factor_stripe,
                       .update_columns = update_stripes,
                       .finish_panel = work->stops_early ? look_for_bad_pivot : NULL,
                       .factorization = &(cholesky_state){work, &bad_column}});
}
