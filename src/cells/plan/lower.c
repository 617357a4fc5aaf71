/* From the model's expressions to values: neighbours, walls and coordinates. */
#include "cells/plan/builder.h"

#include <stdlib.h>
#include <string.h>

/* A neighbour's new value is worked out again, which spares a pass, if it has so few operations. */
enum { MOST_REPEATED_NODES = 64, LONGEST_PATH = AXES * FARTHEST_NEIGHBOUR };

/* A cell, as seen from the one that is being stepped. Unused bytes are zero.
 *
 * Without a mask it is an offset, and the device mirrors what lies past an end. With one, a wall
 * may be anywhere on the way, so the cell is what a path leads to from an offset that is inside. */
typedef struct spot {
    offset offset;
    short mirrored;               /* the axes, as bits, whose walls have been seen to */
    short path[LONGEST_PATH + 1]; /* steps of one cell: 1 + axis or its negative, and last 0 */
} spot;

/* A wall, as its condition sees it. */
typedef struct wall_view {
    wall_kind kind;
    int axis;
    node_id coordinate;
    struct site *image; /* the cell inside */
} wall_view;

/* Where an expression is evaluated: at a spot, or else on a wall. */
typedef struct site {
    stage *stage;
    spot spot;
    const wall_view *wall;
    node_id *memo; /* by expression: its value plus one, or 0 */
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
static site *site_of(builder *b, stage *s, const spot *where)
{
    site *at = s->sites;

    while (at && memcmp(&at->spot, where, sizeof *where) != 0)
        at = at->link;
    if (at)
        return at;
    at = lasting_zeros(b, 1, sizeof *at);

    node_id *memo = lasting_zeros(b, (size_t)b->text->graph.count, sizeof *memo);
    if (!at || !memo)
        return NULL;
    *at = (site){.stage = s, .spot = *where, .memo = memo, .link = s->sites};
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

node_id spacing_of(builder *b, stage *s, int axis)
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

static node_id mirrored_coordinate(builder *b, stage *s, int axis, int distance)
{
    const node_id x = coordinate_of(b, s, axis, distance, 0.5);
    const node_id end = end_of_axis(b, s, axis, distance > 0);

    return combine(b, OP_SELECT, beyond(b, axis, distance), minus(b, plus(b, end, end), x), x);
}

/* Along a wall a coordinate runs on past the next wall, whose condition the image has still to
 * meet. That continues a linear field into a corner. */
static node_id coordinate_on_wall(builder *b, const wall_view *w, int axis)
{
    const spot *image = &w->image->spot;
    int distance = image->offset.along[axis];

    if (axis == w->axis)
        return w->coordinate;
    if (image->mirrored >> axis & 1)
        return mirrored_coordinate(b, w->image->stage, axis, distance);
    for (const short *step = image->path; *step; step++)
        distance += (*step == 1 + axis) - (*step == -1 - axis);
    return coordinate_of(b, w->image->stage, axis, distance, 0.5);
}

/* An input beyond a wall. */
static node_id ghost_of(builder *b, node_id expression, wall_view seen, int side)
{
    const input source = b->text->graph.nodes[expression].source;
    const node_id image = lower_at(b, seen.image, expression);

    if (source.kind != INPUT_STATE || !seen.image)
        return image;

    const wall *rule = &b->text->states[source.index].walls[seen.kind][seen.axis][side];
    if (!rule->narrowness)
        return image;

    site at = {.stage = seen.image->stage,
               .wall = &seen,
               .memo = new_zeros(b, (size_t)rule->value + 1, sizeof(node_id))};
    const node_id value = at.memo ? lower_at(b, &at, rule->value) : ZERO;
    free(at.memo);
    return rule->is_ghost ? value : minus(b, plus(b, value, value), image);
}

/* Takes the first step of a path if the way is open. If not, it stays, and the rest is reflected.
 */
static node_id along_path(builder *b, const site *at, node_id expression)
{
    const int axis = abs(at->spot.path[0]) - 1;
    const int side = at->spot.path[0] > 0;
    spot ahead = {.offset = joined(b, at->spot.offset, along(axis, side ? 1 : -1))};
    spot back = {.offset = at->spot.offset};

    for (int i = 0; i < LONGEST_PATH; i++) {
        ahead.path[i] = at->spot.path[i + 1];
        back.path[i] = (short)(abs(ahead.path[i]) == 1 + axis ? -ahead.path[i] : ahead.path[i]);
    }

    /* A step back towards the cell itself cannot leave the grid. */
    const int distance = ahead.offset.along[axis];
    const node_id is_beyond = (distance > 0) == side ? beyond(b, axis, distance) : ZERO;
    const node_id is_open =
        combine(b, OP_SELECT, is_beyond, ZERO, mirrored(b, mask_of(b), ahead.offset));
    wall_view met = {WALL_EDGE, axis,
                     coordinate_of(b, at->stage, axis, back.offset.along[axis], side),
                     site_of(b, at->stage, &back)};
    const node_id inside = lower_at(b, site_of(b, at->stage, &ahead), expression);
    const node_id past_edge = ghost_of(b, expression, met, side);

    met.kind = WALL_FACE;

    const node_id past_face = is_beyond == ZERO ? ZERO : ghost_of(b, expression, met, side);
    return combine(b, OP_SELECT, is_open, inside,
                   combine(b, OP_SELECT, is_beyond, past_face, past_edge));
}

/* A state, a parameter that varies, or a coordinate. */
static node_id seen_from(builder *b, const site *at, node_id expression)
{
    const input source = b->text->graph.nodes[expression].source;
    const offset by = at->spot.offset;
    const bool has_mask = mask_of(b) != ONE;
    const int i = source.index;

    if (at->wall)
        return source.kind == INPUT_COORDINATE ? coordinate_on_wall(b, at->wall, i)
                                               : lower_at(b, at->wall->image, expression);
    if (at->spot.path[0])
        return along_path(b, at, expression);
    if (source.kind == INPUT_COORDINATE)
        return has_mask ? coordinate_of(b, at->stage, i, by.along[i], 0.5)
                        : mirrored_coordinate(b, at->stage, i, by.along[i]);
    for (int axis = 0; !has_mask && axis < AXES; axis++) {
        const node_id is_beyond = beyond(b, axis, by.along[axis]);
        const int side = by.along[axis] > 0;
        const spot image = {by, (short)(at->spot.mirrored | 1 << axis), {0}};

        if (is_beyond == ZERO || image.mirrored == at->spot.mirrored)
            continue;

        const wall_view end = {WALL_FACE, axis, end_of_axis(b, at->stage, axis, side),
                               site_of(b, at->stage, &image)};
        const node_id inside = lower_at(b, end.image, expression);
        return combine(b, OP_SELECT, is_beyond, ghost_of(b, expression, end, side), inside);
    }
    return mirrored(
        b, source.kind == INPUT_STATE ? at->stage->values[i] : own_input(&b->graph, INPUT_GIVEN, i),
        by);
}

static node_id lower_input(builder *b, const site *at, node_id expression)
{
    const input source = b->text->graph.nodes[expression].source;

    if (source.kind == INPUT_TIME)
        return at->stage->time;
    if (source.kind == INPUT_SPACING)
        return spacing_of(b, at->stage, source.index);
    if (source.kind == INPUT_STATE || source.kind == INPUT_COORDINATE ||
        (source.kind == INPUT_PARAMETER && b->request.varies[source.index]))
        return seen_from(b, at, expression);
    return input_node(&b->graph, source);
}

/* A step that undoes the last one takes it off the path. */
static void add_step(builder *b, spot *to, int step)
{
    int length = 0;

    while (to->path[length])
        length++;
    if (length && to->path[length - 1] == -step)
        to->path[length - 1] = 0;
    else if (length < LONGEST_PATH)
        to->path[length] = (short)step;
    else
        refuse(b, STRIA_BAD_ARGUMENT, "the model reads a cell that is more than %d steps away",
               LONGEST_PATH);
}

static site *moved(builder *b, const site *at, offset by)
{
    if (!at)
        return NULL;

    spot to = at->spot;
    if (mask_of(b) == ONE)
        to.offset = joined(b, to.offset, by);
    for (int axis = 0; mask_of(b) != ONE && axis < AXES; axis++)
        for (int i = 0; i < abs(by.along[axis]); i++)
            add_step(b, &to, by.along[axis] > 0 ? 1 + axis : -1 - axis);
    return site_of(b, at->stage, &to);
}

/* (before + after - 2 middle) / dx^2 */
static node_id second_difference(builder *b, const site *at, int axis, node_id expression)
{
    node_id values[3];

    for (int i = 0; i < 3; i++)
        values[i] = lower_at(b, moved(b, at, along(axis, i - 1)), expression);

    const node_id spacing = spacing_of(b, at->stage, axis);
    const node_id difference =
        minus(b, plus(b, values[0], values[2]), times(b, constant_node(&b->graph, 2), values[1]));
    return combine(b, OP_DIVIDE, difference, times(b, spacing, spacing), ZERO);
}

static node_id laplacian_of(builder *b, const site *at, node_id expression)
{
    node_id total = ZERO;

    for (int axis = AXES - axis_count(b->request.model); axis < AXES; axis++)
        total = plus(b, total, second_difference(b, at, axis, expression));
    return total;
}

node_id curvature_of(builder *b, stage *at, int state, int axis)
{
    const graph *text = &b->text->graph;
    const site *own = site_of(b, at, &(spot){0});

    for (node_id id = 0; own && id < text->count; id++)
        if (text->nodes[id].op == OP_INPUT &&
            same_input(text->nodes[id].source, (input){.kind = INPUT_STATE, .index = state}))
            return second_difference(b, own, axis, id);
    return ZERO;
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
        return lower_at(b, site_of(b, at->stage->next, &at->spot), operand);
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
        value = lower_input(b, at, expression);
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
    return lower_at(b, site_of(b, at, &(spot){0}), expression);
}
