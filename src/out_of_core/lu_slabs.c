#include "backend/queue.h"
#include "factor/lu/substitute.h"
#include "out_of_core/slab_methods.h"
#include "out_of_core/substitute_stored.h"

/* The rows of a panel's lower part. */
static span from_diagonal(slab_columns panel)
{
    return between(least(panel.range.begin, panel.whole.rows), panel.whole.rows);
}

static interchanges interchanges_of(const lu_work *lu, span panel)
{
    const span steps =
        between(least(panel.begin, lu->pivots.rows), least(panel.end, lu->pivots.rows));

    return (interchanges){rows(lu->pivots, steps), panel.begin};
}

static void factor_panel(const void *factorization, queue q, slab_columns panel)
{
    const stria_options defaults = {.size = sizeof defaults};
    lu_work lu = *(const lu_work *)factorization;

    lu.a = rows(panel.whole, from_diagonal(panel));
    lu.pivots = interchanges_of(factorization, panel.range).pivots;
    lu.origin = panel.range.begin;
    lu.policy.stripe_width = 0; /* the caller's is that of the panels */
    lu_factor(q, &lu, &defaults);
}

static void apply_own(const void *factorization, queue q, slab_columns panel, slab_columns rest)
{
    const lu_work *lu = factorization;
    const span below = from_diagonal(panel);
    const interchanges chosen = interchanges_of(lu, panel.range);
    const view l = block(panel.whole, below, between(0, chosen.pivots.rows));

    apply_lower(q, l, lu->pivoting ? chosen : (interchanges){no_view(), 0}, rows(rest.whole, below),
                lu->policy.gemm);
}

static void apply_stored(const void *factorization, const sweep *it, slab_columns slab)
{
    const lu_work *lu = factorization;

    apply_stored_lower(it, lu->pivoting ? lu->pivots : no_view(), slab.whole, lu->policy.gemm);
}

void lu_by_slabs(slab_work work, const lu_work *lu)
{
    const queue q = work.pipe->q;
    const bool by_rows = lu_wants_row_major(q.backend, work.matrix->shape.rows, lu->pivoting);

    set_zero(q, lu->zero_pivot);
    factor_by_slabs(&work, &(slab_method){by_rows, factor_panel, apply_own, apply_stored, lu});
}
