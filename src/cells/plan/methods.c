/* The methods, each written once as arithmetic on values. U is the old state and h the step. */
#include "cells/plan/builder.h"
#include "model/derivative.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 4 };

/* Y_i = U + h sum_j (coupled[i][j] E(Y_(j-1)) + local[i][j] I(Y_j)), with Y_(-1) = U. The last row
 * is the new state. Without a diagonal in `local`, E is the whole rate. */
typedef struct runge_kutta {
    int rows;
    double coupled[MOST_ROWS][MOST_ROWS], local[MOST_ROWS][MOST_ROWS];
} runge_kutta;

/* Ascher, Ruuth and Spiteri's gamma and delta, and Hundsdorfer and Verwer's theta. */
#define ARS_GAMMA (1 - M_SQRT1_2)
#define ARS_DELTA (1 - 1 / (2 * ARS_GAMMA))
#define HV_THETA (0.5 + 0.28867513459481288)

static const runge_kutta tableaus[] = {
    [STRIA_CELLS_EULER] = {.rows = 1, .coupled = {{1}}},
    [STRIA_CELLS_HEUN] = {.rows = 2, .coupled = {{1}, {0.5, 0.5}}},
    [STRIA_CELLS_RK4] =
        {.rows = 4, .coupled = {{0.5}, {0, 0.5}, {0, 0, 1}, {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6}}},
    [STRIA_CELLS_IMEX1] = {.rows = 1, .coupled = {{1}}, .local = {{1}}},
    [STRIA_CELLS_IMEX2] = {.rows = 2,
                           .coupled = {{ARS_GAMMA}, {ARS_DELTA, 1 - ARS_DELTA}},
                           .local = {{ARS_GAMMA}, {1 - ARS_GAMMA, ARS_GAMMA}}},
};

/* A value for each state. */
typedef struct state_vector {
    node_id of[MOST_CELL_STATES];
} state_vector;

static node_id number(builder *b, double x)
{
    return constant_node(&b->graph, x);
}

static node_id step_times(builder *b, double fraction)
{
    return times(b, number(b, fraction), own_input(&b->graph, INPUT_STEP, 0));
}

static state_vector inputs_of(builder *b, input_kind kind)
{
    state_vector v = {0};

    for (int s = 0; s < b->states; s++)
        v.of[s] = own_input(&b->graph, kind, s);
    return v;
}

static stage stage_at(builder *b, double fraction, const state_vector *y)
{
    return (stage){.time = plus(b, own_input(&b->graph, INPUT_TIME, 0), step_times(b, fraction)),
                   .values = y->of};
}

/* The rates of the states that have them, and ZERO for the others. */
static state_vector rates_of(builder *b, double fraction, const state_vector *y, rate_part part)
{
    stage at = stage_at(b, fraction, y);
    state_vector rates = {0};

    for (int s = 0; s < b->states; s++)
        if (!is_algebraic_state(b, s))
            rates.of[s] = lower_rate(b, &at, s, part);
    return rates;
}

/* y <- y + factor x */
static void add_scaled(builder *b, state_vector *y, node_id factor, const state_vector *x)
{
    for (int s = 0; s < b->states; s++)
        y->of[s] = plus(b, y->of[s], times(b, factor, x->of[s]));
}

/* g(t, U) dW. With g held at the start of the step, every method follows Ito's rule. */
static state_vector noise_of(builder *b)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    const node_id root = unary(&b->graph, OP_SQRT, step_times(b, 1));
    stage at = stage_at(b, 0, &old);
    state_vector kicks = {0};

    for (int s = 0, count = 0; s < b->states; s++)
        if (b->text->states[s].noise != ZERO)
            kicks.of[s] = times(b, times(b, root, lower(b, &at, b->text->states[s].noise)),
                                own_input(&b->graph, INPUT_NOISE, count++));
    return kicks;
}

/* Solves z = base + gamma h I(z) with the algebraic equations, from the guess `y`, into `y`. */
static void solve_stage(builder *b, double fraction, double gamma, const state_vector *base,
                        state_vector *y)
{
    const state_vector z = inputs_of(b, INPUT_UNKNOWN);
    stage at = stage_at(b, fraction, &z);
    implicit_equation all[MOST_CELL_STATES];

    for (int s = 0; s < b->states; s++) {
        if (is_algebraic_state(b, s)) {
            all[s] = (implicit_equation){lower_rate(b, &at, b->equation_of[s], PART_WHOLE), NO_NODE,
                                         y->of[s]};
            continue;
        }

        const node_id rate = gamma != 0 ? lower_rate(b, &at, s, PART_LOCAL) : ZERO;
        const node_id gain = times(b, step_times(b, gamma), rate);
        all[s] = (implicit_equation){minus(b, minus(b, z.of[s], base->of[s]), gain),
                                     plus(b, base->of[s], gain), y->of[s]};
    }
    solve_equations(b, all, y->of);
}

