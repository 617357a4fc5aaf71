/* The rates and the Jacobian of a single system. */
#include "dynamics/model/system.h"

#include "dynamics/model/derivative.h"
#include "dynamics/model/growth.h"
#include "dynamics/model/list.h"

/* Differentiation passes over the graph once for each state. */
#define MOST_VISITS 5e8

bool add_output(system_builder *b, output next)
{
    output *outputs = grown_by_one(b->outputs, b->output_count, sizeof next);

    if (!outputs)
        return no_memory(b->parser->source);
    b->outputs = outputs;
    outputs[b->output_count++] = next;
    return true;
}

static bool is_wide(const graph *g, node_id id)
{
    return g->nodes[id].reads & (KIND(TIME) | KIND(MODE) | KIND(CONTROL)) &&
           !reads(g, id, INPUT_STATE);
}

/* Lists the largest wide nodes in the outputs, and returns how many they are. */
static int list_wide_values(const system_builder *b, bool *needed, output *values)
{
    const graph *g = b->graph;
    int count = 0;

    for (int i = 0; i < b->output_count; i++)
        needed[b->outputs[i].value] = true;
    for (node_id id = g->count - 1; id > ONE; id--) {
        if (needed[id] && is_wide(g, id)) {
            values[count] = (output){id, OUTPUT_VECTOR, count, 0};
            count++;
            continue;
        }
        for (int i = 0; needed[id] && i < MOST_OPERANDS; i++)
            needed[g->nodes[id].operands[i]] = true;
    }
    return count;
}

bool build_in_two_parts(system_builder *b, program *built, program *wide_part, int *wide_count)
{
    graph *g = b->graph;
    const size_t nodes = (size_t)g->count;
    bool *needed = calloc(nodes, sizeof *needed);
    output *values = calloc(nodes, sizeof *values);
    node_id *known = calloc(2 * nodes, sizeof *known); /* with room for the new inputs */
    bool good = needed && values && known;

    if (good) {
        const int count = list_wide_values(b, needed, values);

        for (int i = 0; i < count; i++)
            known[values[i].value] = own_input(g, INPUT_WIDE, i);
        *wide_count = count;
        good = build_program(g, values, count, wide_part) &&
               build_program_from(g, known, b->outputs, b->output_count, built);
    }
    free(needed);
    free(values);
    free(known);
    return good;
}

bool finish_program(system_builder *b, program_id id)
{
    stria_model *model = b->model;
    program *built = &model->programs[id];
    const bool good =
        id < SPLIT_PROGRAMS
            ? build_in_two_parts(b, built, &model->wide_parts[id], &model->wide_counts[id])
            : build_program(b->graph, b->outputs, b->output_count, built);

    b->output_count = 0;
    return check_graph(b->parser, b->parser->source->text) &&
           (good || no_memory(b->parser->source));
}

static bool build_rates(system_builder *b)
{
    for (int i = 0; i < state_count(b->model); i++)
        if (!add_output(b, (output){rate_of(b, i), OUTPUT_VECTOR, i, 0}))
            return false;
    return finish_program(b, PROGRAM_RATES);
}

static bool is_algebraic(const system_builder *b, int state)
{
    return b->model->symbols[STRIA_SYMBOL_STATE][state].algebraic;
}

bool add_derivatives(system_builder *b, input variable, const node_id *derivatives)
{
    const output_kind kind = variable.kind == INPUT_STATE ? OUTPUT_MATRIX : OUTPUT_VECTOR;

    for (int i = 0; i < state_count(b->model); i++) {
        const node_id plain = derivatives[rate_of(b, i)];
        const node_id derivative =
            b->model->has_pole ? unary(b->graph, OP_IF_FINITE, plain) : plain;

        b->model->autonomous &= derivative == ZERO || kind == OUTPUT_MATRIX;
        if (derivative != ZERO && !add_output(b, (output){derivative, kind, i, variable.index}))
            return false;
    }
    return true;
}

/* Index 1 needs every algebraic state in an algebraic equation, and one in every such equation. The
 * outputs are the Jacobian's entries. */
