/* The plans of a stepper. */
#include "dynamics/cells/plan/methods.h"

#include <stdlib.h>

int order_of(stria_cells_method method)
{
    if (method == STRIA_CELLS_EULER || method == STRIA_CELLS_IMEX1 || method == STRIA_CELLS_ADI1)
        return 1;
    return method == STRIA_CELLS_RK4 ? 4 : 2;
}

static void plan_step(plan_builder *b)
{
    const stria_cells_method method = b->request.options->method;

    if (method == STRIA_CELLS_RULES)
        plan_rules(b);
    else if (method == STRIA_CELLS_VERLET)
        plan_verlet(b);
    else if (method == STRIA_CELLS_ADI1 || method == STRIA_CELLS_ADI2)
        plan_adi(b, order_of(method));
    else
        plan_runge_kutta(b);
}

static void plan_adi_step(plan_builder *b)
{
    plan_adi(b, 2);
}

static void plan_rates(plan_builder *b)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    state_vector rates = rates_of(b, 0, &old, PART_WHOLE);

    store_states(b, &rates);
}

static void plan_start(plan_builder *b)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    method_stage at = stage_at(b, 0, &old);
    field_store stores[MOST_CELL_STATES + 1];
    int count = 0;

    for (int s = 0; s < b->states; s++)
        if (!b->request.is_set[s])
            stores[count++] = (field_store){.value = lower(b, &at, b->text->states[s].initial),
                                            .field = {.kind = INPUT_OLD, .index = s}};
    if (mask_of(b) != ONE) {
        const node_id size = unary(&b->graph, OP_ABS, lower(b, &at, b->text->mask));

        /* NaN is outside. */
        stores[count++] =
            (field_store){.value = binary(&b->graph, OP_LESS, ZERO, size), .field = mask_input(b)};
    }
    if (count)
        add_pass(b, (cell_pass){.kind = PASS_CELLS, .axis = EVERY_AXIS}, stores, count);
}

/* A state that is within the tolerance stays as it is, so that a restart changes no bit. */
static void plan_consistent(plan_builder *b)
{
    const stria_cells_options *options = b->request.options;
    const state_vector old = inputs_of(b, INPUT_OLD);
    graph *g = &b->graph;
    state_vector y = old;

    solve_stage(b, 0, 0, &old, &y);
    for (int s = 0; s < b->states; s++) {
        const node_id change = unary(g, OP_ABS, minus(b, y.of[s], old.of[s]));
        const node_id allowed =
            plus(b, number(b, options->atol),
                 times(b, number(b, options->rtol), unary(g, OP_ABS, old.of[s])));

        y.of[s] = ternary(g, OP_SELECT, binary(g, OP_LESS, change, allowed), old.of[s], y.of[s]);
    }
    store_states(b, &y);
}

stria_status make_plan(const plan_request *request, plan_id id, plan *made)
{
    static void (*const planners[PLAN_COUNT])(plan_builder *) = {
        [PLAN_START] = plan_start,       [PLAN_CONSISTENT] = plan_consistent,
        [PLAN_STEP] = plan_step,         [PLAN_RATES] = plan_rates,
        [PLAN_COMPARE] = plan_compare,   [PLAN_PATH] = plan_path,
        [PLAN_PROBE] = plan_probe,       [PLAN_EXTRAPOLATE] = plan_extrapolate,
        [PLAN_SATURATE] = plan_saturate, [PLAN_DIFFUSION] = plan_diffusion,
        [PLAN_ADI_STEP] = plan_adi_step, [PLAN_SCREEN] = plan_screen};
    plan_builder b = {.request = *request,
                      .text = &request->model->equations,
                      .states = state_count(request->model),
                      .plan = made};

    *made = (plan){0};
    graph_start(&b.graph);
    check_depth(&b);
    match_equations(&b);
    find_stencil_traits(&b);
    if (is_valid(&b))
        planners[id](&b);
    share_work_fields(&b);
    if (b.status == STRIA_OK && b.graph.fault)
        b.status =
            b.graph.fault == GRAPH_NO_MEMORY
                ? stria_fail(request->context, STRIA_OUT_OF_MEMORY, "out of host memory")
                : stria_fail(request->context, STRIA_UNSUPPORTED,
                             "the model is too large: a step passes %d operations", MOST_NODES);
    if (b.status != STRIA_OK)
        plan_free(made);
    for (int i = 0; i < b.scratch_count; i++)
        free(b.scratch[i]);
    free(b.scratch);
    free(b.systems);
    free(b.ends.items);
    free(b.sums[0].items);
    free(b.sums[1].items);
    graph_free(&b.graph);
    return b.status;
}
