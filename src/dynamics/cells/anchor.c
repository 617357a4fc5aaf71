/* The anchor of adaptive steps, on its way to and from the caller. */
#include "dynamics/cells/control/control.h"

#include "core/arguments.h"
#include "core/context.h"

#include <math.h>

static stria_status check_anchor_states(stria_cells *cells, int64_t first, operand *x)
{
    if (!cells)
        return STRIA_BAD_ARGUMENT;
    if (!is_adaptive(cells))
        return stria_fail(cells->context, STRIA_BAD_ARGUMENT, "a given step has no anchor");
    if (!x->matrix.cols)
        return STRIA_OK;
    if (!check_symbols(cells, STRIA_SYMBOL_STATE, first, x->matrix) ||
        !check_rows(cells, x->matrix, false))
        return STRIA_BAD_ARGUMENT;
    return locate_values(cells, x);
}

stria_status stria_cells_get_anchor(stria_cells *cells, double *time, double *step, int64_t first,
                                    stria_matrix states)
{
    operand x = {.name = "states", .matrix = states};
    const stria_status status = check_anchor_states(cells, first, &x);

    if (status != STRIA_OK)
        return status;

    const step_anchor *anchor = &cells->anchor;
    if (time)
        *time = anchor->is_behind ? anchor->time : cells->clock.time;
    if (step)
        *step = anchor->step;
    if (!states.cols)
        return STRIA_OK;
    if (!anchor->is_behind)
        return stria_cells_get(cells, STRIA_SYMBOL_STATE, first, states);

    const queue q = begin_call(cells->context, cells->engine);
    move_values(cells, q, x, fields_in(cells, &anchor->states, between(first, first + states.cols)),
                false);
    return finish_moving(cells, q);
}

stria_status stria_cells_set_anchor(stria_cells *cells, double time, double step, int64_t first,
                                    stria_matrix states)
{
    operand x = {.name = "states", .matrix = states};
    const stria_status status = check_anchor_states(cells, first, &x);

    if (status != STRIA_OK || (states.cols && !check_range(cells, &x, false)))
        return status != STRIA_OK ? status : STRIA_BAD_ARGUMENT;

    step_anchor *anchor = &cells->anchor;
    const bool is_behind = time < cells->clock.time;
    if (!isfinite(time) || !isfinite(step) || step < 0 || time > cells->clock.time ||
        (is_behind && !cells->clock.steps))
        return stria_fail(
            cells->context, STRIA_BAD_ARGUMENT,
            "an anchor at t = %.17g with a step of %g does not suit the clock, at t = %.17g", time,
            step, cells->clock.time);

    const queue q = begin_call(cells->context, cells->engine);
    if (is_behind && !anchor->is_behind)
        copy_states(cells, q, &cells->states, &anchor->states);
    if (is_behind && states.cols && !failed(q))
        move_values(cells, q, x,
                    fields_in(cells, &anchor->states, between(first, first + states.cols)), true);
    if (!failed(q)) {
        *anchor = (step_anchor){is_behind, time, anchor->states, step, 0};

        /* States that steps have made must keep their bits. */
        cells->is_consistent |= step > 0;
    }
    return finish_moving(cells, q);
}
