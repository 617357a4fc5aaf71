/* Expressions, by precedence climbing. After an error every value is ZERO and nothing is read. */
#include "dynamics/model/functions.h"
#include "dynamics/model/operators.h"
#include "dynamics/model/tables.h"

#include <math.h>

/* How tightly operators bind. */
enum { CHOICE = 1, EITHER, BOTH, COMPARISON, SUM, PRODUCT, PREFIX, POWER };

typedef struct infix {
    int level;
    opcode op;
    bool reversed, negated;
} infix;

static const infix infixes[TOKEN_KINDS] = {
    [TOKEN_QUESTION] = {.level = CHOICE},
    [TOKEN_OR] = {.level = EITHER},
    [TOKEN_AND] = {.level = BOTH},
    [TOKEN_LESS] = {.level = COMPARISON, .op = OP_LESS},
    [TOKEN_AT_MOST] = {.level = COMPARISON, .op = OP_AT_MOST},
    [TOKEN_GREATER] = {.level = COMPARISON, .op = OP_LESS, .reversed = true},
    [TOKEN_AT_LEAST] = {.level = COMPARISON, .op = OP_AT_MOST, .reversed = true},
    [TOKEN_EQUAL] = {.level = COMPARISON, .op = OP_EQUAL},
    [TOKEN_UNEQUAL] = {.level = COMPARISON, .op = OP_EQUAL, .negated = true},
    [TOKEN_PLUS] = {.level = SUM, .op = OP_ADD},
    [TOKEN_MINUS] = {.level = SUM, .op = OP_SUBTRACT},
    [TOKEN_TIMES] = {.level = PRODUCT, .op = OP_MULTIPLY},
    [TOKEN_OVER] = {.level = PRODUCT, .op = OP_DIVIDE},
    [TOKEN_POWER] = {.level = POWER, .op = OP_POW},
};

typedef struct cursor {
    parser *parser;
    source *source;
    graph *graph;
    const token *at;
    int depth;
    const statement *root;    /* the one that is being parsed */
    const statement *within;  /* whose tokens these are: that, or a function that it calls */
    const node_id *arguments; /* of such a function */
} cursor;

static node_id parse_from(cursor *c, int level);

static bool accept_token(cursor *c, token_kind kind)
{
    const bool found = c->source->status == STRIA_OK && c->at->kind == kind;

    c->at += found;
    return found;
}

/* For a name from another language. */
static const char *hint_for(const token *name, const char *otherwise)
{
    static const char *const hints[][2] = {{"ln", "; the natural logarithm is log(x)"},
                                           {"e", "; a power of e is exp(x)"},
                                           {"if", "; a choice is written c ? x : y"},
                                           {"heaviside", "; a step is written (x > 0)"},
                                           {"and", "; conditions are joined by && and ||"},
                                           {"or", "; conditions are joined by && and ||"}};

    for (size_t i = 0; i < sizeof hints / sizeof *hints; i++)
        if (token_is(name, hints[i][0]))
            return hints[i][1];
    return otherwise;
}

static void refuse_token(cursor *c, const char *wanted)
{
    const token *t = c->at;

    if (t->kind == TOKEN_END)
        report_error(c->source, t->text, "expected %s, but the statement ends", wanted);
    else
        report_error(c->source, t->text, "expected %s, not '%.*s'", wanted, t->length, t->text);
}

/* Something other than `wanted` follows a whole value. */
static void refuse_follower(cursor *c, const char *wanted)
{
    const token_kind kind = c->at->kind;

    if (kind == TOKEN_NAME || kind == TOKEN_NUMBER || kind == TOKEN_OPEN)
        report_error(c->source, c->at->text, "expected an operator here%s",
                     hint_for(c->at, "; a product needs its '*'"));
    else if (kind == TOKEN_PRIME)
        report_error(c->source, c->at->text, "a derivative may stand only left of its '='");
    else
        refuse_token(c, wanted);
}

static void expect_token(cursor *c, token_kind kind, const char *wanted)
{
    if (!accept_token(c, kind))
        refuse_follower(c, wanted);
}

