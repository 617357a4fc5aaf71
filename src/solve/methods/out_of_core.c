/* What the factorizations out of core share. */
#include "solve/accuracy/diagnostics.h"
#include "solve/disks.h"
#include "solve/factorize.h"
#include "solve/methods/methods.h"

static bool on_slab_stored(void *system, span slab)
{
    linear_system *s = system;

    read_diagnostics(&s->scaled, slab.end);
    if (has_bad_pivot(&s->scaled.factors))
        return false;
    check_breakdown(s);
    if (s->needs.saved)
        commit_columns(s, slab.end);
    return true;
}

slab_work start_slabs(scaled_system *scaled)
{
    linear_system *s = scaled->factors.owner;

    clear_solve_blocks(&s->memory); /* the plan gives their memory to the slab */
    s->stored_factors.lower_only = scaled->factors.ops->form == FORM_CHOLESKY;
    if (s->needs.saved)
        start_or_resume(s);
    else
        size_scratch_files(s);
    return (slab_work){.pipe = &s->pipe,
                       .options = scaled->options,
                       .matrix = &s->matrix.entries,
                       .factors = &s->stored_factors,
                       .row_scale = scaled->row_scaling.forward,
                       .col_scale = scaled->col_scaling.forward,
                       .slab_width = s->plan.slab_width,
                       .first = s->report.resumed_columns,
                       .slab_stored = on_slab_stored,
                       .owner = s};
}

void forget_cached_matrix(scaled_system *scaled)
{
    linear_system *s = scaled->factors.owner;

    if (s->needs.from_slots)
        s->matrix.entries.memory = no_view();
}
