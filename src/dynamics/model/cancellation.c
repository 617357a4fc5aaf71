/* Finds the states of a cell that start at zero and can be resolved however small they are.
 *
 * That is not so if the rate holds a difference of other states, as v' = laplacian(u) does. At
 * rest, such a state has nothing but their rounding errors, which no step can resolve. */
#include "dynamics/model/limits.h"
#include "dynamics/model/model.h"
#include "dynamics/model/parser.h"

#include <stdlib.h>

static bool starts_at_zero(const stria_model *model, int state)
{
    return model->equations.states[state].initial == ZERO;
}

/* Whether the node itself may be all rounding errors, given what remains of its operands. */
static bool may_cancel(const stria_model *model, node_id id, const behaviour *known)
{
    const node *nodes = model->equations.graph.nodes;
    const node *n = &nodes[id];

    if (n->op == OP_INPUT)
        return starts_at_zero(model, n->source.index) &&
               !model->symbols[STRIA_SYMBOL_STATE][n->source.index].has_own_scale;
    if (n->op == OP_APPLY)
        return nodes[n->operands[1]].source.kind == INPUT_LAPLACIAN;
    return (n->op == OP_ADD || n->op == OP_SUBTRACT) && known[id].signs == EITHER_SIGN &&
           known[n->operands[0]].limit < ROOT && known[n->operands[1]].limit < ROOT;
}

/* The errors of a term that vanishes with the state are in proportion to it. */
static bool has_noisy_rate(const stria_model *model, int state, behaviour *known, bool *is_noisy)
{
    const graph *g = &model->equations.graph;
    const node_id rate = model->equations.states[state].equation;
    bool is_own[MOST_STATES] = {false};

    is_own[state] = true;
    find_limits(g, rate + 1, (vanishing_states){.is_member = is_own}, known);
    for (node_id id = 0; id <= rate; id++) {
        const node_id *operands = g->nodes[id].operands;

        is_noisy[id] = reads(g, id, INPUT_STATE) && known[id].limit < ROOT &&
                       (may_cancel(model, id, known) || is_noisy[operands[0]] ||
                        is_noisy[operands[1]] || is_noisy[operands[2]]);
    }
    return is_noisy[rate];
}

bool find_own_scales(stria_model *model)
{
    const size_t nodes = (size_t)model->equations.graph.count;
    behaviour *known = calloc(nodes, sizeof *known + sizeof(bool));
    symbol *states = model->symbols[STRIA_SYMBOL_STATE];

    if (!known)
        return false;
    for (int i = 0; i < state_count(model); i++)
        states[i].has_own_scale = starts_at_zero(model, i) && !states[i].algebraic;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (int i = 0; i < state_count(model); i++)
            if (states[i].has_own_scale &&
                has_noisy_rate(model, i, known, (bool *)(known + nodes))) {
                states[i].has_own_scale = false;
                has_changed = true;
            }
    }
    free(known);
    return true;
}