static void add_checked_pass(builder *b, const store *stores, int count)
{
    finish_sums(b);
    if (count)
        add_pass(b, (pass){.kind = PASS_CELLS, .is_checked = true, .axis = EVERY_AXIS}, stores,
                 count);
}

/* Ends a pass, after which each value of the vectors is a field or the same in all cells. */
static void store_vectors(builder *b, state_vector *vectors, int count)
{
    store *stores = lasting_zeros(b, (size_t)count * b->states, sizeof *stores);
    int stored = 0;

    for (int i = 0; stores && i < count * b->states; i++) {
        node_id *value = &vectors[i / b->states].of[i % b->states];

        if (is_field(b, *value) || is_uniform(b, *value))
            continue;
        stores[stored] = (store){*value, new_work_field(b), ZERO};
        *value = input_node(&b->graph, stores[stored++].field);
    }
    add_checked_pass(b, stores, stored);
}

/* Ends a pass that stores as new states those values that are known and are not there yet. Returns
 * how many they are. */
static int store_states(builder *b, state_vector *y)
{
    store stores[MOST_CELL_STATES];
    int count = 0;

    for (int s = 0; s < b->states; s++) {
        const input field = {.kind = INPUT_NEW, .index = s};
        const node_id stored = input_node(&b->graph, field);

        if (y->of[s] == stored || reads(&b->graph, y->of[s], INPUT_UNKNOWN))
            continue;
        stores[count++] = (store){y->of[s], field, own_input(&b->graph, INPUT_OLD, s)};
        y->of[s] = stored;
    }
    add_checked_pass(b, stores, count);
    return count;
}

static double abscissa(const runge_kutta *m, int row)
{
    double sum = 0;

    for (int j = 0; j <= row; j++)
        sum += m->coupled[row][j];
    return row == m->rows - 1 ? 1 : sum;
}

/* Each stage adds its share to the sums of all later rows, so no rate is stored. */
static void plan_runge_kutta(builder *b, const runge_kutta *m)
{
    const double gamma = m->local[0][0];
    const state_vector kicks = noise_of(b);
    state_vector y = inputs_of(b, INPUT_OLD);
    state_vector sums[MOST_ROWS];

    for (int i = 0; i < m->rows; i++) {
        sums[i] = y;
        for (int s = 0; s < b->states; s++)
            sums[i].of[s] = is_algebraic_state(b, s) ? ZERO : y.of[s];
        add_scaled(b, &sums[i], number(b, abscissa(m, i)), &kicks);
    }
    for (int j = 0; j < m->rows; j++) {
        const state_vector rates =
            rates_of(b, j ? abscissa(m, j - 1) : 0, &y, gamma != 0 ? PART_COUPLED : PART_WHOLE);

        for (int i = j; i < m->rows; i++)
            add_scaled(b, &sums[i], step_times(b, m->coupled[i][j]), &rates);
        solve_stage(b, abscissa(m, j), gamma, &sums[j], &y);
        if (j == m->rows - 1)
            break;

        /* gamma h I(Y) is what the solve added, which is free of a stiff rate's rounding. */
        for (int s = 0; s < b->states; s++)
            sums[j].of[s] = is_algebraic_state(b, s) || y.of[s] == sums[j].of[s]
                                ? ZERO
                                : minus(b, y.of[s], sums[j].of[s]);
        for (int i = j + 1; gamma != 0 && i < m->rows; i++)
            add_scaled(b, &sums[i], number(b, m->local[i][j] / gamma), &sums[j]);
        sums[j] = y;
        store_vectors(b, sums + j, m->rows - j);
        y = sums[j];
    }
    store_states(b, &y);
}

/* y <- y + length h f(y), for the momenta or else for the positions. */
static void drift_or_kick(builder *b, const bool *is_momentum, bool kick, double fraction,
                          double length, state_vector *y)
{
    state_vector rates = {0};

    for (int attempt = 0; attempt < 2; attempt++) {
        stage at = stage_at(b, fraction, y);
        unsigned kinds = 0;

        for (int s = 0; s < b->states; s++) {
            rates.of[s] = is_momentum[s] == kick ? lower_rate(b, &at, s, PART_WHOLE) : ZERO;
            kinds |= kinds_in(b, rates.of[s]);
        }
        if (!(kinds & KIND(UNSTORED)))
            break;
        store_vectors(b, y, 1);
    }
    add_scaled(b, y, step_times(b, length), &rates);
}

