/* A guard against coordinates so large that float loses the forces between them. Steps of any
 * length lose them alike, so no estimate of the error shows it. */
#include "dynamics/cells/plan/builder.h"

#include "dynamics/cells/tuning.h"

#include <math.h>
#include <stdlib.h>

static node_id larger_of(plan_builder *b, node_id largest, node_id size)
{
    return largest == ZERO ? size : binary(&b->graph, OP_MAX, largest, size);
}

/* The operand that a node divides by, or ZERO. */
static node_id divisor_of(const graph *g, const node *n)
{
    const node *exponent = &g->nodes[n->operands[1]];

    if (n->op == OP_INVERSE_ROOT || (n->op == OP_POW && (exponent->reads || exponent->value < 0)))
        return n->operands[0];
    return n->op == OP_DIVIDE ? n->operands[1] : ZERO;
}

/* The field f, if the node is f[j] - f or f - f[j]; else ZERO. */
static node_id coordinate_in(const graph *g, const node *n)
{
    const node *x = &g->nodes[n->operands[0]];
    const node *y = &g->nodes[n->operands[1]];

    return n->op == OP_SUBTRACT && x->op == OP_INPUT && y->op == OP_INPUT &&
                   n->reads == (KIND(SENT) | KIND(RECEIVED)) && x->source.index == y->source.index
               ? x->source.index
               : ZERO;
}

/* A coordinate is a field whose differences the term divides by. */
void note_coordinates(plan_builder *b, node_id term)
{
    const size_t count = (size_t)term + 1;
    bool *in_term =
        b->request.options->type == STRIA_FLOAT ? new_zeros(b, 2 * count, sizeof(bool)) : NULL;

    if (!in_term)
        return;

    bool *in_divisor = in_term + count;
    mark_needed(&b->graph, term, in_term);
    for (node_id id = term; id > ONE; id--) {
        const node n = b->graph.nodes[id];
        const node_id field = in_divisor[id] ? coordinate_in(&b->graph, &n) : ZERO;

        in_divisor[divisor_of(&b->graph, &n)] |= in_term[id];
        for (int i = 0; i < MOST_OPERANDS; i++)
            in_divisor[n.operands[i]] |= in_divisor[id];
        if (field != ZERO)
            b->farthest = larger_of(b, b->farthest, unary(&b->graph, OP_ABS, field));
    }
    free(in_term);
}

/* Bounding the coordinates bounds every distance, at no cost to the walk over the pairs. The guard
 * is a checked pass whose one result is NaN where the bound fails. */
void guard_distances(plan_builder *b)
{
    graph *g = &b->graph;

    if (b->farthest == ZERO)
        return;

    const node_id fails = binary(g, OP_LESS, constant_node(g, FARTHEST_FLOAT), b->farthest);
    const field_store verdict = {.value = ternary(g, OP_SELECT, fails, constant_node(g, NAN), ZERO),
                                 .field = new_work_field(b)};
    add_pass(b,
             (cell_pass){.kind = PASS_CELLS,
                         .is_checked = true,
                         .guard = STRIA_OUTCOME_OUT_OF_RANGE,
                         .axis = EVERY_AXIS},
             &verdict, 1);
    b->farthest = ZERO;
}
