/* Bounds of expressions along the path of a step.
 *
 * Each input that moves is taken to follow a parabola, as a quadratic Bezier curve. So does every
 * affine combination of them, which lies between its three control points. Plain interval
 * arithmetic would not know that two states move together. */
#ifndef STRIA_DYNAMICS_MODEL_PATHS_H
#define STRIA_DYNAMICS_MODEL_PATHS_H

#include "dynamics/model/bounds.h"

/* The control point is twice the middle of the path, less the mean of its ends. */
typedef enum path_point { PATH_START, PATH_END, PATH_CONTROL, PATH_POINTS } path_point;

typedef struct step_path {
    kind_set moving;
    node_id (*point_of)(graph *g, node_id moving_input, path_point point, void *data);
    void *data;
    node_id steps; /* that it stands for */
    bool is_rough; /* the bounds may be off by some roundings, and by the sign of a power */
} step_path;

static inline bool moves_on(const graph *g, const step_path *path, node_id id)
{
    return (g->nodes[id].reads & path->moving) != 0;
}

/* Replaces each of `roots`, which are exact, by its bounds. */
void bound_along_path(graph *g, const step_path *path, node_bounds *roots, int count);

#endif