static bool check_index(const system_builder *b)
{
    const parser *p = b->parser;
    bool is_determined[MOST_STATES] = {false};
    bool is_solvable[MOST_STATES] = {false};

    for (const output *o = b->outputs; o < b->outputs + b->output_count; o++)
        if (o->kind == OUTPUT_MATRIX && is_algebraic(b, o->row) && is_algebraic(b, o->col))
            is_solvable[o->row] = is_determined[o->col] = true;
    for (const statement *s = p->statements; s < p->statements + p->count; s++)
        if (s->kind == STATEMENT_STATE && is_algebraic(b, s->index) && !is_determined[s->index])
            return about(
                p->source, s->head, "the state ",
                " has no rate equation, and no algebraic equation holds it (the index must be 1)");
    for (int i = 0; i < state_count(b->model); i++)
        if (is_algebraic(b, i) && !is_solvable[i])
            return report_error(p->source, p->source->text + b->model->equations.states[i].position,
                                "this equation holds no algebraic state (the index must be 1)");
    return true;
}

/* The outputs are the Jacobian's entries. The states are the lower ends of their ranges. */
static node_id find_growth(const system_builder *b)
{
    graph *g = b->graph;
    const int n = state_count(b->model);
    bool algebraic[MOST_ORDERED_STATES];
    node_id rates[MOST_ORDERED_STATES];
    node_id jacobian[MOST_ORDERED_STATES * MOST_ORDERED_STATES] = {ZERO};

    if (n > MOST_ORDERED_STATES)
        return ZERO;
    for (int i = 0; i < n; i++) {
        algebraic[i] = is_algebraic(b, i);
        rates[i] = rate_of(b, i);
    }
    for (const output *o = b->outputs; o < b->outputs + b->output_count; o++)
        if (o->kind == OUTPUT_MATRIX)
            jacobian[o->row * n + o->col] = o->value;

    /* A state that keeps its sign cannot grow from zero. */
    for (int i = 0; i < n; i++)
        if (b->model->symbols[STRIA_SYMBOL_STATE][i].sign == SIGN_KEPT)
            jacobian[i * n + i] = both(g, own_input(g, INPUT_STATE, i), jacobian[i * n + i]);
    return find_growth_within(g, &(linearization){n, algebraic, rates, jacobian, false});
}

/* PROGRAM_JACOBIAN and PROGRAM_GROWTH. */
static bool finish_jacobian(system_builder *b)
{
    const node_id growth = find_growth(b);

    return finish_program(b, PROGRAM_JACOBIAN) &&
           (growth == ZERO || (add_output(b, (output){growth, OUTPUT_VECTOR, 0, 0}) &&
                               finish_program(b, PROGRAM_GROWTH)));
}

/* The derivatives by t come last, and serve the forcing too. */
static bool build_derivatives(system_builder *b, int nodes)
{
    source *text = b->parser->source;
    const int n = state_count(b->model);
    node_id *derivatives = malloc((size_t)nodes * sizeof *derivatives);
    bool good = derivatives || no_memory(text);

    b->model->autonomous = true;
    for (int j = 0; derivatives && good && j <= n; j++) {
        const input variable = {.kind = j < n ? INPUT_STATE : INPUT_TIME, .index = j < n ? j : 0};

        differentiate(b->graph, nodes, variable, derivatives);
        good = check_graph(b->parser, text->text) && add_derivatives(b, variable, derivatives);
    }
    good = derivatives && good && check_index(b) && finish_jacobian(b) &&
           (b->model->autonomous || build_forcing(b, derivatives, nodes));
    free(derivatives);
    return good;
}

static bool check_size(const system_builder *b)
{
    source *text = b->parser->source;
    const int n = state_count(b->model);

    return (double)b->text->count * n <= MOST_VISITS ||
           report_error(text, text->text,
                        "the model is too large: its %d states times its %d operations pass %.0f",
                        n, b->text->count, MOST_VISITS);
}

/* Whether a root or a logarithm of the states can make the rates NaN. */
static bool has_domain(const graph *g)
{
    for (const node *n = g->nodes; n < g->nodes + g->count; n++)
        if (n->reads & KIND(STATE) && (n->op == OP_SQRT || n->op == OP_POW || n->op == OP_LOG ||
                                       n->op == OP_LOG2 || n->op == OP_LOG10))
            return true;
    return false;
}

bool build_system(parser *p, stria_model *model)
{
    system_builder b = {
        .parser = p, .model = model, .text = &model->equations.graph, .graph = &p->graph};

    graph_free(&p->graph);

    bool good = (graph_start(&p->graph) || no_memory(p->source)) && check_size(&b) &&
                find_kept_signs(&b) && translate_text(&b);
    const int nodes = p->graph.count;
    model->has_domain = has_domain(&p->graph);
    good = good && build_rates(&b) && build_derivatives(&b, nodes) && build_switch_programs(&b) &&
           build_bump_program(&b) && build_host_code(&b, nodes);
    free(b.translated);
    free(b.varies);
    free(b.switches);
    free(b.outputs);
    return good;
}
