#include "dynamics/model/paths.h"

#include <stdlib.h>

typedef struct curve {
    bool is_needed, is_bent; /* the second: it is no affine function of the inputs */
    node_id points[PATH_POINTS];
} curve;

/* Interval arithmetic is exact, and cheaper, for an operation with one operand that moves. */
static node_bounds follow(graph *g, const step_path *path, node_id id, curve *curves,
                          const node_bounds *known)
{
    const node n = g->nodes[id];
    const curve *x = &curves[n.operands[0]];
    const curve *y = &curves[n.operands[1]];
    const curve *z = &curves[n.operands[2]];
    node_id *points = curves[id].points;

    curves[id].is_bent =
        !is_affine_operation(g, path->moving, id) || x->is_bent || y->is_bent || z->is_bent;
    for (path_point p = 0; !curves[id].is_bent && p < PATH_POINTS; p++)
        points[p] = n.op == OP_INPUT ? path->point_of(g, id, p, path->data)
                                     : ternary(g, n.op, x->points[p], y->points[p], z->points[p]);

    if (n.op == OP_DIVIDE && !moves_on(g, path, n.operands[1])) /* which spares two divisions */
        return bound_product(g, known[n.operands[0]],
                             exactly(binary(g, OP_DIVIDE, ONE, n.operands[1])));
    if (n.op == OP_POW && path->is_rough)
        return bound_size_of_power(g, known[n.operands[0]], known[n.operands[1]]);

    const bool joins = moves_on(g, path, n.operands[0]) && moves_on(g, path, n.operands[1]);
    if (curves[id].is_bent || (n.op != OP_INPUT && !joins))
        return bound_node(g, id, known);
    return hull(g, hull(g, exactly(points[0]), exactly(points[1])), exactly(points[2]));
}

void bound_along_path(graph *g, const step_path *path, node_bounds *roots, int count)
{
    const int nodes = g->count;
    node_bounds *known = calloc((size_t)nodes, sizeof *known + sizeof(curve));

    if (!known) {
        g->fault = GRAPH_NO_MEMORY;
        return;
    }

    curve *curves = (curve *)(known + nodes);
    for (int i = 0; i < count; i++)
        curves[roots[i].lower].is_needed = true;
    for (node_id id = nodes - 1; id > ONE; id--)
        for (int i = 0; curves[id].is_needed && i < MOST_OPERANDS; i++)
            curves[g->nodes[id].operands[i]].is_needed = true;
    for (node_id id = 0; id < nodes; id++) {
        for (path_point p = 0; p < PATH_POINTS; p++)
            curves[id].points[p] = id;
        known[id] = curves[id].is_needed && moves_on(g, path, id)
                        ? follow(g, path, id, curves, known)
                        : exactly(id);
    }
    for (int i = 0; i < count; i++)
        roots[i] = known[roots[i].lower];
    free(known);
}
