/* Sums over pairs. Whatever depends on one end alone is first stored in a field, so that a term is
 * left with the work that needs both. INPUT_SENT and INPUT_RECEIVED have a node as their index. */
#include "dynamics/cells/plan/builder.h"

#include <stdlib.h>

#define PAIR_KINDS (KIND(SENT) | KIND(WEIGHT))
#define UNREADY_KINDS (KIND(UNSTORED) | KIND(UNKNOWN) | KIND(SOLVED))

node_id sent(plan_builder *b, node_id value)
{
    if (kinds_in(b, value) & UNREADY_KINDS)
        return own_input(&b->graph, INPUT_UNSTORED, 0);
    return is_uniform(b, value) ? value : own_input(&b->graph, INPUT_SENT, value);
}

/* The field that is to hold a value, which is added to the list unless it is there. */
static node_id field_for(plan_builder *b, store_list *list, node_id value)
{
    for (int i = 0; i < list->count; i++)
        if (list->items[i].value == value)
            return input_node(&b->graph, list->items[i].field);

    field_store *items = grow_list(b, list->items, list->count, sizeof *items);
    if (!items)
        return ZERO;
    list->items = items;
    items[list->count] = (field_store){.value = value, .field = new_work_field(b)};
    return input_node(&b->graph, items[list->count++].field);
}

static bool awaits_a_sum(plan_builder *b, node_id value)
{
    const int count = b->plan->work_fields;
    bool *held = new_zeros(b, (size_t)count, sizeof *held);
    bool awaits = false;

    if (held)
        find_inputs(b, &b->graph, value, INPUT_WORK, held, count);
    for (const store_list *list = b->sums; held && list < b->sums + 2; list++)
        for (int i = list->done; i < list->count; i++)
            awaits |= held[list->items[i].field.index];
    free(held);
    return awaits;
}

static node_id at_end(plan_builder *b, input_kind end, node_id value)
{
    if (awaits_a_sum(b, value))
        finish_sums(b);
    return own_input(&b->graph, end, is_field(b, value) ? value : field_for(b, &b->ends, value));
}

static node_id as_own(plan_builder *b, node_id id, const void *unused)
{
    const node *n = &b->graph.nodes[id];

    (void)unused;
    return n->op == OP_INPUT && n->source.kind == INPUT_SENT ? n->source.index : NO_NODE;
}

static node_id store_ends(plan_builder *b, node_id id, const void *unused)
{
    const kind_set kinds = kinds_in(b, id) & ~UNIFORM_KINDS;

    if (!kinds)
        return id;
    if (kinds == KIND(SENT))
        return at_end(b, INPUT_SENT, rewrite(b, id, as_own, unused));
    return kinds & PAIR_KINDS ? NO_NODE : at_end(b, INPUT_RECEIVED, id);
}

node_id unguarded_sum(plan_builder *b, pass_kind kind, node_id term)
{
    return field_for(b, &b->sums[kind == PASS_PAIRS], rewrite(b, term, store_ends, NULL));
}

node_id sum_over(plan_builder *b, pass_kind kind, node_id term)
{
    if (kinds_in(b, term) & UNREADY_KINDS)
        return own_input(&b->graph, INPUT_UNSTORED, 0);
    if (b->defers_sums)
        return own_input(&b->graph, kind == PASS_PAIRS ? INPUT_PAIRS : INPUT_EDGES, term);
    note_coordinates(b, rewrite(b, term, store_ends, NULL));
    return unguarded_sum(b, kind, term);
}

static void finish_list(plan_builder *b, pass_kind kind, store_list *list)
{
    if (list->done < list->count)
        add_pass(b, (cell_pass){.kind = kind, .axis = EVERY_AXIS}, list->items + list->done,
                 list->count - list->done);
    list->done = list->count;
}

void finish_sums(plan_builder *b)
{
    finish_list(b, PASS_CELLS, &b->ends);
    guard_distances(b);
    finish_list(b, PASS_EDGES, &b->sums[0]);
    finish_list(b, PASS_PAIRS, &b->sums[1]);
}
