/* The parts of a rate that a method takes explicitly and implicitly. */
#include "dynamics/cells/plan/builder.h"

#include <stdlib.h>

typedef struct split {
    method_stage *at;
    int state;
    rate_part part;
    node_id *memo;
} split;

static node_id part_of(plan_builder *b, const split *s, node_id expression);

static bool is_local(const node *n)
{
    return !(n->reads & (COUPLING_KINDS | KIND(EXPLICIT)));
}

static bool is_laplacian_of(const node *nodes, const node *n, int state)
{
    const node *operand = &nodes[n->operands[0]];

    return n->op == OP_APPLY && nodes[n->operands[1]].source.kind == INPUT_LAPLACIAN &&
           operand->op == OP_INPUT && operand->reads == KIND(STATE) &&
           operand->source.index == state;
}

/* Of an expression that is not all of one part. */
static node_id split_terms(plan_builder *b, const split *s, node_id expression)
{
    const node *nodes = b->text->graph.nodes;
    const node *n = &nodes[expression];
    const int inner = n->op == OP_MULTIPLY && is_local(&nodes[n->operands[0]]);
    const node_id factor = n->operands[1 - inner];

    if (n->op == OP_NEGATE)
        return minus(b, ZERO, part_of(b, s, n->operands[0]));
    if (n->op == OP_ADD || n->op == OP_SUBTRACT) {
        const node_id left = part_of(b, s, n->operands[0]);
        return (n->op == OP_ADD ? plus : minus)(b, left, part_of(b, s, n->operands[1]));
    }

    if (s->part == PART_SOURCE || s->part == PART_FORCED)
        return s->part == PART_FORCED ? lower(b, s->at, expression) : ZERO;

    /* To part u from u[x+1] in a difference would spoil what the scheme conserves. */
    if ((n->op == OP_MULTIPLY || n->op == OP_DIVIDE) && is_local(&nodes[factor]) &&
        !(n->reads & KIND(SHIFT))) {
        const node_id rest = part_of(b, s, n->operands[inner]);
        return rest == ZERO ? ZERO : combine(b, n->op, rest, lower(b, s->at, factor), ZERO);
    }
    if (s->part == PART_DIFFUSIVITY)
        return is_laplacian_of(nodes, n, s->state) ? ONE : ZERO;
    return s->part == PART_COUPLED ? lower(b, s->at, expression) : ZERO;
}

static node_id part_of(plan_builder *b, const split *s, node_id expression)
{
    const node *n = &b->text->graph.nodes[expression];

    if (s->part == PART_FORCED && !(n->reads & (KIND(TIME) | KIND(SHIFT) | KIND(LAPLACIAN))))
        return ZERO;
    if (is_local(n) && s->part != PART_FORCED &&
        !(s->part == PART_SOURCE && n->reads & KIND(STATE)))
        return s->part == PART_LOCAL || s->part == PART_SOURCE ? lower(b, s->at, expression) : ZERO;
    if (!s->memo[expression])
        s->memo[expression] = split_terms(b, s, expression) + 1;
    return s->memo[expression] - 1;
}

node_id lower_rate(plan_builder *b, method_stage *at, int state, rate_part part)
{
    const node_id rate = b->text->states[state].equation;

    if (part == PART_WHOLE)
        return lower(b, at, rate);

    const split s = {at, state, part, new_zeros(b, (size_t)rate + 1, sizeof(node_id))};
    const node_id value = s.memo ? part_of(b, &s, rate) : ZERO;
    free(s.memo);
    return value;
}
