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
    return !x.reads_own && !x.reads_others;
}

/* Whether its terms are those of its operands. */
static bool is_linear(const node *n, const behaviour *known)
{
    const bool is_scaled =
        (n->op == OP_MULTIPLY && is_constant(known[n->operands[0]])) ||
        ((n->op == OP_MULTIPLY || n->op == OP_DIVIDE) && is_constant(known[n->operands[1]]));

    return is_sum(n) || is_scaled || n->op == OP_NEGATE || n->op == OP_APPLY;
}

static behaviour behaviour_of(const graph *g, node_id id, vanishing_states states,
                              const behaviour *known)
{
    const node *n = &g->nodes[id];
    behaviour found = {id == ZERO ? FACTOR : FINITE, .reads_others = reads(g, id, INPUT_TIME)};

    if (!reads(g, id, INPUT_STATE))
        return found;
    if (n->op == OP_INPUT)
        return states.is_member[n->source.index] ? (behaviour){FACTOR, .reads_own = true}
                                                 : (behaviour){FINITE, .reads_others = true};
    for (int i = 0; i < MOST_OPERANDS; i++) {
        found.reads_own |= known[n->operands[i]].reads_own;
        found.reads_others |= known[n->operands[i]].reads_others;
        found.has_varying_gain |= known[n->operands[i]].has_varying_gain;
    }
    found.has_varying_gain |= found.reads_own && found.reads_others && !is_linear(n, known);
    found.limit = limit_of(g, n, known);
    for (int i = 0; i < 2; i++)
        if (states.with_forcing && is_sum(n) && is_forcing(g, n->operands[i]))
            found.limit = known[n->operands[1 - i]].limit;
    return found;
}

void find_limits(const graph *g, int count, vanishing_states states, behaviour *known)
{
    for (node_id id = 0; id < count; id++)
        known[id] = behaviour_of(g, id, states, known);
}
