#include "dynamics/model/diagnosis.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Euler steps from the last point double from the one that was tried, so many times. */
enum { MOST_DOUBLINGS = 40 };

typedef struct probe {
    const stria_model *model;
    const last_point *at;
    double time;
    double *states, *rates;
    double *values; /* of the text's nodes */
    char *text;
} probe;

/* The statement that first has the node. */
static const definition *definition_of(const stria_model *model, node_id id)
{
    const definition *d = model->definitions;

    while (d + 1 < model->definitions + model->definition_count && !(d->first <= id && id < d->end))
        d++;
    return d;
}

static int line_at(const stria_model *model, int position)
{
    return line_of(&(source){.text = model->text}, model->text + position);
}

int line_of_mode(const stria_model *model, int mode)
{
    return line_at(model, definition_of(model, model->origins[mode])->position);
}

static bool is_finite(const probe *p, double x)
{
    return fabs(x) <= p->at->largest;
}

static const char *kind_of(double x)
{
    return isnan(x) ? "NaN" : "infinite";
}

static double value_of(const probe *p, const node *n)
{
    if (n->op == OP_CONSTANT)
        return n->value;
    if (n->op == OP_INPUT && n->source.kind == INPUT_TIME)
        return p->time;
    if (n->op == OP_INPUT)
        return (n->source.kind == INPUT_STATE ? p->states : p->at->parameters)[n->source.index];
    return apply_with_tables(p->model->tables.data, n->op, p->values[n->operands[0]],
                             p->values[n->operands[1]], p->values[n->operands[2]]);
}

static void find_rates(const probe *p)
{
    const stria_model *model = p->model;
    const graph *g = &model->equations.graph;
    const int n = state_count(model);

    if (has_callbacks(model)) {
        const int answer = model->callbacks.rates(model->callbacks.data, p->time, p->states,
                                                  p->at->parameters, p->rates);
        for (int i = 0; answer != 0 && i < n; i++)
            p->rates[i] = NAN;
        return;
    }
    for (node_id id = 0; id < g->count; id++) {
        const double x = value_of(p, &g->nodes[id]);
        p->values[id] = isnan(x) || is_finite(p, x) ? x : copysign(INFINITY, x);
    }
    for (int i = 0; i < n; i++)
        p->rates[i] = p->values[model->equations.states[i].equation];
}

/* The node within `id` that is the first not to be finite. */
static node_id trace_back(const probe *p, node_id id)
{
    const node *n = &p->model->equations.graph.nodes[id];

    for (int i = 0; i < operation_of(n->op)->operands; i++) {
        const bool is_taken = n->op != OP_SELECT || i == (p->values[n->operands[0]] != 0 ? 1 : 2);

        if (is_taken && !isfinite(p->values[n->operands[i]])) {
            id = n->operands[i];
            n = &p->model->equations.graph.nodes[id];
            i = -1;
        }
    }
    return id;
}

static void describe_operation(const probe *p, const node *n, char *text, size_t size)
{
    const operation *o = operation_of(n->op);
    const double x = p->values[n->operands[0]];
    const double y = p->values[n->operands[1]];

    if (o->name && o->operands == 1)
        (void)snprintf(text, size, ", from %s(%.3g)", o->name, x);
    else if (o->name)
        (void)snprintf(text, size, ", from %s(%.3g, %.3g)", o->name, x, y);
    else if (n->op == OP_DIVIDE || n->op == OP_MULTIPLY)
        (void)snprintf(text, size, ", from %.3g %c %.3g", x, n->op == OP_DIVIDE ? '/' : '*', y);
}

static void name_node(const probe *p, node_id id)
{
    const node *n = &p->model->equations.graph.nodes[id];
    const definition *d = definition_of(p->model, id);
    char cause[64] = "";

    if (n->op == OP_INPUT && n->source.kind == INPUT_PARAMETER) {
        (void)snprintf(p->text, DIAGNOSIS_BYTES, "the parameter '%s' is %s",
                       p->model->symbols[STRIA_SYMBOL_PARAMETER][n->source.index].name,
                       kind_of(p->values[id]));
        return;
    }
    describe_operation(p, n, cause, sizeof cause);
    if (d->name_length)
        (void)snprintf(p->text, DIAGNOSIS_BYTES, "%s'%.*s' on line %d is %s%s",
                       d->is_rate ? "the rate of " : "", d->name_length,
                       p->model->text + d->position, line_at(p->model, d->position),
                       kind_of(p->values[id]), cause);
    else
        (void)snprintf(p->text, DIAGNOSIS_BYTES, "an expression on line %d is %s%s",
                       line_at(p->model, d->position), kind_of(p->values[id]), cause);
}

static void name_state(const probe *p, int i, const char *what, double value)
{
    const stria_model *model = p->model;
    char line[48] = "";

    if (!has_callbacks(model))
        (void)snprintf(line, sizeof line, ", whose equation is on line %d,",
                       line_at(model, model->equations.states[i].position));
    (void)snprintf(p->text, DIAGNOSIS_BYTES, "the %s '%s'%s is %s", what,
                   model->symbols[STRIA_SYMBOL_STATE][i].name, line, kind_of(value));
}

/* Returns whether it has found one. */
static bool name_at_point(const probe *p)
{
    const int n = state_count(p->model);

    for (int i = 0; i < n; i++)
        if (!is_finite(p, p->states[i])) {
            name_state(p, i, "state", p->states[i]);
            return true;
        }
    find_rates(p);
    for (int i = 0; i < n; i++) {
        if (is_finite(p, p->rates[i]))
            continue;
        if (has_callbacks(p->model))
            name_state(p, i, "rate of", p->rates[i]);
        else
            name_node(p, trace_back(p, p->model->equations.states[i].equation));
        return true;
    }
    return false;
}

void name_non_finite(const stria_model *model, const last_point *at, char text[DIAGNOSIS_BYTES])
{
    const size_t n = (size_t)state_count(model);
    double *memory = calloc(3 * n + (size_t)model->equations.graph.count, sizeof *memory);

    if (!memory)
        return;

    probe p = {model, at, at->time, memory, memory + n, memory + 3 * n, NULL};
    double *first_rates = memory + 2 * n;
    p.text = text;
    for (size_t i = 0; i < n; i++)
        p.states[i] = at->states[i];
    for (int round = 0; round <= MOST_DOUBLINGS && !name_at_point(&p); round++) {
        const double step = ldexp(at->step, round);

        for (size_t i = 0; i < n; i++) {
            if (round == 0 && !model->symbols[STRIA_SYMBOL_STATE][i].algebraic)
                first_rates[i] = p.rates[i];
            p.states[i] = at->states[i] + step * first_rates[i];
        }
        p.time = at->time + step;
    }
    free(memory);
}
