/* What the methods are made of. */
#include "dynamics/cells/plan/methods.h"

#include "base/view.h"

enum { STEEP_DEGREE = 4 };

node_id number(plan_builder *b, double x)
{
    return constant_node(&b->graph, x);
}

node_id step_times(plan_builder *b, double fraction)
{
    return times(b, number(b, fraction), own_input(&b->graph, INPUT_STEP, STEP_SIZE));
}

state_vector inputs_of(plan_builder *b, input_kind kind)
{
    state_vector v = {0};

    for (int s = 0; s < b->states; s++)
        v.of[s] = own_input(&b->graph, kind, s);
    return v;
}

method_stage stage_at(plan_builder *b, double fraction, const state_vector *y)
{
    return (method_stage){.time =
                              plus(b, own_input(&b->graph, INPUT_TIME, 0), step_times(b, fraction)),
                          .values = y->of};
}

state_vector rates_of(plan_builder *b, double fraction, const state_vector *y, rate_part part)
{
    method_stage at = stage_at(b, fraction, y);
    state_vector rates = {0};

    for (int s = 0; s < b->states; s++)
        if (!is_algebraic_state(b, s))
            rates.of[s] = lower_rate(b, &at, s, part);
    return rates;
}

void add_scaled(plan_builder *b, state_vector *y, node_id factor, const state_vector *x)
{
    for (int s = 0; s < b->states; s++)
        y->of[s] = plus(b, y->of[s], times(b, factor, x->of[s]));
}

void add_increments(plan_builder *b, state_vector *y, node_id factor, const state_vector *x)
{
    const node_id dither = new_dither(b);

    for (int s = 0; s < b->states; s++)
        y->of[s] = incremented(b, y->of[s], times(b, factor, x->of[s]), dither);
}

state_vector noise_of(plan_builder *b)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    const node_id root = unary(&b->graph, OP_SQRT, own_input(&b->graph, INPUT_STEP, STEP_VARIANCE));
    method_stage at = stage_at(b, 0, &old);
    state_vector kicks = {0};

    for (int s = 0, count = 0; s < b->states; s++)
        if (b->text->states[s].noise != ZERO)
            kicks.of[s] = times(b, times(b, root, lower(b, &at, b->text->states[s].noise)),
                                own_input(&b->graph, INPUT_NOISE, count++));
    return kicks;
}

static node_id put_last_switch(plan_builder *b, node_id id, const void *values)
{
    if (!reads(&b->graph, id, INPUT_UNKNOWN))
        return id;
    return is_piecewise_constant(b->graph.nodes[id].op) ? with_values(b, id, values) : NO_NODE;
}

/* Where a rate jumps, as -(u > 0) does, an implicit equation may have no root. So an adaptive step
 * holds each switch as it was at the last stage, and switches.c counts the effect as error. It lets
 * go where the branch that is held is NaN, as in u > 0 ? sqrt(u) : 0. */
static node_id with_switches_held(plan_builder *b, node_id rate, const state_vector *last)
{
    graph *g = &b->graph;
    const node_id held =
        b->request.options->step > 0 ? rate : rewrite(b, rate, put_last_switch, last->of);

    return held == rate ? rate : ternary(g, OP_SELECT, binary(g, OP_EQUAL, held, held), held, rate);
}

void solve_stage(plan_builder *b, double fraction, double gamma, const state_vector *base,
                 state_vector *y)
{
    const state_vector z = inputs_of(b, INPUT_UNKNOWN);
    method_stage at = stage_at(b, fraction, &z);
    const node_id dither = new_dither(b);
    implicit_equation all[MOST_CELL_STATES];

    for (int s = 0; s < b->states; s++) {
        if (is_algebraic_state(b, s)) {
            all[s] = (implicit_equation){lower_rate(b, &at, b->equation_of[s], PART_WHOLE), NO_NODE,
                                         y->of[s], ZERO};
            continue;
        }

        const node_id rate = gamma != 0 ? lower_rate(b, &at, s, PART_LOCAL) : ZERO;
        const node_id gain = times(b, step_times(b, gamma), with_switches_held(b, rate, y));
        all[s] = (implicit_equation){minus(b, minus(b, z.of[s], base->of[s]), gain),
                                     incremented(b, base->of[s], gain, dither), y->of[s], dither};
    }
    solve_equations(b, all, y->of);
}

