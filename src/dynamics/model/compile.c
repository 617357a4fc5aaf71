/* From parsed statements to a model: its symbols, and which equation belongs to which state. */
#include "dynamics/model/coupling.h"
#include "dynamics/model/system.h"
#include "dynamics/model/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct equation {
    const token *definition; /* where it is written */
    node_id rate;
} equation;

typedef struct compiler {
    parser parser;
    stria_model *model;
    equation *equations; /* by state */
} compiler;

static bool name_symbol(compiler *c, const statement *s, symbol *added)
{
    added->name = strndup(s->head->text, (size_t)s->head->length);
    return added->name || no_memory(c->parser.source);
}

/* A named expression or a table. */
static bool add_name(compiler *c, const statement *s)
{
    const stria_symbol_kind kind =
        s->kind == STATEMENT_TABLE ? STRIA_SYMBOL_TABLE : STRIA_SYMBOL_EXPRESSION;
    symbol *added = &c->model->symbols[kind][s->index];

    *added = (symbol){.value = NAN, .node = s->value};
    return name_symbol(c, s, added);
}

static bool add_symbol(compiler *c, const statement *s)
{
    const bool is_state = s->kind == STATEMENT_STATE;
    const node *value = &c->parser.graph.nodes[s->value];
    source *text = c->parser.source;
    symbol *added =
        &c->model->symbols[is_state ? STRIA_SYMBOL_STATE : STRIA_SYMBOL_PARAMETER][s->index];

    if (is_state && (value->reads & ~(FIXED_KINDS | KIND(STEP) | KIND(TABLE))))
        return about(text, s->head, "the initial value of ",
                     has_cells(&c->parser) ? " may depend on parameters and the cell's place alone"
                                           : " may depend on parameters alone");
    if (!is_state && value->reads)
        return about(text, s->head, "the default of ",
                     " must be a constant: without 'param' it can follow other values");
    if (!isfinite(value->value))
        return about(text, s->head, "the value of ", " is not finite");
    added->value = value->reads ? NAN : value->value;
    return name_symbol(c, s, added);
}

static bool add_rate(compiler *c, const statement *s)
{
    const statement *state = state_named(&c->parser, s->head);
    source *text = c->parser.source;

    if (!state)
        return false;

    const token *earlier = c->equations[state->index].definition;
    if (earlier)
        return report_error(text, s->head->text, "'%.*s' already has an equation, on line %d",
                            s->head->length, s->head->text, line_of(text, earlier->text));
    c->equations[state->index].definition = s->head;
    c->equations[state->index].rate = s->value;
    return true;
}

/* An algebraic equation takes the row of the next state that has no rate. */
static bool add_algebraic(compiler *c, const statement *s)
{
    for (int i = 0; i < state_count(c->model); i++)
        if (!c->equations[i].definition) {
            c->equations[i].definition = s->head;
            c->equations[i].rate = s->value;
            c->model->symbols[STRIA_SYMBOL_STATE][i].algebraic = true;
            return c->model->has_algebraic = true;
        }
    return report_error(
        c->parser.source, s->head->text,
        "one equation too many: each '0 =' needs a state that has no rate equation");
}

static bool check_has_equation(compiler *c, const statement *s)
{
    return c->equations[s->index].definition ||
           about(c->parser.source, s->head, "the state ", " has no equation, such as x' = ...");
}

static bool for_each(compiler *c, statement_kind kind, bool (*add)(compiler *, const statement *))
{
    for (int i = 0; i < c->parser.count; i++)
        if (c->parser.statements[i].kind == kind && !add(c, &c->parser.statements[i]))
            return false;
    return true;
}

