/* Finds the states whose rate has them as a factor: y' = y g. Such a state never crosses zero. */
#include "dynamics/model/limits.h"
#include "dynamics/model/system.h"

#include <stdlib.h>

/* Its smallest values matter if it may grow again, or if they decide when it reaches zero. But a
 * state whose rate holds nothing else moves one way only. With a source, y' = y g + s, it can
 * cross zero, and may grow from a tiny s if g can be positive. */
bool find_kept_signs(system_builder *b)
{
    behaviour *known = calloc((size_t)b->text->count, sizeof *known);
    bool is_own[MOST_STATES] = {false};

    if (!known)
        return no_memory(b->parser->source);
    for (int i = 0; i < state_count(b->model); i++) {
        symbol *state = &b->model->symbols[STRIA_SYMBOL_STATE][i];
        const node_id rate = b->model->equations.states[i].equation;

        is_own[i] = true;
        find_limits(b->text, rate + 1, (vanishing_states){.is_member = is_own}, known);
        is_own[i] = false;
        if (state->algebraic || known[rate].own == NO_STATE)
            continue;
        if (known[rate].limit < ROOT) {
            state->is_relative = known[rate].gain_signs & POSITIVE;
            continue;
        }
        if (state->sign == SIGN_FREE)
            state->sign = known[rate].limit == FACTOR ? SIGN_KEPT : SIGN_ABSORBED;
        state->is_relative = known[rate].limit == ROOT || known[rate].reads_others;
    }
    free(known);
    return true;
}
