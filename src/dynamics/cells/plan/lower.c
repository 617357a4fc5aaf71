/* From the model's expressions to values: neighbours, walls and coordinates. */
#include "dynamics/cells/plan/builder.h"

#include <stdlib.h>
#include <string.h>

/* A neighbour's new value is worked out again, which spares a pass, if it has so few operations. */
enum { MOST_REPEATED_NODES = 64, LONGEST_PATH = AXES * FARTHEST_NEIGHBOUR };

/* What is read beyond a boundary that fixes a state u at the value g. */
enum beyond_reading {
    READ_GHOST,    /* 2 g - u */
    READ_BOUNDARY, /* g */
    READ_IMAGE     /* u */
};

/* A cell, as seen from the one that is being stepped. Unused bytes are zero.
 *
 * Without a mask it is an offset, and the device mirrors what lies past an end. With one, a wall
 * may be anywhere on the way, so the cell is what a path leads to from an offset that is inside. */
typedef struct spot {
    offset offset;
    short mirrored;               /* the axes, as bits, whose walls have been seen to */
    short path[LONGEST_PATH + 1]; /* steps of one cell: 1 + axis or its negative, and last 0 */
    short reading;                /* a beyond_reading */
} spot;

/* A wall, as its condition sees it. */
typedef struct boundary_view {
    boundary_kind kind;
    int axis;
    node_id coordinate;
    struct site *image; /* the cell inside */
} boundary_view;

/* Where an expression is evaluated: at a spot, or else on a wall. */
typedef struct site {
    method_stage *stage;
    spot spot;
    const boundary_view *boundary;
    node_id *memo; /* by expression: its value plus one, or 0 */
    struct site *link;
} site;

static node_id lower_at(plan_builder *b, site *at, node_id expression);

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

static offset joined(plan_builder *b, offset x, offset y)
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
static site *site_of(plan_builder *b, method_stage *s, const spot *where)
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

static node_id on_axis(plan_builder *b, input_kind kind, int axis, int distance)
{
    return input_node(&b->graph, (input){kind, axis, along(axis, distance)});
}

node_id beyond(plan_builder *b, int axis, int distance)
{
    return distance && !b->text->axes[axis].periodic ? on_axis(b, INPUT_BEYOND, axis, distance)
                                                     : ZERO;
}

static node_id end_of_axis(plan_builder *b, method_stage *s, int axis, int side)
{
    return lower(b, s, b->text->axes[axis].ends[side]);
}

node_id spacing_of(plan_builder *b, method_stage *s, int axis)
{
    return binary(&b->graph, OP_DIVIDE,
                  minus(b, end_of_axis(b, s, axis, 1), end_of_axis(b, s, axis, 0)),
                  own_input(&b->graph, INPUT_EXTENT, axis));
}

/* The point that lies `fraction` of the way across the cell at some distance. */
static node_id coordinate_of(plan_builder *b, method_stage *s, int axis, int distance,
                             double fraction)
{
    const node_id cells =
        plus(b, on_axis(b, INPUT_PLACE, axis, distance), constant_node(&b->graph, fraction));

    return plus(b, end_of_axis(b, s, axis, 0), times(b, cells, spacing_of(b, s, axis)));
}

static node_id move_input(plan_builder *b, node_id id, const void *by)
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