static bool pair_equations(compiler *c)
{
    const int n = c->parser.counts[STATEMENT_STATE];
    source *text = c->parser.source;
    const int *counts = c->parser.counts;
    const int symbols[SYMBOL_KINDS] = {[STRIA_SYMBOL_STATE] = n,
                                       [STRIA_SYMBOL_PARAMETER] = counts[STATEMENT_PARAMETER],
                                       [STRIA_SYMBOL_AXIS] = counts[STATEMENT_AXIS],
                                       [STRIA_SYMBOL_EXPRESSION] = counts[STATEMENT_NAMED],
                                       [STRIA_SYMBOL_TABLE] = counts[STATEMENT_TABLE]};

    c->equations = calloc((size_t)n + 1, sizeof *c->equations);
    if (!c->equations || !allocate_symbols(c->model, symbols))
        return no_memory(text);
    if (!for_each(c, STATEMENT_NAMED, add_name) || !for_each(c, STATEMENT_TABLE, add_name) ||
        !for_each(c, STATEMENT_PARAMETER, add_symbol) ||
        !for_each(c, STATEMENT_STATE, add_symbol) || !for_each(c, STATEMENT_RATE, add_rate) ||
        !for_each(c, STATEMENT_RULE, add_rate) || !for_each(c, STATEMENT_ALGEBRAIC, add_algebraic))
        return false;
    return for_each(c, STATEMENT_STATE, check_has_equation) &&
           (n || report_error(text, text->text,
                              "the model has no state: declare one as in state x = 1"));
}

static bool check_condition(compiler *c, const statement *s)
{
    const graph *g = &c->parser.graph;
    const node test = g->nodes[s->value];

    /* !x is x == 0. Any other equality holds at instants that no step lands on. */
    const opcode op =
        test.op == OP_EQUAL && test.operands[1] == ZERO ? g->nodes[test.operands[0]].op : test.op;
    if (op == OP_LESS || op == OP_AT_MOST || op == OP_SELECT)
        return true;
    return report_error(
        c->parser.source, s->begin->text, "%s",
        s->kind == STATEMENT_STOP
            ? "a stop condition is an inequality, as in: stop x < 0"
            : "an event's condition is an inequality, as in: when t >= 5, or for every "
              "24 hours: when mod(t, 24) < 1");
}

/* The state that a statement names, or NULL after an error. It must have a rate. */
static symbol *differential_state(compiler *c, const statement *s)
{
    const statement *declared = state_named(&c->parser, s->head);
    symbol *state = declared ? &c->model->symbols[STRIA_SYMBOL_STATE][declared->index] : NULL;

    if (!state || !state->algebraic)
        return state;
    about(c->parser.source, s->head, "", " is algebraic, so its equation alone gives its value");
    return NULL;
}

static bool check_reset(compiler *c, const statement *s)
{
    const statement *state = declaration_of(&c->parser, s->head);

    for (const statement *earlier = s - 1; earlier->kind == STATEMENT_RESET; earlier--)
        if (declaration_of(&c->parser, earlier->head) == state)
            return about(c->parser.source, s->head, "this event already sets ", "");
    return differential_state(c, s) != NULL;
}

/* y' = y <= 0 && f < 0 ? 0 : f, whose switches land the state on zero and release it. */
static bool add_nonnegative(compiler *c, const statement *s)
{
    graph *g = &c->parser.graph;
    statement *own = &c->parser.statements[s - c->parser.statements];
    symbol *state = differential_state(c, s);

    if (!state)
        return false;

    const int index = declaration_of(&c->parser, s->head)->index;
    node_id *rate = &c->equations[index].rate;
    own->first_node = g->count;

    const node_id is_empty = binary(g, OP_AT_MOST, own_input(g, INPUT_STATE, index), ZERO);
    *rate = ternary(g, OP_SELECT, both(g, is_empty, binary(g, OP_LESS, *rate, ZERO)), ZERO, *rate);
    own->end_node = g->count;
    state->sign = SIGN_DECLARED;
    return check_graph(&c->parser, s->head->text);
}

