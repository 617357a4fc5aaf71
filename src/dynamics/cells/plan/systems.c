/* A cell's implicit equations, in block triangular form: only unknowns that depend on each other
 * are solved together, and one that needs no iteration becomes a formula. */
#include "dynamics/cells/plan/builder.h"

#include "dynamics/model/derivative.h"
#include "dynamics/model/growth.h"

#include <float.h>
#include <stdlib.h>

typedef struct block_finder {
    const implicit_equation *all;
    node_id *values;
    bool *needs;   /* [i * states + j]: unknown i depends on j, however indirectly */
    bool *is_open; /* by state */
    int *members;  /* of the block in hand */
    int size;
} block_finder;

static node_id put_values(plan_builder *b, node_id id, const void *values)
{
    const node *n = &b->graph.nodes[id];

    if (!(n->reads & KIND(UNKNOWN)))
        return id;
    return n->op == OP_INPUT ? ((const node_id *)values)[n->source.index] : NO_NODE;
}

node_id with_values(plan_builder *b, node_id root, const node_id *values)
{
    return rewrite(b, root, put_values, values);
}

static node_id put_one(plan_builder *b, node_id id, const void *value)
{
    const node *n = &b->graph.nodes[id];

    if (!(n->reads & KIND(UNKNOWN)))
        return id;
    return n->op == OP_INPUT ? *(const node_id *)value : NO_NODE;
}

static bool is_linear(plan_builder *b, node_id root)
{
    bool *needed = new_zeros(b, (size_t)root + 1, sizeof *needed);
    bool linear = needed != NULL;

    if (needed)
        mark_needed(&b->graph, root, needed);
    for (node_id id = 0; linear && id <= root; id++)
        if (needed[id] && reads(&b->graph, id, INPUT_UNKNOWN))
            linear = is_affine_operation(&b->graph, KIND(UNKNOWN), id);
    free(needed);
    return linear;
}

static input unknown_number(int index)
{
    return (input){.kind = INPUT_UNKNOWN, .index = index};
}

/* The value of a lone unknown, or NO_NODE if it needs iteration. */
static node_id closed_form(plan_builder *b, const block_finder *s, input unknown)
{
    const implicit_equation *e = &s->all[s->members[0]];

    if (e->formula != NO_NODE) {
        const node_id formula = with_values(b, e->formula, s->values);
        if (!reads(&b->graph, formula, INPUT_UNKNOWN))
            return formula;
    }

    const node_id residual = with_values(b, e->residual, s->values);
    if (!is_linear(b, residual))
        return NO_NODE;

    /* z = guess - r(guess) / r' */
    const node_id slope = derivative_of(&b->graph, residual, unknown);
    const node_id inverse = binary(&b->graph, OP_DIVIDE, ONE, slope);
    const node_id excess = rewrite(b, residual, put_one, &e->guess);
    const node_id correction = is_uniform(b, slope) ? times(b, excess, inverse)
                                                    : binary(&b->graph, OP_DIVIDE, excess, slope);
    return e->dither == ZERO ? minus(b, e->guess, correction)
                             : incremented(b, e->guess, minus(b, ZERO, correction), e->dither);
}

/* What rounding took from an increment is left in its residual. A larger residual is a stiff
 * rate's answer to that rounding, and no loss. */
static void restore_increments(plan_builder *b, const block_finder *s)
{
    graph *g = &b->graph;
    node_id lost[MOST_CELL_STATES];

    for (int i = 0; i < s->size; i++) {
        const implicit_equation *e = &s->all[s->members[i]];

        lost[i] = e->dither == ZERO ? ZERO : minus(b, ZERO, with_values(b, e->residual, s->values));
    }
    for (int i = 0; i < s->size; i++) {
        node_id *value = &s->values[s->members[i]];

        if (lost[i] == ZERO)
            continue;

        const node_id rounding = times(b, constant_node(g, FLT_EPSILON), *value);
        const node_id is_rounding =
            binary(g, OP_LESS, unary(g, OP_ABS, lost[i]), unary(g, OP_ABS, rounding));
        *value = incremented(b, *value, ternary(g, OP_SELECT, is_rounding, lost[i], ZERO),
                             s->all[s->members[i]].dither);
    }
}

