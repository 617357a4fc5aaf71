#include "dynamics/model/limits.h"

static limit weaker(limit x, limit y)
{
    return x < y ? x : y;
}

static limit limit_of_power(limit base, const node *exponent)
{
    if (base < ROOT || exponent->reads)
        return weaker(base, FINITE);
    if (exponent->value <= 0)
        return SINGULAR;
    return exponent->value < 1 ? ROOT : base;
}

static limit limit_of(const graph *g, const node *n, const behaviour *known)
{
    const limit x = known[n->operands[0]].limit;
    const limit y = known[n->operands[1]].limit;

    switch (n->op) {
    case OP_SELECT:
        return weaker(y, known[n->operands[2]].limit);
    case OP_MULTIPLY:
        return weaker(x, y) == SINGULAR ? SINGULAR : (x > y ? x : y);
    case OP_DIVIDE:
        return y == FINITE ? x : SINGULAR;
    case OP_POW:
        return limit_of_power(x, &g->nodes[n->operands[1]]);
    case OP_SQRT:
    case OP_CBRT:
        return weaker(x, ROOT);
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MIN:
    case OP_MAX:
    case OP_HYPOT:
        return weaker(x, y);
    case OP_APPLY:
    case OP_NEGATE:
    case OP_ABS:
    case OP_EXPM1:
    case OP_LOG1P:
    case OP_SIN:
    case OP_TAN:
    case OP_ASIN:
    case OP_ATAN:
    case OP_SINH:
    case OP_TANH:
    case OP_ASINH:
    case OP_ATANH:
    case OP_ERF:
        return x;
    default:
        return weaker(weaker(x, y), FINITE);
    }
}

static bool is_sum(const node *n)
{
    return n->op == OP_ADD || n->op == OP_SUBTRACT;
}

static bool is_forcing(const graph *g, node_id id)
{
    return reads(g, id, INPUT_TIME) && !reads(g, id, INPUT_STATE);
}

static bool is_constant(behaviour x)
{
    return x.own == NO_STATE && !x.reads_others;
}

/* Whether its terms are those of its operands. */
static bool is_linear(const node *n, const behaviour *known)
{
    const bool is_scaled =
        (n->op == OP_MULTIPLY && is_constant(known[n->operands[0]])) ||
        ((n->op == OP_MULTIPLY || n->op == OP_DIVIDE) && is_constant(known[n->operands[1]]));

    return is_sum(n) || is_scaled || n->op == OP_NEGATE || n->op == OP_APPLY;
}

static int either_state(int x, int y)
{
    if (x == NO_STATE || y == NO_STATE)
        return x == NO_STATE ? y : x;
    return x == y ? x : SEVERAL_STATES;
}

static int signs_of_product(int x, int y)
{
    const int opposite = (x & POSITIVE ? NEGATIVE : 0) | (x & NEGATIVE ? POSITIVE : 0);

    return (y & POSITIVE ? x : 0) | (y & NEGATIVE ? opposite : 0);
}

/* From those of its operands. */
static int signs_of(const node *n, int x, int y)
{
    switch (n->op) {
    case OP_CONSTANT:
        return n->value < 0 ? NEGATIVE : POSITIVE;
    case OP_INPUT:
    case OP_EXP:
    case OP_SQRT:
    case OP_POW:
        return POSITIVE;
    case OP_ADD:
        return x | y;
    case OP_SUBTRACT:
        return x | signs_of_product(y, NEGATIVE);
    case OP_NEGATE:
        return signs_of_product(x, NEGATIVE);
    case OP_MULTIPLY:
    case OP_DIVIDE:
        return signs_of_product(x, y);
    default:
        return EITHER_SIGN;
    }
}

static int signs_of_terms(behaviour operand, bool is_scale)
{
    return is_scale && is_constant(operand) ? operand.signs : operand.gain_signs;
}

static behaviour behaviour_of(const graph *g, node_id id, vanishing_states states,
                              const behaviour *known)
{
    const node *n = &g->nodes[id];
    const behaviour x = known[n->operands[0]];
    const behaviour y = known[n->operands[1]];
    behaviour found = {id == ZERO ? FACTOR : FINITE, NO_STATE, reads(g, id, INPUT_TIME),
                       .signs = signs_of(n, x.signs, y.signs)};

    if (!reads(g, id, INPUT_STATE))
        return found;
    if (n->op == OP_INPUT && states.is_member[n->source.index])
        return (behaviour){FACTOR, n->source.index, .signs = POSITIVE, .gain_signs = POSITIVE};
    if (n->op == OP_INPUT)
        return (behaviour){FINITE, NO_STATE, .reads_others = true, .signs = POSITIVE};
    for (int i = 0; i < MOST_OPERANDS; i++) {
        found.own = either_state(found.own, known[n->operands[i]].own);
        found.reads_others |= known[n->operands[i]].reads_others;
        found.has_varying_gain |= known[n->operands[i]].has_varying_gain;
    }
    found.limit = limit_of(g, n, known);
    for (int i = 0; i < 2; i++)
        if (states.with_forcing && is_sum(n) && is_forcing(g, n->operands[i]))
            found.limit = known[n->operands[1 - i]].limit;
    if (is_linear(n, known)) {
        found.gain_signs =
            signs_of(n, signs_of_terms(x, !is_sum(n)), signs_of_terms(y, !is_sum(n)));
    } else {
        found.gain_signs = found.limit == FACTOR ? found.signs : 0;
        found.has_varying_gain |=
            found.own == SEVERAL_STATES || (found.own != NO_STATE && found.reads_others);
    }
    return found;
}

void find_limits(const graph *g, int count, vanishing_states states, behaviour *known)
{
    for (node_id id = 0; id < count; id++)
        known[id] = behaviour_of(g, id, states, known);
}
