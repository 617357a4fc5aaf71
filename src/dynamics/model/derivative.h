/* Differentiation, which adds nodes to the graph. */
#ifndef STRIA_DYNAMICS_MODEL_DERIVATIVE_H
#define STRIA_DYNAMICS_MODEL_DERIVATIVE_H

#include "dynamics/model/graph.h"

/* Sets derivatives[id], for each of the first `count` nodes, to its derivative by `variable`. That
 * is ZERO for a node that does not depend on it. */
void differentiate(graph *g, int count, input variable, node_id *derivatives);

/* The derivative of one node. */
node_id derivative_of(graph *g, node_id root, input variable);

#endif
