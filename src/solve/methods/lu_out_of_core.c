/* LU with its factors in host memory or on disk. */
#include "out_of_core/substitute_stored.h"
#include "solve/accuracy/diagnostics.h"
#include "solve/linear_system.h"
#include "solve/methods/methods.h"

static void on_panel_factored(void *system, view whole, span panel)
{
    tabulate_upper(&((linear_system *)system)->scaled, whole, panel);
}

static void factor(scaled_system *scaled)
{
    const lu_work lu = lu_work_for(scaled, scaled->a);
    slab_work work = start_slabs(scaled);

    work.panel_factored = on_panel_factored;
    lu_by_slabs(work, &lu);
    forget_cached_matrix(scaled);
}

static void solve(const scaled_system *scaled, queue q, stria_operation operation, view b)
{
    linear_system *s = scaled->factors.owner;

    (void)q; /* it is the main one, as nothing runs beside the pipeline */
    substitute_stored(&s->pipe, operation, &s->stored_factors, interchanges_in(&scaled->factors),
                      b);
}

const factorization_ops lu_out_of_core = {"LU", .has_pivots = true, .factor = factor,
                                          .solve = solve};