/* The expression of c->within. */
static node_id parse_whole(cursor *c)
{
    const node_id value = parse_from(c, CHOICE);

    if (c->at != c->within->end)
        refuse_follower(c, "an operator or the end of the statement");
    return value;
}

static node_id expand_call(cursor *c, const statement *function, const token *name)
{
    node_id arguments[MOST_ARGUMENTS + 1];
    int count = 0;

    for (bool more = c->at->kind != TOKEN_CLOSE; more && count <= MOST_ARGUMENTS;
         more = accept_token(c, TOKEN_COMMA))
        arguments[count++] = parse_from(c, CHOICE);
    if (count <= MOST_ARGUMENTS)
        expect_token(c, TOKEN_CLOSE, "')'");
    if (c->source->status != STRIA_OK || !check_call(c->parser, function, name, count))
        return ZERO;

    cursor body = *c;
    body.at = function->begin;
    body.within = function;
    body.arguments = arguments;
    return parse_whole(&body);
}

static node_id parse_call(cursor *c, const token *name)
{
    const opcode op = builtin_named(name);
    const input_kind word = operator_named(name);
    const statement *declared = declaration_of(c->parser, name);
    const bool is_table = declared && declared->kind == STATEMENT_TABLE;
    node_id arguments[MOST_OPERANDS] = {ZERO, ZERO, ZERO};
    int count = 0;

    if (declared && declared->kind == STATEMENT_FUNCTION)
        return expand_call(c, declared, name);
    if (is_table || word != INPUT_KINDS) {
        const node_id inside = parse_from(c, CHOICE);

        expect_token(c, TOKEN_CLOSE, "')'");
        return is_table ? table_value(c->graph, declared->index, inside)
                        : apply_operator(c->parser, name, (input){.kind = word}, inside);
    }
    if (op == OP_COUNT) {
        const char *hint = axis_named(c->parser, c->at) >= 0 ? "; a neighbour is written u[x+1]"
                                                             : "; a product needs its '*'";

        report_error(c->source, name->text, "unknown function '%.*s'%s", name->length, name->text,
                     declared ? hint : hint_for(name, ""));
        return ZERO;
    }
    do
        arguments[count++] = parse_from(c, CHOICE);
    while (count < MOST_OPERANDS && accept_token(c, TOKEN_COMMA));

    const int wanted = operation_of(op)->operands;
    if (count != wanted)
        report_error(c->source, name->text, "%s takes %s", operation_of(op)->name,
                     wanted == 1 ? "one argument" : "two arguments");
    expect_token(c, TOKEN_CLOSE, "')'");
    return binary(c->graph, op, arguments[0], arguments[1]);
}

static node_id value_of_global(cursor *c, const token *name)
{
    const statement *s = declaration_of(c->parser, name);

    if (s && s->kind == STATEMENT_FUNCTION) {
        about(c->source, name, "the function ", " needs its arguments in brackets");
        return ZERO;
    }
    if (s && s->kind == STATEMENT_TABLE) {
        about(c->source, name, "the table ", " needs an argument in brackets, such as t");
        return ZERO;
    }
    if (s && s->kind != STATEMENT_AXIS)
        return value_of_declared(c->parser, s);
    if (token_is(name, "t"))
        return own_input(c->graph, INPUT_TIME, 0);
    if (!s && token_is(name, "pi"))
        return constant_node(c->graph, M_PI);

    const node_id of_cells = value_of_cells(c->parser, name);
    if (of_cells != ZERO)
        return of_cells;
    report_error(c->source, name->text, "unknown name '%.*s'%s", name->length, name->text,
                 builtin_named(name) < OP_COUNT ? "; a function's argument goes in brackets"
                                                : hint_for(name, ""));
    return ZERO;
}

static node_id value_of_name(cursor *c, const token *name)
{
    const int argument = argument_named(c->within, name);

    /* A definition is parsed only for its errors, and any value will do. */
    if (argument >= 0)
        return c->within == c->root ? ONE : c->arguments[argument];

    const node_id value = value_of_global(c, name);
    if (c->root->kind == STATEMENT_FUNCTION && !check_not_hidden(c->parser, c->root, name, value))
        return ZERO;
    return value;
}

