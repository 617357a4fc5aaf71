/* The plans by which a step is judged, and improved. */
#include "dynamics/cells/plan/methods.h"

#include <math.h>

/* A measure that is ZERO is left out, and so are the cells outside the mask. */
static void add_measure(plan_builder *b, store_list *list, int state, measure_kind kind,
                        node_id value)
{
    if (!list->items)
        list->items = lasting_zeros(b, (size_t)b->states * MEASURE_KINDS, sizeof *list->items);
    if (list->items && value != ZERO)
        list->items[list->count++] =
            (field_store){value, {.kind = INPUT_OLD}, number(b, NAN), {state, kind}};
}

static void finish_measures(plan_builder *b, const store_list *list)
{
    if (!list->count)
        return;
    finish_sums(b);
    add_pass(b, (cell_pass){.kind = PASS_STATISTICS, .axis = EVERY_AXIS}, list->items, list->count);
}

void plan_compare(plan_builder *b)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    const state_vector y = inputs_of(b, INPUT_NEW);
    store_list list = {0};

    for (int s = 0; s < b->states; s++) {
        add_measure(b, &list, s, MEASURE_VALUE, y.of[s]);
        add_measure(b, &list, s, MEASURE_DIFFERENCE, minus(b, y.of[s], old.of[s]));
    }
    finish_measures(b, &list);
}

/* It ignores the kinks and the bumps of whatever holds a node that it `leaves_out`. */
static void plan_measures_of_path(plan_builder *b,
                                  bool (*leaves_out)(const plan_builder *b, node_id id))
{
    const state_vector equations = deferred_equations(b);
    const int nodes = b->graph.count;
    bool *is_left_out = lasting_zeros(b, (size_t)nodes, sizeof *is_left_out);
    store_list list = {0};

    if (!is_left_out)
        return;
    for (node_id id = 0; id < nodes; id++) {
        is_left_out[id] = leaves_out(b, id);
        for (int i = 0; i < MOST_OPERANDS; i++)
            is_left_out[id] |= is_left_out[b->graph.nodes[id].operands[i]];
    }

    state_vector jumps = find_jumps(b, &equations, nodes, is_left_out);
    add_saturation(b, &jumps);
    for (int s = 0; s < b->states; s++)
        add_measure(b, &list, s, MEASURE_JUMP, with_sums(b, jumps.of[s]));
    add_measure(b, &list, 0, MEASURE_STRIDE,
                with_sums(b, find_bumps(b, &equations, nodes, is_left_out)));
    finish_measures(b, &list);
}

static bool is_step_given(const plan_builder *b, node_id id)
{
    (void)id;
    return b->request.options->step > 0;
}

static bool is_in_neighbour(const plan_builder *b, node_id id)
{
    return b->graph.nodes[id].op == OP_INPUT && reads(&b->graph, id, INPUT_OLD) && !is_field(b, id);
}

/* A spot check looks for gross errors at a small cost. */
void plan_path(plan_builder *b)
{
    plan_measures_of_path(b, is_step_given);
}

/* Kinks and bumps between neighbours are those of a limiter, which acts in every step. */
void plan_screen(plan_builder *b)
{
    plan_measures_of_path(b, is_in_neighbour);
}

/* A cell that rests exactly on an unstable equilibrium is right to stay there. */
static void add_growth(plan_builder *b, store_list *list)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    const state_vector y = inputs_of(b, INPUT_NEW);
    const state_vector before = find_fast_growth(b, 0, &old);
    const state_vector after = find_fast_growth(b, 1, &y);
    graph *g = &b->graph;

    add_measure(b, list, 0, MEASURE_DAMPING, find_damping(b));
    for (int s = 0; s < b->states; s++) {
        const node_id motion = minus(b, y.of[s], old.of[s]);

        add_measure(b, list, s, MEASURE_GROWTH,
                    ternary(g, OP_SELECT, motion, plus(b, before.of[s], after.of[s]), ZERO));
    }
}

