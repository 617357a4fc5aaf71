/* From the model's expressions to values: neighbours, walls, coordinates, and the split of a rate.
 */
#include "cells/plan/builder.h"

#include <stdlib.h>
#include <string.h>

/* A neighbour's new value is worked out again, which spares a pass, if it has so few operations. */
enum { MOST_REPEATED_NODES = 64, NO_STATE = -1 };

/* A wall across an axis, as its condition sees it. */
typedef struct wall_view {
    int axis, state;
    node_id coordinate;
    node_id image; /* the state's value inside */
} wall_view;

/* Where an expression is evaluated. */
typedef struct site {
    stage *stage;
    offset offset;
    const wall_view *wall; /* or NULL */
    node_id *memo;         /* by expression: its value plus one, or 0 */
    struct site *link;
} site;

static node_id lower_at(builder *b, site *at, node_id expression);

static int steps_in(offset by)
{
    return abs(by.along[0]) + abs(by.along[1]) + abs(by.along[2]);
}

static int first_axis_of(offset by)
{
    int axis = 0;

    while (axis < LAST_AXIS && !by.along[axis])
        axis++;
    return axis;
}

static offset along(int axis, int distance)
{
    offset by = {0};

    by.along[axis] = (short)distance;
    return by;
}

static offset joined(builder *b, offset x, offset y)
{
    for (int axis = 0; axis < AXES; axis++) {
        x.along[axis] = (short)(x.along[axis] + y.along[axis]);
        if (abs(x.along[axis]) > FARTHEST_NEIGHBOUR)
            refuse(b, STRIA_BAD_ARGUMENT, "the model reads a cell that is more than %d away",
                   FARTHEST_NEIGHBOUR);
    }
    return x;
}

/* NULL after a fault. */
static site *site_of(builder *b, stage *s, offset by)
{
    site *at = s->sites;

    while (at && memcmp(&at->offset, &by, sizeof by) != 0)
        at = at->link;
    if (at)
        return at;
    at = lasting_zeros(b, 1, sizeof *at);

    node_id *memo = lasting_zeros(b, (size_t)b->text->graph.count, sizeof *memo);
    if (!at || !memo)
        return NULL;
    *at = (site){.stage = s, .offset = by, .memo = memo, .link = s->sites};
    return s->sites = at;
}

static node_id on_axis(builder *b, input_kind kind, int axis, int distance)
{
    return input_node(&b->graph, (input){kind, axis, along(axis, distance)});
}

node_id beyond(builder *b, int axis, int distance)
{
    return distance && !b->text->axes[axis].periodic ? on_axis(b, INPUT_BEYOND, axis, distance)
                                                     : ZERO;
}

static node_id end_of_axis(builder *b, stage *s, int axis, int side)
{
    return lower(b, s, b->text->axes[axis].ends[side]);
}

static node_id spacing_of(builder *b, stage *s, int axis)
{
    return binary(&b->graph, OP_DIVIDE,
                  minus(b, end_of_axis(b, s, axis, 1), end_of_axis(b, s, axis, 0)),
                  own_input(&b->graph, INPUT_EXTENT, axis));
}

/* The point that lies `fraction` of the way across the cell at some distance. */
static node_id coordinate_of(builder *b, stage *s, int axis, int distance, double fraction)
{
    const node_id cells =
        plus(b, on_axis(b, INPUT_PLACE, axis, distance), constant_node(&b->graph, fraction));

    return plus(b, end_of_axis(b, s, axis, 0), times(b, cells, spacing_of(b, s, axis)));
}

static node_id move_input(builder *b, node_id id, const void *by)
{
    const node n = b->graph.nodes[id];

    if (n.op != OP_INPUT || is_uniform(b, id))
        return is_uniform(b, id) ? id : NO_NODE;

    const offset to = joined(b, n.source.offset, *(const offset *)by);
    if (n.reads & FIELD_KINDS)
        return input_node(&b->graph, (input){n.source.kind, n.source.index, to});
    return n.source.kind == INPUT_BEYOND
               ? beyond(b, n.source.index, to.along[n.source.index])
               : on_axis(b, INPUT_PLACE, n.source.index, to.along[n.source.index]);
}

