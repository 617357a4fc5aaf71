#include "dynamics/model/bumps.h"

#include <math.h>
#include <stdlib.h>

/* An exponent may move by STRIDE, and by this share of its size too, as the tail of a bump is
 * far below its peak. Beyond REACH its exponential has left the range of numbers. */
#define STRIDE 8.0
#define STRIDE_SHARE 0.4
#define REACH 700.0

/* A divisor may change by this factor. If it has a fixed term, only the range between these
 * multiples of that counts: a step cannot resolve a pole, and need not resolve an overflow. */
#define DIVISOR_STRIDE 64.0
#define LEAST_MULTIPLE 1e-4
#define MOST_MULTIPLE 1e14

/* No lower power makes a narrow bump. */
enum { HIGH_POWER = 16 };

/* A pole of this order is a repulsive core, as Lennard-Jones's is. From afar no error shows it. */
#define CORE_ORDER 6.0

/* A chemical mechanism has more exponentials than this, and their numbers are below that; see
 * magnitude_of(). */
enum { MANY_EXPONENTIALS = 32 };
#define MODEST_MAGNITUDE 256.0

typedef struct traits {
    /* From the expressions that use it. */
    bool is_used;
    bool is_singular; /* they are singular where it is zero, as a quotient or a root is */
    bool is_exposed;  /* a pole of it is one of a rate, which that of x in 1 / (1 + x) is not */
    bool is_in_core;  /* it is a factor of one with such a pole */

    /* From its operands. */
    bool is_affine;
    bool is_monotonic;      /* in one affine value */
    bool has_rate_constant; /* see is_rate_constant() */
    int power;              /* up to HIGH_POWER: the graph has whole powers as repeated squares */
    node_id fixed_term;     /* of a sum */
    double magnitude;
    double degree; /* see degree_of() */
} traits;

typedef struct analysis {
    graph *g;
    const step_path *path;
    bool may_be_cut;
    traits *of;
    int exponentials;
    bool divides; /* by a value that moves */
} analysis;

static bool moves(const analysis *a, node_id id)
{
    return moves_on(a->g, a->path, id);
}

static bool is_mechanism(const analysis *a)
{
    return a->exponentials > MANY_EXPONENTIALS;
}

static bool is_sum(opcode op)
{
    return op == OP_ADD || op == OP_SUBTRACT;
}

static bool is_logarithm(opcode op)
{
    return op == OP_LOG || op == OP_LOG2 || op == OP_LOG10;
}

static bool is_root(opcode op)
{
    return op == OP_SQRT || op == OP_INVERSE_ROOT || op == OP_CBRT || op == OP_POW;
}

static bool is_wave(opcode op)
{
    return op == OP_SIN || op == OP_COS || op == OP_TAN;
}

static bool has_unit_scale(opcode op)
{
    return op >= OP_EXP && op <= OP_ERFC && !is_logarithm(op) && !is_wave(op) && op != OP_ATAN2;
}

static bool is_square(const node *n)
{
    return n->op == OP_MULTIPLY && n->operands[0] == n->operands[1];
}

/* A product is zero only where a factor is, and likewise a choice. */
static void pass_uses(analysis *a, node_id id)
{
    const node *n = &a->g->nodes[id];
    const bool passes = a->of[id].is_singular && !is_sum(n->op) && !has_unit_scale(n->op);

    a->exponentials += n->op == OP_EXP && moves(a, id);
    a->divides |= n->op == OP_DIVIDE && moves(a, n->operands[1]);
    for (int i = 0; i < MOST_OPERANDS; i++) {
        traits *operand = &a->of[n->operands[i]];

        operand->is_used = true;
        operand->is_singular |= passes || is_logarithm(n->op) || (is_root(n->op) && i == 0) ||
                                (n->op == OP_DIVIDE && i == 1);
    }
}

/* An exponent in a state that is never zero, such as a temperature, can have a narrow peak only
 * where large terms cancel. This bounds its constant terms and the factors of its logarithms. It
 * is infinite or NaN if a parameter or another state decides them. */
