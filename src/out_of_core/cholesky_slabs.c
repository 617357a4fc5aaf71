#include "backend/queue.h"
#include "out_of_core/slab_methods.h"

static view from_row(view whole, int64_t row)
{
    return rows(whole, between(row, whole.rows));
}

static void factor_panel(const void *factorization, queue q, slab_columns panel)
{
    const stria_options defaults = {.size = sizeof defaults};
    const cholesky_work *whole = factorization;
    const cholesky_work work = {from_row(panel.whole, panel.range.begin), whole->bad_pivot,
                                .policy.gemm = whole->policy.gemm, .origin = panel.range.begin};

    cholesky_factor(q, &work, &defaults);
    keep_triangle(q,
                  (triangle){.matrix = rows(panel.whole, panel.range)}); /* files hold it whole */
}

static void apply_own(const void *factorization, queue q, slab_columns panel, slab_columns rest)
{
    const cholesky_work *work = factorization;

    herk(q, from_row(panel.whole, rest.range.begin), from_row(rest.whole, rest.range.begin),
         work->policy.gemm);
}

static void apply_stored(const void *factorization, const sweep *it, slab_columns slab)
{
    const cholesky_work *work = factorization;

    herk(it->pipe->q, it->block, from_row(slab.whole, slab.range.begin), work->policy.gemm);
}

void cholesky_by_slabs(slab_work work, const cholesky_work *cholesky)
{
    const view home = work.factors->memory;

    set_zero(work.pipe->q, cholesky->bad_pivot);
    factor_by_slabs(&work, &(slab_method){home.data && !is_column_major(home), factor_panel,
                                          apply_own, apply_stored, cholesky});
}
