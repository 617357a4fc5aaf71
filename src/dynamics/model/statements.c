/* The first pass: what each statement is, and the table of names.
 *
 * A keyword is one only where a name could not stand, so new ones take no name from old models. */
#include "dynamics/model/list.h"
#include "dynamics/model/parser.h"

#include <string.h>

/* The end of the expression at `t`: that of the statement, or a comma or ']' outside brackets. */
static const token *expression_end(const token *t)
{
    for (int depth = 0; t->kind != TOKEN_END; t++) {
        depth += nesting_of(t->kind);
        if (depth < 0 || (!depth && t->kind == TOKEN_COMMA))
            break;
    }
    return t;
}

/* Whether a comma may follow its expression. */
static bool is_listed(statement_kind kind)
{
    return kind <= STATEMENT_TABLE || kind == STATEMENT_PERIODIC ||
           (kind >= STATEMENT_EVENT && kind <= STATEMENT_NONNEGATIVE);
}

/* Returns the token after the statement, or NULL. */
static const token *add(parser *p, statement_kind kind, const token *head, const token *begin)
{
    statement *statements = grown_by_one(p->statements, p->count, sizeof *statements);
    const statement next = {.kind = kind,
                            .index = p->counts[kind]++,
                            .head = head,
                            .begin = begin,
                            .end = expression_end(begin)};

    if (!statements) {
        no_memory(p->source);
        return NULL;
    }
    p->statements = statements;
    statements[p->count++] = next;
    if (p->counts[STATEMENT_STATE] > MOST_STATES)
        report_error(p->source, head->text, "a model may have %d states at most", MOST_STATES);
    if (p->counts[STATEMENT_PARAMETER] > MOST_PARAMETERS)
        report_error(p->source, head->text, "a model may have %d parameters at most",
                     MOST_PARAMETERS);
    if (p->counts[STATEMENT_AXIS] > AXES)
        report_error(p->source, head->text, "a grid may have %d axes at most", AXES);
    if (next.end->kind == TOKEN_COMMA && next.end[1].kind == TOKEN_NUMBER &&
        kind != STATEMENT_AXIS && kind != STATEMENT_KNOT)
        report_error(p->source, next.end->text, "unexpected ',': the decimal mark is a point");
    else if (next.end->kind == TOKEN_COMMA && !is_listed(kind))
        report_error(p->source, next.end->text, "unexpected ','");
    return p->source->status == STRIA_OK ? next.end : NULL;
}

/* `t` is the keyword of a list such as: param a = 1, b = 2 */
static const token *add_declarations(parser *p, statement_kind kind, const token *t)
{
    do {
        const token *name = t + 1;

        if (name->kind != TOKEN_NAME) {
            report_error(p->source, name->text, "expected a name");
            return NULL;
        }
        if (name[1].kind != TOKEN_DEFINE) {
            report_error(p->source, name[1].text, "expected '=' and the %s value of '%.*s'",
                         kind == STATEMENT_STATE ? "initial" : "default", name->length, name->text);
            return NULL;
        }
        t = add(p, kind, name, name + 2);
    } while (t && t->kind == TOKEN_COMMA);
    return t;
}

/* Whether `t` is what a statement of the given form needs next. */
static bool fits(parser *p, const token *t, token_kind kind, const char *form)
{
    return t &&
           (t->kind == kind || report_error(p->source, t->text, "expected the form: %s", form));
}

/* `t` opens [first, second], whose values are a statement each. Returns the token after it. */
static const token *add_pair(parser *p, statement_kind first, statement_kind second,
                             const token *name, const token *t, const char *form)
{
    t = fits(p, t, TOKEN_OPEN_SQUARE, form) ? add(p, first, name, t + 1) : NULL;
    t = fits(p, t, TOKEN_COMMA, form) ? add(p, second, name, t + 1) : NULL;
    return fits(p, t, TOKEN_CLOSE_SQUARE, form) ? t + 1 : NULL;
}

