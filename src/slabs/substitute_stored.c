#include "slabs/substitute_stored.h"

#include "backend/queue.h"
#include "lu/substitute.h"

/* A panel's exchanges all go with its first block, as the panel's own rows have had them all. */
static exchanges exchanges_of(const sweep *it, view pivots)
{
    const span panel = panel_of(it->from, it->columns.begin);

    if (is_empty(pivots) || panel.begin != it->columns.begin)
        return (exchanges){no_view(), 0};
    return (exchanges){rows(pivots, between(panel.begin, least(panel.end, pivots.rows))),
                       panel.begin};
}

static view rows_met(const sweep *it, view b)
{
    return rows(b, rows_of(it->from, it->which, it->columns));
}

void apply_stored_lower(const sweep *it, view pivots, view b)
{
    apply_lower(it->pipe->q, it->block, exchanges_of(it, pivots), rows_met(it, b), PRODUCT_EXACT);
}

void substitute_stored(pipeline *pipe, stria_operation operation, const store *factors, view pivots,
                       view b)
{
    if (is_empty(b))
        return;
    if (operation == STRIA_PLAIN) {
        for (sweep it = pass_over(pipe, factors, PART_LOWER, false); advance(&it);)
            apply_stored_lower(&it, pivots, b);
        for (sweep it = pass_over(pipe, factors, PART_UPPER, true); advance(&it);)
            apply_upper(pipe->q, it.block, rows_met(&it, b));
        return;
    }

    conjugate_for(pipe->q, operation, b);
    for (sweep it = pass_over(pipe, factors, PART_UPPER, false); advance(&it);)
        apply_upper_transposed(pipe->q, it.block, rows_met(&it, b));
    for (sweep it = pass_over(pipe, factors, PART_LOWER, true); advance(&it);)
        apply_lower_transposed(pipe->q, it.block, exchanges_of(&it, pivots), rows_met(&it, b));
    conjugate_for(pipe->q, operation, b);
}