static bool is_cheap_to_repeat(builder *b, node_id value)
{
    const unsigned allowed = UNIFORM_KINDS | FIELD_KINDS | KIND(PLACE) | KIND(BEYOND);
    bool *needed = new_zeros(b, (size_t)value + 1, sizeof *needed);
    bool is_cheap = needed && !(kinds_in(b, value) & ~allowed);
    int count = 0;

    if (is_cheap)
        mark_needed(&b->graph, value, needed);
    for (node_id id = 0; is_cheap && id <= value; id++)
        if (needed[id] && !is_uniform(b, id))
            is_cheap =
                ++count <= MOST_REPEATED_NODES && steps_in(b->graph.nodes[id].source.offset) <= 1;
    free(needed);
    return is_cheap;
}

/* A value as the cell at an offset has it, or beyond a wall that cell's mirror image. */
static node_id mirrored(builder *b, node_id value, offset by)
{
    const int axis = first_axis_of(by);

    if (!steps_in(by) || is_uniform(b, value))
        return value;
    if (is_field(b, value))
        return move_input(b, value, &by);
    if (steps_in(by) > 1 || !is_cheap_to_repeat(b, value))
        return own_input(&b->graph, INPUT_UNSTORED, 0);
    return combine(b, OP_SELECT, beyond(b, axis, by.along[axis]), value,
                   rewrite(b, value, move_input, &by));
}

/* The value beyond a wall, whose mirror image is the cell at an offset. */
static node_id ghost_of(builder *b, stage *s, offset by, wall_view seen, int side)
{
    const wall *rule =
        seen.state == NO_STATE ? NULL : &b->text->states[seen.state].walls[seen.axis][side];

    if (!rule || !rule->narrowness)
        return seen.image;

    site at = {s, by, &seen, new_zeros(b, (size_t)rule->value + 1, sizeof(node_id)), NULL};
    const node_id value = at.memo ? lower_at(b, &at, rule->value) : ZERO;
    free(at.memo);
    return rule->is_ghost ? value : minus(b, plus(b, value, value), seen.image);
}

/* A state or a parameter, whose value in the cell itself is `own`. */
static node_id seen_from(builder *b, const site *at, int state, node_id own)
{
    const offset by = at->offset;
    node_id value = mirrored(b, own, by);

    if (at->wall)
        return state != NO_STATE && state == at->wall->state ? at->wall->image : value;
    if (steps_in(by) && mask_of(b) != ONE) {
        const int axis = first_axis_of(by);
        const int side = by.along[axis] > 0;
        const wall_view edge = {axis, state, coordinate_of(b, at->stage, axis, 0, side), own};

        value = combine(b, OP_SELECT, mirrored(b, mask_of(b), by), value,
                        ghost_of(b, at->stage, (offset){0}, edge, side));
    }
    for (int axis = 0; axis < AXES; axis++) {
        const node_id is_beyond = beyond(b, axis, by.along[axis]);
        const int side = by.along[axis] > 0;

        if (is_beyond == ZERO)
            continue;

        const wall_view end = {axis, state, end_of_axis(b, at->stage, axis, side), value};
        value = combine(b, OP_SELECT, is_beyond, ghost_of(b, at->stage, by, end, side), value);
    }
    return value;
}

static node_id lower_input(builder *b, const site *at, input source)
{
    const int i = source.index;

    switch (source.kind) {
    case INPUT_TIME:
        return at->stage->time;
    case INPUT_STATE:
        return seen_from(b, at, i, at->stage->values[i]);
    case INPUT_PARAMETER:
        return b->request.varies[i]
                   ? seen_from(b, at, NO_STATE, own_input(&b->graph, INPUT_GIVEN, i))
                   : input_node(&b->graph, source);
    case INPUT_COORDINATE:
        return at->wall && at->wall->axis == i
                   ? at->wall->coordinate
                   : coordinate_of(b, at->stage, i, at->offset.along[i], 0.5);
    case INPUT_SPACING:
        return spacing_of(b, at->stage, i);
    default:
        return input_node(&b->graph, source);
    }
}

static site *moved(builder *b, const site *at, offset by)
{
    return at ? site_of(b, at->stage, joined(b, at->offset, by)) : NULL;
}