void add_checked_pass(plan_builder *b, const field_store *stores, int count)
{
    finish_sums(b);
    if (count)
        add_pass(b, (cell_pass){.kind = PASS_CELLS, .is_checked = true, .axis = EVERY_AXIS}, stores,
                 count);
}

void store_vectors(plan_builder *b, state_vector *vectors, int count)
{
    field_store *stores = lasting_zeros(b, (size_t)count * b->states, sizeof *stores);
    int stored = 0;

    for (int i = 0; stores && i < count * b->states; i++) {
        node_id *value = &vectors[i / b->states].of[i % b->states];

        if (is_field(b, *value) || is_uniform(b, *value))
            continue;
        stores[stored] = (field_store){*value, new_work_field(b), ZERO, {.state = i % b->states}};
        *value = input_node(&b->graph, stores[stored++].field);
    }
    add_checked_pass(b, stores, stored);
}

int store_states(plan_builder *b, state_vector *y)
{
    field_store stores[MOST_CELL_STATES];
    int count = 0;

    for (int s = 0; s < b->states; s++) {
        const input field = {.kind = INPUT_NEW, .index = s};
        const node_id stored = input_node(&b->graph, field);

        if (y->of[s] == stored || reads(&b->graph, y->of[s], INPUT_UNKNOWN))
            continue;
        stores[count++] =
            (field_store){y->of[s], field, own_input(&b->graph, INPUT_OLD, s), {.state = s}};
        y->of[s] = stored;
    }
    add_checked_pass(b, stores, count);
    return count;
}

/* Of the equations as polynomials in the states, but at most STEEP_DEGREE. */
static int degree_of_model(plan_builder *b)
{
    const graph *g = &b->text->graph;
    int *degrees = lasting_zeros(b, (size_t)g->count, sizeof *degrees);
    int highest = 0;

    for (node_id id = 0; degrees && id < g->count; id++) {
        const node *n = &g->nodes[id];
        const int x = degrees[n->operands[0]];
        const int y = degrees[n->operands[1]];

        if (!reads(g, id, INPUT_STATE))
            continue;
        if (n->op == OP_APPLY || is_affine_operation(g, KIND(STATE), id))
            degrees[id] = (int)greatest(greatest(x, y), greatest(degrees[n->operands[2]], 1));
        else
            degrees[id] = n->op == OP_MULTIPLY ? (int)least(x + y, STEEP_DEGREE) : STEEP_DEGREE;
        highest = (int)greatest(highest, degrees[id]);
    }
    return highest;
}

/* A polynomial of low degree is about as stiff near an event as in it, so an explicit step that is
 * stable resolves the event too. */
bool may_leap(plan_builder *b, bool is_implicit)
{
    return b->request.options->step > 0 && !b->request.options->unchecked &&
           degree_of_model(b) >= (is_implicit ? 2 : STEEP_DEGREE);
}

/* Subtracting zero times a square changes no bit, and costs less than a comparison. */
void store_step(plan_builder *b, state_vector *y, const state_vector *before)
{
    graph *g = &b->graph;

    b->plan->stops_at_leaps = may_leap(b, b->system_count > 0);
    for (int s = 0; b->plan->stops_at_leaps && s < b->states; s++) {
        const node_id change = minus(b, y->of[s], before->of[s]);
        const node_id scaled = binary(g, OP_MULTIPLY, own_input(g, INPUT_CONTROL, s), change);

        y->of[s] = minus(b, y->of[s],
                         binary(g, OP_MULTIPLY, ZERO, binary(g, OP_MULTIPLY, scaled, scaled)));
    }
    store_states(b, y);
}
