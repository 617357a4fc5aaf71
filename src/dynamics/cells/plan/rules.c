/* A model's own update rules, in as few passes as their stages allow. */
#include "dynamics/cells/plan/methods.h"

/* Whether an equation reads what is not stored, or an unknown whose own equation has to wait. */
static bool must_wait(plan_builder *b, const state_vector *y, const implicit_equation *all,
                      int state)
{
    bool held[MOST_CELL_STATES] = {false};
    bool waits = reads(&b->graph, all[state].residual, INPUT_UNSTORED);

    find_inputs(b, &b->graph, all[state].residual, INPUT_UNKNOWN, held, b->states);
    for (int j = 0; j < b->states; j++)
        waits |= held[j] && all[j].residual == NO_NODE && reads(&b->graph, y->of[j], INPUT_UNKNOWN);
    return waits;
}

/* Takes away the equations that must wait, and returns whether any is left. */
static bool keep_ready(plan_builder *b, const state_vector *y, implicit_equation *all)
{
    bool any = false;

    for (bool changed = true; changed;) {
        changed = any = false;
        for (int s = 0; s < b->states; s++) {
            if (all[s].residual != NO_NODE && must_wait(b, y, all, s)) {
                all[s].residual = NO_NODE;
                changed = true;
            }
            any |= all[s].residual != NO_NODE;
        }
    }
    return any;
}

/* Finds the new values that can be had without another pass. Returns whether there were any. */
static bool apply_rules(plan_builder *b, state_vector *y)
{
    const state_vector old = inputs_of(b, INPUT_OLD);
    method_stage end = stage_at(b, 1, y);
    method_stage start = stage_at(b, 0, &old);
    implicit_equation all[MOST_CELL_STATES];

    start.next = &end;
    for (int s = 0; s < b->states; s++) {
        all[s] = (implicit_equation){NO_NODE, NO_NODE, old.of[s], ZERO};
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

void plan_rules(plan_builder *b)
{
    state_vector y = inputs_of(b, INPUT_UNKNOWN);

    while (is_valid(b) && (apply_rules(b, &y) || store_states(b, &y)))
        continue;
    for (int s = 0; s < b->states; s++)
        if (reads(&b->graph, y.of[s], INPUT_UNKNOWN))
            refuse(b, STRIA_BAD_ARGUMENT,
                   "next(%s) waits for a rule that depends on its own result in other cells, but "
                   "rules are solved only within a cell",
                   name_of_state(b, s));
}
