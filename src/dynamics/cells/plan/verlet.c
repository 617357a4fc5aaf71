/* Verlet's method as drift, kick, drift, which evaluates the forces once a step. */
#include "dynamics/cells/plan/methods.h"

/* y <- y + length h f(y), for the momenta or else for the positions. */
static void drift_or_kick(plan_builder *b, const bool *is_momentum, bool kick, double fraction,
                          double length, state_vector *y)
{
    state_vector rates = {0};

    for (int attempt = 0; attempt < 2; attempt++) {
        method_stage at = stage_at(b, fraction, y);
        kind_set kinds = 0;

        for (int s = 0; s < b->states; s++) {
            rates.of[s] = is_momentum[s] == kick ? lower_rate(b, &at, s, PART_WHOLE) : ZERO;
            kinds |= kinds_in(b, rates.of[s]);
        }
        if (!(kinds & KIND(UNSTORED)))
            break;
        store_vectors(b, y, 1);
    }
    add_increments(b, y, step_times(b, length), &rates);
}

void plan_verlet(plan_builder *b)
{
    bool is_momentum[MOST_CELL_STATES] = {false};
    const state_vector kicks = noise_of(b);
    const state_vector old = inputs_of(b, INPUT_OLD);
    state_vector y = old;

    if (b->request.model->has_algebraic)
        refuse(b, STRIA_BAD_ARGUMENT, "verlet cannot solve the model's algebraic equations");
    find_momenta(b, is_momentum);
    drift_or_kick(b, is_momentum, false, 0, 0.5, &y);
    drift_or_kick(b, is_momentum, true, 0.5, 1, &y);
    add_increments(b, &y, ONE, &kicks);
    drift_or_kick(b, is_momentum, false, 1, 0.5, &y);
    store_step(b, &y, &old);
}
