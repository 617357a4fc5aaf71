#include "dynamics/model/bumps.h"

#include "base/view.h"

#include <math.h>
#include <stdlib.h>

/* A peak or a front has died away where its argument passes REACH. Within that, a step may change
 * the argument by STRIDE, and a divisor by a factor of DIVISOR_STRIDE. */
#define REACH 32.0
#define STRIDE 8.0
#define DIVISOR_STRIDE 64.0

/* No lower power makes a narrow bump. */
enum { HIGH_POWER = 8 };

/* Nor does an exponent whose logarithms have smaller factors, as in Arrhenius's law. */
#define STEEP_LOGARITHM 100.0

/* How an expression varies along a line. */
typedef enum shape {
    CONSTANT,
    AFFINE,
    GENTLE,   /* it has no extremum, or one that is watched already */
    DISTANCE, /* from a point: as a divisor it has no width, and is felt from afar */
    TURNING
} shape;

typedef struct traits {
    /* From the expressions that use it. */
    bool is_divisor;  /* or a factor of one */
    bool is_summand;  /* of such a one */
    bool is_singular; /* the model divides by it or takes its logarithm, so it is never zero */
    bool shares_rate; /* with two fronts */
    bool is_used;

    /* From its operands. */
    shape shape;
    bool may_vanish;
    double steepness;    /* see steepness_of() */
    bool is_logarithmic; /* all that varies in it does so as a logarithm */
    int power;  /* up to HIGH_POWER: that of a factor which the graph has as repeated squares */
    int fronts; /* up to 2 */
} traits;

typedef struct analysis {
    graph *g;
    line_of_motion line;
    int count;
    traits *of;
} analysis;

static bool moves(const analysis *a, node_id id)
{
    return reads(a->g, id, a->line.states) || reads(a->g, id, INPUT_TIME);
}

static bool is_logarithm(opcode op)
{
    return op == OP_LOG || op == OP_LOG2 || op == OP_LOG10;
}

static bool is_square(const node *n)
{
    return n->op == OP_MULTIPLY && n->operands[0] == n->operands[1];
}

static bool is_high_power(const analysis *a, node_id id)
{
    const node *n = &a->g->nodes[id];
    const node *exponent = &a->g->nodes[n->operands[1]];

    if (n->op == OP_POW)
        return exponent->reads || fabs(exponent->value) >= HIGH_POWER;
    return a->of[id].power == HIGH_POWER;
}

/* What the node divides by, or ONE. */
static node_id divisor_of(const graph *g, const node *n)
{
    if (n->op == OP_DIVIDE)
        return n->operands[1];
    if (n->op == OP_INVERSE_ROOT || (n->op == OP_POW && g->nodes[n->operands[1]].value < 0))
        return n->operands[0];
    return ONE;
}

static void pass_uses(const analysis *a, node_id id)
{
    const node *n = &a->g->nodes[id];
    const traits own = a->of[id];
    const bool is_sum = n->op == OP_ADD || n->op == OP_SUBTRACT;
    const bool is_product = n->op == OP_MULTIPLY || n->op == OP_NEGATE;
    const bool is_power = n->op == OP_DIVIDE || n->op == OP_SQRT || n->op == OP_POW;

    for (int i = 0; i < MOST_OPERANDS; i++) {
        traits *operand = &a->of[n->operands[i]];
        const bool is_factor = is_product || (is_power && i == 0);
        const bool is_scaled = is_factor && !moves(a, n->operands[i == 0]);

        operand->is_used = true;
        operand->is_divisor |= own.is_divisor && is_factor;
        operand->is_singular |= (own.is_singular && is_factor) || is_logarithm(n->op);
        operand->is_summand |=
            (own.is_divisor && is_sum) || (own.is_summand && (is_sum || is_scaled));
    }

    traits *divisor = &a->of[divisor_of(a->g, n)];
    divisor->is_divisor = divisor->is_singular = true;
}

static shape rougher(shape x, shape y)
{
    return x > y ? x : y;
}

static shape shape_of_sum(shape x, shape y)
{
    return rougher(x, y) == DISTANCE && x != y ? TURNING : rougher(x, y);
}

/* Of |x|, x^2 and the like. */
static shape folded(traits x)
{
    if (!x.may_vanish || x.shape == DISTANCE)
        return rougher(x.shape, GENTLE);
    return x.shape == AFFINE ? DISTANCE : TURNING;
}

static shape shape_of_product(const node *n, traits x, traits y)
{
    if (x.shape == CONSTANT || y.shape == CONSTANT)
        return rougher(x.shape, y.shape);
    if (is_square(n) || (x.shape == AFFINE && y.shape == AFFINE && y.may_vanish))
        return folded(x);
    return rougher(rougher(x.shape, y.shape), GENTLE);
}

static bool is_front(const analysis *a, node_id id)
{
    const opcode op = a->g->nodes[id].op;

    return op == OP_TANH || op == OP_ERF || op == OP_ERFC || op == OP_ATAN ||
           (op == OP_COSH && a->of[id].is_divisor) || (op == OP_EXP && a->of[id].is_summand);
}