static double magnitude_of(const analysis *a, node_id id)
{
    const node *n = &a->g->nodes[id];
    const double x = a->of[n->operands[0]].magnitude;
    const double y = a->of[n->operands[1]].magnitude;
    const double z = a->of[n->operands[2]].magnitude;

    if (!moves(a, id))
        return n->reads ? INFINITY : fabs(n->value);
    switch (n->op) {
    case OP_INPUT:
        return a->of[id].is_singular ? 0 : INFINITY;
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_NEGATE:
        return x + y;
    case OP_MULTIPLY:
        return x * y;
    case OP_DIVIDE:
        if (moves(a, n->operands[1]))
            return moves(a, n->operands[0]) ? x : 0;
        return isinf(y) ? y : x / y;
    case OP_SELECT:
        return y > z || isnan(y) ? y : z;
    default:
        return is_logarithm(n->op) ? 1 : INFINITY;
    }
}

/* Arrhenius's law and its kin are broad. In a mechanism it would cost much to watch them. */
static bool is_rate_constant(const analysis *a, const node *n)
{
    const double x = a->of[n->operands[0]].magnitude;
    const double y = a->of[n->operands[1]].magnitude;

    return is_mechanism(a) && (n->op == OP_EXP   ? x
                               : n->op == OP_POW ? x * y
                                                 : INFINITY) < MODEST_MAGNITUDE;
}

static node_id fixed_term_of(const analysis *a, node_id id)
{
    const node n = a->g->nodes[id];
    const node_id x = a->of[n.operands[0]].fixed_term;
    const node_id y = a->of[n.operands[1]].fixed_term;

    if (!moves(a, id))
        return id;
    if (!is_sum(n.op) && n.op != OP_HYPOT && n.op != OP_ATAN2)
        return ZERO;
    return x == ZERO || y == ZERO ? x + y : binary(a->g, OP_HYPOT, x, y);
}

/* The power with which a node goes to zero if all affine values do. That of a pole is negative. */
static double degree_of(const analysis *a, node_id id)
{
    const node *n = &a->g->nodes[id];
    const node *second = &a->g->nodes[n->operands[1]];
    const double x = a->of[n->operands[0]].degree;
    const double y = a->of[n->operands[1]].degree;

    if (!moves(a, id) || a->of[id].is_affine)
        return moves(a, id);
    switch (n->op) {
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_HYPOT:
        return fmin(x, y);
    case OP_MULTIPLY:
    case OP_NEGATE:
    case OP_ABS:
        return x + y;
    case OP_DIVIDE:
        return x - y;
    case OP_SQRT:
        return x / 2;
    case OP_INVERSE_ROOT:
        return -x / 2;
    case OP_POW:
        return second->reads ? 0 : x * second->value;
    default:
        return 0;
    }
}

static void pass_core(const analysis *a, node_id id)
{
    const node *n = &a->g->nodes[id];
    const traits *own = &a->of[id];
    const bool is_in_core = own->is_in_core || (own->is_exposed && own->degree <= -CORE_ORDER);

    for (int i = 0; i < MOST_OPERANDS; i++) {
        traits *operand = &a->of[n->operands[i]];

        operand->is_exposed |=
            own->is_exposed && (is_sum(n->op) || n->op == OP_NEGATE || n->op == OP_MULTIPLY ||
                                (n->op == OP_DIVIDE && i == 0) || (n->op == OP_SELECT && i > 0));
        operand->is_in_core |= is_in_core && !is_sum(n->op) && n->op != OP_HYPOT;
    }
}

static bool is_distance_to_core(const analysis *a, node_id id)
{
    const opcode op = a->g->nodes[id].op;
    const traits *own = &a->of[id];

    return own->is_in_core && own->is_singular && own->degree > 0 && !is_mechanism(a) &&
           (is_sum(op) || op == OP_HYPOT || op == OP_INPUT);
}

