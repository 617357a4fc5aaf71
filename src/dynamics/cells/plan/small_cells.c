/* Cells that are far smaller than the others of their state. The tolerance of the largest says
 * nothing of their errors, which matter if they go their own ways, as a seed does that grows.
 *
 * So each cell's error is also held against its own size, though more loosely. That must cost no
 * steps in the tail of a front or a wave, which has no right digit and is overrun anyway. There a
 * step exchanges a large share of a cell's contents with others, and the square of that share is
 * allowed as a relative error. */
#include "dynamics/cells/plan/methods.h"

#include "dynamics/cells/tuning.h"

#include <stdlib.h>

/* Twice its mean size. */
static node_id size_in_step(plan_builder *b, int state)
{
    graph *g = &b->graph;

    return plus(b, unary(g, OP_ABS, own_input(g, INPUT_OLD, state)),
                unary(g, OP_ABS, own_input(g, INPUT_NEW, state)));
}

/* The exchange is what the trapezoidal rule for the local terms leaves of the change, so it costs
 * no sums. */
static node_id squared_exchange(plan_builder *b, const state_vector *before,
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
        const node_id share = binary(g, OP_DIVIDE, minus(b, change, local), size_in_step(b, s));
        const node_id square = times(b, share, share);

        largest = largest == ZERO ? square : binary(g, OP_UPPER, largest, square);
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

/* Not if the local terms are linear, and the same in every cell: the largest then shows them all.
 */
static bool may_go_own_ways(plan_builder *b, const state_vector *rates)
{
    const int count = b->graph.count;
    bool *needed = new_zeros(b, (size_t)count, sizeof *needed);
    bool found = false;

    if (!needed)
        return false;
    for (int s = 0; s < b->states; s++)
        needed[rates->of[s]] = true;
    mark_operands(&b->graph, count, needed);
    for (node_id id = 0; id < count; id++) {
        const node *n = &b->graph.nodes[id];
        const bool is_scaled =
            (n->op == OP_MULTIPLY && is_uniform(b, n->operands[0])) ||
            ((n->op == OP_MULTIPLY || n->op == OP_DIVIDE) && is_uniform(b, n->operands[1]));
        const bool is_linear = is_scaled || n->op == OP_ADD || n->op == OP_SUBTRACT ||
                               n->op == OP_NEGATE || (n->op == OP_INPUT && n->reads == KIND(OLD));

        found |= needed[id] && !is_uniform(b, id) && !is_linear;
    }
    free(needed);
    return found;
}

state_vector find_own_errors(plan_builder *b, const state_vector *rounding)
{
    const stria_cells_options *options = b->request.options;
    const state_vector old = inputs_of(b, INPUT_OLD);
    const state_vector y = inputs_of(b, INPUT_NEW);
    const state_vector before = rates_of(b, 0, &old, PART_LOCAL);
    graph *g = &b->graph;
    state_vector errors = {0};

    if (options->step > 0 || !may_go_own_ways(b, &before))
        return errors;

    const state_vector after = rates_of(b, 1, &y, PART_LOCAL);
    const node_id rtol = number(b, SMALL_CELL_SLACK * options->rtol / 2);
    const node_id share =
        plus(b, rtol, times(b, number(b, 2), squared_exchange(b, &before, &after)));
    for (int s = 0; s < b->states; s++) {
        const node_id whole = own_input(g, INPUT_GIVEN, other_field(b->request.model, s));
        const node_id error =
            times(b, number(b, error_share_of(options->method)), minus(b, y.of[s], whole));
        const node_id allowed = plus(b, plus(b, atol_in_cell(b, s, rtol), rounding->of[s]),
                                     times(b, share, size_in_step(b, s)));

        errors.of[s] = is_algebraic_state(b, s) ? ZERO : binary(g, OP_DIVIDE, error, allowed);
    }
    return errors;
}