static void plan_verlet(builder *b)
{
    bool is_momentum[MOST_CELL_STATES] = {false};
    const state_vector kicks = noise_of(b);
    state_vector y = inputs_of(b, INPUT_OLD);

    if (b->request.model->has_algebraic)
        refuse(b, STRIA_BAD_ARGUMENT, "verlet cannot solve the model's algebraic equations");
    find_momenta(b, is_momentum);
    drift_or_kick(b, is_momentum, false, 0, 0.5, &y);
    drift_or_kick(b, is_momentum, true, 0.5, 1, &y);
    add_scaled(b, &y, ONE, &kicks);
    drift_or_kick(b, is_momentum, false, 1, 0.5, &y);
    store_states(b, &y);
}

/* change <- (1 - weight d^2/dx^2)^-1 change along one axis. The bands are the slopes of the same
 * second difference as the rate has, so they follow every wall and the mask. */
static void diffuse_along(builder *b, int state, int axis, node_id weight, input change)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    stage at = stage_at(b, 0, &old);
    const node_id term = curvature_of(b, &at, state, axis);
    store bands[3];
    unsigned kinds = kinds_in(b, mask_of(b));

    for (int i = 0; i < 3; i++) {
        input neighbour = {.kind = INPUT_OLD, .index = state};

        neighbour.offset.along[axis] = (short)(i - 1);
        bands[i] = (store){times(b, weight, derivative_of(&b->graph, term, neighbour)),
                           new_work_field(b), i == 1 ? ONE : ZERO};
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
    add_pass(b,
             (pass){.kind = PASS_CELLS, .is_checked = !shared, .axis = shared ? axis : EVERY_AXIS},
             bands, 3);
    add_line_pass(b, axis, shared, bands, change);
}

/* Douglas's corrections of y + change: one for each axis, and last one for the local terms, which
 * solves z = y + change + theta h (I(z) - I(y)). `y` is at that fraction of the step. */
static void correct(builder *b, double theta, double fraction, const state_vector *diffusivities,
                    state_vector change, state_vector *y)
{
    const state_vector local = rates_of(b, fraction, y, PART_LOCAL);
    const node_id weight = step_times(b, theta);
    store stores[MOST_CELL_STATES];
    int count = 0;

    for (int s = 0; s < b->states; s++)
        if (diffusivities->of[s] != ZERO) {
            stores[count] = (store){change.of[s], new_work_field(b), ZERO};
            change.of[s] = input_node(&b->graph, stores[count++].field);
        }
    add_checked_pass(b, stores, count);
    for (int s = 0; s < b->states; s++)
        for (int axis = AXES - axis_count(b->request.model);
             diffusivities->of[s] != ZERO && axis < AXES; axis++)
            diffuse_along(b, s, axis, times(b, weight, diffusivities->of[s]),
                          b->graph.nodes[change.of[s]].source);
    add_scaled(b, &change, minus(b, ZERO, weight), &local);
    add_scaled(b, &change, ONE, y);
    solve_stage(b, 1, theta, &change, y);
}

/* How much more diffusion U would have with the walls' values of the step's end. */
static state_vector wall_gains(builder *b, const state_vector *diffusivities)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    stage start = stage_at(b, 0, &old);
    stage end = stage_at(b, 1, &old);
    state_vector gains = {0};

    for (int s = 0; s < b->states; s++)
        for (int axis = AXES - axis_count(b->request.model); axis < AXES; axis++) {
            const node_id before = curvature_of(b, &start, s, axis);
            const node_id after = curvature_of(b, &end, s, axis);

            if (after != before)
                gains.of[s] =
                    plus(b, gains.of[s], times(b, diffusivities->of[s], minus(b, after, before)));
        }
    return gains;
}

/* Douglas's scheme corrects an Euler step. Hundsdorfer and Verwer's goes on to correct the
 * trapezoidal rule, with that result for its far end. */
static void plan_alternating(builder *b, bool second_order)
{
    const double theta = second_order ? HV_THETA : 1;
    state_vector y = inputs_of(b, INPUT_OLD);
    const state_vector diffusivities = rates_of(b, 0, &y, PART_DIFFUSIVITY);
    state_vector rates = rates_of(b, 0, &y, PART_WHOLE);
    state_vector change = noise_of(b);
    state_vector trapezoid = change;

    if (!memcmp(&diffusivities, &(state_vector){0}, sizeof diffusivities))
        refuse(b, STRIA_BAD_ARGUMENT,
               "alternating directions need a term D*laplacian(u) in the rate of some state u");

    const state_vector gains = wall_gains(b, &diffusivities);
    add_scaled(b, &change, step_times(b, 1), &rates);
    add_scaled(b, &change, step_times(b, theta), &gains);
    add_scaled(b, &trapezoid, step_times(b, 0.5), &rates);
    add_scaled(b, &trapezoid, ONE, &y);
    correct(b, theta, 0, &diffusivities, change, &y);
    if (second_order) {
        store_vectors(b, &y, 1);
        rates = rates_of(b, 1, &y, PART_WHOLE);
        add_scaled(b, &trapezoid, number(b, -1), &y);
        add_scaled(b, &trapezoid, step_times(b, 0.5), &rates);
        correct(b, theta, 1, &diffusivities, trapezoid, &y);
    }
    store_states(b, &y);
}

