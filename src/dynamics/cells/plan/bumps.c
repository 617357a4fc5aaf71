/* The stride of a step in each cell, and in each pair of a sum; see model/bumps.h. */
#include "dynamics/cells/plan/methods.h"

#include "dynamics/model/bumps.h"

#include <stdlib.h>

/* A sum can gather only sums. So the strides of a cell's pairs add up where they pass this. */
#define LEAST_PAIR_STRIDE 0.75

/* A switch that is held is an INPUT_LOCAL, whose index is the node of its value. */
static node_id hold_switch(plan_builder *b, node_id id, const void *fraction)
{
    graph *g = &b->graph;
    const node n = g->nodes[id];

    if (!(n.reads & (PATH_STATE_KINDS | KIND(TIME))))
        return id;
    if (is_piecewise_constant(n.op))
        return own_input(g, INPUT_LOCAL, value_on_path(b, id, *(const double *)fraction));
    if (n.op != OP_MOD)
        return NO_NODE;

    const node_id turns = unary(g, OP_FLOOR, binary(g, OP_DIVIDE, n.operands[0], n.operands[1]));
    return rewrite(b, minus(b, n.operands[0], times(b, n.operands[1], turns)), hold_switch,
                   fraction);
}

static node_id put_held_value(plan_builder *b, node_id id, const void *unused)
{
    const node *n = &b->graph.nodes[id];

    (void)unused;
    return n->op == OP_INPUT && n->source.kind == INPUT_LOCAL ? n->source.index : NO_NODE;
}

/* The most periods that a sawtooth or a staircase in the states goes through. */
static node_id count_periods(plan_builder *b, const node_id *roots, int count)
{
    graph *g = &b->graph;
    const int nodes = g->count;
    bool *needed = new_zeros(b, (size_t)nodes, sizeof *needed);
    node_id most = ZERO;

    if (!needed)
        return ZERO;
    for (int i = 0; i < count; i++)
        needed[roots[i]] = true;
    mark_operands(g, nodes, needed);
    for (node_id id = 0; id < nodes; id++) {
        const node n = g->nodes[id];

        if (!needed[id] || !(n.reads & PATH_STATE_KINDS) || n.op < OP_FLOOR || n.op > OP_MOD)
            continue;

        const node_id x =
            n.op == OP_MOD ? binary(g, OP_DIVIDE, n.operands[0], n.operands[1]) : n.operands[0];
        most = binary(g, OP_UPPER, most, unary(g, OP_ABS, minus(b, value_on_path(b, x, 1), x)));
    }
    free(needed);
    return most;
}

/* No step is short enough for an argument that jumps. So the switches are held, as they are at the
 * start and as they are at the end, and a step may hold only one tooth of a saw. */
static node_id stride_of(plan_builder *b, const node_id *roots, int count)
{
    static const double fractions[] = {0, 1};
    const step_path path = path_of_step(b, true);
    node_id *held = lasting_zeros(b, 2 * (size_t)count, sizeof *held);

    if (!held)
        return ZERO;
    for (int i = 0; i < 2 * count; i++)
        held[i] = rewrite(b, roots[i / 2], hold_switch, &fractions[i % 2]);

    /* Between the checks of a given step, nothing else looks for a pulse in t of single cells. */
    const bool counts_time = b->request.options->step > 0;
    const node_id stride = rewrite(b, find_stride(&b->graph, &path, counts_time, held, 2 * count),
                                   put_held_value, NULL);
    const node_id periods = stride == ZERO ? ZERO : count_periods(b, roots, count);
    return periods == ZERO ? stride : binary(&b->graph, OP_UPPER, stride, periods);
}

static node_id stride_of_sum(plan_builder *b, input sum)
{
    graph *g = &b->graph;
    const node_id least = number(b, LEAST_PAIR_STRIDE);
    const node_id stride = stride_of(b, &sum.index, 1);

    if (stride == ZERO)
        return ZERO;

    const node_id total = holding(b, sum.kind, binary(g, OP_UPPER, minus(b, stride, least), ZERO));
    return both(g, total, plus(b, total, least));
}

node_id find_bumps(plan_builder *b, const state_vector *equations, int nodes,
                   const bool *is_left_out)
{
    graph *g = &b->graph;
    node_id *own = lasting_zeros(b, (size_t)MOST_OPERANDS * nodes + b->states, sizeof *own);
    node_id in_sums = ZERO;
    int count = 0;

    if (!own)
        return ZERO;
    for (int s = 0; s < b->states; s++)
        if (!is_left_out[equations->of[s]])
            own[count++] = equations->of[s];
    for (node_id id = 0; id < nodes; id++) {
        const node n = g->nodes[id];

        for (int i = 0; is_left_out[id] && i < MOST_OPERANDS; i++)
            if (!is_left_out[n.operands[i]] && n.operands[i] != ZERO)
                own[count++] = n.operands[i];
        if (n.op != OP_INPUT || !(n.reads & HOLDING_KINDS) || is_left_out[id])
            continue;
        if (n.source.kind == INPUT_SENT)
            own[count++] = n.source.index;
        else
            in_sums = binary(g, OP_UPPER, in_sums, stride_of_sum(b, n.source));
    }

    const node_id stride = stride_of(b, own, count);
    return in_sums == ZERO ? stride : binary(g, OP_UPPER, stride, in_sums);
}
