/* Arithmetic in which a ZERO is structural: the term is absent, whatever the other factor's value.
 */
#ifndef STRIA_DYNAMICS_MODEL_TERMS_H
#define STRIA_DYNAMICS_MODEL_TERMS_H

#include "dynamics/model/graph.h"

static inline node_id product(graph *g, node_id a, node_id b)
{
    return a == ZERO || b == ZERO ? ZERO : binary(g, OP_MULTIPLY, a, b);
}

static inline node_id sum(graph *g, node_id a, node_id b)
{
    if (a == ZERO || b == ZERO)
        return a == ZERO ? b : a;
    return binary(g, OP_ADD, a, b);
}

static inline node_id difference(graph *g, node_id a, node_id b)
{
    if (b == ZERO)
        return a;
    return a == ZERO ? unary(g, OP_NEGATE, b) : binary(g, OP_SUBTRACT, a, b);
}

#endif