static bool add_switching(compiler *c)
{
    c->model->has_stop = c->parser.counts[STATEMENT_STOP] > 0;
    c->model->event_count = c->parser.counts[STATEMENT_EVENT];
    return has_cells(&c->parser) || (for_each(c, STATEMENT_STOP, check_condition) &&
                                     for_each(c, STATEMENT_EVENT, check_condition) &&
                                     for_each(c, STATEMENT_RESET, check_reset) &&
                                     for_each(c, STATEMENT_NONNEGATIVE, add_nonnegative));
}

/* A value that differs from cell to cell has no default. */
static bool build_initial_values(compiler *c)
{
    graph *g = &c->parser.graph;
    const int n = state_count(c->model);
    output *outputs = calloc((size_t)n, sizeof *outputs);

    for (int i = 0; outputs && i < n; i++) {
        const node_id value = c->model->equations.states[i].initial;
        const bool is_fixed = !(g->nodes[value].reads & ~(KIND(PARAMETER) | KIND(TABLE)));

        outputs[i] = (output){is_fixed ? value : constant_node(g, NAN), OUTPUT_VECTOR, i, 0};
    }

    const bool good = outputs && build_program(g, outputs, n, &c->model->programs[PROGRAM_INITIAL]);
    free(outputs);
    return check_graph(&c->parser, c->parser.source->text) && (good || no_memory(c->parser.source));
}

static bool parse(parser *p)
{
    if (strlen(p->source->text) > MOST_TEXT_BYTES)
        return report_error(p->source, p->source->text, "a model may have %d MiB of text at most",
                            MOST_TEXT_BYTES >> 20);
    p->tokens = tokenize(p->source);
    return p->tokens && find_statements(p) && (graph_start(&p->graph) || no_memory(p->source)) &&
           resolve_statements(p);
}

static bool keep_state(compiler *c, const statement *s)
{
    c->model->equations.states[s->index] = (state_nodes){
        .initial = s->value,
        .equation = c->equations[s->index].rate,
        .position = (int)(c->equations[s->index].definition->text - c->parser.source->text)};
    return true;
}

/* The copy has the nodes of the text alone, and takes no more. */
static bool keep_equations(compiler *c)
{
    const graph *g = &c->parser.graph;
    equations *kept = &c->model->equations;

    c->model->text = strdup(c->parser.source->text);
    kept->states = calloc((size_t)state_count(c->model), sizeof *kept->states);
    kept->graph = (graph){.nodes = calloc((size_t)g->count + 1, sizeof(node)), .count = g->count};
    if (!c->model->text || !kept->states || !kept->graph.nodes)
        return no_memory(c->parser.source);
    for (node_id id = 0; id < g->count; id++)
        kept->graph.nodes[id] = g->nodes[id];
    return for_each(c, STATEMENT_STATE, keep_state) && add_coupling(&c->parser, c->model);
}

static bool keep_definitions(compiler *c)
{
    const parser *p = &c->parser;

    c->model->definitions = calloc((size_t)p->count + 1, sizeof(definition));
    if (!c->model->definitions)
        return no_memory(p->source);
    for (const statement *s = p->statements; s < p->statements + p->count; s++) {
        const bool is_rate = s->kind == STATEMENT_RATE;

        c->model->definitions[c->model->definition_count++] =
            (definition){s->first_node, s->end_node, (int)(s->head->text - p->source->text),
                         is_rate || s->kind == STATEMENT_NAMED ? s->head->length : 0, is_rate};
    }
    return true;
}

void compile_model(source *s, stria_model *model)
{
    compiler c = {.parser.source = s, .model = model};

    if (parse(&c.parser) && pair_equations(&c) && add_switching(&c) && keep_equations(&c) &&
        keep_definitions(&c) && add_tables(&c.parser, model) && build_initial_values(&c) &&
        (find_poles(model) || no_memory(s)) &&
        (model->features || build_system(&c.parser, model)) &&
        !(set_default_states(model) && find_siphons(model) &&
          (!model->features || find_own_scales(model))))
        no_memory(s);
    free(c.equations);
    free(c.parser.tokens);
    free(c.parser.statements);
    free(c.parser.names);
    graph_free(&c.parser.graph);
}
