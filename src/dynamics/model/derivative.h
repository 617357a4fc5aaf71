/* Differentiation, which adds nodes to the graph. */
#ifndef STRIA_DYNAMICS_MODEL_DERIVATIVE_H
#define STRIA_DYNAMICS_MODEL_DERIVATIVE_H

#include "dynamics/model/graph.h"

/* Sets derivatives[id], for each of the first `count` nodes, to its derivative by `variable`. That
 * is ZERO for a node that does not depend on it. */
void differentiate(graph *g, int count, input variable, node_id *derivatives);

/* Nodes that count as states of their own, with the indices from `first` on. */
typedef struct extra_states {
    const node_id *nodes; /* in rising order */
    node_id *derivatives; /* of their expressions, which differentiate_with() sets */
    int count, first;
} extra_states;

void differentiate_with(graph *g, int count, input variable, const extra_states *extra,
                        node_id *derivatives);

/* The derivative of one node. */
node_id derivative_of(graph *g, node_id root, input variable);

#endif
