/* What the factorizations in core share. */
#include "solve/methods/methods.h"

enum { ALIASED_BYTES = 4096, SPARE_BYTES = 128 };

/* Columns that lie whole pages apart compete for a few sets of a CPU's caches. A budget has no room
 * for more than the plan. */
static int64_t spare_rows(const scaled_system *s)
{
    const int64_t size = (int64_t)stria_type_size(s->factors.type);
    const backend *engine = s->q.backend;

    return engine->device == STRIA_DEVICE_CPU && !engine->budget &&
                   padded_length(s->factors.type, s->a.rows) * size % ALIASED_BYTES == 0
               ? SPARE_BYTES / size
               : 0;
}

view load_scaled_matrix(scaled_system *s, bool by_rows)
{
    const int64_t n = s->a.rows;
    const view stored =
        rows(work_matrix(s->q, s->memory, FOR_FACTORS, s->factors.type, n + spare_rows(s), n),
             between(0, n));
    const copy_mode scales = {s->row_scaling.forward, .col_scale = s->col_scaling.forward};

    s->factors.in_core = by_rows ? transposed(stored) : stored;
    if (s->factors.ops->form == FORM_CHOLESKY)
        s->matrix.ops->copy_lower(s->matrix.owner, s->q, s->factors.in_core, scales);
    else
        s->matrix.ops->copy_columns(s->matrix.owner, s->q, between(0, n), s->factors.in_core,
                                    scales);
    return s->factors.in_core;
}
