/* Cells that are far smaller than the others of their state. The tolerance of the largest says
 * nothing of their errors, which matter if they go their own ways, as a seed does that grows.
 *
 * So each cell's error is also held against its own size, though more loosely. That must cost no
 * steps in the tail of a front or a wave, which has no right digit and is overrun anyway. There a
 * step exchanges a large share of a cell's contents with others, and the square of that share is
 * allowed as a relative error. */
#include "dynamics/cells/plan/methods.h"

#include "dynamics/cells/tuning.h"

static node_id size_in_step(plan_builder *b, int state)
{
    graph *g = &b->graph;

    return binary(g, OP_MAX, unary(g, OP_ABS, own_input(g, INPUT_OLD, state)),
                  unary(g, OP_ABS, own_input(g, INPUT_NEW, state)));
}

/* It is what the trapezoidal rule for the local terms leaves of the change, so it costs no sums. */
static node_id exchanged_share(plan_builder *b, const state_vector *before,
                               const state_vector *after)
{
    graph *g = &b->graph;
    node_id largest = ZERO;

    for (int s = 0; s < b->states; s++) {
        if (is_algebraic_state(b, s) || !(b->text->graph.nodes[b->text->states[s].equation].reads &
                                          (COUPLING_KINDS | KIND(EXPLICIT))))
            continue;

        const node_id change = minus(b, own_input(g, INPUT_NEW, s), own_input(g, INPUT_OLD, s));
        const node_id local = times(b, step_times(b, 0.5), plus(b, before->of[s], after->of[s]));
        const node_id exchanged = unary(g, OP_ABS, minus(b, change, local));

        largest = binary(g, OP_UPPER, largest, binary(g, OP_DIVIDE, exchanged, size_in_step(b, s)));
    }
    return largest;
}

/* That of a state which can vanish and grow again shrinks with the state from which it arises. */
static node_id atol_in_cell(plan_builder *b, int state, node_id rtol)
{
    const symbol *own = &b->request.model->symbols[STRIA_SYMBOL_STATE][state];
    const node_id atol = own_input(&b->graph, INPUT_STEP, STEP_ATOL);

    if (!own->is_relative)
        return atol;
    return plus(b, binary(&b->graph, OP_MIN, atol, times(b, rtol, size_in_step(b, own->seed))),
                number(b, least_atol(b->request.options->type)));
}

/* Without local terms, no cell has a way of its own. */
state_vector find_own_errors(plan_builder *b)
{
    const stria_cells_options *options = b->request.options;
    const state_vector old = inputs_of(b, INPUT_OLD);
    const state_vector y = inputs_of(b, INPUT_NEW);
    const state_vector before = rates_of(b, 0, &old, PART_LOCAL);
    graph *g = &b->graph;
    state_vector errors = {0};
    bool has_local_terms = false;

    for (int s = 0; s < b->states; s++)
        has_local_terms |= reads(g, before.of[s], INPUT_OLD);
    if (options->step > 0 || !has_local_terms)
        return errors;

    const state_vector after = rates_of(b, 1, &y, PART_LOCAL);
    const node_id exchanged = exchanged_share(b, &before, &after);
    const node_id rtol = number(b, SMALL_CELL_SLACK * options->rtol);
    const node_id share = plus(b, rtol, times(b, exchanged, exchanged));
    for (int s = 0; s < b->states; s++) {
        const node_id whole = own_input(g, INPUT_GIVEN, whole_step_field(b->request.model, s));
        const node_id error = times(b, number(b, error_share_of(options->method)),
                                    unary(g, OP_ABS, minus(b, y.of[s], whole)));
        const node_id allowed =
            plus(b, atol_in_cell(b, s, rtol), times(b, share, size_in_step(b, s)));

        errors.of[s] = is_algebraic_state(b, s) ? ZERO : binary(g, OP_DIVIDE, error, allowed);
    }
    return errors;
}
