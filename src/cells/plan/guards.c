/* Tests for steps that would be wrong and yet finite. A guard is a checked pass whose one result is
 * NaN where the test fails, so a device needs nothing of its own for it. */
#include "cells/plan/builder.h"

#include "cells/tuning.h"

#include <math.h>
#include <stdlib.h>

/* A value that is NaN passes, and is left to the step's own checks. */
static void add_guard(builder *b, stria_outcome outcome, node_id value, double limit)
{
    graph *g = &b->graph;

    if (value == ZERO)
        return;

    const node_id fails = binary(g, OP_LESS, constant_node(g, limit), value);
    const store verdict = {ternary(g, OP_SELECT, fails, constant_node(g, NAN), ZERO),
                           new_work_field(b), ZERO};
    add_pass(b,
             (pass){.kind = PASS_CELLS, .is_checked = true, .guard = outcome, .axis = EVERY_AXIS},
             &verdict, 1);
}

static node_id larger_of(builder *b, node_id largest, node_id size)
{
    return largest == ZERO ? size : binary(&b->graph, OP_MAX, largest, size);
}

/* ---- Distances ---- */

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
void note_coordinates(builder *b, node_id term)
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

/* Bounding the coordinates bounds every distance, at no cost to the walk over the pairs. */
void guard_distances(builder *b)
{
    add_guard(b, STRIA_OUTCOME_OUT_OF_RANGE, b->farthest, FARTHEST_FLOAT);
    b->farthest = ZERO;
}

/* ---- Alternating directions ---- */

/* A field or a uniform value, as a neighbour has it. At a face of the grid that is the cell itself.
 */
static node_id next_door(builder *b, node_id value, int axis, int distance)
{
    input source = b->graph.nodes[value].source;

    source.offset.along[axis] = (short)distance;
    return is_uniform(b, value) ? value : input_node(&b->graph, source);
}

/* The largest share of a diffusivity that a neighbour lacks: 1 beside the mask's edge. */
static node_id drop_of(builder *b, node_id diffusivity)
{
    graph *g = &b->graph;
    node_id lowest = diffusivity;

    for (int axis = 0; axis < AXES; axis++)
        for (int distance = -1; distance <= 1; distance += 2)
            lowest = binary(g, OP_MIN, lowest,
                            ternary(g, OP_SELECT, next_door(b, mask_of(b), axis, distance),
                                    next_door(b, diffusivity, axis, distance), ZERO));
    return minus(b, ONE, binary(g, OP_DIVIDE, binary(g, OP_MAX, lowest, ZERO), diffusivity));
}

/* On three axes the schemes are stable at any step only if the axes' operators commute. A mask or
 * a varying D spoils that, and then the middle solve must be mild. */
void guard_alternation(builder *b, stage *at, const node_id *diffusivities)
{
    graph *g = &b->graph;
    const node_id dy = spacing_of(b, at, 1);
    const node_id scale = binary(g, OP_DIVIDE, own_input(g, INPUT_STEP, 0), times(b, dy, dy));
    node_id worst = ZERO;

    for (int s = 0; s < b->states; s++) {
        const node_id d = diffusivities[s];

        if (d == ZERO || (is_uniform(b, d) && mask_of(b) == ONE))
            continue;

        /* Where D is 0 its drop is NaN, which must not hide another state's. */
        const node_id drop = unary(g, OP_IF_FINITE, drop_of(b, d));
        worst = larger_of(b, worst, times(b, times(b, scale, d), times(b, drop, drop)));
    }
    add_guard(b, STRIA_OUTCOME_STEP_TOO_LONG, worst, MOST_ROUGH_DIFFUSION);
}
