#include "dynamics/cells/plan/builder.h"

#include "dynamics/model/list.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

enum { DEEPEST_POWER = 4, HIGHEST_HALF_POWER = 15 };

void refuse(plan_builder *b, stria_status status, const char *format, ...)
{
    char cause[512];
    va_list arguments;

    if (!is_valid(b))
        return;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    b->status = stria_fail(b->request.context, status, "%s", cause);
    b->graph.fault = GRAPH_TOO_LARGE;
}

static void *unless_null(plan_builder *b, void *memory)
{
    if (!memory && !b->graph.fault)
        b->graph.fault = GRAPH_NO_MEMORY;
    return memory;
}

void *new_zeros(plan_builder *b, size_t count, size_t size)
{
    return is_valid(b) ? unless_null(b, calloc(count + 1, size)) : NULL;
}

void *grow_list(plan_builder *b, void *items, int count, size_t size)
{
    return is_valid(b) ? unless_null(b, grown_by_one(items, count, size)) : NULL;
}

void *lasting_zeros(plan_builder *b, size_t count, size_t size)
{
    void **list = grow_list(b, b->scratch, b->scratch_count, sizeof *list);

    if (!list)
        return NULL;
    b->scratch = list;
    return list[b->scratch_count++] = new_zeros(b, count, size);
}

bool is_field(const plan_builder *b, node_id id)
{
    const node *n = &b->graph.nodes[id];

    return n->op == OP_INPUT && n->reads & FIELD_KINDS &&
           same_input(n->source, (input){.kind = n->source.kind, .index = n->source.index});
}

input new_work_field(plan_builder *b)
{
    return (input){.kind = INPUT_WORK, .index = b->plan->work_fields++};
}

input mask_input(const plan_builder *b)
{
    return (input){.kind = INPUT_GIVEN, .index = mask_field(b->request.model)};
}

node_id mask_of(plan_builder *b)
{
    return b->request.model->features & STRIA_MODEL_MASK ? input_node(&b->graph, mask_input(b))
                                                         : ONE;
}

static bool holds_spacing(const plan_builder *b, node_id id)
{
    return kinds_in(b, id) & (KIND(STEP) | KIND(EXTENT));
}

static node_id scaled(plan_builder *b, node_id factor, node_id x)
{
    const node n = b->graph.nodes[x];

    for (int i = 0; n.op == OP_MULTIPLY && i < 2; i++)
        if (is_uniform(b, n.operands[i]) &&
            (holds_spacing(b, factor) || holds_spacing(b, n.operands[i])))
            return scaled(b, binary(&b->graph, OP_MULTIPLY, factor, n.operands[i]),
                          n.operands[1 - i]);
    return binary(&b->graph, OP_MULTIPLY, factor, x);
}

/* Returns k, such that the node is base^(k/2). */
static int half_powers(const graph *g, node_id id, int depth, node_id *base)
{
    const node *n = &g->nodes[id];
    const node *exponent = &g->nodes[n->operands[1]];
    const double halves = n->op == OP_SQRT ? 1 : 2 * exponent->value;
    node_id other = ZERO;

    if ((n->op == OP_SQRT || (n->op == OP_POW && !exponent->reads)) && halves == floor(halves) &&
        fabs(halves) <= HIGHEST_HALF_POWER) {
        *base = n->operands[0];
        return (int)halves;
    }
    if (n->op == OP_MULTIPLY && depth < DEEPEST_POWER) {
        const int both = half_powers(g, n->operands[0], depth + 1, base) +
                         half_powers(g, n->operands[1], depth + 1, &other);
        if (*base == other)
            return both;
    }
    *base = id;
    return 2;
}

/* x^sign, as a power of an inverse square root, on which the speed of a sum of forces rests. It is
 * NO_NODE unless that power is odd and positive. */
static node_id as_inverse_root(graph *g, node_id x, int sign)
{
    node_id base = ZERO;
    const int power = -sign * half_powers(g, x, 0, &base);

    if (!reads(g, x, INPUT_SENT) || power < 0 || power % 2 == 0)
        return NO_NODE;
    return binary(g, OP_POW, unary(g, OP_INVERSE_ROOT, base), constant_node(g, power));
}

/* A reciprocal rounds, so it stands in only where that is harmless or cannot happen. */
static node_id divided(plan_builder *b, node_id x, node_id y)
{
    graph *g = &b->graph;
    const bool is_state = kinds_in(b, x) & (FIELD_KINDS | KIND(UNKNOWN) | KIND(SOLVED));
    const node_id inverse = as_inverse_root(g, y, -1);
    int exponent = 0;
    const bool is_exact =
        !kinds_in(b, y) && frexp(g->nodes[y].value, &exponent) == 0.5 && abs(exponent) < 64;

    if (inverse != NO_NODE)
        return binary(g, OP_MULTIPLY, x, inverse);
    if (is_exact || (is_state && is_uniform(b, y) && holds_spacing(b, y)))
        return combine(b, OP_MULTIPLY, x, binary(g, OP_DIVIDE, ONE, y), ZERO);
    return binary(g, OP_DIVIDE, x, y);
}

