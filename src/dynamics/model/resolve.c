/* The second pass: each statement is parsed after the named expressions and the functions that it
 * uses. The walk keeps its stack in the statements, so a chain of names may have any length. */
#include "dynamics/model/functions.h"

#include <stdio.h>

bool check_graph(parser *p, const char *where)
{
    if (p->graph.fault == GRAPH_TOO_LARGE)
        return report_error(p->source, where,
                            "the model is too large: with its derivatives it passes %d operations",
                            MOST_NODES);
    return !p->graph.fault || no_memory(p->source);
}

/* The next named expression or function in `s` that has not been parsed, or NULL. */
static statement *next_need(const parser *p, statement *s)
{
    for (; s->scanned < s->end; s->scanned++) {
        const token *t = s->scanned;
        const bool is_declared =
            t->kind == TOKEN_NAME && t[-1].kind != TOKEN_OPEN_SQUARE && argument_named(s, t) < 0;
        statement *named = is_declared ? declaration_of(p, t) : NULL;

        if (named && named->progress != PARSED &&
            named->kind == (t[1].kind == TOKEN_OPEN ? STATEMENT_FUNCTION : STATEMENT_NAMED))
            return named;
    }
    return NULL;
}

/* `last` names `first`, which is waiting for it. */
static bool report_cycle(parser *p, const statement *first, const statement *last)
{
    char path[200];
    size_t used = 0;

    for (const statement *s = first; used < sizeof path; s = declaration_of(p, s->scanned)) {
        used += (size_t)snprintf(path + used, sizeof path - used, "%.*s -> ", s->head->length,
                                 s->head->text);
        if (s == last)
            break;
    }
    return report_error(p->source, last->scanned->text, "%s: %s%s%.*s",
                        first->kind == STATEMENT_FUNCTION ? "a function cannot be recursive"
                                                          : "the definitions form a cycle",
                        path, used < sizeof path ? "" : "... -> ", first->head->length,
                        first->head->text);
}

static statement *visit(statement *s, statement *needed_by)
{
    s->progress = VISITING;
    s->scanned = s->begin;
    s->needed_by = needed_by;
    return s;
}

static bool resolve(parser *p, statement *root)
{
    statement *s = visit(root, NULL);

    while (s) {
        statement *needed = next_need(p, s);

        if (needed && needed->progress == VISITING)
            return report_cycle(p, needed, s);
        if (needed) {
            s = visit(needed, s);
            continue;
        }
        if (!parse_expression(p, s) || !check_graph(p, s->head->text))
            return false;
        s->progress = PARSED;
        s = s->needed_by;
    }
    return true;
}

bool resolve_statements(parser *p)
{
    for (int i = 0; i < p->count; i++)
        if (p->statements[i].kind == STATEMENT_FUNCTION && !check_signature(p, &p->statements[i]))
            return false;
    for (int i = 0; i < p->count; i++)
        if (p->statements[i].progress != PARSED && !resolve(p, &p->statements[i]))
            return false;
    return true;
}
