/* From parsed statements to a model: pairs states with equations, and builds the programs. */
#include "model/coupling.h"
#include "model/derivative.h"
#include "model/list.h"

#include <math.h>
#include <string.h>

/* Differentiation passes over the graph once for each state. */
#define MOST_VISITS 5e8

typedef struct equation {
    const token *state, *definition; /* where each is written */
    node_id rate;
    bool solvable; /* an algebraic equation has been seen to hold an algebraic state */
} equation;

typedef struct compiler {
    parser parser;
    stria_model *model;
    equation *equations; /* by state */
    output *outputs;     /* of the program being built */
    int output_count;
} compiler;

static bool add_symbol(compiler *c, const statement *s)
{
    const bool is_state = s->kind == STATEMENT_STATE;
    const node *value = &c->parser.graph.nodes[s->value];
    source *text = c->parser.source;
    symbol *added =
        &c->model->symbols[is_state ? STRIA_SYMBOL_STATE : STRIA_SYMBOL_PARAMETER][s->index];

    if (is_state)
        c->equations[s->index].state = s->head;
    if (is_state && (value->reads & ~(FIXED_KINDS | KIND(STEP))))
        return about(text, s->head, "the initial value of ",
                     has_cells(&c->parser) ? " may depend on parameters and the cell's place alone"
                                           : " may depend on parameters alone");
    if (!is_state && value->reads)
        return about(text, s->head, "the default of ",
                     " must be a constant: without 'param' it can follow other values");
    if (!isfinite(value->value))
        return about(text, s->head, "the value of ", " is not finite");
    added->value = value->reads ? NAN : value->value;
    added->name = strndup(s->head->text, (size_t)s->head->length);
    return added->name || no_memory(text);
}

