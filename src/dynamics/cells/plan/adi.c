/* Implicit diffusion by alternating directions. */
#include "dynamics/cells/plan/methods.h"

#include "dynamics/model/derivative.h"

#include <string.h>

/* 1/2 + sqrt(3)/6, with which the second-order scheme is stable in three dimensions, if the axes'
 * operators commute. */
#define HV_THETA 0.78867513459481288

/* change <- (1 - weight d^2/dx^2)^-1 change along one axis. The bands are the slopes of the same
 * second difference as the rate has, so they follow every wall and the mask. */
static void diffuse_along(plan_builder *b, int state, int axis, node_id weight, input change)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    method_stage at = stage_at(b, 0, &old);
    const node_id term = curvature_of(b, &at, state, axis);
    field_store bands[3];
    kind_set kinds = kinds_in(b, mask_of(b));

    for (int i = 0; i < 3; i++) {
        input neighbour = {.kind = INPUT_OLD, .index = state};

        neighbour.offset.along[axis] = (short)(i - 1);
        bands[i] = (field_store){times(b, weight, derivative_of(&b->graph, term, neighbour)),
                                 new_work_field(b),
                                 i == 1 ? ONE : ZERO,
                                 {.state = state}};
    }

    /* What is read beyond a wall is the cell itself. */
    for (int i = 0; i < 3; i += 2)
        bands[1].value = plus(b, bands[1].value,
                              combine(b, OP_SELECT, beyond(b, axis, i - 1), bands[i].value, ZERO));
    for (int i = 0; i < 3; i++) {
        bands[i].value = minus(b, bands[i].outside, bands[i].value);
        kinds |= kinds_in(b, bands[i].value);
    }

    const bool shared = !(kinds & ~(UNIFORM_KINDS | KIND(BEYOND)));
    add_pass(
        b,
        (cell_pass){.kind = PASS_CELLS, .is_checked = !shared, .axis = shared ? axis : EVERY_AXIS},
        bands, 3);
    add_line_pass(b, axis, shared, bands, change);
}

/* Adds what moving the walls across an axis to the step's end does to the diffusion of U. That must
 * come just before this axis's solve: another's would smooth it away in the corners. */
static node_id with_moved_boundaries(plan_builder *b, int state, int axis, node_id weight,
                                     node_id change)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    method_stage start = stage_at(b, 0, &old);
    method_stage end = stage_at(b, 1, &old);
    const node_id before = curvature_of(b, &start, state, axis);
    const node_id after = curvature_of(b, &end, state, axis);

    if (after == before)
        return change;

    const field_store sum = {plus(b, change, times(b, weight, minus(b, after, before))),
                             new_work_field(b),
                             ZERO,
                             {.state = state}};
    add_checked_pass(b, &sum, 1);
    return input_node(&b->graph, sum.field);
}

/* Douglas's corrections of y + change: one for each axis, and last one for the local terms, which
 * solves z = y + change + theta h (I(z) - I(y)). `y` is at that fraction of the step: 0 or 1. */
static void correct(plan_builder *b, double theta, double fraction,
                    const state_vector *diffusivities, state_vector change, state_vector *y)
{
    const state_vector before = rates_of(b, fraction, y, PART_SOURCE);
    const state_vector after = rates_of(b, 1, y, PART_SOURCE);
    state_vector local = rates_of(b, fraction, y, PART_LOCAL);
    const node_id weight = step_times(b, theta);
    field_store stores[MOST_CELL_STATES];
    int count = 0;

    /* A source's change in time goes through the solves, which make it suit the walls. */
    for (int s = 0; s < b->states; s++) {
        const node_id gain =
            after.of[s] == before.of[s] ? ZERO : minus(b, after.of[s], before.of[s]);

        change.of[s] = plus(b, change.of[s], times(b, weight, gain));
        local.of[s] = plus(b, local.of[s], gain);
    }
    for (int s = 0; s < b->states; s++)
        if (diffusivities->of[s] != ZERO) {
            stores[count] = (field_store){change.of[s], new_work_field(b), ZERO, {.state = s}};
            change.of[s] = input_node(&b->graph, stores[count++].field);
        }
    add_checked_pass(b, stores, count);
    for (int s = 0; s < b->states; s++) {
        const node_id spread = times(b, weight, diffusivities->of[s]);

        for (int axis = AXES - axis_count(b->request.model); spread != ZERO && axis < AXES;
             axis++) {
            if (fraction == 0)
                change.of[s] = with_moved_boundaries(b, s, axis, spread, change.of[s]);
            diffuse_along(b, s, axis, spread, b->graph.nodes[change.of[s]].source);
        }
    }
    add_scaled(b, &change, minus(b, ZERO, weight), &local);

    state_vector base = *y;
    add_increments(b, &base, ONE, &change);
    solve_stage(b, 1, theta, &base, y);
}

/* Douglas's scheme corrects an Euler step. Hundsdorfer and Verwer's goes on to correct the
 * trapezoidal rule, with that result for its far end. */
void plan_adi(plan_builder *b, int order)
{
    const bool second_order = order == 2;
    const double theta = second_order ? HV_THETA : 1;
    const state_vector old = inputs_of(b, INPUT_OLD);
    state_vector y = old;
    const state_vector diffusivities = rates_of(b, 0, &y, PART_DIFFUSIVITY);
    state_vector rates = rates_of(b, 0, &y, PART_WHOLE);
    state_vector change = noise_of(b);
    state_vector half_change = change;
    state_vector trapezoid = y;

    if (!memcmp(&diffusivities, &(state_vector){0}, sizeof diffusivities))
        refuse(b, STRIA_BAD_ARGUMENT,
               "alternating directions need a term D*laplacian(u) in the rate of some state u");
    add_scaled(b, &change, step_times(b, 1), &rates);
    add_scaled(b, &half_change, step_times(b, 0.5), &rates);
    add_increments(b, &trapezoid, ONE, &half_change);
    correct(b, theta, 0, &diffusivities, change, &y);
    if (second_order) {
        store_vectors(b, &y, 1);
        rates = rates_of(b, 1, &y, PART_WHOLE);
        add_scaled(b, &trapezoid, number(b, -1), &y);
        add_scaled(b, &trapezoid, step_times(b, 0.5), &rates);
        correct(b, theta, 1, &diffusivities, trapezoid, &y);
    }
    store_step(b, &y, &old);
}
