/* States that a saturating rate or a root stops at zero. */
#include "dynamics/cells/plan/methods.h"

#include <stdlib.h>

static node_id put_zero(plan_builder *b, node_id id, const void *state)
{
    (void)b;
    return id == *(const node_id *)state ? ZERO : NO_NODE;
}

/* The states with a rate that the model divides by within one cell, or takes a root of. Returns
 * whether there are any such divisors or roots. */
static bool find_saturating(plan_builder *b, bool *saturates)
{
    const graph *text = &b->text->graph;
    bool *needed = new_zeros(b, (size_t)text->count, sizeof *needed);
    bool any = false;

    if (!needed)
        return false;
    for (const node *n = text->nodes; n < text->nodes + text->count; n++) {
        needed[n->operands[0]] |= is_root_of_state(b, n);
        needed[n->operands[1]] |=
            n->op == OP_DIVIDE && !(n->reads & (COUPLING_KINDS | KIND(SENDER)));
    }
    mark_operands(text, text->count, needed);
    for (node_id id = 0; id < text->count; id++)
        if (needed[id] && text->nodes[id].op == OP_INPUT && reads(text, id, INPUT_STATE)) {
            const int state = text->nodes[id].source.index;

            saturates[state] = !is_algebraic_state(b, state);
            any = true;
        }
    free(needed);
    return any;
}

/* A saturating rate, such as -u / (1e-9 + u), drops to zero in a layer that a step can pass without
 * a trace. But a state cannot cross zero unless its rate there points that way. If it has, this is
 * its distance beyond. Zero itself counts as positive for a state that `saturates`. */
static node_id distance_beyond_zero(plan_builder *b, method_stage *at, int state, bool saturates)
{
    graph *g = &b->graph;
    const node_id rate = lower_rate(b, at, b->equation_of[state], PART_WHOLE);
    const node_id old = own_input(g, INPUT_OLD, state);
    const node_id side = ternary(g, OP_SELECT, old, unary(g, OP_SIGN, old), saturates ? ONE : ZERO);
    const node_id beyond = times(b, side, unary(g, OP_NEGATE, own_input(g, INPUT_NEW, state)));
    const node_id inwards = times(b, side, rewrite(b, rate, put_zero, &old));
    const node_id has_crossed =
        both(g, binary(g, OP_LESS, ZERO, beyond), binary(g, OP_AT_MOST, ZERO, inwards));

    return ternary(g, OP_SELECT, has_crossed, beyond, ZERO);
}

void add_saturation(plan_builder *b, state_vector *jumps)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    method_stage at = stage_at(b, 0, &old);
    bool saturates[MOST_CELL_STATES] = {false};
    const bool may_saturate = find_saturating(b, saturates);

    for (int s = 0; may_saturate && s < b->states; s++)
        if (!is_algebraic_state(b, s))
            jumps->of[s] =
                plus(b, jumps->of[s],
                     binary(&b->graph, OP_DIVIDE, distance_beyond_zero(b, &at, s, saturates[s]),
                            step_times(b, 1)));
}

/* The distance is within the tolerance by now. But the divisor's pole may be nearer still, and past
 * it the rate would carry the state away. */
void plan_saturate(plan_builder *b)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    const state_vector y = inputs_of(b, INPUT_NEW);
    method_stage at = stage_at(b, 0, &old);
    bool saturates[MOST_CELL_STATES] = {false};
    field_store stores[MOST_CELL_STATES];
    int count = 0;

    find_saturating(b, saturates);
    for (int s = 0; s < b->states; s++)
        if (saturates[s])
            stores[count++] = (field_store){.value = ternary(&b->graph, OP_SELECT,
                                                             distance_beyond_zero(b, &at, s, true),
                                                             ZERO, y.of[s]),
                                            .field = {.kind = INPUT_NEW, .index = s}};
    finish_sums(b);
    if (count)
        add_pass(b, (cell_pass){.kind = PASS_CELLS, .axis = EVERY_AXIS}, stores, count);
}
