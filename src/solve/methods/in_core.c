/* What the factorizations in core share. */
#include "solve/methods/methods.h"

view load_scaled_matrix(scaled_system *s, bool by_rows)
{
    const int64_t n = s->a.rows;
    const view stored = work_matrix(s->q, s->memory, FOR_FACTORS, s->factors.type, n, n);

    s->factors.in_core = by_rows ? transposed(stored) : stored;
    s->matrix.ops->copy_columns(
        s->matrix.owner, s->q, between(0, n), s->factors.in_core,
        (copy_mode){.row_scale = s->row_scaling.forward, .col_scale = s->col_scaling.forward});
    return s->factors.in_core;
}
