/* The programs that find switches, stops, events and bumps, and the one that carries events out. */
#include "dynamics/model/bumps.h"
#include "dynamics/model/system.h"

#include <stdlib.h>

static node_id either(graph *g, node_id p, node_id q)
{
    if (p == ZERO || p == q || q == ONE)
        return q;
    return q == ZERO ? p : ternary(g, OP_SELECT, p, ONE, q);
}

static node_id unless(graph *g, node_id p, node_id value)
{
    return ternary(g, OP_SELECT, p, ZERO, value);
}

static bool add_result(system_builder *b, int row, node_id value)
{
    return add_output(b, (output){value, OUTPUT_VECTOR, row, 0});
}

static bool is_hold(const graph *g, node_id id)
{
    const input source = g->nodes[id].source;

    return source.kind == INPUT_CONTROL && source.index <= CONTROL_HOLD_STATE;
}

static node_bounds with_nothing_held(graph *g, node_id id, const void *unused)
{
    (void)unused;
    return exactly(is_hold(g, id) ? ZERO : id);
}

static node_bounds with_all_held(graph *g, node_id id, const void *unused)
{
    (void)unused;
    return exactly(is_hold(g, id) ? ONE : id);
}

/* The upper ends of the ranges are the inputs after the lower ones. */
static node_bounds over_ranges(graph *g, node_id id, const void *model)
{
    const input source = g->nodes[id].source;
    const int count = source.kind == INPUT_TIME ? 1 : state_count(model);

    if (source.kind == INPUT_TIME || source.kind == INPUT_STATE)
        return (node_bounds){id, own_input(g, source.kind, count + source.index)};
    return with_all_held(g, id, NULL);
}

/* The bounds of the outputs' values, which the caller frees. NULL after an error. */
static node_bounds *bound_outputs(system_builder *b, input_range_fn *range)
{
    node_bounds *found = calloc((size_t)b->output_count + 1, sizeof *found);

    if (!found) {
        no_memory(b->parser->source);
        return NULL;
    }
    for (int i = 0; i < b->output_count; i++)
        found[i] = exactly(b->outputs[i].value);
    bound_nodes(b->graph, found, b->output_count, range, b->model);
    return found;
}

/* A program in which every switch has its value at the point. */
static bool finish_unheld(system_builder *b, program_id id)
{
    node_bounds *found = bound_outputs(b, with_nothing_held);

    if (!found)
        return false;
    for (int i = 0; i < b->output_count; i++)
        b->outputs[i].value = found[i].lower;
    free(found);
    return finish_program(b, id);
}

static node_id is_watched(graph *g, const switch_nodes *s)
{
    const bool always = s->is_guard || !reads(g, s->value, INPUT_STATE);

    return always ? ONE : own_input(g, INPUT_CONTROL, CONTROL_WATCH_STATE);
}

/* Whether x lies partly outside the mode of switch i. With its ends exchanged, wholly. */
static node_id leaves_mode(graph *g, int i, node_bounds x)
{
    const node_id mode = own_input(g, INPUT_MODE, i);
    const node_id below = binary(g, OP_LESS, x.lower, mode);

    return either(g, below, binary(g, OP_LESS, mode, x.upper));
}

/* Of the events that are due, the first in the text happens. */
static bool add_conditions(system_builder *b)
{
    graph *g = b->graph;
    const parser *p = b->parser;
    const node_id may_happen = own_input(g, INPUT_CONTROL, CONTROL_EVENT);
    node_id stops = ZERO;
    node_id event = ZERO;

    for (const statement *s = p->statements; s < p->statements + p->count; s++) {
        const node_id holds = b->translated[s->value];
        const int mode = b->model->switch_count + s->index;

        if (s->kind == STATEMENT_STOP)
            stops = either(g, stops, holds);
        if (s->kind != STATEMENT_EVENT)
            continue;

        const node_id armed = own_input(g, INPUT_MODE, mode);
        const node_id happens = unless(g, event, both(g, may_happen, both(g, holds, armed)));
        event = ternary(g, OP_SELECT, happens, constant_node(g, s->index + 1), event);
        b->model->origins[mode] = s->value;
        if (!add_result(b, RESULT_MODES + mode,
                        ternary(g, OP_SELECT, holds, unless(g, happens, armed), ONE)))
            return false;
    }
    return add_result(b, RESULT_STOPS, stops) && add_result(b, RESULT_EVENT, event);
}

static bool build_switches(system_builder *b)
{
    graph *g = b->graph;
    node_id changed = ZERO;

    for (int i = 0; i < b->model->switch_count; i++) {
        const switch_nodes *s = &b->switches[i];
        const node_id differs = leaves_mode(g, i, exactly(s->value));

        changed = either(g, changed, both(g, is_watched(g, s), differs));
        b->model->origins[i] = s->origin;
        if (!add_result(b, RESULT_MODES + i, s->value))
            return false;
    }
    return add_result(b, RESULT_CHANGED, changed) && add_conditions(b) &&
           finish_unheld(b, PROGRAM_SWITCHES);
}