static shape find_shape(const analysis *a, node_id id)
{
    const node *n = &a->g->nodes[id];
    const traits x = a->of[n->operands[0]];
    const traits y = a->of[n->operands[1]];
    const traits z = a->of[n->operands[2]];

    if (a->of[id].is_summand && is_high_power(a, id))
        return TURNING; /* the front of Hill's function */
    switch (n->op) {
    case OP_INPUT:
        return AFFINE;
    case OP_NEGATE:
        return x.shape;
    case OP_ADD:
    case OP_SUBTRACT:
        return shape_of_sum(x.shape, y.shape);
    case OP_MULTIPLY:
        return shape_of_product(n, x, y);
    case OP_DIVIDE:
        return rougher(x.shape, y.shape == CONSTANT ? AFFINE : GENTLE);
    case OP_SELECT:
    case OP_PICK:
        return rougher(rougher(y.shape, z.shape), x.shape == CONSTANT ? AFFINE : GENTLE);
    case OP_ABS:
        return folded(x);
    case OP_HYPOT:
        return shape_of_sum(folded(x), y.shape == CONSTANT ? CONSTANT : folded(y));
    case OP_SIN:
    case OP_COS:
        return TURNING;
    case OP_POW:
        return is_high_power(a, id) ? GENTLE : rougher(x.shape, GENTLE);
    case OP_SQRT:
    case OP_MIN:
    case OP_MAX:
        return rougher(rougher(x.shape, y.shape), GENTLE);
    default:
        return GENTLE;
    }
}

static bool may_vanish(const node *n, traits x, traits y)
{
    if (n->op == OP_MULTIPLY)
        return x.may_vanish || y.may_vanish;
    if (n->op == OP_DIVIDE || n->op == OP_NEGATE || n->op == OP_SQRT || n->op == OP_POW)
        return x.may_vanish;
    return n->op != OP_EXP;
}

/* The largest factor of a logarithm in an arithmetic expression. It is infinite if a parameter
 * decides it, and for an exponential. */
static double steepness_of(const analysis *a, const node *n)
{
    const double largest = fmax(a->of[n->operands[0]].steepness, a->of[n->operands[1]].steepness);
    const int fixed = n->op == OP_DIVIDE || moves(a, n->operands[0]);
    const node *factor = &a->g->nodes[n->operands[fixed]];

    if (n->op == OP_EXP)
        return INFINITY;
    if (n->op < OP_ADD || n->op > OP_NEGATE)
        return is_logarithm(n->op);
    if ((n->op != OP_MULTIPLY && n->op != OP_DIVIDE) || moves(a, n->operands[fixed]) ||
        largest == 0)
        return largest;
    if (factor->reads)
        return INFINITY;
    return n->op == OP_DIVIDE ? largest / fabs(factor->value) : largest * fabs(factor->value);
}

static void find_traits(const analysis *a, node_id id)
{
    const node *n = &a->g->nodes[id];
    const traits x = a->of[n->operands[0]];
    const traits y = a->of[n->operands[1]];
    const int power = is_square(n) ? 2 * x.power : (int)greatest(x.power, y.power);
    traits *own = &a->of[id];

    own->power = n->op == OP_MULTIPLY ? (int)least(power, HIGH_POWER) : 1;
    own->shape = find_shape(a, id);
    own->may_vanish = !own->is_singular && may_vanish(n, x, y);
    own->steepness = steepness_of(a, n);
    own->is_logarithmic = n->op != OP_INPUT;

    /* An argument that turns passes its front twice, and a cosh has a front on either side. */
    own->fronts = !is_front(a, id) ? 0 : 1 + (x.shape >= DISTANCE || n->op == OP_COSH);
    for (int i = 0; i < MOST_OPERANDS; i++) {
        const traits operand = a->of[n->operands[i]];

        own->is_logarithmic &=
            is_logarithm(n->op) || operand.is_logarithmic || operand.shape == CONSTANT;
        own->fronts += operand.fronts;
    }
    own->fronts = (int)least(own->fronts, 2);
}

/* An argument, and the range of it that counts. The range of a divisor is from 0. */
typedef struct watched {
    node_id argument;
    double from, to;
} watched;