node_id combine(plan_builder *b, opcode op, node_id x, node_id y, node_id z)
{
    graph *g = &b->graph;

    if (op == OP_DIVIDE)
        return divided(b, x, y);
    if (op == OP_MULTIPLY && is_uniform(b, x) != is_uniform(b, y))
        return is_uniform(b, x) ? scaled(b, x, y) : scaled(b, y, x);
    if (op == OP_SELECT && g->nodes[z].op == OP_SELECT && g->nodes[z].operands[0] == x)
        z = g->nodes[z].operands[2];

    const node_id plain = ternary(g, op, x, y, z);
    const node_id root = op == OP_POW ? as_inverse_root(g, plain, 1) : NO_NODE;
    return root != NO_NODE ? root : plain;
}

node_id plus(plan_builder *b, node_id x, node_id y)
{
    if (x == ZERO || y == ZERO)
        return x == ZERO ? y : x;
    return binary(&b->graph, OP_ADD, x, y);
}

node_id minus(plan_builder *b, node_id x, node_id y)
{
    if (y == ZERO)
        return x;
    return x == ZERO ? unary(&b->graph, OP_NEGATE, y) : binary(&b->graph, OP_SUBTRACT, x, y);
}

node_id times(plan_builder *b, node_id x, node_id y)
{
    return x == ZERO || y == ZERO ? ZERO : combine(b, OP_MULTIPLY, x, y, ZERO);
}

/* The weight is 1/(2 r), where r = n sqrt(k) mod 1 fills (0, 1) evenly as the count n rises. The
 * roots of different primes k give independent sequences. */
node_id new_dither(plan_builder *b)
{
    static const double primes[] = {2,  3,  5,  7,  11, 13, 17, 19, 23, 29, 31, 37,
                                    41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89};
    graph *g = &b->graph;

    if (b->request.options->type != STRIA_FLOAT)
        return ZERO;

    const double root = sqrt(primes[(size_t)b->dither_count++ % (sizeof primes / sizeof *primes)]);
    const node_id count = plus(b, own_input(g, INPUT_STEP, STEP_COUNT), ONE);
    const node_id r = binary(g, OP_MOD, times(b, count, constant_node(g, fmod(root, 1))), ONE);
    return binary(g, OP_DIVIDE, constant_node(g, 0.5), plus(b, r, constant_node(g, 1e-12)));
}

node_id incremented(plan_builder *b, node_id state, node_id increment, node_id dither)
{
    if (dither == ZERO || state == ZERO || increment == ZERO)
        return plus(b, state, increment);
    return ternary(&b->graph, OP_ADD_UNBIASED, state, increment, dither);
}

node_id rewrite(plan_builder *b, node_id root, replace_fn *replace, const void *data)
{
    enum { UNNEEDED = -2 };
    node_id *images = new_zeros(b, (size_t)root + 1, sizeof *images);

    if (!images)
        return ZERO;
    for (node_id id = 0; id <= root; id++)
        images[id] = id < root ? UNNEEDED : NO_NODE;
    for (node_id id = root; id >= 0; id--) {
        if (images[id] == UNNEEDED)
            continue;

        const node n = b->graph.nodes[id];
        images[id] = n.op == OP_CONSTANT ? id : replace(b, id, data);
        if (images[id] == NO_NODE && n.op == OP_INPUT)
            images[id] = id;
        for (int i = 0; images[id] == NO_NODE && i < MOST_OPERANDS; i++)
            images[n.operands[i]] = NO_NODE;
    }
    for (node_id id = 0; id <= root; id++) {
        const node n = b->graph.nodes[id];

        if (images[id] == NO_NODE)
            images[id] = ternary(&b->graph, n.op, images[n.operands[0]], images[n.operands[1]],
                                 images[n.operands[2]]);
    }

    const node_id image = images[root];
    free(images);
    return image;
}

void find_inputs(plan_builder *b, const graph *g, node_id root, input_kind kind, bool *held,
                 int count)
{
    bool *needed = reads(g, root, kind) ? new_zeros(b, (size_t)root + 1, sizeof *needed) : NULL;

    if (needed)
        mark_needed(g, root, needed);
    for (node_id id = 0; needed && id <= root; id++) {
        const node *n = &g->nodes[id];

        if (needed[id] && n->op == OP_INPUT && n->source.kind == kind && n->source.index < count)
            held[n->source.index] = true;
    }
    free(needed);
}
