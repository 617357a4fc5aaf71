/* What the Jacobian J of a cell's local terms tells of a step that ends at the new states. */
#include "dynamics/cells/plan/methods.h"

#include "dynamics/model/growth.h"

#include <float.h>

/* The radians of a mode that an extrapolated step of order 1 or 2 may take. It then damps the mode
 * by about as much as the least growth in a step that counts. */
#define MOST_RADIANS(order) ((order) > 1 ? 0.5 : 0.1)
#define LEAST_GROWTH(is_single) ((is_single) ? 1e-3 : 1e-4)

/* h J by rows, or NULL after a fault. */
static node_id *step_jacobian(plan_builder *b)
{
    const int n = b->states;
    const state_vector z = inputs_of(b, INPUT_UNKNOWN);
    const state_vector y = inputs_of(b, INPUT_NEW);
    method_stage at = stage_at(b, 1, &z);
    node_id *entries = lasting_zeros(b, (size_t)n * n, sizeof *entries);

    for (int i = 0; entries && i < n; i++) {
        const node_id rate = lower_rate(b, &at, b->equation_of[i],
                                        is_algebraic_state(b, i) ? PART_WHOLE : PART_LOCAL);
        bool is_read[MOST_CELL_STATES] = {false};

        find_inputs(b, &b->graph, rate, INPUT_UNKNOWN, is_read, n);
        for (int j = 0; j < n; j++) {
            const node_id slope = is_read[j] ? slope_of(b, rate, j, ZERO) : ZERO;

            entries[i * n + j] = times(b, step_times(b, 1), with_values(b, slope, y.of));
        }
    }
    return entries;
}

node_id find_damping(plan_builder *b)
{
    const bool is_single = b->request.options->type == STRIA_FLOAT;
    const state_vector old = inputs_of(b, INPUT_OLD);
    state_vector motions = inputs_of(b, INPUT_NEW);
    bool is_algebraic[MOST_CELL_STATES];
    const linearization local = {b->states, is_algebraic, motions.of, step_jacobian(b), is_single};

    if (!local.jacobian)
        return ZERO;
    for (int s = 0; s < b->states; s++) {
        is_algebraic[s] = is_algebraic_state(b, s);
        motions.of[s] = minus(b, motions.of[s], old.of[s]);
    }
    return times(b, number(b, 1 / MOST_RADIANS(order_of(b->request.options->method))),
                 find_growing_modes(&b->graph, &local, number(b, LEAST_GROWTH(is_single))));
}

/* A rate such as T - 300 jumps whenever T moves by one rounding. If steps were refused for that, T
 * would be rounded only the other way, and never move. */
state_vector find_rounding(plan_builder *b)
{
    const stria_cells_options *options = b->request.options;
    const int n = b->states;
    const node_id *slopes =
        options->type == STRIA_FLOAT && options->step == 0 ? step_jacobian(b) : NULL;
    graph *g = &b->graph;
    state_vector rounding = {0};

    for (int i = 0; slopes && i < n; i++) {
        const node_id inertia =
            plus(b, is_algebraic_state(b, i) ? ZERO : ONE, unary(g, OP_ABS, slopes[i * n + i]));
        node_id pull = ZERO;

        for (int j = 0; j < n; j++)
            if (j != i)
                pull =
                    plus(b, pull,
                         unary(g, OP_ABS, times(b, slopes[i * n + j], own_input(g, INPUT_NEW, j))));
        if (pull != ZERO)
            rounding.of[i] = times(b, number(b, FLT_EPSILON),
                                   unary(g, OP_IF_FINITE, binary(g, OP_DIVIDE, pull, inertia)));
    }
    return rounding;
}
