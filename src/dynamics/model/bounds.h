/* Interval arithmetic, which adds nodes to the graph as differentiation does.
 *
 * Bounds are not rounded outwards, so those of a single point are its value. They leave out any
 * part of a range in which an expression is NaN, and may be NaN if that is all of it. */
#ifndef STRIA_DYNAMICS_MODEL_BOUNDS_H
#define STRIA_DYNAMICS_MODEL_BOUNDS_H

#include "dynamics/model/graph.h"

/* They are one node if the value is exact. */
typedef struct node_bounds {
    node_id lower, upper;
} node_bounds;

static inline node_bounds exactly(node_id x)
{
    return (node_bounds){x, x};
}

static inline node_bounds reversed(node_bounds x)
{
    return (node_bounds){x.upper, x.lower};
}

static inline node_bounds hull(graph *g, node_bounds x, node_bounds y)
{
    return (node_bounds){binary(g, OP_LOWER, x.lower, y.lower),
                         binary(g, OP_UPPER, x.upper, y.upper)};
}

node_bounds bound_product(graph *g, node_bounds x, node_bounds y);

/* Of |x|^y, as exp(y log |x|), which costs far less than the bounds of a power. */
node_bounds bound_size_of_power(graph *g, node_bounds x, node_bounds y);

/* Of a node that is no input, from those of its operands. `known` is indexed by node. */
node_bounds bound_node(graph *g, node_id id, const node_bounds *known);

/* The range of the input node `id`. */
typedef node_bounds input_range_fn(graph *g, node_id id, const void *data);

/* Replaces each of `roots`, which are exact, by its bounds. */
void bound_nodes(graph *g, node_bounds *roots, int count, input_range_fn *range, const void *data);

/* The bounds of `root` while t ranges over `time`, and all other inputs stay as they are. */
node_bounds bounds_over_time(graph *g, node_id root, node_bounds time);

#endif