static const token *add_axes(parser *p, const token *t)
{
    static const char form[] = "grid x = [0, 1], y = [0, 1]";

    do {
        const token *name = t + 1;

        if (!fits(p, name, TOKEN_NAME, form) || !fits(p, name + 1, TOKEN_DEFINE, form))
            return NULL;
        t = add_pair(p, STATEMENT_AXIS, STATEMENT_AXIS_END, name, name + 2, form);
    } while (t && t->kind == TOKEN_COMMA);
    return fits(p, t, TOKEN_END, form) ? t : NULL;
}

static const token *add_table(parser *p, const token *name)
{
    static const char form[] =
        "table u = [0, 1], [2, 1.5], ...; or table u, for values given later";
    const token *t = name + 1;

    if (!fits(p, name, TOKEN_NAME, form) || !add(p, STATEMENT_TABLE, name, t))
        return NULL;
    p->statements[p->count - 1].progress = PARSED;
    for (token_kind before = TOKEN_DEFINE; t && t->kind == before; before = TOKEN_COMMA)
        t = add_pair(p, STATEMENT_KNOT, STATEMENT_KNOT, name, t + 1, form);
    return fits(p, t, TOKEN_END, form) ? t : NULL;
}

/* The first ':' that answers no '?', or else the end of the statement. */
static const token *condition_end(const token *t)
{
    for (int choices = 0; t->kind != TOKEN_END; t++) {
        choices += (t->kind == TOKEN_QUESTION) - (t->kind == TOKEN_COLON);
        if (choices < 0)
            break;
    }
    return t;
}

static const token *add_event(parser *p, const token *keyword)
{
    static const char form[] = "when x < 0: x = 0, v = -v";
    const token *t = condition_end(keyword + 1);

    if (!fits(p, t, TOKEN_COLON, form) || !add(p, STATEMENT_EVENT, keyword, keyword + 1))
        return NULL;
    p->statements[p->count - 1].end = t;
    do {
        const token *name = t + 1;

        if (!fits(p, name, TOKEN_NAME, form) || !fits(p, name + 1, TOKEN_DEFINE, form))
            return NULL;
        t = add(p, STATEMENT_RESET, name, name + 2);
    } while (t && t->kind == TOKEN_COMMA);
    return t;
}

/* A statement with no expression, which ends after `head`. */
static const token *add_word(parser *p, statement_kind kind, const token *head, const char *form)
{
    if (!fits(p, head, TOKEN_NAME, form) ||
        (head[1].kind != TOKEN_COMMA && !fits(p, head + 1, TOKEN_END, form)) ||
        !add(p, kind, head, head + 1))
        return NULL;
    p->statements[p->count - 1].progress = PARSED;
    return head + 1;
}

/* `t` is the keyword of a list of names. */
static const token *add_words(parser *p, statement_kind kind, const token *t, const char *form)
{
    do
        t = add_word(p, kind, t + 1, form);
    while (t && t->kind == TOKEN_COMMA);
    return t;
}

static const token *add_boundary(parser *p, statement_kind kind, const token *name)
{
    const char *form = kind == STATEMENT_GHOST
                           ? "ghost u = ..., with u[x-], u[grid], u[mask] or u[mask, x-] for u"
                           : "boundary u = ..., with u[x-], u[grid], u[mask] or u[mask, x-] for u";
    const token *t = name + 1;

    if (!fits(p, name, TOKEN_NAME, form))
        return NULL;
    if (t->kind == TOKEN_OPEN_SQUARE) {
        t += t[1].kind == TOKEN_NAME && t[2].kind == TOKEN_COMMA ? 3 : 1;
        if (!fits(p, t++, TOKEN_NAME, form))
            return NULL;
        t += t->kind == TOKEN_PLUS || t->kind == TOKEN_MINUS;
        if (!fits(p, t++, TOKEN_CLOSE_SQUARE, form))
            return NULL;
    }
    return fits(p, t, TOKEN_DEFINE, form) ? add(p, kind, name, t + 1) : NULL;
}