void plan_probe(plan_builder *b)
{
    const stria_cells_method method = b->request.options->method;
    const bool is_implicit = method >= STRIA_CELLS_IMEX1 && method != STRIA_CELLS_VERLET;
    const bool needs_motion = b->request.options->step > 0 ? may_leap(b, is_implicit) : is_implicit;
    store_list list = {0};

    build_abruptness(b);

    const state_vector old = inputs_of(b, INPUT_OLD);
    const state_vector y = inputs_of(b, INPUT_NEW);
    const state_vector rounding = find_rounding(b);
    const state_vector own_errors = find_own_errors(b, &rounding);
    const node_id root = unary(&b->graph, OP_SQRT, step_times(b, 1));
    method_stage at = stage_at(b, 0, &old);
    for (int s = 0; s < b->states; s++) {
        const time_profile profile = profile_of_equation(b, s);

        add_measure(b, &list, s, MEASURE_MOTION,
                    needs_motion ? minus(b, y.of[s], old.of[s]) : ZERO);
        add_measure(b, &list, s, MEASURE_VARIATION, profile.variation);
        add_measure(b, &list, s, MEASURE_UNSEEN, profile.unseen);
        add_measure(b, &list, s, MEASURE_ROUNDING, rounding.of[s]);
        add_measure(b, &list, s, MEASURE_OWN_ERROR, own_errors.of[s]);
        add_measure(b, &list, s, MEASURE_NOISE,
                    times(b, root, lower(b, &at, b->text->states[s].noise)));
    }
    if (is_implicit)
        add_growth(b, &list);
    finish_measures(b, &list);
}

/* 4 D / dx^2, summed over the axes. */
void plan_diffusion(plan_builder *b)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    const state_vector diffusivities = rates_of(b, 0, &old, PART_DIFFUSIVITY);
    method_stage at = stage_at(b, 0, &old);
    node_id curvature = ZERO;
    store_list list = {0};

    for (int axis = AXES - axis_count(b->request.model); axis < AXES; axis++) {
        const node_id spacing = spacing_of(b, &at, axis);

        curvature = plus(b, curvature,
                         binary(&b->graph, OP_DIVIDE, number(b, 4), times(b, spacing, spacing)));
    }
    for (int s = 0; s < b->states; s++)
        add_measure(b, &list, s, MEASURE_DIFFUSION, times(b, curvature, diffusivities.of[s]));
    finish_measures(b, &list);
}

bool may_need_positive_states(const stria_model *model)
{
    const graph *g = &model->equations.graph;

    for (const node *n = g->nodes; n < g->nodes + g->count; n++)
        if (reads(g, n->operands[0], INPUT_STATE) &&
            (n->op == OP_SQRT || n->op == OP_POW || (n->op >= OP_LOG && n->op <= OP_LOG10)))
            return true;
    return false;
}

/* Richardson's extrapolation, which gains an order. It is done in place: a cell's result needs
 * nothing but that cell's two values of the same state. */
void plan_extrapolate(plan_builder *b)
{
    const state_vector whole = inputs_of(b, INPUT_OLD);
    const state_vector halves = inputs_of(b, INPUT_NEW);
    const node_id share = number(b, error_share_of(b->request.options->method));
    const bool keeps_sign = may_need_positive_states(b->request.model);
    const node_id dither = new_dither(b);
    graph *g = &b->graph;
    field_store stores[MOST_CELL_STATES];

    for (int s = 0; s < b->states; s++) {
        const node_id y = halves.of[s];
        node_id better = incremented(b, y, times(b, share, minus(b, y, whole.of[s])), dither);

        if (keeps_sign)
            better = ternary(
                g, OP_SELECT,
                binary(g, OP_LESS, binary(g, OP_LESS, y, ZERO), binary(g, OP_LESS, better, ZERO)),
                y, better);
        stores[s] = (field_store){.value = ternary(g, OP_SELECT, mask_of(b), better, y),
                                  .field = {.kind = INPUT_NEW, .index = s}};
    }
    add_pass(b, (cell_pass){.kind = PASS_CELLS, .axis = EVERY_AXIS}, stores, b->states);
}