static void find_traits(const analysis *a, node_id id)
{
    const node n = a->g->nodes[id];
    const bool is_affine = is_affine_operation(a->g, a->path->moving, id);
    traits *own = &a->of[id];
    int moving = 0;

    own->is_affine = is_affine;
    own->is_monotonic = is_affine || (has_unit_scale(n.op) && n.op != OP_COSH);
    own->has_rate_constant = is_rate_constant(a, &n);
    own->power = 1;
    for (int i = 0; i < MOST_OPERANDS; i++) {
        const traits *operand = &a->of[n.operands[i]];

        if (!moves(a, n.operands[i]))
            continue;
        own->is_affine &= operand->is_affine;
        own->is_monotonic &= operand->is_monotonic && ++moving == 1;
        own->has_rate_constant |= operand->has_rate_constant;
        if (n.op <= OP_NEGATE && operand->power > own->power)
            own->power = operand->power;
    }
    own->is_monotonic |= own->is_affine;
    own->power *= is_square(&n) && own->power < HIGH_POWER ? 2 : 1;
    own->fixed_term = fixed_term_of(a, id);
    own->magnitude = magnitude_of(a, id);
    own->degree = degree_of(a, id);
}

/* The argument that is to stay within a few units, or ZERO. */
static node_id exponent_in(const analysis *a, node_id id)
{
    graph *g = a->g;
    const node n = g->nodes[id];
    const node_id x = n.operands[0];
    const node_id y = n.operands[1];

    if (is_rate_constant(a, &n))
        return ZERO;
    if (has_unit_scale(n.op) || (is_wave(n.op) && a->divides)) /* as in sin(x) / x */
        return x;
    if (is_square(&n) && a->of[id].power >= HIGH_POWER)
        return unary(g, OP_LOG, id);
    if (n.op != OP_POW)
        return ZERO;

    const node_id is_high =
        moves(a, y) ? ONE
                    : binary(g, OP_AT_MOST, constant_node(g, HIGH_POWER), unary(g, OP_ABS, y));
    return both(g, is_high, binary(g, OP_MULTIPLY, y, unary(g, OP_LOG, unary(g, OP_ABS, x))));
}

/* The value that is to stay within a factor, or ZERO. One that is monotonic cannot dip towards
 * zero and rise again, and nor do a mechanism's sums of concentrations or of rate constants. */
static node_id divisor_in(const analysis *a, node_id id)
{
    const node n = a->g->nodes[id];
    const traits *own = &a->of[id];

    if (n.op == OP_HYPOT || n.op == OP_ATAN2)
        return binary(a->g, OP_HYPOT, n.operands[0], n.operands[1]);
    if (is_mechanism(a) && (own->has_rate_constant || own->fixed_term == ZERO))
        return ZERO;
    if (is_distance_to_core(a, id) ||
        (is_sum(n.op) && own->is_singular && (!own->is_monotonic || a->may_be_cut)))
        return unary(a->g, OP_ABS, id);
    return ZERO;
}

static node_id scaled(graph *g, double factor, node_id x)
{
    return binary(g, OP_MULTIPLY, constant_node(g, factor), x);
}

/* It is 0 across a pole, where the bounds are infinite on both sides. */
static node_id stride_of_exponent(graph *g, node_bounds x, bool may_have_pole)
{
    const node_id lower = binary(g, OP_MAX, x.lower, constant_node(g, -REACH));
    const node_id upper = binary(g, OP_MIN, x.upper, constant_node(g, REACH));
    const node_id size = unary(g, OP_ABS, binary(g, OP_ADD, lower, upper));
    const node_id limit =
        binary(g, OP_ADD, constant_node(g, STRIDE), scaled(g, STRIDE_SHARE / 2, size));
    const node_id stride = binary(g, OP_DIVIDE, binary(g, OP_SUBTRACT, upper, lower), limit);
    const node_id centre = binary(g, OP_ADD, x.lower, x.upper);

    return may_have_pole ? both(g, binary(g, OP_EQUAL, centre, centre), stride) : stride;
}