/* The argument is ZERO if the node makes no bump. */
static watched watch_of(const analysis *a, node_id id)
{
    graph *g = a->g;
    const node n = g->nodes[id];
    const node_id x = n.operands[0];
    const node_id y = n.operands[1];
    const node_id divisor = divisor_of(g, &n);

    if (is_front(a, id))
        return (watched){a->of[id].shares_rate ? x : ZERO, -REACH, REACH};
    if ((n.op == OP_EXP || n.op == OP_EXPM1) &&
        (a->of[x].shape >= DISTANCE || a->of[x].steepness >= STEEP_LOGARITHM))
        return (watched){x, -REACH, INFINITY};
    if (is_high_power(a, id) && is_square(&n) && a->of[x].shape == TURNING)
        return (watched){unary(g, OP_LOG, id), -REACH, INFINITY};
    if (is_high_power(a, id) && n.op == OP_POW &&
        (a->of[x].shape == TURNING || a->of[y].shape >= DISTANCE))
        return (watched){binary(g, OP_MULTIPLY, y, unary(g, OP_LOG, unary(g, OP_ABS, x))), -REACH,
                         INFINITY};
    if (a->of[divisor].shape == TURNING && !a->of[divisor].is_logarithmic)
        return (watched){unary(g, OP_ABS, divisor), 0, INFINITY};
    return (watched){ZERO, 0, 0};
}

/* Returns the length of the list. Bumps in t alone are left to the bounds on the forcing. */
static int list_watched(const analysis *a, const node_id *rates, int count, watched *list)
{
    int length = 0;

    for (int i = 0; i < count; i++)
        a->of[rates[i]].is_used = true;
    for (node_id id = a->count - 1; id > ONE; id--)
        if (a->of[id].is_used)
            pass_uses(a, id);
    for (node_id id = 0; id < a->count; id++)
        if (a->of[id].is_used && moves(a, id))
            find_traits(a, id);
    for (int i = 0; i < count; i++)
        a->of[rates[i]].shares_rate = a->of[rates[i]].fronts == 2;
    for (node_id id = a->count - 1; id > ONE; id--) {
        for (int i = 0; i < MOST_OPERANDS; i++)
            a->of[a->g->nodes[id].operands[i]].shares_rate |= a->of[id].shares_rate;
        if (a->of[id].is_used) {
            list[length] = watch_of(a, id);
            length += reads(a->g, list[length].argument, a->line.states);
        }
    }
    return length;
}

/* An affine value lies between those at the line's ends. Interval arithmetic would not know that
 * two states move together. */
static void bound_along_line(const analysis *a, const bool *needed, int count, node_bounds *known)
{
    graph *g = a->g;
    node_bounds *ends = known + count;

    for (node_id id = 0; id < count; id++) {
        const node n = g->nodes[id];
        const node_bounds x = ends[n.operands[0]];
        const node_bounds y = ends[n.operands[1]];
        const node_bounds z = ends[n.operands[2]];

        if (!needed[id] || !moves(a, id)) {
            known[id] = ends[id] = exactly(id);
        } else if (id < a->count && a->of[id].shape == AFFINE) {
            ends[id] = n.op == OP_INPUT
                           ? a->line.ends(g, id, a->line.data)
                           : (node_bounds){ternary(g, n.op, x.lower, y.lower, z.lower),
                                           ternary(g, n.op, x.upper, y.upper, z.upper)};
            known[id] = hull(g, exactly(ends[id].lower), exactly(ends[id].upper));
        } else {
            known[id] = bound_node(g, id, known);
        }
    }
}

/* A divisor that reaches zero has a pole, which no step is short enough to resolve. */
static node_id is_stride(graph *g, watched w, node_bounds x)
{
    if (w.from == 0)
        return both(g, binary(g, OP_LESS, ZERO, x.lower),
                    binary(g, OP_LESS,
                           binary(g, OP_MULTIPLY, constant_node(g, DIVISOR_STRIDE), x.lower),
                           x.upper));

    const node_id lower = binary(g, OP_UPPER, x.lower, constant_node(g, w.from));
    const node_id upper = binary(g, OP_MIN, x.upper, constant_node(g, w.to));
    return binary(g, OP_LESS, constant_node(g, STRIDE), binary(g, OP_SUBTRACT, upper, lower));
}

static node_id any_stride(const analysis *a, const watched *list, int length)
{
    graph *g = a->g;
    const int count = g->count;
    node_bounds *known = calloc((size_t)count, 2 * sizeof *known + sizeof(bool));
    node_id any = ZERO;

    if (!known) {
        g->fault = GRAPH_NO_MEMORY;
        return ZERO;
    }

    bool *needed = (bool *)(known + 2 * (size_t)count);
    for (int i = 0; i < length; i++)
        needed[list[i].argument] = true;
    mark_operands(g, count, needed);
    bound_along_line(a, needed, count, known);
    for (int i = 0; i < length; i++)
        any = ternary(g, OP_SELECT, is_stride(g, list[i], known[list[i].argument]), ONE, any);
    free(known);
    return any;
}

node_id find_strides(graph *g, const node_id *rates, int count, line_of_motion line)
{
    const analysis a = {g, line, g->count, calloc((size_t)g->count, sizeof *a.of)};
    watched *list = calloc((size_t)g->count, sizeof *list);
    node_id any = ZERO;

    if (a.of && list)
        any = any_stride(&a, list, list_watched(&a, rates, count, list));
    else
        g->fault = GRAPH_NO_MEMORY;
    free(a.of);
    free(list);
    return any;
}
