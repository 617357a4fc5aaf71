/* The Jacobian in bordered form.
 *
 * One value that many states make and many rates use, as the density of a gas is, fills all of J.
 * So such a hub c = g(y) counts as one more unknown. For f(y, c), the matrix
 *
 *     [ shift M - df/dy   -df/dc ]
 *     [         - dg/dy    1     ]
 *
 * is sparse, and has shift M - J as its Schur complement: the solutions and the determinant are the
 * same. The derivatives also take work in proportion to the rates, and not to rates times states.
 */
#include "dynamics/model/derivative.h"
#include "dynamics/model/system.h"

#include <stdlib.h>

/* A hub depends on at least HUB_DEGREE unknowns, and is used as often. */
enum { HUB_DEGREE = 8, MOST_HUBS = 32 };

typedef struct traffic {
    uint64_t unknowns; /* their numbers modulo 64, as bits */
    int uses;
} traffic;

/* Lists the hubs among the first `count` nodes, and returns their number. */
static int find_hubs(const system_builder *b, int count, traffic *known, node_id *hubs)
{
    const graph *g = b->graph;
    int found = 0;

    for (node_id id = 0; id < count; id++)
        for (int i = 0; i < MOST_OPERANDS; i++)
            known[g->nodes[id].operands[i]].uses++;
    for (node_id id = 0; id < count && found < MOST_HUBS; id++) {
        const node *n = &g->nodes[id];
        traffic *own = &known[id];

        if (n->op == OP_INPUT && n->source.kind == INPUT_STATE)
            own->unknowns = UINT64_C(1) << n->source.index % 64;
        for (int i = n->op == OP_SELECT || n->op == OP_PICK; i < MOST_OPERANDS; i++)
            own->unknowns |= known[n->operands[i]].unknowns;
        if (own->uses >= HUB_DEGREE && __builtin_popcountll(own->unknowns) >= HUB_DEGREE) {
            own->unknowns = UINT64_C(1) << (state_count(b->model) + found) % 64;
            hubs[found++] = id;
        }
    }
    return found;
}

/* A hub in a branch that is not taken may be NaN, and must then change nothing. */
static bool add_hub_derivatives(system_builder *b, int column, const extra_states *hubs)
{
    for (int k = 0; k < hubs->count; k++) {
        const node_id derivative = unary(b->graph, OP_IF_FINITE, hubs->derivatives[k]);

        if (derivative != ZERO &&
            !add_output(b, (output){derivative, OUTPUT_MATRIX, hubs->first + k, column}))
            return false;
    }
    return true;
}

static bool add_columns(system_builder *b, int count, const extra_states *hubs,
                        node_id *derivatives)
{
    const input time = {.kind = INPUT_TIME};

    for (int j = 0; j < hubs->first + hubs->count; j++) {
        const input unknown = {.kind = INPUT_STATE, .index = j};

        differentiate_with(b->graph, count, unknown, hubs, derivatives);
        if (!add_derivatives(b, unknown, derivatives) || !add_hub_derivatives(b, j, hubs))
            return false;
    }
    differentiate(b->graph, count, time, derivatives);
    return add_derivatives(b, time, derivatives);
}

bool add_bordered_jacobian(system_builder *b, int count)
{
    node_id nodes[MOST_HUBS];
    node_id of_hubs[MOST_HUBS];
    extra_states hubs = {.nodes = nodes, .derivatives = of_hubs, .first = state_count(b->model)};
    traffic *known = calloc((size_t)count, sizeof *known);
    node_id *derivatives = calloc((size_t)count, sizeof *derivatives);
    bool good = known && derivatives;

    if (good) {
        b->model->host.hub_count = hubs.count = find_hubs(b, count, known, nodes);
        good = !hubs.count || add_columns(b, count, &hubs, derivatives);
    }
    free(known);
    free(derivatives);
    return good || no_memory(b->parser->source);
}
