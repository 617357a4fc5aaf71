/* Finds the states that may fall far below any absolute tolerance and then grow again.
 *
 * A siphon is a set of states that stay at zero if all of them are zero, as the exposed and the
 * infected of an epidemic do. Small values in it have no scale of their own: they decay or grow
 * exponentially, and may do one after the other if their gain varies with t or with any state.
 * One state of the siphon whose error is relative then keeps the steps short enough for all. But
 * a gate may hold that state at exactly zero while the others decay, so a model with gates follows
 * them all.
 *
 * A model can have exponentially many siphons. Those that matter are found by seeding the states
 * one at a time, the largest initial value first, and taking the others that each gives rise to. */
#include "dynamics/model/limits.h"
#include "dynamics/model/model.h"
#include "dynamics/model/parser.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct seeding {
    stria_model *model;
    behaviour *known;
    bool *is_seen; /* these two have room for all nodes */
    node_id *pending;
    bool has_gates;
    bool is_absent[MOST_STATES];
    bool is_new[MOST_STATES]; /* it arose from the last seed */
} seeding;

static bool varies(const node *n)
{
    return n->reads & (KIND(TIME) | KIND(STATE));
}

/* Whether a value may be exactly zero for a time, and then no longer. */
static bool is_gate(const graph *g, const node *n)
{
    const bool has_branches = n->op == OP_SELECT || n->op == OP_MIN || n->op == OP_MAX;
    bool found = false;

    for (int i = n->op == OP_SELECT; i < operation_of(n->op)->operands; i++) {
        const node *x = &g->nodes[n->operands[i]];

        found |= varies(x) ? is_piecewise_constant(x->op) : has_branches && x->value == 0;
    }
    return found && varies(n);
}

static bool has_gates(const stria_model *model)
{
    const graph *g = &model->equations.graph;
    bool found = model->event_count > 0;

    for (const node *n = g->nodes; n < g->nodes + g->count; n++)
        found |= is_gate(g, n);
    return found;
}

static void examine(seeding *s, const bool *is_member)
{
    const graph *g = &s->model->equations.graph;

    /* The control of coupled cells cannot follow a relative error up from zero. */
    find_limits(g, g->count, (vanishing_states){is_member, .with_forcing = !s->model->features},
                s->known);
}

static bool has_source(const seeding *s, int state)
{
    const state_nodes *own = &s->model->equations.states[state];
    bool found = s->known[own->equation].limit == FINITE;

    for (int kind = 0; kind < BOUNDARY_KINDS; kind++)
        for (int axis = 0; axis < AXES; axis++)
            for (int side = 0; side < 2; side++)
                found |= s->known[own->boundaries[kind][axis][side].value].limit == FINITE;
    return found;
}

static void make_present(seeding *s, int state)
{
    s->is_absent[state] = false;
    s->is_new[state] = true;
}

static void spread(seeding *s)
{
    for (bool has_spread = true; has_spread;) {
        has_spread = false;
        examine(s, s->is_absent);
        for (int i = 0; i < state_count(s->model); i++)
            if (s->is_absent[i] && has_source(s, i)) {
                make_present(s, i);
                has_spread = true;
            }
    }
}

/* Of the candidates, or -1 if there is none. */
static int largest_state(const stria_model *model, const bool *is_candidate)
{
    const symbol *states = model->symbols[STRIA_SYMBOL_STATE];
    int best = -1;

    for (int i = 0; i < state_count(model); i++)
        if (is_candidate[i] && (best < 0 || fabs(states[i].value) > fabs(states[best].value)))
            best = i;
    return best;
}

static bool may_turn(const seeding *s, int state)
{
    const behaviour rate = s->known[s->model->equations.states[state].equation];

    return s->is_new[state] && rate.has_varying_gain && rate.limit != ROOT;
}

/* The member of the siphon that a node is, or NO_STATE. */
static int member_at(const seeding *s, node_id id)
{
    const node *n = &s->model->equations.graph.nodes[id];

    return n->op == OP_INPUT && n->source.kind == INPUT_STATE && s->is_new[n->source.index]
               ? n->source.index
               : NO_STATE;
}

/* Takes a state from the candidates, with all the members that feed it. Returns whether it feeds
 * one of those in turn. */
static bool drop_upstream(const seeding *s, int state, bool *is_candidate)
{
    const equations *text = &s->model->equations;
    const size_t nodes = (size_t)text->graph.count;
    bool is_in_cycle = false;
    int count = 0;

    is_candidate[state] = false;
    mark_needed(&text->graph, text->states[state].equation, memset(s->is_seen, 0, nodes));
    for (node_id id = 0; id < text->graph.count; id++) {
        s->is_seen[id] &= member_at(s, id) != NO_STATE && member_at(s, id) != state;
        if (s->is_seen[id])
            s->pending[count++] = id;
    }
    while (count > 0) {
        const int member = member_at(s, s->pending[--count]);
        node n = text->graph.nodes[s->pending[count]];

        if (member != NO_STATE) {
            is_in_cycle |= member == state;
            is_candidate[member] = false;
            n.operands[0] = text->states[member].equation;
        }
        for (int i = 0; i < MOST_OPERANDS; i++)
            if (!s->is_seen[n.operands[i]]) {
                s->is_seen[n.operands[i]] = true;
                s->pending[count++] = n.operands[i];
            }
    }
    return is_in_cycle;
}

/* An algebraic state has no error of its own, so any other may stand for it. */
static void mark_siphon(seeding *s, int seed)
{
    symbol *states = s->model->symbols[STRIA_SYMBOL_STATE];
    bool may_regrow[MOST_STATES] = {false};
    bool is_followed[MOST_STATES] = {false};
    bool turns_by_algebra = false;

    examine(s, s->is_new);
    for (int i = 0; i < state_count(s->model); i++)
        turns_by_algebra |= states[i].algebraic && may_turn(s, i);
    for (int i = 0; i < state_count(s->model); i++)
        may_regrow[i] =
            s->is_new[i] && !states[i].algebraic && (turns_by_algebra || may_turn(s, i));

    const int first = largest_state(s->model, may_regrow);
    for (int i = 0; first >= 0 && i < state_count(s->model); i++)
        is_followed[i] = s->has_gates && s->is_new[i];

    /* A cycle downstream, such as a mutant strain, may be run with the rest at zero. */
    for (int next; (next = largest_state(s->model, may_regrow)) >= 0;)
        is_followed[next] |= drop_upstream(s, next, may_regrow) || next == first;
    for (int i = 0; i < state_count(s->model); i++)
        if (is_followed[i]) {
            states[i].is_relative = true;
            states[i].seed = seed;
        }
}

bool find_siphons(stria_model *model)
{
    const size_t nodes = (size_t)model->equations.graph.count;
    seeding s = {.model = model,
                 .known = calloc(nodes, sizeof *s.known + sizeof *s.pending + sizeof(bool)),
                 .has_gates = has_gates(model)};

    if (!s.known)
        return false;
    s.pending = (node_id *)(s.known + nodes);
    s.is_seen = (bool *)(s.pending + nodes);
    for (int i = 0; i < state_count(model); i++)
        s.is_absent[i] = true;
    spread(&s);
    for (int seed; (seed = largest_state(model, s.is_absent)) >= 0;) {
        for (int i = 0; i < state_count(model); i++)
            s.is_new[i] = false;
        make_present(&s, seed);
        spread(&s);
        mark_siphon(&s, seed);
    }
    free(s.known);
    return true;
}
