/* Cholesky with its factor in host memory or on disk. */
#include "out_of_core/substitute_stored.h"
#include "solve/linear_system.h"
#include "solve/methods/methods.h"

static void on_panel_factored(void *system, view whole, span panel)
{
    const scaled_system *s = &((linear_system *)system)->scaled;

    copy(s->q, diagonal(rows(whole, panel)), rows(s->factors.table.diagonal.shared, panel));
}

/* The store has these columns' lower parts only as rows. */
static void gather_slab(void *system, view to, span slab)
{
    const scaled_system *s = &((linear_system *)system)->scaled;

    s->matrix.ops->copy_columns(s->matrix.owner, s->q, slab, to,
                                (copy_mode){.row_scale = s->row_scaling.forward,
                                            .col_scale = rows(s->col_scaling.forward, slab)});
}

static void factor(scaled_system *scaled)
{
    const linear_system *s = scaled->factors.owner;
    const cholesky_work cholesky = cholesky_work_for(scaled, scaled->a);
    slab_work work = start_slabs(scaled);

    work.panel_factored = on_panel_factored;
    if (s->matrix.form.upper) {
        forget_cached_matrix(scaled); /* each slab takes a pass over every column */
        work.load_slab = gather_slab;
    }
    set_zero(scaled->q, scaled->factors.table.interchanges.shared); /* a saved file has them */
    cholesky_by_slabs(work, &cholesky);
    forget_cached_matrix(scaled);
}

static void solve(const scaled_system *scaled, queue q, stria_operation operation, view b)
{
    linear_system *s = scaled->factors.owner;

    (void)q; /* it is the main one, as nothing runs beside the pipeline */
    cholesky_substitute_stored(&s->pipe, operation, &s->stored_factors, b);
}

const factorization_ops cholesky_out_of_core = {"Cholesky", FORM_CHOLESKY, .factor = factor,
                                                .solve = solve};
