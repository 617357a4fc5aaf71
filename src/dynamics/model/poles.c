/* A rate such as 1 / (1 + (K/c)^4) is finite as c goes to zero, but the rules of differentiation
 * overflow there. So the Jacobian of such a model is guarded, and no other pays for that. */
#include "dynamics/model/limits.h"
#include "dynamics/model/model.h"
#include "dynamics/model/parser.h"

#include <stdlib.h>

/* A state may be zero if it starts so, in some cells at least, or if it has no source. */
bool find_poles(stria_model *model)
{
    const graph *g = &model->equations.graph;
    behaviour *known = calloc((size_t)g->count, sizeof *known);
    bool may_be_zero[MOST_STATES];
    const vanishing_states states = {.is_member = may_be_zero, .with_forcing = true};

    if (!known)
        return false;
    for (int i = 0; i < state_count(model); i++)
        may_be_zero[i] = true;
    find_limits(g, g->count, states, known);
    for (int i = 0; i < state_count(model); i++) {
        const state_nodes *state = &model->equations.states[i];

        may_be_zero[i] = state->initial == ZERO || known[state->equation].limit >= ROOT ||
                         g->nodes[state->initial].reads & (KIND(COORDINATE) | KIND(PLACE));
    }
    find_limits(g, g->count, states, known);
    for (node_id id = 0; id < g->count; id++)
        model->has_pole |= known[id].limit == SINGULAR;
    free(known);
    return true;
}