node_id slope_of(plan_builder *b, node_id root, int unknown, node_id if_flat)
{
    graph *g = &b->graph;
    const node_id slope = derivative_of(g, root, unknown_number(unknown));

    if (!b->request.model->has_pole)
        return slope;
    return ternary(g, OP_SELECT, binary(g, OP_EQUAL, unary(g, OP_IF_FINITE, slope), slope), slope,
                   if_flat);
}

static void open_block(plan_builder *b, const block_finder *s, int first)
{
    const int n = s->size;
    node_id *guesses = lasting_zeros(b, (size_t)n * (n + 2), sizeof *guesses);
    open_system *systems = grow_list(b, b->systems, b->system_count, sizeof *systems);
    open_system made = {n, first, true, guesses};

    b->systems = systems ? systems : b->systems;
    if (!guesses || !systems)
        return;
    for (int i = 0; i < n; i++) {
        const implicit_equation *e = &s->all[s->members[i]];
        const node_id residual = with_values(b, e->residual, s->values);

        guesses[i] = e->guess;
        guesses[n + i] = residual;
        made.is_linear &= is_linear(b, residual);
        for (int j = 0; j < n; j++)
            guesses[(2 + i) * n + j] = slope_of(b, residual, first + j, i == j ? ONE : ZERO);
    }
    for (int i = 0; i < n; i++)
        s->values[s->members[i]] = own_input(&b->graph, INPUT_SOLVED, first + i);
    systems[b->system_count++] = made;
    restore_increments(b, s);
}

static void solve_block(plan_builder *b, const block_finder *s)
{
    const int first = b->states + b->unknown_count;

    b->unknown_count += s->size;
    for (int i = 0; i < s->size; i++) {
        s->values[s->members[i]] = input_node(&b->graph, unknown_number(first + i));
        s->is_open[s->members[i]] = false;
    }

    const node_id value = s->size == 1 ? closed_form(b, s, unknown_number(first)) : NO_NODE;
    if (value == NO_NODE)
        open_block(b, s, first);
    else
        s->values[s->members[0]] = value;
}

/* Lists the block of unknown i, and tells whether all else that it needs is known. */
static bool list_block(block_finder *s, int n, int i)
{
    s->size = 0;
    for (int j = 0; j < n; j++) {
        if (!s->is_open[j] || (j != i && !s->needs[i * n + j]))
            continue;
        if (j != i && !s->needs[j * n + i])
            return false;
        s->members[s->size++] = j;
    }
    return true;
}

static void find_needs(plan_builder *b, const block_finder *s)
{
    const int n = b->states;

    for (int i = 0; i < n; i++) {
        s->is_open[i] = s->all[i].residual != NO_NODE;
        if (s->is_open[i])
            find_inputs(b, &b->graph, s->all[i].residual, INPUT_UNKNOWN,
                        s->needs + (ptrdiff_t)i * n, n);
    }
    close_transitively(s->needs, n);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): they are written through the solver. */
void solve_equations(plan_builder *b, const implicit_equation *all, node_id *values)
{
    const int n = b->states;
    block_finder s = {.all = all,
                      .values = values,
                      .needs = lasting_zeros(b, (size_t)n * n, sizeof(bool)),
                      .is_open = lasting_zeros(b, (size_t)n, sizeof(bool)),
                      .members = lasting_zeros(b, (size_t)n, sizeof(int))};
    bool progress = s.needs && s.is_open && s.members;

    if (progress)
        find_needs(b, &s);
    while (progress) {
        progress = false;
        for (int i = 0; i < n; i++)
            if (s.is_open[i] && list_block(&s, n, i)) {
                solve_block(b, &s);
                progress = true;
            }
    }
}
