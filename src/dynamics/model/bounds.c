#include "dynamics/model/bounds.h"

#include <math.h>
#include <stdlib.h>

static bool is_exact(node_bounds x)
{
    return x.lower == x.upper;
}

static node_bounds between_numbers(graph *g, double low, double high)
{
    return (node_bounds){constant_node(g, low), constant_node(g, high)};
}

static node_bounds choose(graph *g, node_id condition, node_bounds x, node_bounds y)
{
    return (node_bounds){ternary(g, OP_SELECT, condition, x.lower, y.lower),
                         ternary(g, OP_SELECT, condition, x.upper, y.upper)};
}

/* Of an operation that rises with both of its operands. */
static node_bounds rising(graph *g, opcode op, node_bounds x, node_bounds y)
{
    return (node_bounds){binary(g, op, x.lower, y.lower), binary(g, op, x.upper, y.upper)};
}

/* Of an operation that is monotonic in each operand, in a direction that is not known. */
static node_bounds corners(graph *g, opcode op, node_bounds x, node_bounds y)
{
    if (!is_exact(x))
        return hull(g, corners(g, op, exactly(x.lower), y), corners(g, op, exactly(x.upper), y));
    if (!is_exact(y))
        return hull(g, corners(g, op, x, exactly(y.lower)), corners(g, op, x, exactly(y.upper)));
    return exactly(binary(g, op, x.lower, y.lower));
}

/* The point of x that is nearest to `value`. */
static node_id nearest(graph *g, node_bounds x, double value)
{
    return binary(g, OP_MIN, binary(g, OP_MAX, x.lower, constant_node(g, value)), x.upper);
}

/* As far as so many levels of its operations show. */
static bool is_never_negative(const graph *g, node_id id, int levels)
{
    const node *n = &g->nodes[id];

    if (n->op == OP_ABS || n->op == OP_EXP || n->op == OP_SQRT ||
        (n->op == OP_MULTIPLY && n->operands[0] == n->operands[1]))
        return true;
    if (n->op != OP_ADD && n->op != OP_MULTIPLY)
        return n->op == OP_CONSTANT && !signbit(n->value);
    return levels > 0 && is_never_negative(g, n->operands[0], levels - 1) &&
           is_never_negative(g, n->operands[1], levels - 1);
}

static bool is_unsigned(const graph *g, node_bounds x)
{
    return is_never_negative(g, x.lower, 6);
}

static node_bounds magnitude(graph *g, node_bounds x)
{
    if (is_unsigned(g, x))
        return x;
    return (node_bounds){unary(g, OP_ABS, nearest(g, x, 0)),
                         binary(g, OP_UPPER, unary(g, OP_NEGATE, x.lower), x.upper)};
}

/* Of a function that rises between `from` and `to`, and is NaN elsewhere. */
static node_bounds within(graph *g, opcode op, node_bounds x, double from, double to)
{
    return (node_bounds){unary(g, op, isinf(from) ? x.lower : nearest(g, x, from)),
                         unary(g, op, isinf(to) ? x.upper : nearest(g, x, to))};
}

static bool is_number(const graph *g, node_bounds x)
{
    return is_exact(x) && !g->nodes[x.lower].reads;
}

/* Of a product with a number, or a quotient by one. */
static node_bounds by_number(graph *g, opcode op, node_bounds x, node_bounds number)
{
    return rising(g, op, signbit(g->nodes[number.lower].value) ? reversed(x) : x, number);
}

node_bounds bound_product(graph *g, node_bounds x, node_bounds y)
{
    if (is_number(g, x) || is_number(g, y))
        return is_number(g, y) ? by_number(g, OP_MULTIPLY, x, y) : by_number(g, OP_MULTIPLY, y, x);
    if (x.lower == y.lower && x.upper == y.upper)
        return rising(g, OP_MULTIPLY, magnitude(g, x), magnitude(g, x));
    return corners(g, OP_MULTIPLY, x, y);
}

node_bounds bound_size_of_power(graph *g, node_bounds x, node_bounds y)
{
    const node_bounds none = exactly(ZERO);

    return rising(g, OP_EXP, bound_product(g, rising(g, OP_LOG, magnitude(g, x), none), y), none);
}

