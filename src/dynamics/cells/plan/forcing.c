/* What a model does with t within a step. A method only samples it, and a pulse may lie between the
 * samples, or a jump beyond the last of them. Interval arithmetic bounds it over the whole step. */
#include "dynamics/cells/plan/methods.h"

#include "dynamics/cells/tuning.h"
#include "dynamics/model/bounds.h"

#include <stdlib.h>

/* A smooth function fails to be resolved at its extrema, where it hardly varies. What is less than
 * this share of its value is then ignored. */
#define NEGLIGIBLE_SHARE 0.01
#define ROUNDING_SHARE(type) ((type) == STRIA_FLOAT ? 1e-6 : 1e-14)

/* From a value at the step's start, middle and end, and from its bounds if it `may_hide` more. */
static time_profile profile_of(plan_builder *b, const node_id samples[3], node_id may_hide)
{
    graph *g = &b->graph;
    const node_id start = own_input(g, INPUT_TIME, 0);
    const node_bounds all =
        bounds_over_time(g, samples[0], (node_bounds){start, plus(b, start, step_times(b, 1))});
    const node_id lowest = binary(g, OP_MIN, samples[0], binary(g, OP_MIN, samples[1], samples[2]));
    const node_id highest =
        binary(g, OP_MAX, samples[0], binary(g, OP_MAX, samples[1], samples[2]));
    const node_id below = binary(g, OP_MAX, minus(b, lowest, all.lower), ZERO);
    const node_id above = binary(g, OP_MAX, minus(b, all.upper, highest), ZERO);
    const node_id bend =
        minus(b, minus(b, samples[2], samples[1]), minus(b, samples[1], samples[0]));

    return (time_profile){
        minus(b, highest, lowest),
        plus(b, both(g, may_hide, plus(b, below, above)), unary(g, OP_ABS, bend))};
}

static node_id put_time(plan_builder *b, node_id id, const void *time)
{
    if (!reads(&b->graph, id, INPUT_TIME))
        return id;
    return b->graph.nodes[id].op == OP_INPUT ? *(const node_id *)time : NO_NODE;
}

/* What is less than `ignored` times its value does not count. */
static node_id is_unresolved(plan_builder *b, node_id forcing, double ignored)
{
    graph *g = &b->graph;
    node_id samples[3];

    for (int i = 0; i < 3; i++) {
        const node_id time = plus(b, own_input(g, INPUT_TIME, 0), step_times(b, 0.5 * i));

        samples[i] = rewrite(b, forcing, put_time, &time);
    }

    const time_profile profile = profile_of(b, samples, ONE);
    const node_id allowed = plus(b, times(b, number(b, RESOLVED_SHARE), profile.variation),
                                 times(b, number(b, ignored), unary(g, OP_ABS, samples[1])));
    return binary(g, OP_LESS, allowed, profile.unseen);
}

/* The part of a node that is judged as one function of t: the node, its divisor's reciprocal, or
 * ZERO for none. */
typedef node_id whole_part_fn(plan_builder *b, node_id id);

/* Of the largest such parts of the `roots`. */
static node_id count_unresolved(plan_builder *b, const node_id *roots, int root_count,
                                whole_part_fn *whole_part, double ignored)
{
    const int count = b->graph.count;
    bool *is_used = new_zeros(b, (size_t)count, sizeof *is_used);
    node_id sum = ZERO;

    for (int i = 0; is_used && i < root_count; i++)
        is_used[roots[i]] = true;
    for (node_id id = count - 1; is_used && id > ONE; id--) {
        if (!is_used[id] || !reads(&b->graph, id, INPUT_TIME))
            continue;

        const node_id whole = whole_part(b, id);
        for (int i = 0; i < MOST_OPERANDS; i++)
            is_used[b->graph.nodes[id].operands[i]] |= whole == ZERO || (whole != id && i == 0);
        if (whole != ZERO)
            sum = plus(b, sum, is_unresolved(b, whole, ignored));
    }
    free(is_used);
    return sum;
}

static node_id uniform_part(plan_builder *b, node_id id)
{
    return is_uniform(b, id) ? id : ZERO;
}

/* Any operation but a sum or a product. A high power is made of squares of products. */
static node_id nonlinear_part(plan_builder *b, node_id id)
{
    graph *g = &b->graph;
    const node n = g->nodes[id];

    if (n.op == OP_MULTIPLY)
        return n.operands[0] == n.operands[1] && g->nodes[n.operands[0]].op == OP_MULTIPLY ? id
                                                                                           : ZERO;
    if (is_affine_operation(g, KIND(TIME), id))
        return ZERO;
    return n.op == OP_DIVIDE ? binary(g, OP_DIVIDE, ONE, n.operands[1]) : id;
}

/* Sums and products of resolved functions hide nothing. Their bounds would yet be wide wherever
 * terms cancel, as those of a reversible reaction do. */
time_profile profile_of_equation(plan_builder *b, int state)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    node_id samples[3];

    for (int i = 0; i < 3; i++) {
        method_stage at = stage_at(b, 0.5 * i, &old);

        /* A term without t would only add its rounding, or the cost of a sum. */
        samples[i] = lower_rate(b, &at, b->equation_of[state], PART_FORCED);
    }
    if (samples[0] == samples[2])
        return (time_profile){ZERO, ZERO};
    return profile_of(
        b, samples,
        count_unresolved(b, samples, 1, nonlinear_part, ROUNDING_SHARE(b->request.options->type)));
}

/* The forcings are the largest parts of the equations that hold t and are the same in all cells. */
void build_abruptness(plan_builder *b)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    method_stage at = stage_at(b, 0, &old);
    state_vector equations = {0};

    for (int s = 0; s < b->states; s++)
        equations.of[s] = lower_rate(b, &at, s, PART_FORCED);

    for (const node *n = b->text->graph.nodes; n < b->text->graph.nodes + b->text->graph.count; n++)
        b->plan->has_forced_sum |=
            n->op == OP_APPLY && n->reads & KIND(TIME) &&
            b->text->graph.nodes[n->operands[1]].reads & (KIND(EDGES) | KIND(PAIRS));

    output any = {count_unresolved(b, equations.of, b->states, uniform_part, NEGLIGIBLE_SHARE),
                  OUTPUT_VECTOR, 0, 0};
    if (any.value != ZERO && is_valid(b) && !build_program(&b->graph, &any, 1, &b->plan->is_abrupt))
        b->graph.fault = GRAPH_NO_MEMORY;
}