static bool add_rate(compiler *c, const statement *s)
{
    const statement *state = state_named(&c->parser, s->head);
    source *text = c->parser.source;

    if (!state)
        return false;

    const token *earlier = c->equations[state->index].definition;
    if (earlier)
        return mistake(text, s->head->text, "'%.*s' already has an equation, on line %d",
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
    return mistake(c->parser.source, s->head->text,
                   "one equation too many: each '0 =' needs a state that has no rate equation");
}

static bool check_has_equation(compiler *c, const statement *s)
{
    return c->equations[s->index].definition ||
           about(c->parser.source, s->head, "the state ", " has no equation");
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

    c->equations = calloc((size_t)n + 1, sizeof *c->equations);
    if (!c->equations || !allocate_symbols(c->model, n, c->parser.counts[STATEMENT_PARAMETER],
                                           c->parser.counts[STATEMENT_AXIS]))
        return no_memory(text);
    if (!for_each(c, STATEMENT_PARAMETER, add_symbol) ||
        !for_each(c, STATEMENT_STATE, add_symbol) || !for_each(c, STATEMENT_RATE, add_rate) ||
        !for_each(c, STATEMENT_RULE, add_rate) || !for_each(c, STATEMENT_ALGEBRAIC, add_algebraic))
        return false;
    return for_each(c, STATEMENT_STATE, check_has_equation) &&
           (n ||
            mistake(text, text->text, "the model has no state: declare one as in state x = 1"));
}

static bool add_output(compiler *c, output next)
{
    output *outputs = with_room(c->outputs, c->output_count, sizeof next);

    if (!outputs)
        return no_memory(c->parser.source);
    c->outputs = outputs;
    outputs[c->output_count++] = next;
    return true;
}

static bool finish_program(compiler *c, program_id id)
{
    const int count = c->output_count;

    c->output_count = 0;
    return check_graph(&c->parser, c->parser.source->text) &&
           (build_program(&c->parser.graph, c->outputs, count, &c->model->programs[id]) ||
            no_memory(c->parser.source));
}

/* One that differs from cell to cell has no default. */
static bool add_initial_output(compiler *c, const statement *state)
{
    graph *g = &c->parser.graph;
    const bool is_fixed = !(g->nodes[state->value].reads & ~KIND(PARAMETER));

    return add_output(c, (output){is_fixed ? state->value : constant_node(g, NAN), OUTPUT_VECTOR,
                                  state->index, 0});
}

static bool add_rate_output(compiler *c, const statement *state)
{
    return add_output(c, (output){c->equations[state->index].rate, OUTPUT_VECTOR, state->index, 0});
}

static bool build_vector(compiler *c, program_id id)
{
    return for_each(c, STATEMENT_STATE,
                    id == PROGRAM_RATES ? add_rate_output : add_initial_output) &&
           finish_program(c, id);
}

static bool is_algebraic(const compiler *c, int state)
{
    return c->model->symbols[STRIA_SYMBOL_STATE][state].algebraic;
}

/* Index 1 needs every algebraic state in an algebraic equation, and one in every such equation. */
static bool add_derivatives(compiler *c, input variable, const node_id *slopes)
{
    const bool by_state = variable.kind == INPUT_STATE;
    const bool unknown = by_state && is_algebraic(c, variable.index);
    bool determined = false;

    for (int i = 0; i < state_count(c->model); i++) {
        const node_id slope = slopes[c->equations[i].rate];

        if (slope == ZERO)
            continue;
        if (unknown && is_algebraic(c, i))
            determined = c->equations[i].solvable = true;
        c->model->autonomous &= by_state;
        if (!add_output(
                c, (output){slope, by_state ? OUTPUT_MATRIX : OUTPUT_VECTOR, i, variable.index}))
            return false;
    }
    return !unknown || determined ||
           about(c->parser.source, c->equations[variable.index].state, "the state ",
                 " has no rate equation, and no algebraic equation holds it (the index must be 1)");
}

static bool build_jacobian(compiler *c)
{
    graph *g = &c->parser.graph;
    source *text = c->parser.source;
    const int nodes = g->count;
    const int n = state_count(c->model);

    if ((double)nodes * n > MOST_VISITS)
        return mistake(text, text->text,
                       "the model is too large: its %d states times its %d operations pass %.0f", n,
                       nodes, MOST_VISITS);

    node_id *slopes = malloc((size_t)nodes * sizeof *slopes);
    bool good = slopes || no_memory(text);
    c->model->autonomous = true;
    for (int j = 0; slopes && good && j <= n; j++) {
        const input variable = {.kind = j < n ? INPUT_STATE : INPUT_TIME, .index = j < n ? j : 0};

        differentiate(g, nodes, variable, slopes);
        good = check_graph(&c->parser, text->text) && add_derivatives(c, variable, slopes);
    }
    free(slopes);
    for (int i = 0; good && i < n; i++)
        if (is_algebraic(c, i) && !c->equations[i].solvable)
            good = mistake(text, c->equations[i].definition->text,
                           "this equation holds no algebraic state (the index must be 1)");
    return good && finish_program(c, PROGRAM_JACOBIAN);
}

static bool build_stop(compiler *c)
{
    graph *g = &c->parser.graph;
    node_id any = ZERO;

    for (int i = 0; i < c->parser.count; i++) {
        const statement *s = &c->parser.statements[i];
        const node test = g->nodes[s->value];

        if (s->kind != STATEMENT_STOP)
            continue;

        /* !x is x == 0. Any other equality holds at instants that no step lands on. */
        const opcode op = test.op == OP_EQUAL && test.operands[1] == ZERO
                              ? g->nodes[test.operands[0]].op
                              : test.op;
        if (op != OP_LESS && op != OP_AT_MOST && op != OP_SELECT)
            return mistake(c->parser.source, s->begin->text,
                           "a stop condition is an inequality, as in: stop x < 0");
        any = ternary(g, OP_SELECT, s->value, ONE, any);
        c->model->has_stop = true;
    }
    return !c->model->has_stop ||
           (add_output(c, (output){any, OUTPUT_VECTOR, 0, 0}) && finish_program(c, PROGRAM_STOP));
}

static bool parse(parser *p)
{
    if (strlen(p->source->text) > MOST_TEXT_BYTES)
        return mistake(p->source, p->source->text, "a model may have %d MiB of text at most",
                       MOST_TEXT_BYTES >> 20);
    p->tokens = tokenize(p->source);
    return p->tokens && find_statements(p) && (graph_start(&p->graph) || no_memory(p->source)) &&
           resolve_statements(p);
}

static bool keep_state(compiler *c, const statement *s)
{
    c->model->equations.states[s->index] =
        (state_nodes){.initial = s->value, .equation = c->equations[s->index].rate};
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

static bool build_programs(compiler *c)
{
    return build_vector(c, PROGRAM_INITIAL) &&
           (c->model->features ||
            (build_vector(c, PROGRAM_RATES) && build_jacobian(c) && build_stop(c)));
}

void compile_model(source *s, stria_model *model)
{
    compiler c = {.parser.source = s, .model = model};

    if (parse(&c.parser) && pair_equations(&c) && keep_equations(&c) && build_programs(&c) &&
        !set_default_states(model))
        no_memory(s);
    free(c.outputs);
    free(c.equations);
    free(c.parser.tokens);
    free(c.parser.statements);
    free(c.parser.names);
    graph_free(&c.parser.graph);
}