/* The factor by which it changes, which is 0 across a pole. */
static node_id factor_of_divisor(graph *g, node_bounds x, node_id fixed_term)
{
    if (fixed_term != ZERO) {
        const node_id unit = unary(g, OP_ABS, fixed_term);

        x.lower = binary(g, OP_MAX, x.lower, scaled(g, LEAST_MULTIPLE, unit));
        x.upper = binary(g, OP_MIN, x.upper, scaled(g, MOST_MULTIPLE, unit));
    }
    return unary(g, OP_IF_FINITE, binary(g, OP_DIVIDE, x.upper, x.lower));
}

/* The factor by which the fourth power of the distance changes, which is large across the pole. */
static node_id factor_of_distance(graph *g, node_bounds x, double degree)
{
    x.lower = binary(g, OP_MAX, x.lower, scaled(g, LEAST_MULTIPLE, x.upper));
    return binary(g, OP_POW, factor_of_divisor(g, x, ZERO), constant_node(g, 4 / degree));
}

/* The root of the factor grows about as the step does. An exponent's stride is bounded, and this
 * one is held back to match it on a path of many steps. */
static node_id stride_of_factor(graph *g, node_id factor, node_id steps)
{
    const node_id limit = scaled(g, sqrt(DIVISOR_STRIDE) - 1, unary(g, OP_SQRT, steps));

    return binary(g, OP_MULTIPLY, binary(g, OP_DIVIDE, ONE, limit),
                  binary(g, OP_SUBTRACT, unary(g, OP_SQRT, factor), ONE));
}

/* `watched` has room for an exponent and a divisor of each of the first `count` nodes. */
static node_id largest_stride(const analysis *a, int count, node_bounds *watched)
{
    graph *g = a->g;
    const kind_set kinds = a->path->moving & ~(a->may_be_cut ? 0 : KIND(TIME));
    node_id largest = ZERO;
    node_id factor = ZERO;

    for (node_id id = 0; id < count; id++)
        if (a->of[id].is_used && g->nodes[id].reads & kinds) {
            watched[id] = exactly(exponent_in(a, id));
            watched[count + id] = exactly(divisor_in(a, id));
        }
    bound_along_path(g, a->path, watched, 2 * count);
    for (node_id id = 0; id < count; id++) {
        const node_bounds exponent = watched[id];
        const node_bounds divisor = watched[count + id];
        const bool may_have_pole = !a->of[g->nodes[id].operands[0]].is_affine;

        if (exponent.lower != exponent.upper)
            largest = binary(g, OP_UPPER, largest, stride_of_exponent(g, exponent, may_have_pole));
        if (divisor.lower != divisor.upper)
            factor = binary(g, OP_UPPER, factor,
                            is_distance_to_core(a, id)
                                ? factor_of_distance(g, divisor, a->of[id].degree)
                                : factor_of_divisor(g, divisor, a->of[id].fixed_term));
    }
    return factor == ZERO
               ? largest
               : binary(g, OP_UPPER, largest, stride_of_factor(g, factor, a->path->steps));
}

node_id find_stride(graph *g, const step_path *path, bool may_be_cut, const node_id *rates,
                    int count)
{
    const int nodes = g->count;
    analysis a = {
        .g = g, .path = path, .may_be_cut = may_be_cut, .of = calloc((size_t)nodes, sizeof *a.of)};
    node_bounds *watched = calloc((size_t)nodes, 2 * sizeof *watched);
    node_id stride = ZERO;

    if (a.of && watched) {
        for (int i = 0; i < count; i++)
            a.of[rates[i]].is_used = a.of[rates[i]].is_exposed = true;
        for (node_id id = nodes - 1; id > ONE; id--)
            if (a.of[id].is_used)
                pass_uses(&a, id);
        for (node_id id = 0; id < nodes; id++)
            if (a.of[id].is_used)
                find_traits(&a, id);
        for (node_id id = nodes - 1; id > ONE; id--)
            pass_core(&a, id);
        stride = largest_stride(&a, nodes, watched);
    } else {
        g->fault = GRAPH_NO_MEMORY;
    }
    free(a.of);
    free(watched);
    return stride;
}