static node_id negation(graph *g, node_id a)
{
    return binary(g, OP_EQUAL, a, ZERO);
}

static node_id parse_operand(cursor *c)
{
    const token *t = c->at;

    if (accept_token(c, TOKEN_NUMBER))
        return constant_node(c->graph, t->number);
    if (accept_token(c, TOKEN_NAME))
        return accept_token(c, TOKEN_OPEN) ? parse_call(c, t) : value_of_name(c, t);
    if (accept_token(c, TOKEN_PLUS))
        return parse_from(c, PREFIX);
    if (accept_token(c, TOKEN_MINUS))
        return unary(c->graph, OP_NEGATE, parse_from(c, PREFIX));
    if (accept_token(c, TOKEN_NOT))
        return negation(c->graph, parse_from(c, PREFIX));
    if (!accept_token(c, TOKEN_OPEN)) {
        refuse_token(c, "a value");
        return ZERO;
    }

    const node_id inside = parse_from(c, CHOICE);
    expect_token(c, TOKEN_CLOSE, "')'");
    return inside;
}

/* As it is written, exp(k x) - 1 has no right digit for a small state x, and does not show that it
 * vanishes with x. */
static node_id subtraction(graph *g, node_id left, node_id right)
{
    const node other = g->nodes[left == ONE ? right : left];

    if ((left != ONE && right != ONE) || other.op != OP_EXP ||
        !is_scaled_state(g, other.operands[0]))
        return binary(g, OP_SUBTRACT, left, right);

    const node_id rise = unary(g, OP_EXPM1, other.operands[0]);
    return left == ONE ? unary(g, OP_NEGATE, rise) : rise;
}

/* What follows the operator `how`, joined to `left`. Powers and choices group from the right. */
static node_id parse_infix(cursor *c, infix how, node_id left)
{
    graph *g = c->graph;
    const bool from_right = how.level == POWER || how.level == CHOICE;
    const node_id right = parse_from(c, how.level + !from_right);

    if (how.level == CHOICE) {
        expect_token(c, TOKEN_COLON, "':'");
        return ternary(g, OP_SELECT, left, right, parse_from(c, CHOICE));
    }
    if (how.level == BOTH)
        return ternary(g, OP_SELECT, left, ternary(g, OP_SELECT, right, ONE, ZERO), ZERO);
    if (how.level == EITHER)
        return ternary(g, OP_SELECT, left, ONE, ternary(g, OP_SELECT, right, ONE, ZERO));
    if (how.op == OP_SUBTRACT)
        return subtraction(g, left, right);
    if (how.level == COMPARISON && infixes[c->at->kind].level == COMPARISON)
        report_error(c->source, c->at->text, "comparisons do not chain: write a < b && b < c");

    const node_id joined =
        binary(g, how.op, how.reversed ? right : left, how.reversed ? left : right);
    return how.negated ? negation(g, joined) : joined;
}

/* The longest expression whose operators bind at least as tightly as `level`. */
static node_id parse_from(cursor *c, int level)
{
    if (c->depth > DEEPEST_NESTING) {
        report_error(c->source, c->at->text, "expressions may nest %d deep at most",
                     DEEPEST_NESTING);
        return ZERO;
    }
    c->depth++;

    node_id value = parse_operand(c);
    while (accept_token(c, TOKEN_OPEN_SQUARE))
        value = parse_neighbour(c->parser, &c->at, value);
    while (c->source->status == STRIA_OK && infixes[c->at->kind].level >= level)
        value = parse_infix(c, infixes[c->at++->kind], value);
    c->depth--;
    return value;
}

bool parse_expression(parser *p, statement *s)
{
    cursor c = {p, p->source, &p->graph, s->begin, .root = s, .within = s};
    const bool sets_state =
        s->kind == STATEMENT_RATE || s->kind == STATEMENT_RULE || s->kind == STATEMENT_RESET;

    if (sets_state && !state_named(p, s->head))
        return false;
    s->first_node = p->graph.count;
    s->value = parse_whole(&c);
    s->end_node = p->graph.count;
    return p->source->status == STRIA_OK;
}
