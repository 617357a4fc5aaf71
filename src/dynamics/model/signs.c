/* Finds the states whose rate has them as a factor: y' = y g. Such a state never crosses zero. */
#include "dynamics/model/system.h"

#include <stdlib.h>

/* What an expression does as the state goes to zero, from the least promising on. */
typedef enum limit {
    SINGULAR, /* it may be infinite */
    FINITE,
    ROOT,  /* it vanishes as sqrt(y) does, so the state can reach zero in a finite time */
    FACTOR /* it vanishes as fast as y */
} limit;

typedef struct behaviour {
    limit limit;
    bool reads_own, reads_others; /* the state; t or another state */
} behaviour;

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

static behaviour behaviour_of(const graph *g, node_id id, int state, const behaviour *known)
{
    const node *n = &g->nodes[id];
    behaviour found = {id == ZERO ? FACTOR : FINITE, false, reads(g, id, INPUT_TIME)};

    if (!reads(g, id, INPUT_STATE))
        return found;
    if (n->op == OP_INPUT)
        return n->source.index == state ? (behaviour){FACTOR, true, false}
                                        : (behaviour){FINITE, false, true};
    for (int i = 0; i < MOST_OPERANDS; i++) {
        found.reads_own |= known[n->operands[i]].reads_own;
        found.reads_others |= known[n->operands[i]].reads_others;
    }
    found.limit = limit_of(g, n, known);
    return found;
}

/* Its smallest values matter if it may grow again, or if they decide when it reaches zero. But a
 * state whose rate holds nothing else moves one way only. */
bool find_kept_signs(system_builder *b)
{
    behaviour *known = calloc((size_t)b->text->count, sizeof *known);

    if (!known)
        return no_memory(b->parser->source);
    for (int i = 0; i < state_count(b->model); i++) {
        symbol *state = &b->model->symbols[STRIA_SYMBOL_STATE][i];
        const node_id rate = b->model->equations.states[i].equation;

        for (node_id id = 0; id <= rate; id++)
            known[id] = behaviour_of(b->text, id, i, known);
        if (state->algebraic || !known[rate].reads_own || known[rate].limit < ROOT)
            continue;
        if (state->sign == SIGN_FREE)
            state->sign = known[rate].limit == FACTOR ? SIGN_KEPT : SIGN_ABSORBED;
        state->is_relative = known[rate].limit == ROOT || known[rate].reads_others;
    }
    free(known);
    return true;
}
