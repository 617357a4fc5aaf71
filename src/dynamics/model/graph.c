#include "dynamics/model/graph.h"

#include "dynamics/model/list.h"

#include <math.h>
#include <string.h>

enum { LARGEST_EXPANDED_POWER = 64 };

static uint64_t bits_of(double value)
{
    uint64_t bits = 0;

    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

bool same_input(input a, input b)
{
    return a.kind == b.kind && a.index == b.index &&
           !memcmp(a.offset.along, b.offset.along, sizeof a.offset.along);
}

static bool same(const node *a, const node *b)
{
    return a->op == b->op && !memcmp(a->operands, b->operands, sizeof a->operands) &&
           same_input(a->source, b->source) && bits_of(a->value) == bits_of(b->value);
}

/* The bucket that holds `wanted`, or else the empty one where it belongs. */
static node_id *bucket_of(const graph *g, const node *wanted)
{
    uint64_t hash = mix(mix(wanted->op, bits_of(wanted->value)), (uint64_t)wanted->source.index);

    for (int i = 0; i < MOST_OPERANDS; i++)
        hash = mix(hash, (uint64_t)wanted->operands[i]);
    for (int axis = 0; wanted->op == OP_INPUT && axis < AXES; axis++)
        hash = mix(hash + wanted->source.kind, (uint64_t)wanted->source.offset.along[axis]);
    for (;; hash++) {
        node_id *bucket = &g->buckets[hash & (uint64_t)(g->bucket_count - 1)];
        if (*bucket < 0 || same(&g->nodes[*bucket], wanted))
            return bucket;
    }
}

static bool grow_graph(graph *g)
{
    node *nodes = grown_by_one(g->nodes, g->count, sizeof *nodes);

    if (!nodes)
        return false;
    g->nodes = nodes;
    if (2 * g->count < g->bucket_count)
        return true;

    const int count = g->bucket_count ? 4 * g->bucket_count : 256;
    node_id *buckets = malloc((size_t)count * sizeof *buckets);
    if (!buckets)
        return false;
    free(g->buckets);
    g->buckets = memset(buckets, -1, (size_t)count * sizeof *buckets);
    g->bucket_count = count;
    for (node_id id = 0; id < g->count; id++)
        *bucket_of(g, &g->nodes[id]) = id;
    return true;
}

static node_id intern(graph *g, node wanted)
{
    if (!g->fault && g->count == MOST_NODES)
        g->fault = GRAPH_TOO_LARGE;
    if (!g->fault && !grow_graph(g))
        g->fault = GRAPH_NO_MEMORY;
    if (g->fault)
        return ZERO;

    node_id *bucket = bucket_of(g, &wanted);
    if (*bucket < 0) {
        *bucket = g->count;
        g->nodes[g->count++] = wanted;
    }
    return *bucket;
}

bool graph_start(graph *g)
{
    *g = (graph){0};
    constant_node(g, 0);
    constant_node(g, 1);
    return !g->fault;
}

void graph_free(graph *g)
{
    free(g->nodes);
    free(g->buckets);
    *g = (graph){0};
}

node_id constant_node(graph *g, double value)
{
    return intern(g, (node){.op = OP_CONSTANT, .value = value});
}

node_id input_node(graph *g, input source)
{
    return intern(g, (node){.op = OP_INPUT, .source = source, .reads = (kind_set)1 << source.kind});
}

node_id own_input(graph *g, input_kind kind, int index)
{
    return input_node(g, (input){.kind = kind, .index = index});
}

void mark_operands(const graph *g, int count, bool *needed)
{
    for (node_id id = count - 1; id > ONE; id--)
        for (int i = 0; needed[id] && i < MOST_OPERANDS; i++)
            needed[g->nodes[id].operands[i]] = true;
}

void mark_needed(const graph *g, node_id root, bool *needed)
{
    needed[root] = true;
    mark_operands(g, root + 1, needed);
}

bool is_affine_operation(const graph *g, kind_set kinds, node_id id)
{
    const node *n = &g->nodes[id];
    const bool first = g->nodes[n->operands[0]].reads & kinds;
    const bool second = g->nodes[n->operands[1]].reads & kinds;

    switch (n->op) {
    case OP_INPUT:
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_NEGATE:
        return true;
    case OP_MULTIPLY:
        return !first || !second;
    case OP_DIVIDE:
        return !second;
    case OP_SELECT:
    case OP_PICK:
        return !first;
    default:
        return false;
    }
}

bool is_scaled_state(const graph *g, node_id id)
{
    const node *n = &g->nodes[id];

    if (n->op != OP_MULTIPLY && n->op != OP_DIVIDE && n->op != OP_NEGATE)
        return n->op == OP_INPUT && n->source.kind == INPUT_STATE;
    return is_affine_operation(g, KIND(STATE), id) &&
           is_scaled_state(g, n->operands[reads(g, n->operands[1], INPUT_STATE)]);
}

static node_id whole_power(graph *g, node_id base, int exponent)
{
    if (exponent < 0)
        return binary(g, OP_DIVIDE, ONE, whole_power(g, base, -exponent));
    if (exponent == 0)
        return ONE;

    const node_id half = whole_power(g, base, exponent / 2);
    return binary(g, OP_MULTIPLY, binary(g, OP_MULTIPLY, half, half), exponent % 2 ? base : ONE);
}

node_id ternary(graph *g, opcode op, node_id a, node_id b, node_id c)
{
    const node x = g->nodes[a];
    const node y = g->nodes[b];
    const node z = g->nodes[c];
    const kind_set inputs = x.reads | y.reads | z.reads | (op == OP_PIECE ? KIND(TABLE) : 0);

    if (!inputs)
        return constant_node(g, apply_operation(op, x.value, y.value, z.value));
    if ((op == OP_ADD || op == OP_MULTIPLY) && a > b)
        return binary(g, op, b, a);
    if (op == OP_MULTIPLY && a == ONE)
        return b;
    if (op == OP_NEGATE && x.op == OP_NEGATE)
        return x.operands[0];
    if (op == OP_SELECT && (!x.reads || b == c))
        return x.value != 0 ? b : c;
    if (op == OP_POW && !y.reads && fabs(y.value) <= LARGEST_EXPANDED_POWER &&
        y.value == floor(y.value))
        return whole_power(g, a, (int)y.value);
    return intern(g, (node){.op = op, .operands = {a, b, c}, .reads = inputs});
}

node_id binary(graph *g, opcode op, node_id a, node_id b)
{
    return ternary(g, op, a, b, ZERO);
}

node_id unary(graph *g, opcode op, node_id a)
{
    return ternary(g, op, a, ZERO, ZERO);
}
