/* Jumps and kinks in the rates. One that falls before a method's first sample or after its last is
 * missed by a step and by its two halves alike, and so is a window that the step passes right
 * through. So each switch is bounded along the step's path, and the rates at the old states are
 * evaluated with it at either bound. */
#include "dynamics/cells/plan/methods.h"

#include <string.h>

/* The mean over a step of what a kink adds to the branch that was taken, as a share of the distance
 * by which its operands cross. */
#define KINK_SHARE 0.25

/* What decides the value of a switch or the branch of a kink, or ZERO for any other node. */
static node_id decider_of(plan_builder *b, node_id id, bool is_left_out)
{
    graph *g = &b->graph;
    const node n = g->nodes[id];

    if (is_piecewise_constant(n.op) && n.reads & (PATH_STATE_KINDS | KIND(TIME))) {
        b->plan->has_local_timing |= n.reads & KIND(TIME) && !is_uniform(b, id);
        return id;
    }
    if (!(n.reads & PATH_STATE_KINDS) || is_left_out)
        return ZERO;
    if (n.op == OP_MOD)
        return unary(g, OP_FLOOR, binary(g, OP_DIVIDE, n.operands[0], n.operands[1]));
    if (n.op == OP_ABS || n.op == OP_MIN || n.op == OP_MAX)
        return minus(b, n.operands[0], n.operands[1]);
    return ZERO;
}

/* A value that a switch sets is at one bound or the other, and never between them. So unlike
 * interval arithmetic, this meets no pole or extremum that lies there. */
static node_bounds at_corners(graph *g, opcode op, const node_bounds *operands)
{
    for (int i = 0; i < MOST_OPERANDS; i++) {
        const node_bounds x = operands[i];
        node_bounds low[MOST_OPERANDS];
        node_bounds high[MOST_OPERANDS];

        if (x.lower == x.upper)
            continue;
        for (int j = 0; j < MOST_OPERANDS; j++) {
            const bool is_same = operands[j].lower == x.lower && operands[j].upper == x.upper;

            low[j] = is_same ? exactly(x.lower) : operands[j];
            high[j] = is_same ? exactly(x.upper) : operands[j];
        }
        return hull(g, at_corners(g, op, low), at_corners(g, op, high));
    }
    return exactly(ternary(g, op, operands[0].lower, operands[1].lower, operands[2].lower));
}

static node_bounds with_kink(plan_builder *b, opcode op, node_bounds value, node_bounds gap)
{
    graph *g = &b->graph;
    const node_id depth = binary(g, OP_MIN, unary(g, OP_NEGATE, gap.lower), gap.upper);
    const node_id change =
        times(b, number(b, KINK_SHARE), binary(g, OP_MAX, unary(g, OP_IF_FINITE, depth), ZERO));

    return op == OP_MIN ? (node_bounds){minus(b, value.lower, change), value.upper}
                        : (node_bounds){value.lower, plus(b, value.upper, change)};
}

/* `known` has the bounds of earlier nodes, and for this one those of its decider. */
static node_bounds bound_switched(plan_builder *b, node_id id, double fraction,
                                  const node_bounds *known)
{
    graph *g = &b->graph;
    const node n = g->nodes[id];
    const node_bounds decider = known[id];
    const node_bounds operands[] = {known[n.operands[0]], known[n.operands[1]],
                                    known[n.operands[2]]};

    if (n.op == OP_INPUT && n.reads & HOLDING_KINDS)
        return (node_bounds){holding(b, n.source.kind, known[n.source.index].lower),
                             holding(b, n.source.kind, known[n.source.index].upper)};
    if (n.op == OP_INPUT || n.op == OP_CONSTANT)
        return exactly(value_on_path(b, id, fraction));
    if (n.op == OP_EQUAL) /* a staircase has values between its bounds */
        return bound_node(g, id, known);
    if (decider.lower == decider.upper)
        return at_corners(g, n.op, operands);
    if (is_piecewise_constant(n.op))
        return decider;
    if (n.op != OP_MOD)
        return with_kink(b, n.op, at_corners(g, n.op, operands), decider);

    const node_bounds none = exactly(ZERO);
    const node_bounds whole =
        at_corners(g, OP_MULTIPLY, (node_bounds[]){operands[1], decider, none});
    return at_corners(g, OP_SUBTRACT, (node_bounds[]){operands[0], whole, none});
}

/* How far the switches can move each rate, at that fraction of the step. */
static state_vector jumps_at(plan_builder *b, double fraction, const state_vector *equations,
                             const node_bounds *deciders, int nodes)
{
    node_bounds *known = lasting_zeros(b, (size_t)nodes, sizeof *known);
    state_vector jumps = {0};

    if (!known)
        return jumps;
    memcpy(known, deciders, (size_t)nodes * sizeof *known);
    for (node_id id = 0; id < nodes; id++)
        known[id] = bound_switched(b, id, fraction, known);
    for (int s = 0; s < b->states; s++) {
        const node_bounds rate = known[equations->of[s]];

        jumps.of[s] = rate.lower == rate.upper ? ZERO : minus(b, rate.upper, rate.lower);
    }
    return jumps;
}

/* A branch may be tiny or NaN until it is taken, as that of d > 0 ? d^1.5 : 0 is. So an adaptive
 * step looks at its new states too. */
state_vector find_jumps(plan_builder *b, const state_vector *equations, int nodes,
                        const bool *is_left_out)
{
    const step_path path = path_of_step(b, false);
    node_bounds *deciders = lasting_zeros(b, (size_t)nodes, sizeof *deciders);
    bool has_switch = false;

    if (!deciders)
        return (state_vector){0};
    for (node_id id = 0; id < nodes; id++) {
        deciders[id] = exactly(decider_of(b, id, is_left_out[id]));
        has_switch |= deciders[id].lower != ZERO;
    }
    bound_along_path(&b->graph, &path, deciders, nodes);

    state_vector jumps = jumps_at(b, 0, equations, deciders, nodes);
    if (!has_switch || b->request.options->step > 0)
        return jumps;

    const state_vector at_end = jumps_at(b, 1, equations, deciders, nodes);
    for (int s = 0; s < b->states; s++)
        if (at_end.of[s] != jumps.of[s])
            jumps.of[s] = binary(&b->graph, OP_UPPER, jumps.of[s], at_end.of[s]);
    return jumps;
}