static const token *add_noise(parser *p, const token *name)
{
    static const char form[] = "noise u = ...";

    return fits(p, name, TOKEN_NAME, form) && fits(p, name + 1, TOKEN_DEFINE, form)
               ? add(p, STATEMENT_NOISE, name, name + 2)
               : NULL;
}

static const token *add_rule(parser *p, const token *t)
{
    static const token_kind kinds[] = {TOKEN_NAME, TOKEN_OPEN, TOKEN_NAME, TOKEN_CLOSE,
                                       TOKEN_DEFINE};

    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (!fits(p, t + i, kinds[i], "next(u) = ..."))
            return NULL;
    return add(p, STATEMENT_RULE, t + 2, t + 5);
}

/* Whether `t` begins name(...) = */
static bool is_function(const token *t)
{
    const token *last = t + 1;

    if (t->kind != TOKEN_NAME || last->kind != TOKEN_OPEN || token_is(t, "next"))
        return false;
    do
        last = expression_end(last + 1);
    while (last->kind == TOKEN_COMMA);
    return last->kind == TOKEN_CLOSE && last[1].kind == TOKEN_DEFINE;
}

static const token *add_function(parser *p, const token *name)
{
    static const char form[] =
        "f(x, y) = ..., for a function; or state x = 1, for an initial value";
    const token *t = name + 1;

    do {
        if (!fits(p, t + 1, TOKEN_NAME, form))
            return NULL;
        t += 2;
    } while (t->kind == TOKEN_COMMA);
    return fits(p, t, TOKEN_CLOSE, form) ? add(p, STATEMENT_FUNCTION, name, t + 2) : NULL;
}

static const token *add_cell_statement(parser *p, const token *t)
{
    if (token_is(t, "grid"))
        return add_axes(p, t);
    if (token_is(t, "periodic"))
        return add_words(p, STATEMENT_PERIODIC, t, "periodic x, y");
    if (token_is(t, "network"))
        return add_word(p, STATEMENT_NETWORK, t, "network");
    if (token_is(t, "mask"))
        return add(p, STATEMENT_MASK, t, t + 1);
    if (token_is(t, "boundary") || token_is(t, "ghost"))
        return add_boundary(p, token_is(t, "ghost") ? STATEMENT_GHOST : STATEMENT_BOUNDARY, t + 1);
    if (token_is(t, "noise"))
        return add_noise(p, t + 1);
    if (token_is(t, "next"))
        return add_rule(p, t);
    report_error(p->source, t->text,
                 "expected a statement: param k = ..., state x = ..., name = ..., x' = ..., "
                 "f(x) = ..., 0 = ..., stop, when, table or nonnegative; or grid, periodic, "
                 "boundary, ghost, mask, "
                 "network, noise or next");
    return NULL;
}

static const token *add_statement(parser *p, const token *t)
{
    const bool named = t->kind == TOKEN_NAME;

    if (named && t[1].kind == TOKEN_DEFINE)
        return add(p, STATEMENT_NAMED, t, t + 2);
    if (named && t[1].kind == TOKEN_PRIME && t[2].kind == TOKEN_DEFINE)
        return add(p, STATEMENT_RATE, t, t + 3);
    if (t->kind == TOKEN_NUMBER && t->number == 0 && t[1].kind == TOKEN_DEFINE)
        return add(p, STATEMENT_ALGEBRAIC, t, t + 2);
    if (is_function(t))
        return add_function(p, t);
    if (token_is(t, "state"))
        return add_declarations(p, STATEMENT_STATE, t);
    if (token_is(t, "param"))
        return add_declarations(p, STATEMENT_PARAMETER, t);
    if (token_is(t, "stop"))
        return add(p, STATEMENT_STOP, t, t + 1);
    if (token_is(t, "when"))
        return add_event(p, t);
    if (token_is(t, "table"))
        return add_table(p, t + 1);
    if (token_is(t, "nonnegative"))
        return add_words(p, STATEMENT_NONNEGATIVE, t, "nonnegative x, y");
    if (!named || t[1].kind != TOKEN_PRIME)
        return add_cell_statement(p, t);
    report_error(p->source, t[2].text, "expected '='%s",
                 t[2].kind == TOKEN_PRIME ? ": give the first derivative a state of its own" : "");
    return NULL;
}

