/* Translates the text's expressions into ones whose switches can be held; see shared/system.h. */
#include "dynamics/model/list.h"
#include "dynamics/model/system.h"

/* The node of the text that is being translated. */
typedef struct origin {
    system_builder *builder;
    node_id id;
    bool is_guard;
} origin;

/* Makes `value` a switch. */
static node_id held(origin at, node_id value)
{
    system_builder *b = at.builder;
    graph *g = b->graph;
    const int index = b->model->switch_count;
    const int control = reads(g, value, INPUT_STATE) ? CONTROL_HOLD_STATE : CONTROL_HOLD_TIMED;
    switch_nodes *switches = grown_by_one(b->switches, index, sizeof *switches);

    if (!switches) {
        g->fault = GRAPH_NO_MEMORY;
        return ZERO;
    }
    b->switches = switches;
    switches[b->model->switch_count++] = (switch_nodes){at.id, value, at.is_guard};
    b->model->has_timed_switch |= control == CONTROL_HOLD_TIMED;

    const node_id is_held = own_input(g, INPUT_CONTROL, control);
    return ternary(g, OP_SELECT, is_held, own_input(g, INPUT_MODE, index), value);
}

static node_id held_less(origin at, node_id x, node_id y)
{
    return held(at, binary(at.builder->graph, OP_LESS, x, y));
}

/* For an operation whose operands vary. */
static node_id translate_operation(origin at, opcode op, node_id x, node_id y, node_id z)
{
    graph *g = at.builder->graph;

    switch (op) {
    case OP_ABS: {
        const node_id is_negative = held_less(at, x, ZERO);
        return ternary(g, OP_SELECT, is_negative, unary(g, OP_NEGATE, x), x);
    }
    case OP_MIN:
        return ternary(g, OP_PICK, held_less(at, x, y), x, y);
    case OP_MAX:
        return ternary(g, OP_PICK, held_less(at, y, x), x, y);
    case OP_MOD: {
        const node_id turns = held(at, unary(g, OP_FLOOR, binary(g, OP_DIVIDE, x, y)));
        return binary(g, OP_SUBTRACT, x, binary(g, OP_MULTIPLY, y, turns));
    }
    case OP_SIGN: {
        const node_id is_positive = held_less(at, ZERO, x);
        const node_id sign = binary(g, OP_SUBTRACT, is_positive, held_less(at, x, ZERO));
        return ternary(g, OP_PICK, ONE, sign, x); /* which keeps a NaN */
    }
    default:
        return is_piecewise_constant(op) ? held(at, ternary(g, op, x, y, z))
                                         : ternary(g, op, x, y, z);
    }
}

static void translate_node(origin at)
{
    system_builder *b = at.builder;
    const node *n = &b->text->nodes[at.id];
    node_id *result = &b->translated[at.id];
    node_id x[MOST_OPERANDS];
    bool varies = false;

    for (int i = 0; i < MOST_OPERANDS; i++) {
        x[i] = b->translated[n->operands[i]];
        varies |= b->varies[n->operands[i]];
    }
    if (n->op == OP_CONSTANT)
        *result = constant_node(b->graph, n->value);
    else if (n->op == OP_INPUT)
        *result = input_node(b->graph, n->source);
    else if (varies)
        *result = translate_operation(at, n->op, x[0], x[1], x[2]);
    else
        *result = ternary(b->graph, n->op, x[0], x[1], x[2]);
    b->varies[at.id] = n->op == OP_INPUT ? (n->reads & (KIND(TIME) | KIND(STATE))) != 0
                                         : varies && !is_piecewise_constant(n->op);
}

bool translate_text(system_builder *b)
{
    const parser *p = b->parser;
    const int count = b->text->count;
    bool *needed = calloc(2 * (size_t)count, sizeof *needed);

    b->translated = calloc((size_t)count, sizeof *b->translated);
    b->varies = calloc((size_t)count, sizeof *b->varies);
    if (!needed || !b->translated || !b->varies) {
        free(needed);
        return no_memory(p->source);
    }

    bool *is_guard = needed + count;
    for (int i = 0; i < state_count(b->model); i++)
        needed[b->model->equations.states[i].equation] = true;
    for (const statement *s = p->statements; s < p->statements + p->count; s++) {
        is_guard[s->value] |= is_condition(s);
        needed[s->value] |= is_condition(s) || s->kind == STATEMENT_RESET;
    }
    mark_operands(b->text, count, needed);
    mark_operands(b->text, count, is_guard);
    for (node_id id = 0; id < count; id++)
        if (needed[id])
            translate_node((origin){b, id, is_guard[id]});
    free(needed);
    return check_graph(b->parser, p->source->text);
}
