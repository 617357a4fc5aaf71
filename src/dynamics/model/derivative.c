#include "dynamics/model/derivative.h"

#include "dynamics/model/terms.h"

#include <math.h>
#include <stdlib.h>

static node_id over(graph *g, double numerator, node_id denominator)
{
    return binary(g, OP_DIVIDE, constant_node(g, numerator), denominator);
}

static node_id square(graph *g, node_id a)
{
    return product(g, a, a);
}

/* f'(x) for a function of one operand, whose value is `f`. */
static node_id function_derivative(graph *g, opcode op, node_id x, node_id f)
{
    switch (op) {
    case OP_ABS:
        return unary(g, OP_SIGN, x);
    case OP_SQRT:
        return over(g, 0.5, f);
    case OP_CBRT:
        return over(g, 1.0 / 3, square(g, f));
    case OP_EXP:
    case OP_EXPM1:
        return unary(g, OP_EXP, x);
    case OP_EXPREL:
        return unary(g, OP_EXPREL_DERIVATIVE, x);
    case OP_LOG:
        return over(g, 1, x);
    case OP_LOG1P:
        return over(g, 1, sum(g, ONE, x));
    case OP_LOG2:
        return over(g, M_LOG2E, x);
    case OP_LOG10:
        return over(g, M_LOG10E, x);
    case OP_SIN:
        return unary(g, OP_COS, x);
    case OP_COS:
        return unary(g, OP_NEGATE, unary(g, OP_SIN, x));
    case OP_TAN:
        return sum(g, ONE, square(g, f));
    case OP_ASIN:
    case OP_ACOS:
        return over(g, op == OP_ASIN ? 1 : -1, unary(g, OP_SQRT, difference(g, ONE, square(g, x))));
    case OP_ATAN:
        return over(g, 1, sum(g, ONE, square(g, x)));
    case OP_SINH:
        return unary(g, OP_COSH, x);
    case OP_COSH:
        return unary(g, OP_SINH, x);
    case OP_TANH:
        return difference(g, ONE, square(g, f));
    case OP_ASINH:
        return over(g, 1, binary(g, OP_HYPOT, x, ONE));
    case OP_ACOSH:
        return over(g, 1, unary(g, OP_SQRT, difference(g, square(g, x), ONE)));
    case OP_ATANH:
        return over(g, 1, difference(g, ONE, square(g, x)));
    case OP_ERF:
    case OP_ERFC:
        return over(g, op == OP_ERF ? M_2_SQRTPI : -M_2_SQRTPI, unary(g, OP_EXP, square(g, x)));
    default: /* comparisons and steps are flat */
        return ZERO;
    }
}

/* The derivative of the function `f` by its operand `which`. */
static node_id partial(graph *g, node_id f, int which)
{
    const node n = g->nodes[f];
    const node_id a = n.operands[0];
    const node_id b = n.operands[1];

    switch (n.op) {
    case OP_POW:
        return which ? product(g, f, unary(g, OP_LOG, a))
                     : product(g, b, binary(g, OP_POW, a, difference(g, b, ONE)));
    case OP_MOD:
        return which ? unary(g, OP_NEGATE, unary(g, OP_FLOOR, binary(g, OP_DIVIDE, a, b))) : ONE;
    case OP_HYPOT:
        return binary(g, OP_DIVIDE, n.operands[which], f);
    case OP_ATAN2:
        return binary(g, OP_DIVIDE, which ? unary(g, OP_NEGATE, a) : b,
                      sum(g, square(g, a), square(g, b)));
    default:
        return function_derivative(g, n.op, a, f);
    }
}

/* One term of the chain rule. An infinite slope, as of sqrt at 0, counts as none: in a Jacobian it
 * would freeze its state with no error to show for it, or turn a zero factor into NaN. */
static node_id chain(graph *g, node_id f, int which, node_id inner)
{
    return inner == ZERO ? ZERO : product(g, unary(g, OP_IF_FINITE, partial(g, f, which)), inner);
}

static node_id apply_rules(graph *g, node_id f, const node_id *derivatives)
{
    const node n = g->nodes[f];
    const node_id a = n.operands[0];
    const node_id b = n.operands[1];
    const node_id da = derivatives[a];
    const node_id db = derivatives[b];

    if (da == ZERO && db == ZERO && derivatives[n.operands[2]] == ZERO)
        return ZERO;
    switch (n.op) {
    case OP_ADD:
        return sum(g, da, db);
    case OP_SUBTRACT:
        return difference(g, da, db);
    case OP_NEGATE:
        return difference(g, ZERO, da);
    case OP_MULTIPLY:
        return sum(g, product(g, da, b), product(g, a, db));
    case OP_DIVIDE: {
        /* Far from its peak, the divisor of a pulse such as 1 / cosh(t)^2 overflows. */
        const node_id term = product(g, f, db);
        const bool is_square =
            g->nodes[b].operands[0] == g->nodes[b].operands[1] && g->nodes[b].op == OP_MULTIPLY;
        const node_id safe =
            reads(g, b, INPUT_TIME) || is_square ? unary(g, OP_IF_FINITE, term) : term;
        return product(g, difference(g, da, safe), over(g, 1, b));
    }
    case OP_SELECT:
    case OP_PICK:
        return ternary(g, OP_SELECT, a, db, derivatives[n.operands[2]]);
    case OP_MIN:
        return ternary(g, OP_SELECT, binary(g, OP_LESS, a, b), da, db);
    case OP_MAX:
        return ternary(g, OP_SELECT, binary(g, OP_LESS, b, a), da, db);
    default:
        return sum(g, chain(g, f, 0, da), chain(g, f, 1, db));
    }
}

static node_id next_derivative(graph *g, node_id id, input variable, const node_id *derivatives)
{
    if (!reads(g, id, variable.kind))
        return ZERO;
    if (g->nodes[id].op == OP_INPUT)
        return same_input(g->nodes[id].source, variable) ? ONE : ZERO;
    return apply_rules(g, id, derivatives);
}

void differentiate_with(graph *g, int count, input variable, const extra_states *extra,
                        node_id *derivatives)
{
    int k = 0;

    for (node_id id = 0; id < count; id++) {
        derivatives[id] = next_derivative(g, id, variable, derivatives);
        if (k < extra->count && id == extra->nodes[k]) {
            extra->derivatives[k] = derivatives[id];
            derivatives[id] = variable.index == extra->first + k ? ONE : ZERO;
            k++;
        }
    }
}

void differentiate(graph *g, int count, input variable, node_id *derivatives)
{
    differentiate_with(g, count, variable, &(extra_states){0}, derivatives);
}

node_id derivative_of(graph *g, node_id root, input variable)
{
    node_id *derivatives = calloc((size_t)root + 1, sizeof *derivatives + sizeof(bool));

    if (!derivatives) {
        g->fault = GRAPH_NO_MEMORY;
        return ZERO;
    }

    bool *needed = (bool *)(derivatives + root + 1);
    mark_needed(g, root, needed);
    for (node_id id = 0; id <= root; id++)
        if (needed[id])
            derivatives[id] = next_derivative(g, id, variable, derivatives);

    const node_id derivative = derivatives[root];
    free(derivatives);
    return derivative;
}
