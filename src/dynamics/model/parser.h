/* From tokens to a graph, in two passes: statements.c finds what each statement defines, and
 * resolve.c has expression.c parse each one after those that it names, so their order is free. */
#ifndef STRIA_DYNAMICS_MODEL_PARSER_H
#define STRIA_DYNAMICS_MODEL_PARSER_H

#include "dynamics/model/graph.h"
#include "dynamics/model/lexer.h"

enum { MOST_STATES = 2048, MOST_PARAMETERS = 16384, DEEPEST_NESTING = 200 };

typedef enum statement_kind {
    STATEMENT_STATE,       /* state x = value */
    STATEMENT_PARAMETER,   /* param k = value */
    STATEMENT_AXIS,        /* grid x = [value, ...] */
    STATEMENT_TABLE,       /* table u */
    STATEMENT_FUNCTION,    /* f(x, y) = value */
    STATEMENT_NAMED,       /* name = value */
    STATEMENT_RATE,        /* x' = value */
    STATEMENT_ALGEBRAIC,   /* 0 = value */
    STATEMENT_STOP,        /* stop value */
    STATEMENT_EVENT,       /* when value: ... */
    STATEMENT_RESET,       /* when ...: x = value */
    STATEMENT_KNOT,        /* table u = [value, ...], and table u = [..., value] */
    STATEMENT_NONNEGATIVE, /* nonnegative x */
    STATEMENT_AXIS_END,    /* grid x = [..., value] */
    STATEMENT_PERIODIC,    /* periodic x */
    STATEMENT_NETWORK,     /* network */
    STATEMENT_MASK,        /* mask value */
    STATEMENT_BOUNDARY,    /* boundary u[x-] = value */
    STATEMENT_GHOST,       /* ghost u[x-] = value */
    STATEMENT_NOISE,       /* noise u = value */
    STATEMENT_RULE,        /* next(u) = value */
    STATEMENT_KINDS
} statement_kind;

typedef enum progress { UNVISITED, VISITING, PARSED } progress;

typedef struct statement {
    statement_kind kind;
    int index;         /* among those of its kind */
    const token *head; /* the name, or else the first token */
    const token *begin, *end;
    node_id value;
    node_id first_node, end_node; /* those that it added to the graph */

    /* The walk of resolve.c. */
    progress progress;
    const token *scanned;
    struct statement *needed_by;
} statement;

typedef struct parser {
    source *source;
    token *tokens;
    statement *statements;
    int count, counts[STATEMENT_KINDS];
    statement **names; /* the statements that declare one, sorted by it */
    int name_count;
    int64_t expanded_tokens; /* those of the functions, once for each call */
    graph graph;
} parser;

static inline bool is_condition(const statement *s)
{
    return s->kind == STATEMENT_STOP || s->kind == STATEMENT_EVENT;
}

/* Each returns false after an error. */
bool find_statements(parser *p);
bool resolve_statements(parser *p);
bool parse_expression(parser *p, statement *s);

/* The statement that declares a name, or NULL. */
statement *declaration_of(const parser *p, const token *name);

/* What the name of a state, a parameter or a named expression stands for. */
node_id value_of_declared(parser *p, const statement *s);

/* 0 if they are the same. */
int compare_names(const token *a, const token *b);

/* Which of the AXES a name stands for, or -1. */
int axis_named(const parser *p, const token *name);

/* For a name that is no such thing these report an error, and return -1 and NULL. */
int axis_or_error(parser *p, const token *name);
const statement *state_named(parser *p, const token *name);

/* Whether the statements are those of coupled cells. */
bool has_cells(const parser *p);

/* Reports an error at a name, which stands in quotes between the two texts. Returns false. */
bool about(source *s, const token *name, const char *before, const char *after);

/* Reports a fault of the graph, if it has one, as an error at `where`. */
bool check_graph(parser *p, const char *where);

#endif
