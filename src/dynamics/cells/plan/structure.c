/* What a method must know of which equations hold which states. */
#include "dynamics/cells/plan/builder.h"

#include <string.h>

enum { DEEPEST_EXPRESSION = 1000, UNMATCHED = -1 };

/* [i * states + j]: the equation that state i holds has state j. NULL after a fault. */
static bool *find_incidence(plan_builder *b)
{
    const int n = b->states;
    bool *holds = lasting_zeros(b, (size_t)n * n, sizeof *holds);

    for (int i = 0; holds && i < n; i++)
        find_inputs(b, &b->text->graph, b->text->states[i].equation, INPUT_STATE,
                    holds + (ptrdiff_t)i * n, n);
    return holds;
}

/* Finds an algebraic state for an equation, along an augmenting path. */
static bool find_match(plan_builder *b, const bool *holds, bool *tried, int equation)
{
    for (int j = 0; j < b->states; j++) {
        if (!is_algebraic_state(b, j) || !holds[equation * b->states + j] || tried[j])
            continue;
        tried[j] = true;
        if (b->equation_of[j] == UNMATCHED || find_match(b, holds, tried, b->equation_of[j])) {
            b->equation_of[j] = equation;
            return true;
        }
    }
    return false;
}

void match_equations(plan_builder *b)
{
    const int n = b->states;
    const bool *holds = find_incidence(b);
    bool *tried = lasting_zeros(b, (size_t)n, sizeof *tried);

    b->equation_of = lasting_zeros(b, (size_t)n, sizeof *b->equation_of);
    if (!holds || !tried || !b->equation_of)
        return;
    for (int i = 0; i < n; i++)
        b->equation_of[i] = is_algebraic_state(b, i) ? UNMATCHED : i;
    for (int i = 0; i < n; i++)
        if (is_algebraic_state(b, i))
            find_match(b, holds, memset(tried, 0, (size_t)n * sizeof *tried), i);
    for (int i = 0; i < n; i++)
        if (b->equation_of[i] == UNMATCHED)
            refuse(b, STRIA_BAD_ARGUMENT,
                   "the algebraic equations do not determine '%s' (the index must be 1)",
                   name_of_state(b, i));
}

/* Gives the states that a rate joins to state i the other side, which is the negative of its own.
 */
static void colour_states(plan_builder *b, const bool *holds, int *colours, int i)
{
    const int n = b->states;

    for (int j = 0; j < n; j++) {
        if (!holds[i * n + j] && !holds[j * n + i])
            continue;
        if (colours[j] == colours[i])
            refuse(b, STRIA_BAD_ARGUMENT,
                   "verlet needs positions and momenta, the rates of each kind depending on the "
                   "other kind alone, but the rate of '%s' holds '%s'",
                   name_of_state(b, holds[i * n + j] ? i : j),
                   name_of_state(b, holds[i * n + j] ? j : i));
        if (!colours[j]) {
            colours[j] = -colours[i];
            colour_states(b, holds, colours, j);
        }
    }
}

/* The momenta's rates are evaluated once a step, so they are the side that has the coupling. */
void find_momenta(plan_builder *b, bool *is_momentum)
{
    const int n = b->states;
    const bool *holds = find_incidence(b);
    int *colours = lasting_zeros(b, (size_t)n, sizeof *colours);

    for (int first = 0; holds && colours && first < n; first++) {
        const int side = first + 1;
        bool is_coupled[2] = {false, false};

        if (colours[first])
            continue;
        colours[first] = side;
        colour_states(b, holds, colours, first);
        for (int j = first; j < n; j++)
            if ((colours[j] == side || colours[j] == -side) &&
                b->text->graph.nodes[b->text->states[j].equation].reads & COUPLING_KINDS)
                is_coupled[colours[j] < 0] = true;
        for (int j = first; j < n; j++)
            if (colours[j] == side || colours[j] == -side)
                is_momentum[j] = (colours[j] > 0) == (is_coupled[0] && !is_coupled[1]);
    }
}

void check_depth(plan_builder *b)
{
    const graph *g = &b->text->graph;
    int *depths = lasting_zeros(b, (size_t)g->count, sizeof *depths);

    for (node_id id = ONE + 1; depths && id < g->count; id++) {
        for (int i = 0; i < MOST_OPERANDS; i++)
            if (depths[g->nodes[id].operands[i]] >= depths[id])
                depths[id] = depths[g->nodes[id].operands[i]] + 1;
        if (depths[id] > DEEPEST_EXPRESSION)
            refuse(b, STRIA_UNSUPPORTED,
                   "a cell's expressions may chain %d operations at most: put the terms of a long "
                   "sum in brackets",
                   DEEPEST_EXPRESSION);
    }
}