static bool is_cheap_to_repeat(plan_builder *b, node_id value)
{
    const kind_set allowed = UNIFORM_KINDS | FIELD_KINDS | KIND(PLACE) | KIND(BEYOND);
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
static node_id mirrored(plan_builder *b, node_id value, offset by)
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

static node_id mirrored_coordinate(plan_builder *b, method_stage *s, int axis, int distance)
{
    const node_id x = coordinate_of(b, s, axis, distance, 0.5);
    const node_id end = end_of_axis(b, s, axis, distance > 0);

    return combine(b, OP_SELECT, beyond(b, axis, distance), minus(b, plus(b, end, end), x), x);
}

/* Along a wall a coordinate runs on past the next wall, whose condition the image has still to
 * meet. That continues a linear field into a corner. */
static node_id coordinate_on_boundary(plan_builder *b, const boundary_view *w, int axis)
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
static node_id ghost_of(plan_builder *b, node_id expression, boundary_view seen, int side)
{
    const input source = b->text->graph.nodes[expression].source;
    const node_id image = lower_at(b, seen.image, expression);

    if (source.kind != INPUT_STATE || !seen.image)
        return image;

    const boundary_condition *rule =
        &b->text->states[source.index].boundaries[seen.kind][seen.axis][side];
    const short reading = seen.image->spot.reading;
    if (!rule->narrowness || (!rule->is_ghost && reading == READ_IMAGE))
        return image;

    site at = {.stage = seen.image->stage,
               .boundary = &seen,
               .memo = new_zeros(b, (size_t)rule->value + 1, sizeof(node_id))};
    const node_id value = at.memo ? lower_at(b, &at, rule->value) : ZERO;
    free(at.memo);
    return rule->is_ghost || reading == READ_BOUNDARY ? value
                                                      : minus(b, plus(b, value, value), image);
}

/* Takes the first step of a path if the way is open. If not, it stays, and the rest is reflected.
 */
static node_id along_path(plan_builder *b, const site *at, node_id expression)
{
    const int axis = abs(at->spot.path[0]) - 1;
    const int side = at->spot.path[0] > 0;
    spot ahead = {.offset = joined(b, at->spot.offset, along(axis, side ? 1 : -1)),
                  .reading = at->spot.reading};
    spot back = {.offset = at->spot.offset, .reading = at->spot.reading};

    for (int i = 0; i < LONGEST_PATH; i++) {
        ahead.path[i] = at->spot.path[i + 1];
        back.path[i] = (short)(abs(ahead.path[i]) == 1 + axis ? -ahead.path[i] : ahead.path[i]);
    }

    /* A step back towards the cell itself cannot leave the grid. */
    const int distance = ahead.offset.along[axis];
    const node_id is_beyond = (distance > 0) == side ? beyond(b, axis, distance) : ZERO;
    const node_id is_open =
        combine(b, OP_SELECT, is_beyond, ZERO, mirrored(b, mask_of(b), ahead.offset));
    boundary_view met = {BOUNDARY_EDGE, axis,
                         coordinate_of(b, at->stage, axis, back.offset.along[axis], side),
                         site_of(b, at->stage, &back)};
    const node_id inside = lower_at(b, site_of(b, at->stage, &ahead), expression);
    const node_id past_edge = ghost_of(b, expression, met, side);

    met.kind = BOUNDARY_FACE;

    const node_id past_face = is_beyond == ZERO ? ZERO : ghost_of(b, expression, met, side);
    return combine(b, OP_SELECT, is_open, inside,
                   combine(b, OP_SELECT, is_beyond, past_face, past_edge));
}

/* A state, a parameter that varies, or a coordinate. */
static node_id seen_from(plan_builder *b, const site *at, node_id expression)
{
    const input source = b->text->graph.nodes[expression].source;
    const offset by = at->spot.offset;
    const bool has_mask = mask_of(b) != ONE;
    const int i = source.index;

    if (at->boundary)
        return source.kind == INPUT_COORDINATE ? coordinate_on_boundary(b, at->boundary, i)
                                               : lower_at(b, at->boundary->image, expression);
    if (at->spot.path[0])
        return along_path(b, at, expression);
    if (source.kind == INPUT_COORDINATE)
        return has_mask ? coordinate_of(b, at->stage, i, by.along[i], 0.5)
                        : mirrored_coordinate(b, at->stage, i, by.along[i]);
    for (int axis = 0; !has_mask && axis < AXES; axis++) {
        const node_id is_beyond = beyond(b, axis, by.along[axis]);
        const int side = by.along[axis] > 0;
        const spot image = {by, (short)(at->spot.mirrored | 1 << axis), {0}, at->spot.reading};

        if (is_beyond == ZERO || image.mirrored == at->spot.mirrored)
            continue;

        const boundary_view end = {BOUNDARY_FACE, axis, end_of_axis(b, at->stage, axis, side),
                                   site_of(b, at->stage, &image)};
        const node_id inside = lower_at(b, end.image, expression);
        return combine(b, OP_SELECT, is_beyond, ghost_of(b, expression, end, side), inside);
    }
    return mirrored(
        b, source.kind == INPUT_STATE ? at->stage->values[i] : own_input(&b->graph, INPUT_GIVEN, i),
        by);
}

static node_id lower_input(plan_builder *b, const site *at, node_id expression)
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
static void add_step(plan_builder *b, spot *to, int step)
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

static site *moved(plan_builder *b, const site *at, offset by)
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
static node_id second_difference(plan_builder *b, const site *at, int axis, node_id expression)
{
    node_id values[3];

    for (int i = 0; i < 3; i++)
        values[i] = lower_at(b, moved(b, at, along(axis, i - 1)), expression);

    const node_id spacing = spacing_of(b, at->stage, axis);
    const node_id difference =
        minus(b, plus(b, values[0], values[2]), times(b, constant_node(&b->graph, 2), values[1]));
    return combine(b, OP_DIVIDE, difference, times(b, spacing, spacing), ZERO);
}

static node_id laplacian_of(plan_builder *b, const site *at, node_id expression)
{
    node_id total = ZERO;

    for (int axis = AXES - axis_count(b->request.model); axis < AXES; axis++)
        total = plus(b, total, second_difference(b, at, axis, expression));
    return total;
}

node_id curvature_of(plan_builder *b, method_stage *at, int state, int axis)
{
    const graph *text = &b->text->graph;
    const site *own = site_of(b, at, &(spot){0});

    for (node_id id = 0; own && id < text->count; id++)
        if (text->nodes[id].op == OP_INPUT &&
            same_input(text->nodes[id].source, (input){.kind = INPUT_STATE, .index = state}))
            return second_difference(b, own, axis, id);
    return ZERO;
}

static node_id lower_operator(plan_builder *b, site *at, input which, node_id operand)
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

/* A flux F that is not linear is continued across the boundary as a whole: 2 F(g) - F(u). With the
 * ghost value in it, u^2 would be the same on both sides of u = 0, which is no flux at all. */
static node_id continued_flux(plan_builder *b, const site *at, node_id expression)
{
    spot where = at->spot;

    where.reading = READ_BOUNDARY;

    const node_id on_boundary = lower_at(b, site_of(b, at->stage, &where), expression);
    where.reading = READ_IMAGE;

    const node_id inside = lower_at(b, site_of(b, at->stage, &where), expression);
    return on_boundary == inside ? inside : minus(b, plus(b, on_boundary, on_boundary), inside);
}

static bool needs_continuing(const plan_builder *b, const site *at, node_id expression)
{
    return !at->boundary && at->spot.reading == READ_GHOST &&
           is_nonlinear_flux(b, expression, steps_in(at->spot.offset) || at->spot.path[0]);
}

bool is_root_of_state(const plan_builder *b, const node *n)
{
    return b->request.options->step == 0 && (n->op == OP_SQRT || n->op == OP_POW) &&
           is_scaled_state(&b->text->graph, n->operands[0]);
}

/* Under a root a state may reach zero, as in u' = -sqrt(u), and any step then passes it by a
 * little. So what is negative by less than atol counts as zero, and saturation.c then puts the
 * state there. */
static node_id rounded_to_zero(plan_builder *b, node_id x)
{
    graph *g = &b->graph;

    return binary(g, OP_MIN, binary(g, OP_MAX, x, ZERO),
                  plus(b, x, own_input(g, INPUT_STEP, STEP_ATOL)));
}

static node_id lower_at(plan_builder *b, site *at, node_id expression)
{
    const node *nodes = b->text->graph.nodes;
    const node *n = &nodes[expression];
    node_id operands[MOST_OPERANDS] = {ZERO, ZERO, ZERO};
    node_id value = ZERO;

    if (!at || !is_valid(b))
        return ZERO;
    if (at->memo[expression])
        return at->memo[expression] - 1;
    if (n->op == OP_CONSTANT) {
        value = constant_node(&b->graph, n->value);
    } else if (n->op == OP_INPUT) {
        value = lower_input(b, at, expression);
    } else if (n->op == OP_APPLY) {
        value = lower_operator(b, at, nodes[n->operands[1]].source, n->operands[0]);
    } else if (needs_continuing(b, at, expression)) {
        value = continued_flux(b, at, expression);
    } else {
        for (int i = 0; i < operation_of(n->op)->operands; i++)
            operands[i] = lower_at(b, at, n->operands[i]);
        if (is_root_of_state(b, n) && !b->defers_sums)
            operands[0] = rounded_to_zero(b, operands[0]);
        value = combine(b, n->op, operands[0], operands[1], operands[2]);
    }
    at->memo[expression] = value + 1;
    return value;
}

node_id lower(plan_builder *b, method_stage *at, node_id expression)
{
    return lower_at(b, site_of(b, at, &(spot){0}), expression);
}
