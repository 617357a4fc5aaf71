#include "dynamics/model/operators.h"

#include <math.h>

enum { LAST_RANDOM = 65535 };

node_id value_of_cells(parser *p, const token *name)
{
    const token rest = {.kind = TOKEN_NAME, .length = name->length - 1, .text = name->text + 1};
    const bool is_network = p->counts[STATEMENT_NETWORK] > 0;

    if (axis_named(p, name) >= 0)
        return own_input(&p->graph, INPUT_COORDINATE, axis_named(p, name));
    if (*name->text == 'd' && axis_named(p, &rest) >= 0)
        return own_input(&p->graph, INPUT_SPACING, axis_named(p, &rest));
    if (has_cells(p) && token_is(name, "dt"))
        return own_input(&p->graph, INPUT_STEP, 0);
    if (is_network && token_is(name, "cell"))
        return own_input(&p->graph, INPUT_PLACE, LAST_AXIS);
    if (is_network && token_is(name, "cells"))
        return own_input(&p->graph, INPUT_EXTENT, LAST_AXIS);
    if (is_network && token_is(name, "weight"))
        return own_input(&p->graph, INPUT_WEIGHT, 0);
    return ZERO;
}

input_kind operator_named(const token *name)
{
    static const char *const names[INPUT_KINDS] = {
        [INPUT_LAPLACIAN] = "laplacian", [INPUT_EDGES] = "sum", [INPUT_PAIRS] = "sum_all",
        [INPUT_EXPLICIT] = "explicit",   [INPUT_NEXT] = "next", [INPUT_RANDOM] = "random"};
    input_kind kind = INPUT_TIME;

    while (kind < INPUT_KINDS && !(names[kind] && token_is(name, names[kind])))
        kind++;
    return kind;
}

/* What is wrong with applying an operator to `x` in this model, or NULL. */
static const char *objection(const parser *p, input_kind kind, const node *x)
{
    switch (kind) {
    case INPUT_SHIFT:
    case INPUT_LAPLACIAN:
        if (!p->counts[STATEMENT_AXIS])
            return "this needs a grid: declare one as in grid x = [0, 1]";
        return x->reads & KIND(RANDOM) ? "random() has no neighbours: keep it in a state" : NULL;
    case INPUT_SENDER:
    case INPUT_EDGES:
    case INPUT_PAIRS:
        if (p->counts[STATEMENT_AXIS])
            return "sums, [i] and [j] belong to a network; on a grid a neighbour is u[x+1]";
        return p->counts[STATEMENT_NETWORK] ? NULL : "this needs the statement: network";
    case INPUT_NEXT:
        if (!p->counts[STATEMENT_RULE])
            return "next() belongs in update rules, such as next(u) = ...";
        return x->reads & KIND(NEXT) ? "next() cannot hold another next()" : NULL;
    case INPUT_RANDOM:
        if (x->reads || !(x->value >= 0 && x->value <= LAST_RANDOM) || x->value != floor(x->value))
            return "random() takes a whole constant from 0 to 65535, which names the number";
        break;
    default:
        break;
    }
    return has_cells(p) ? NULL : "this needs a grid or the statement: network";
}

node_id apply_operator(parser *p, const token *where, input which, node_id operand)
{
    const node x = p->graph.nodes[operand];
    const char *fault = objection(p, which.kind, &x);

    if (fault) {
        report_error(p->source, where->text, "%s", fault);
        return ZERO;
    }
    if (which.kind == INPUT_RANDOM)
        return own_input(&p->graph, INPUT_RANDOM, (int)x.value);
    return binary(&p->graph, OP_APPLY, operand, input_node(&p->graph, which));
}

/* Reads x, x+1 or x-1. Returns the token after it, or NULL. */
static const token *parse_offset(parser *p, const token *t, bool *seen, offset *to)
{
    const int axis = axis_named(p, t);

    if (axis < 0 || seen[axis]) {
        report_error(p->source, t->text, "%s",
                     axis < 0
                         ? "expected an axis of the grid, as in u[x+1], or the sender, as in u[j]"
                         : "this axis is named twice");
        return NULL;
    }
    seen[axis] = true;
    if (t[1].kind != TOKEN_PLUS && t[1].kind != TOKEN_MINUS)
        return t + 1;
    if (t[2].kind != TOKEN_NUMBER || t[2].number != floor(t[2].number) ||
        t[2].number > FARTHEST_NEIGHBOUR) {
        report_error(p->source, t[2].text, "expected a whole number of cells, up to %d",
                     FARTHEST_NEIGHBOUR);
        return NULL;
    }
    to->along[axis] = (short)(t[1].kind == TOKEN_PLUS ? t[2].number : -t[2].number);
    return t + 3;
}

node_id parse_neighbour(parser *p, const token **at, node_id operand)
{
    const token *first = *at;
    const bool is_end = axis_named(p, first) < 0 && (token_is(first, "i") || token_is(first, "j"));
    input which = {.kind = is_end ? INPUT_SENDER : INPUT_SHIFT};
    bool seen[AXES] = {false};
    const token *t = is_end ? first + 1 : parse_offset(p, first, seen, &which.offset);

    while (!is_end && t && t->kind == TOKEN_COMMA)
        t = parse_offset(p, t + 1, seen, &which.offset);
    if (!t || (t->kind != TOKEN_CLOSE_SQUARE && !report_error(p->source, t->text, "expected ']'")))
        return ZERO;
    *at = t + 1;

    const node_id moved = apply_operator(p, first, which, operand);
    const bool stays =
        is_end ? token_is(first, "i") : same_input(which, (input){.kind = INPUT_SHIFT});
    return stays ? operand : moved;
}
