/* The path of a step: the parabola through the old states, those after half the step, and the new.
 *
 * PLAN_PATH works on the rates at the old states, with their sums deferred. A sum and a sender's
 * value are then inputs that move as the states do, and whose index is the node that they hold. */
#include "dynamics/cells/plan/methods.h"

state_vector deferred_equations(plan_builder *b)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    method_stage at = stage_at(b, 0, &old);
    state_vector equations = {0};

    b->defers_sums = true;
    for (int s = 0; s < b->states; s++)
        equations.of[s] = lower_rate(b, &at, b->equation_of[s], PART_WHOLE);
    return equations;
}

node_id holding(plan_builder *b, input_kind kind, node_id value)
{
    if (kind == INPUT_SENT)
        return sent(b, value);
    return value == ZERO ? ZERO : own_input(&b->graph, kind, value);
}

static node_id put_later(plan_builder *b, node_id id, const void *fraction)
{
    const node n = b->graph.nodes[id];
    const bool is_end = *(const double *)fraction == 1;
    const int state = n.source.index;

    if (!(n.reads & (PATH_STATE_KINDS | KIND(TIME))))
        return id;
    if (n.op != OP_INPUT)
        return NO_NODE;
    if (n.source.kind == INPUT_TIME)
        return plus(b, id, step_times(b, *(const double *)fraction));
    if (n.source.kind != INPUT_OLD)
        return holding(b, n.source.kind, rewrite(b, n.source.index, put_later, fraction));
    return input_node(&b->graph, (input){is_end ? INPUT_NEW : INPUT_GIVEN,
                                         is_end ? state : other_field(b->request.model, state),
                                         n.source.offset});
}

node_id value_on_path(plan_builder *b, node_id value, double fraction)
{
    return fraction == 0 ? value : rewrite(b, value, put_later, &fraction);
}

static node_id control_point(plan_builder *b, node_id start, node_id middle, node_id end)
{
    if (start == middle)
        return start;
    return plus(b, middle,
                times(b, number(b, 0.5), plus(b, minus(b, middle, start), minus(b, middle, end))));
}

static node_id exact_point(graph *g, node_id id, path_point point, void *builder)
{
    plan_builder *b = builder;
    const node_id end = value_on_path(b, id, 1);

    (void)g;
    if (point == PATH_CONTROL)
        return control_point(b, id, value_on_path(b, id, 0.5), end);
    return point == PATH_END ? end : id;
}

static node_id blurred_point(graph *g, node_id id, path_point point, void *builder)
{
    plan_builder *b = builder;
    const node_id exact = exact_point(g, id, point, b);
    const node_id tolerance =
        plus(b, own_input(g, INPUT_STEP, STEP_ATOL),
             times(b, number(b, b->request.options->rtol), unary(g, OP_ABS, id)));
    const node_id has_moved = binary(g, OP_LESS, tolerance, unary(g, OP_ABS, minus(b, exact, id)));

    return reads(g, id, INPUT_TIME) ? exact : ternary(g, OP_SELECT, has_moved, exact, id);
}

step_path path_of_step(plan_builder *b, bool is_blurred)
{
    const double given = b->request.options->step;
    const node_id steps = given > 0 ? step_times(b, 1 / given) : ONE;

    return (step_path){PATH_STATE_KINDS | KIND(TIME), is_blurred ? blurred_point : exact_point, b,
                       steps, is_blurred};
}

static node_id put_sum(plan_builder *b, node_id id, const void *unused)
{
    const node n = b->graph.nodes[id];

    if (!(n.reads & HOLDING_KINDS))
        return id;
    if (n.op != OP_INPUT)
        return NO_NODE;

    const node_id held = rewrite(b, n.source.index, put_sum, unused);
    if (n.source.kind == INPUT_SENT)
        return sent(b, held);
    return unguarded_sum(b, n.source.kind == INPUT_PAIRS ? PASS_PAIRS : PASS_EDGES, held);
}

node_id with_sums(plan_builder *b, node_id value)
{
    return rewrite(b, value, put_sum, NULL);
}
