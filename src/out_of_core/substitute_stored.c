#include "out_of_core/substitute_stored.h"

#include "backend/queue.h"
#include "factor/lu/substitute.h"

/* A panel's exchanges all go with its first block, as the panel's own rows have had them all. */
static interchanges interchanges_of(const sweep *it, view pivots)
{
    const span panel = panel_of(it->from, it->columns.begin);

    if (is_empty(pivots) || panel.begin != it->columns.begin)
        return (interchanges){no_view(), 0};
    return (interchanges){rows(pivots, between(panel.begin, least(panel.end, pivots.rows))),
                          panel.begin};
}

static view rows_met(const sweep *it, view b)
{
    return rows(b, rows_in(it));
}

void apply_stored_lower(const sweep *it, view pivots, view b, gemm_kind gemm)
{
    apply_lower(it->pipe->q, it->block, interchanges_of(it, pivots), rows_met(it, b), gemm);
}

void substitute_stored(pipeline *pipe, stria_operation operation, const store *factors, view pivots,
                       view b)
{
    if (is_empty(b))
        return;
    if (operation == STRIA_PLAIN) {
        for (sweep it = pass_over(pipe, factors, PART_LOWER, false); advance(&it);)
            apply_stored_lower(&it, pivots, b, GEMM_INT8);
        for (sweep it = pass_over(pipe, factors, PART_UPPER, true); advance(&it);)
            apply_upper(pipe->q, it.block, rows_met(&it, b));
        return;
    }

    conjugate_for(pipe->q, operation, b);
    for (sweep it = pass_over(pipe, factors, PART_UPPER, false); advance(&it);)
        apply_upper_transposed(pipe->q, it.block, rows_met(&it, b));
    for (sweep it = pass_over(pipe, factors, PART_LOWER, true); advance(&it);)
        apply_lower_transposed(pipe->q, it.block, interchanges_of(&it, pivots), rows_met(&it, b));
    conjugate_for(pipe->q, operation, b);
}

void solve_stored_triangle(pipeline *pipe, queue q, stria_operation operation, stored_triangle t,
                           view b)
{
    const bool transpose = operation != STRIA_PLAIN;

    if (is_empty(b))
        return;
    conjugate_for(q, operation, b);
    for (sweep it = pass_over(pipe, t.from, t.which, t.upper != transpose); advance(&it);) {
        const int64_t first = rows_in(&it).begin;
        const span side = t.upper ? between(0, it.columns.begin) : between(it.columns.end, b.rows);
        const view t11 = rows(it.block, between(it.columns.begin - first, it.columns.end - first));
        const view t21 = rows(it.block, between(side.begin - first, side.end - first));
        const view b1 = rows(b, it.columns);

        if (transpose)
            subtract_product(q, transposed(t21), rows(b, side), b1, GEMM_INT8);
        solve_triangle_as(q, transpose ? STRIA_TRANSPOSE : STRIA_PLAIN,
                          (triangle){t11, t.upper, t.unit}, b1);
        if (!transpose)
            subtract_product(q, t21, b1, rows(b, side), GEMM_INT8);
    }
    conjugate_for(q, operation, b);
}

void cholesky_substitute_stored(pipeline *pipe, stria_operation operation, const store *l, view b)
{
    const stored_triangle t = {l, .which = PART_LOWER};

    if (operation == STRIA_TRANSPOSE)
        conjugate_in_place(pipe->q, b);
    solve_stored_triangle(pipe, pipe->q, STRIA_PLAIN, t, b);
    solve_stored_triangle(pipe, pipe->q, STRIA_CONJUGATE_TRANSPOSE, t, b);
    if (operation == STRIA_TRANSPOSE)
        conjugate_in_place(pipe->q, b);
}