/* Takes away the equations that read what is not stored, or an unknown of one that does. Returns
 * whether any is left. */
static bool keep_ready(builder *b, const state_vector *y, implicit_equation *all)
{
    bool any = false;

    for (int s = 0; s < b->states; s++) {
        bool held[MOST_CELL_STATES] = {false};

        if (all[s].residual == NO_NODE)
            continue;

        bool waits = kinds_in(b, all[s].residual) & KIND(UNSTORED);
        find_inputs(b, &b->graph, all[s].residual, INPUT_UNKNOWN, held, b->states);
        for (int j = 0; j < b->states; j++)
            waits |=
                held[j] && all[j].residual == NO_NODE && reads(&b->graph, y->of[j], INPUT_UNKNOWN);
        any = !waits;
        if (waits) {
            all[s].residual = NO_NODE;
            s = -1;
        }
    }
    return any;
}

/* Finds the new values that can be had without another pass. Returns whether there were any. */
static bool apply_rules(builder *b, state_vector *y)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    stage end = stage_at(b, 1, y);
    stage start = stage_at(b, 0, &old);
    implicit_equation all[MOST_CELL_STATES];

    start.next = &end;
    for (int s = 0; s < b->states; s++) {
        all[s] = (implicit_equation){NO_NODE, NO_NODE, old.of[s]};
        if (!reads(&b->graph, y->of[s], INPUT_UNKNOWN))
            continue;
        if (is_algebraic_state(b, s)) {
            all[s].residual = lower_rate(b, &end, b->equation_of[s], PART_WHOLE);
        } else {
            all[s].formula = lower_rate(b, &start, s, PART_WHOLE);
            all[s].residual = minus(b, y->of[s], all[s].formula);
        }
    }

    const bool any = keep_ready(b, y, all);
    solve_equations(b, all, y->of);
    return any;
}

static void plan_rules(builder *b)
{
    state_vector y = inputs_of(b, INPUT_UNKNOWN);

    while (is_sound(b) && (apply_rules(b, &y) || store_states(b, &y)))
        continue;
    for (int s = 0; s < b->states; s++)
        if (reads(&b->graph, y.of[s], INPUT_UNKNOWN))
            refuse(b, STRIA_BAD_ARGUMENT,
                   "next(%s) waits for a rule that depends on its own result in other cells, but "
                   "rules are solved only within a cell",
                   name_of_state(b, s));
}

static void plan_step(builder *b)
{
    const stria_cells_method method = b->request.options->method;

    if (method == STRIA_CELLS_RULES)
        plan_rules(b);
    else if (method == STRIA_CELLS_VERLET)
        plan_verlet(b);
    else if (method == STRIA_CELLS_ADI1 || method == STRIA_CELLS_ADI2)
        plan_alternating(b, method == STRIA_CELLS_ADI2);
    else
        plan_runge_kutta(b, &tableaus[method]);
}

static void plan_start(builder *b)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    stage at = stage_at(b, 0, &old);
    store stores[MOST_CELL_STATES + 1];
    int count = 0;

    for (int s = 0; s < b->states; s++)
        if (!b->request.is_set[s])
            stores[count++] = (store){.value = lower(b, &at, b->text->states[s].initial),
                                      .field = {.kind = INPUT_OLD, .index = s}};
    if (mask_of(b) != ONE) {
        const input field = b->graph.nodes[mask_of(b)].source;
        stores[count++] =
            (store){combine(b, OP_SELECT, lower(b, &at, b->text->mask), ONE, ZERO), field, ZERO};
    }
    if (count)
        add_pass(b, (pass){.kind = PASS_CELLS, .axis = EVERY_AXIS}, stores, count);
}

/* A state that is within the tolerance stays as it is, so that a restart changes no bit. */
static void plan_settle(builder *b)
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
    static void (*const planners[PLAN_COUNT])(builder *) = {
        [PLAN_START] = plan_start, [PLAN_SETTLE] = plan_settle, [PLAN_STEP] = plan_step};
    builder b = {.request = *request,
                 .text = &request->model->equations,
                 .states = state_count(request->model),
                 .plan = made};

    *made = (plan){0};
    graph_start(&b.graph);
    check_depth(&b);
    match_equations(&b);
    if (is_sound(&b))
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