static void pass_relevance(system_builder *b, node_id id, node_id *matters)
{
    graph *g = b->graph;
    const node *n = &b->text->nodes[id];
    const node_id condition = b->translated[n->operands[0]];
    node_id passed[MOST_OPERANDS] = {matters[id], matters[id], matters[id]};

    if (n->op == OP_SELECT && !b->varies[n->operands[0]]) {
        passed[1] = both(g, condition, matters[id]);
        passed[2] = unless(g, condition, matters[id]);
    }
    for (int i = 0; i < MOST_OPERANDS; i++)
        if (reads(g, b->translated[n->operands[i]], INPUT_MODE))
            matters[n->operands[i]] = either(g, matters[n->operands[i]], passed[i]);
}

/* For each node of the text that holds a switch, whether it is on a branch that is taken. Only then
 * is the switch worth landing on. */
static node_id *find_relevance(system_builder *b)
{
    const parser *p = b->parser;
    node_id *matters = calloc((size_t)b->text->count, sizeof *matters);

    if (!matters)
        return NULL;
    for (int i = 0; i < state_count(b->model); i++)
        matters[b->model->equations.states[i].equation] = ONE;
    for (const statement *s = p->statements; s < p->statements + p->count; s++)
        if (is_condition(s))
            matters[s->value] = ONE;
    for (node_id id = b->text->count - 1; id > ONE; id--)
        if (matters[id] != ZERO)
            pass_relevance(b, id, matters);
    return matters;
}

/* `found` has, for each switch, the bounds of its value and then of whether it matters. */
static bool add_search_results(system_builder *b, const node_bounds *found)
{
    graph *g = b->graph;
    node_id may_change = ZERO;
    node_id which = ZERO;

    b->output_count = 0;
    for (int i = 0; i < b->model->switch_count; i++, found += 2) {
        const switch_nodes *s = &b->switches[i];
        const node_id counts = both(g, is_watched(g, s), found[1].upper);
        const node_id has_left = both(g, counts, leaves_mode(g, i, reversed(found[0])));
        const int number = reads(g, s->value, INPUT_STATE) ? i + 1 : -(i + 1);

        may_change = either(g, may_change, both(g, counts, leaves_mode(g, i, found[0])));
        which = ternary(g, OP_SELECT, has_left, constant_node(g, number), which);
    }
    return add_result(b, RESULT_MAY_CHANGE, may_change) && add_result(b, RESULT_SWITCH, which);
}

static bool build_search(system_builder *b)
{
    node_id *matters = find_relevance(b);
    bool good = matters || no_memory(b->parser->source);

    for (int i = 0; matters && good && i < b->model->switch_count; i++)
        good = add_result(b, 0, b->switches[i].value) &&
               add_result(b, 0, matters[b->switches[i].origin]);

    node_bounds *found = good ? bound_outputs(b, over_ranges) : NULL;
    good = found && add_search_results(b, found) && finish_program(b, PROGRAM_SEARCH);
    free(found);
    free(matters);
    return good;
}

/* Output i is state i. The resets of an event follow its own statement. */
static bool build_resets(system_builder *b)
{
    graph *g = b->graph;
    parser *p = b->parser;
    const node_id event = own_input(g, INPUT_CONTROL, CONTROL_EVENT);
    node_id happens = ZERO;

    for (int i = 0; i < state_count(b->model); i++)
        if (!add_result(b, i, own_input(g, INPUT_STATE, i)))
            return false;
    for (const statement *s = p->statements; s < p->statements + p->count; s++) {
        if (s->kind == STATEMENT_EVENT)
            happens = binary(g, OP_EQUAL, event, constant_node(g, s->index + 1));
        if (s->kind != STATEMENT_RESET)
            continue;

        output *state = &b->outputs[declaration_of(p, s->head)->index];
        state->value = ternary(g, OP_SELECT, happens, b->translated[s->value], state->value);
    }
    return finish_unheld(b, PROGRAM_RESETS);
}

bool build_switch_programs(system_builder *b)
{
    stria_model *model = b->model;

    if (!needs_search(model, true))
        return true;
    model->origins = calloc((size_t)mode_count(model) + 1, sizeof *model->origins);
    if (!model->origins)
        return no_memory(b->parser->source);
    return build_switches(b) && build_search(b) && (!model->event_count || build_resets(b));
}

/* The ends and the control points of the states are the inputs after their starts. */
static node_id point_of(graph *g, node_id id, path_point point, void *model)
{
    const int index = g->nodes[id].source.index;

    if (reads(g, id, INPUT_STATE))
        return own_input(g, INPUT_STATE, (int)point * state_count(model) + index);

    const node_id end = own_input(g, INPUT_TIME, 1);
    if (point == PATH_CONTROL)
        return binary(g, OP_MULTIPLY, constant_node(g, 0.5), binary(g, OP_ADD, id, end));
    return point == PATH_END ? end : id;
}

bool build_bump_program(system_builder *b)
{
    const int n = state_count(b->model);
    node_bounds held[MOST_STATES];
    node_id rates[MOST_STATES];

    for (int i = 0; i < n; i++)
        held[i] = exactly(rate_of(b, i));
    bound_nodes(b->graph, held, n, with_all_held, NULL);
    for (int i = 0; i < n; i++)
        rates[i] = held[i].lower;

    const step_path path = {KIND(TIME) | KIND(STATE), point_of, b->model, ONE, true};
    const node_id stride = find_stride(b->graph, &path, b->model->switch_count > 0, rates, n);
    return stride == ZERO || (add_result(b, 0, stride) && finish_program(b, PROGRAM_BUMPS));
}