int compare_names(const token *a, const token *b)
{
    return a->length != b->length ? a->length - b->length
                                  : memcmp(a->text, b->text, (size_t)a->length);
}

static int by_name_then_place(const void *a, const void *b)
{
    const statement *x = *(statement *const *)a;
    const statement *y = *(statement *const *)b;
    const int order = compare_names(x->head, y->head);

    return order ? order : (x > y) - (x < y);
}

static int by_name(const void *name, const void *entry)
{
    return compare_names(name, (*(statement *const *)entry)->head);
}

statement *declaration_of(const parser *p, const token *name)
{
    statement **found =
        bsearch(name, p->names, (size_t)p->name_count, sizeof(statement *), by_name);

    return found ? *found : NULL;
}

node_id value_of_declared(parser *p, const statement *s)
{
    if (s->kind == STATEMENT_NAMED)
        return s->value;
    return own_input(&p->graph, s->kind == STATEMENT_STATE ? INPUT_STATE : INPUT_PARAMETER,
                     s->index);
}

int axis_named(const parser *p, const token *name)
{
    const statement *s = name->kind == TOKEN_NAME ? declaration_of(p, name) : NULL;

    return s && s->kind == STATEMENT_AXIS ? AXES - p->counts[STATEMENT_AXIS] + s->index : -1;
}

int axis_or_error(parser *p, const token *name)
{
    const int axis = axis_named(p, name);

    if (axis < 0)
        about(p->source, name, "", " is not an axis: declare it as in grid x = [0, 1]");
    return axis;
}

const statement *state_named(parser *p, const token *name)
{
    const statement *state = declaration_of(p, name);

    if (state && state->kind == STATEMENT_STATE)
        return state;
    about(p->source, name, "", " is not a state: declare it with 'state' and a value");
    return NULL;
}

bool has_cells(const parser *p)
{
    return p->counts[STATEMENT_AXIS] || p->counts[STATEMENT_NETWORK] ||
           p->counts[STATEMENT_NOISE] || p->counts[STATEMENT_RULE];
}

bool about(source *s, const token *name, const char *before, const char *after)
{
    return report_error(s, name->text, "%s'%.*s'%s", before, name->length, name->text, after);
}

static bool sort_names(parser *p)
{
    p->names = malloc(((size_t)p->count + 1) * sizeof(statement *));
    if (!p->names)
        return no_memory(p->source);
    for (int i = 0; i < p->count; i++)
        if (p->statements[i].kind <= STATEMENT_NAMED)
            p->names[p->name_count++] = &p->statements[i];
    qsort(p->names, (size_t)p->name_count, sizeof(statement *), by_name_then_place);

    for (int i = 0; i < p->name_count; i++) {
        const token *name = p->names[i]->head;

        if (token_is(name, "t"))
            return report_error(p->source, name->text, "'t' is the time, and cannot be defined");
        if (i && !compare_names(name, p->names[i - 1]->head))
            return report_error(p->source, name->text, "'%.*s' is already defined on line %d",
                                name->length, name->text,
                                line_of(p->source, p->names[i - 1]->head->text));
    }
    return true;
}

bool find_statements(parser *p)
{
    for (const token *t = p->tokens; t->kind != TOKEN_FINISH; t++) {
        if (t->kind != TOKEN_END)
            t = add_statement(p, t);
        if (!t)
            return false;
    }
    return sort_names(p);
}
