#include "solve/cholesky_factor.h"

#include "core/tuning.h"

/* The system has the factor of R A R, or of its transpose, which is its conjugate. */
static void copy_block(const scaled_system *s, const sweep *it, view to)
{
    set_zero(s->q, rows(to, between(0, it->columns.begin)));
    copy_as(s->q, it->block, rows(to, rows_in(it)),
            (copy_mode){rows(s->row_scaling.inverse, rows_in(it)), .conjugate = s->flipped});
    keep_triangle(s->q, (triangle){.matrix = rows(to, it->columns)});
}

void copy_cholesky_factor(linear_system *s, located l)
{
    const bool in_core = s->plan.tier == STRIA_TIER_IN_CORE;
    const store whole = {s->scaled.a, .memory = s->scaled.factors.in_core, .resident = true};
    sweep it = pass_over(&s->pipe, in_core ? &whole : &s->stored_factors, PART_LOWER, false);

    if (in_core && !l.resident)
        it.width = s->q.backend->budget ? s->plan.rhs_width : COMPLETED_BLOCK_WIDTH;
    while (advance(&it)) {
        const view target = columns(l.matrix, it.columns);
        const view local =
            l.resident ? target : work_like(s->q, &s->memory, FOR_ANSWER_BLOCK, target);

        copy_block(&s->scaled, &it, local);
        if (!l.resident)
            download(s->q, local, target);
    }
    drain(&s->pipe);
    sync_queue(s->q);
}
