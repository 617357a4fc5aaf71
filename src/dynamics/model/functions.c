#include "dynamics/model/functions.h"

#include "dynamics/model/operators.h"

#include <stdlib.h>

enum { MOST_EXPANDED_TOKENS = 4 * MOST_NODES };

opcode builtin_named(const token *name)
{
    opcode op = OP_CONSTANT;

    while (op < OP_COUNT && !(operation_of(op)->name && token_is(name, operation_of(op)->name)))
        op++;
    return op;
}

static const token *argument_of(const statement *function, ptrdiff_t index)
{
    return function->head + 2 + 2 * index;
}

int argument_named(const statement *s, const token *name)
{
    for (int i = 0; s->kind == STATEMENT_FUNCTION && i < argument_count(s); i++)
        if (!compare_names(argument_of(s, i), name))
            return i;
    return -1;
}

bool check_signature(parser *p, const statement *function)
{
    const token *name = function->head;

    if (builtin_named(name) != OP_COUNT || operator_named(name) != INPUT_KINDS)
        return about(p->source, name, "", " is a built-in function: give yours another name");
    if (argument_count(function) > MOST_ARGUMENTS)
        return report_error(p->source, name->text, "a function may have %d arguments at most",
                            MOST_ARGUMENTS);
    for (int i = 0; i < argument_count(function); i++) {
        const token *argument = argument_of(function, i);
        const statement *other = declaration_of(p, argument);

        if (argument_named(function, argument) != i)
            return about(p->source, argument, "the argument ", " is named twice");
        if (other && (other->kind == STATEMENT_FUNCTION || other->kind == STATEMENT_TABLE))
            return about(p->source, argument, "the argument ",
                         " would hide a function or a table: give it another name");
    }
    return true;
}

/* What a name stands for outside the function, or ZERO. */
static node_id hidden_by(parser *p, const token *argument)
{
    const statement *s = declaration_of(p, argument);

    if (s && s->kind != STATEMENT_AXIS)
        return value_of_declared(p, s);
    return token_is(argument, "t") ? own_input(&p->graph, INPUT_TIME, 0)
                                   : value_of_cells(p, argument);
}

static bool depends_on(graph *g, node_id root, node_id part)
{
    if (part > root || !(g->nodes[root].reads & g->nodes[part].reads))
        return false;

    bool *needed = calloc((size_t)root + 1, sizeof *needed);
    if (!needed) {
        g->fault = GRAPH_NO_MEMORY;
        return false;
    }
    mark_needed(g, root, needed);

    const bool is_needed = needed[part];
    free(needed);
    return is_needed;
}

bool check_not_hidden(parser *p, const statement *function, const token *name, node_id value)
{
    for (int i = 0; i < argument_count(function); i++) {
        const token *argument = argument_of(function, i);

        if (depends_on(&p->graph, value, hidden_by(p, argument)))
            return report_error(p->source, argument->text,
                                "this argument hides the model's '%.*s', which '%.*s' on line %d "
                                "still uses: give the argument another name, or pass it on",
                                argument->length, argument->text, name->length, name->text,
                                line_of(p->source, name->text));
    }
    return true;
}

bool check_call(parser *p, const statement *function, const token *name, int arguments)
{
    const int wanted = argument_count(function);

    if (arguments != wanted)
        return report_error(p->source, name->text, "'%.*s' takes %d argument%s, as on line %d",
                            name->length, name->text, wanted, wanted == 1 ? "" : "s",
                            line_of(p->source, function->head->text));
    p->expanded_tokens += function->end - function->begin;
    return p->expanded_tokens <= MOST_EXPANDED_TOKENS ||
           report_error(p->source, name->text,
                        "the model is too large: written out, its calls pass %d names, numbers and "
                        "signs",
                        MOST_EXPANDED_TOKENS);
}
