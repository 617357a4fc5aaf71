/* Narrow smooth bumps in the states, such as a thin barrier in the path of a particle.
 *
 * Error control sees a rate at a few points of a step, and a bump may lie between them. But only
 * a few kinds of expression can make one, and each has an argument that tells where it is:
 *
 *     a peak          exp(a) or a high power, where a has a maximum, as in exp(-x^2)
 *     a resonance     1 / d, where d has a minimum above zero, as in 1 / (1 + x^2)
 *     two fronts      tanh(a), erf(a), atan(a), cosh(a) or 1 / (1 + exp(a)), in one rate
 *
 * A step strides over one if it moves that argument through too many of its widths. */
#ifndef STRIA_DYNAMICS_MODEL_BUMPS_H
#define STRIA_DYNAMICS_MODEL_BUMPS_H

#include "dynamics/model/bounds.h"

/* A step is taken to move t and the states along a line. */
typedef struct line_of_motion {
    input_kind states;
    input_range_fn *ends; /* of an input that moves, in either order */
    const void *data;
} line_of_motion;

/* A value that is 1 if the step may stride over a bump in one of the rates, and else 0. It is ZERO
 * if they can have none. */
node_id find_strides(graph *g, const node_id *rates, int count, line_of_motion line);

#endif