static node_bounds quotient(graph *g, node_bounds x, node_bounds y)
{
    if (is_exact(y))
        return is_number(g, y) ? by_number(g, OP_DIVIDE, x, y) : corners(g, OP_DIVIDE, x, y);

    const node_id has_pole =
        both(g, binary(g, OP_LESS, y.lower, ZERO), binary(g, OP_AT_MOST, ZERO, y.upper));
    y.lower = binary(g, OP_ADD, y.lower, ZERO); /* -0 would be on the wrong side of the pole */
    return choose(g, has_pole, between_numbers(g, -INFINITY, INFINITY),
                  corners(g, OP_DIVIDE, x, y));
}

/* Whether x holds `phase` plus a multiple of `period`. */
static node_id meets(graph *g, node_bounds x, double phase, double period)
{
    const node_bounds turns =
        rising(g, OP_MULTIPLY, rising(g, OP_SUBTRACT, x, exactly(constant_node(g, phase))),
               exactly(constant_node(g, 1 / period)));

    return binary(g, OP_LESS, unary(g, OP_FLOOR, turns.lower), unary(g, OP_FLOOR, turns.upper));
}

static node_bounds wave(graph *g, opcode op, node_bounds x, double crest)
{
    const node_bounds ends = corners(g, op, x, exactly(ZERO));
    const node_id has_trough = meets(g, x, crest + M_PI, 2 * M_PI);

    return (node_bounds){ternary(g, OP_SELECT, has_trough, constant_node(g, -1), ends.lower),
                         ternary(g, OP_SELECT, meets(g, x, crest, 2 * M_PI), ONE, ends.upper)};
}

/* That jumps across the negative x axis. */
static node_bounds angle(graph *g, node_bounds y, node_bounds x)
{
    const node_id crosses =
        both(g, binary(g, OP_LESS, y.lower, ZERO), binary(g, OP_AT_MOST, ZERO, y.upper));

    return choose(g, both(g, crosses, binary(g, OP_LESS, x.lower, ZERO)),
                  between_numbers(g, -M_PI, M_PI), corners(g, OP_ATAN2, y, x));
}

static node_bounds modulus(graph *g, node_bounds x, node_bounds y)
{
    const node_bounds turns = rising(g, OP_FLOOR, quotient(g, x, y), exactly(ZERO));
    const node_bounds whole = bound_product(g, y, exactly(turns.lower));

    return choose(g, binary(g, OP_EQUAL, turns.lower, turns.upper),
                  rising(g, OP_SUBTRACT, x, reversed(whole)), hull(g, exactly(ZERO), y));
}

static node_bounds equality(graph *g, node_bounds x, node_bounds y)
{
    return (node_bounds){
        both(g, binary(g, OP_EQUAL, x.lower, y.upper), binary(g, OP_EQUAL, x.upper, y.lower)),
        both(g, binary(g, OP_AT_MOST, x.lower, y.upper), binary(g, OP_AT_MOST, y.lower, x.upper))};
}

static node_bounds branches(graph *g, node_bounds condition, node_bounds x, node_bounds y)
{
    if (is_exact(condition))
        return choose(g, condition.lower, x, y);

    const node_bounds size = magnitude(g, condition);
    return choose(g, size.lower, x, choose(g, size.upper, hull(g, x, y), y));
}

/* Of an operation that is known only at single points. */
static node_bounds at_point(graph *g, opcode op, node_bounds x, node_id y, node_bounds otherwise)
{
    return choose(g, binary(g, OP_EQUAL, x.lower, x.upper), exactly(binary(g, op, x.lower, y)),
                  otherwise);
}