/* (before + after - 2 middle) / dx^2 */
static node_id second_difference(builder *b, stage *s, int axis, const node_id values[3])
{
    const node_id spacing = spacing_of(b, s, axis);
    const node_id difference =
        minus(b, plus(b, values[0], values[2]), times(b, constant_node(&b->graph, 2), values[1]));

    return combine(b, OP_DIVIDE, difference, times(b, spacing, spacing), ZERO);
}

static node_id laplacian_of(builder *b, site *at, node_id expression)
{
    node_id total = ZERO;

    for (int axis = AXES - axis_count(b->request.model); axis < AXES; axis++) {
        node_id values[3];

        for (int i = 0; i < 3; i++)
            values[i] = lower_at(b, moved(b, at, along(axis, i - 1)), expression);
        total = plus(b, total, second_difference(b, at->stage, axis, values));
    }
    return total;
}

node_id curvature_of(builder *b, stage *at, int state, int axis)
{
    node_id values[3];

    for (int i = 0; i < 3; i++)
        values[i] = seen_from(b, &(site){.stage = at, .offset = along(axis, i - 1)}, state,
                              at->values[state]);
    return second_difference(b, at, axis, values);
}

static node_id lower_operator(builder *b, site *at, input which, node_id operand)
{
    switch (which.kind) {
    case INPUT_SHIFT:
        return lower_at(b, moved(b, at, which.offset), operand);
    case INPUT_LAPLACIAN:
        return laplacian_of(b, at, operand);
    case INPUT_SENDER:
        return sent(b, lower_at(b, at, operand));
    case INPUT_EDGES:
        return sum_over(b, PASS_EDGES, lower_at(b, at, operand));
    case INPUT_PAIRS:
        return sum_over(b, PASS_PAIRS, lower_at(b, at, operand));
    case INPUT_NEXT:
        return lower_at(b, site_of(b, at->stage->next, at->offset), operand);
    default:
        return lower_at(b, at, operand);
    }
}

static node_id lower_at(builder *b, site *at, node_id expression)
{
    const node *nodes = b->text->graph.nodes;
    const node *n = &nodes[expression];
    node_id operands[MOST_OPERANDS] = {ZERO, ZERO, ZERO};
    node_id value = ZERO;

    if (!at || !is_sound(b))
        return ZERO;
    if (at->memo[expression])
        return at->memo[expression] - 1;
    if (n->op == OP_CONSTANT) {
        value = constant_node(&b->graph, n->value);
    } else if (n->op == OP_INPUT) {
        value = lower_input(b, at, n->source);
    } else if (n->op == OP_APPLY) {
        value = lower_operator(b, at, nodes[n->operands[1]].source, n->operands[0]);
    } else {
        for (int i = 0; i < operation_of(n->op)->operands; i++)
            operands[i] = lower_at(b, at, n->operands[i]);
        value = combine(b, n->op, operands[0], operands[1], operands[2]);
    }
    at->memo[expression] = value + 1;
    return value;
}

node_id lower(builder *b, stage *at, node_id expression)
{
    return lower_at(b, site_of(b, at, (offset){0}), expression);
}

typedef struct split {
    stage *at;
    int state;
    rate_part part;
    node_id *memo;
} split;

static node_id part_of(builder *b, const split *s, node_id expression);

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

/* Of an expression that is not local. */
static node_id split_coupled(builder *b, const split *s, node_id expression)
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

static node_id part_of(builder *b, const split *s, node_id expression)
{
    if (is_local(&b->text->graph.nodes[expression]))
        return s->part == PART_LOCAL ? lower(b, s->at, expression) : ZERO;
    if (!s->memo[expression])
        s->memo[expression] = split_coupled(b, s, expression) + 1;
    return s->memo[expression] - 1;
}

node_id lower_rate(builder *b, stage *at, int state, rate_part part)
{
    const node_id rate = b->text->states[state].equation;

    if (part == PART_WHOLE)
        return lower(b, at, rate);

    const split s = {at, state, part, new_zeros(b, (size_t)rate + 1, sizeof(node_id))};
    const node_id value = s.memo ? part_of(b, &s, rate) : ZERO;
    free(s.memo);
    return value;
}
