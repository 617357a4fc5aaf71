/* Jumps in the rates. One that falls before a method's first sample or after its last is missed by
 * a step and by its two halves alike, and so is a window or a narrow bump that the step passes
 * right through. */
#include "dynamics/cells/plan/methods.h"

#include "dynamics/model/bumps.h"

#include <stdlib.h>

static bool is_switch(const node *n, kind_set moving)
{
    return n->reads & moving && (n->op == OP_LESS || n->op == OP_AT_MOST || n->op == OP_SIGN ||
                                 n->op == OP_FLOOR || n->op == OP_CEIL);
}

static node_id at_end(plan_builder *b, node_id id, const void *unused)
{
    const node n = b->graph.nodes[id];

    (void)unused;
    if (n.op != OP_INPUT)
        return NO_NODE;
    if (n.source.kind == INPUT_OLD)
        return input_node(&b->graph, (input){INPUT_NEW, n.source.index, n.source.offset});
    return n.source.kind == INPUT_TIME ? plus(b, id, step_times(b, 1)) : id;
}

static node_bounds including(graph *g, node_bounds x, node_id y)
{
    return x.lower == y && x.upper == y
               ? x
               : (node_bounds){binary(g, OP_MIN, x.lower, y), binary(g, OP_MAX, x.upper, y)};
}

static node_bounds bounds_of(plan_builder *b, node_id root, input_range_fn *range)
{
    node_bounds found = {root, root};

    bound_nodes(&b->graph, &found, 1, range, &b);
    return found;
}

static node_bounds between_ends(graph *g, node_id id, const void *builder)
{
    return including(g, (node_bounds){id, id}, at_end(*(plan_builder *const *)builder, id, NULL));
}

static node_bounds both_ends(graph *g, node_id id, const void *builder)
{
    (void)g;
    return (node_bounds){id, at_end(*(plan_builder *const *)builder, id, NULL)};
}

/* A bump's argument may jump, as mod() does, and no step is short enough for that. So the states
 * must have moved by more than the tolerance. */
node_id find_bumps(plan_builder *b)
{
    graph *g = &b->graph;
    const state_vector old = inputs_of(b, INPUT_OLD);
    const state_vector y = inputs_of(b, INPUT_NEW);
    const state_vector rates = rates_of(b, 0, &old, PART_LOCAL);
    const node_id rtol = number(b, b->request.options->rtol);
    const node_id strides =
        find_strides(g, rates.of, b->states, (line_of_motion){INPUT_OLD, both_ends, &b});
    node_id found = ZERO;

    for (int s = 0; strides != ZERO && s < b->states; s++) {
        const node_id has_moved = binary(g, OP_LESS, times(b, rtol, unary(g, OP_ABS, old.of[s])),
                                         unary(g, OP_ABS, minus(b, y.of[s], old.of[s])));

        found = ternary(g, OP_SELECT, has_moved, strides, found);
    }
    return found;
}

static int count_state_inputs(plan_builder *b, node_id root)
{
    bool *needed = new_zeros(b, (size_t)root + 1, sizeof *needed);
    int count = 0;

    if (needed)
        mark_needed(&b->graph, root, needed);
    for (node_id id = 0; needed && id <= root; id++)
        count += needed[id] && b->graph.nodes[id].op == OP_INPUT && reads(&b->graph, id, INPUT_OLD);
    free(needed);
    return count;
}

/* A switch is put in as an INPUT_LOCAL with its node for an index. */
static node_id mark_switch(plan_builder *b, node_id id, const void *unused)
{
    const node n = b->graph.nodes[id];

    (void)unused;
    if (!is_switch(&n, KIND(OLD) | KIND(TIME)))
        return NO_NODE;
    b->plan->has_local_timing |= n.reads & KIND(TIME) && !is_uniform(b, id);
    return own_input(&b->graph, INPUT_LOCAL, id);
}

/* States that move together would seem to cross, so a switch on several is taken at the two ends.
 */
static node_bounds range_of_switch(graph *g, node_id id, const void *builder)
{
    plan_builder *b = *(plan_builder *const *)builder;
    const node_id marked = g->nodes[id].source.index;

    if (!reads(g, id, INPUT_LOCAL))
        return (node_bounds){id, id};
    if (count_state_inputs(b, marked) <= 1)
        return bounds_of(b, marked, between_ends);
    return including(g, (node_bounds){marked, marked}, rewrite(b, marked, at_end, NULL));
}

static node_id put_zero(plan_builder *b, node_id id, const void *state)
{
    (void)b;
    return id == *(const node_id *)state ? ZERO : NO_NODE;
}

/* The states with a rate that the model divides by, within one cell. Returns whether there are any
 * such divisors. */
static bool find_divisors(plan_builder *b, bool *is_in_divisor)
{
    const graph *text = &b->text->graph;
    bool *needed = new_zeros(b, (size_t)text->count, sizeof *needed);
    bool any = false;

    if (!needed)
        return false;
    for (const node *n = text->nodes; n < text->nodes + text->count; n++)
        needed[n->operands[1]] |=
            n->op == OP_DIVIDE && !(n->reads & (COUPLING_KINDS | KIND(SENDER)));
    mark_operands(text, text->count, needed);
    for (node_id id = 0; id < text->count; id++)
        if (needed[id] && text->nodes[id].op == OP_INPUT && reads(text, id, INPUT_STATE)) {
            const int state = text->nodes[id].source.index;

            is_in_divisor[state] = !is_algebraic_state(b, state);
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

static void add_saturation(plan_builder *b, method_stage *at, state_vector *jumps)
{
    bool saturates[MOST_CELL_STATES] = {false};
    const bool divides_by_state = find_divisors(b, saturates);

    for (int s = 0; divides_by_state && s < b->states; s++)
        if (!is_algebraic_state(b, s))
            jumps->of[s] =
                plus(b, jumps->of[s],
                     binary(&b->graph, OP_DIVIDE, distance_beyond_zero(b, at, s, saturates[s]),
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

    find_divisors(b, saturates);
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

state_vector find_jumps(plan_builder *b)
{
    const graph *text = &b->text->graph;
    const state_vector old = inputs_of(b, INPUT_OLD);
    method_stage at = stage_at(b, 0, &old);
    state_vector jumps = {0};
    bool has_switch = false;

    for (const node *n = text->nodes; n < text->nodes + text->count; n++)
        has_switch |= is_switch(n, KIND(STATE) | KIND(TIME));
    for (int s = 0; has_switch && s < b->states; s++) {
        const node_id rate = lower_rate(b, &at, b->equation_of[s], PART_WHOLE);
        const node_bounds all = bounds_of(b, rewrite(b, rate, mark_switch, NULL), range_of_switch);

        jumps.of[s] = all.lower == all.upper ? ZERO : minus(b, all.upper, all.lower);
    }
    add_saturation(b, &at, &jumps);
    return jumps;
}