static node_bounds bound_function(graph *g, opcode op, node_bounds x)
{
    switch (op) {
    case OP_NEGATE:
    case OP_ERFC:
        return reversed(within(g, op, x, -INFINITY, INFINITY));
    case OP_ABS:
        return magnitude(g, x);
    case OP_COSH:
        return within(g, op, magnitude(g, x), -INFINITY, INFINITY);
    case OP_SQRT:
    case OP_LOG:
    case OP_LOG2:
    case OP_LOG10:
        return within(g, op, x, is_unsigned(g, x) ? -INFINITY : 0, INFINITY);
    case OP_INVERSE_ROOT:
        return reversed(within(g, op, x, 0, INFINITY));
    case OP_LOG1P:
        return within(g, op, x, -1, INFINITY);
    case OP_ACOSH:
        return within(g, op, x, 1, INFINITY);
    case OP_ASIN:
    case OP_ATANH:
        return within(g, op, x, -1, 1);
    case OP_ACOS:
        return reversed(within(g, op, x, -1, 1));
    case OP_SIN:
        return wave(g, op, x, M_PI_2);
    case OP_COS:
        return wave(g, op, x, 0);
    case OP_TAN:
        return choose(g, meets(g, x, M_PI_2, M_PI), between_numbers(g, -INFINITY, INFINITY),
                      within(g, op, x, -INFINITY, INFINITY));
    case OP_IF_FINITE: {
        const node_id width = binary(g, OP_SUBTRACT, x.upper, x.lower);
        const node_id is_finite = binary(g, OP_LESS, width, constant_node(g, INFINITY));

        return choose(g, is_finite, x, at_point(g, op, x, ZERO, hull(g, x, exactly(ZERO))));
    }
    default:
        return within(g, op, x, -INFINITY, INFINITY);
    }
}

static node_bounds bound_operation(graph *g, opcode op, node_bounds x, node_bounds y, node_bounds z)
{
    switch (op) {
    case OP_ADD:
    case OP_ADD_UNBIASED:
        return rising(g, OP_ADD, x, y);
    case OP_MIN:
    case OP_MAX:
    case OP_LOWER:
    case OP_UPPER:
    case OP_PIECE:
        return rising(g, op, x, y);
    case OP_SUBTRACT:
        return rising(g, op, x, reversed(y));
    case OP_LESS:
    case OP_AT_MOST:
        return rising(g, op, reversed(x), y);
    case OP_MULTIPLY:
        return bound_product(g, x, y);
    case OP_DIVIDE:
        return quotient(g, x, y);
    case OP_EQUAL:
        return equality(g, x, y);
    case OP_SELECT:
    case OP_PICK:
        return branches(g, x, y, z);
    case OP_POW:
        return hull(g, corners(g, op, x, y), corners(g, op, exactly(nearest(g, x, 0)), y));
    case OP_MOD:
        return modulus(g, x, y);
    case OP_HYPOT:
        return rising(g, op, magnitude(g, x), magnitude(g, y));
    case OP_ATAN2:
        return angle(g, x, y);
    case OP_ENTRY:
        return at_point(g, op, x, y.lower, between_numbers(g, -INFINITY, INFINITY));
    case OP_APPLY:
        return between_numbers(g, -INFINITY, INFINITY);
    default:
        return bound_function(g, op, x);
    }
}

node_bounds bound_node(graph *g, node_id id, const node_bounds *known)
{
    const node n = g->nodes[id];
    const node_bounds x = known[n.operands[0]];
    const node_bounds y = known[n.operands[1]];
    const node_bounds z = known[n.operands[2]];

    if (n.op == OP_CONSTANT)
        return exactly(id);
    if (is_exact(x) && is_exact(y) && is_exact(z))
        return exactly(ternary(g, n.op, x.lower, y.lower, z.lower));
    return bound_operation(g, n.op, x, y, z);
}

void bound_nodes(graph *g, node_bounds *roots, int count, input_range_fn *range, const void *data)
{
    const int nodes = g->count;
    node_bounds *known = calloc((size_t)nodes, sizeof *known + sizeof(bool));

    if (!known) {
        g->fault = GRAPH_NO_MEMORY;
        return;
    }

    bool *needed = (bool *)(known + nodes);
    for (int i = 0; i < count; i++)
        needed[roots[i].lower] = true;
    mark_operands(g, nodes, needed);
    for (node_id id = 0; id < nodes; id++)
        if (needed[id])
            known[id] = g->nodes[id].op == OP_INPUT ? range(g, id, data) : bound_node(g, id, known);
    for (int i = 0; i < count; i++)
        roots[i] = known[roots[i].lower];
    free(known);
}

static node_bounds time_alone(graph *g, node_id id, const void *time)
{
    return reads(g, id, INPUT_TIME) ? *(const node_bounds *)time : exactly(id);
}

node_bounds bounds_over_time(graph *g, node_id root, node_bounds time)
{
    node_bounds found = exactly(root);

    bound_nodes(g, &found, 1, time_alone, &time);
    return found;
}
