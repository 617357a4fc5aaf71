/* Explicit and IMEX Runge-Kutta methods. In an explicit one, E is the whole rate. */
#include "dynamics/cells/plan/methods.h"

#include "dynamics/common/shared/tableau.h"

/* Ascher, Ruuth and Spiteri's gamma and delta. */
#define ARS_GAMMA (1 - M_SQRT1_2)
#define ARS_DELTA (1 - 1 / (2 * ARS_GAMMA))

static const tableau heun = {
    .family = FAMILY_EXPLICIT, .stages = 2, .c = {0, 1}, .a = {{0}, {1}}, .b = {0.5, 0.5}};

static const tableau classical = {.family = FAMILY_EXPLICIT,
                                  .stages = 4,
                                  .c = {0, 0.5, 0.5, 1},
                                  .a = {{0}, {0.5}, {0, 0.5}, {0, 0, 1}},
                                  .b = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6}};

static const tableau imex_euler = {
    .family = FAMILY_IMEX, .stages = 1, .gamma = 1, .b = {1}, .implicit = {{0}, {0, 1}}};

static const tableau ars222 = {.family = FAMILY_IMEX,
                               .stages = 2,
                               .gamma = ARS_GAMMA,
                               .c = {0, ARS_GAMMA},
                               .a = {{0}, {ARS_GAMMA}},
                               .b = {ARS_DELTA, 1 - ARS_DELTA},
                               .implicit = {{0}, {0, ARS_GAMMA}, {0, 1 - ARS_GAMMA, ARS_GAMMA}}};

static const tableau *const tableaus[] = {
    [STRIA_CELLS_EULER] = &euler,   [STRIA_CELLS_HEUN] = &heun,
    [STRIA_CELLS_RK4] = &classical, [STRIA_CELLS_IMEX1] = &imex_euler,
    [STRIA_CELLS_IMEX2] = &ars222,  [STRIA_CELLS_IMEX_ADI] = &ars222};

/* Row `stages` is that of the new state. */
static double abscissa(const tableau *m, int row)
{
    return row == m->stages ? 1 : m->c[row];
}

static const double *explicit_row(const tableau *m, int row)
{
    return row == m->stages ? m->b : m->a[row];
}

/* Each stage adds its share to the sums of all later rows, so no rate is stored. */
void plan_runge_kutta(plan_builder *b)
{
    const tableau *m = tableaus[b->request.options->method];
    const bool is_imex = m->family == FAMILY_IMEX;
    const state_vector kicks = noise_of(b);
    const state_vector old = inputs_of(b, INPUT_OLD);
    state_vector y = old;
    state_vector last_stage = old;
    state_vector sums[MOST_STAGES + 1];

    for (int i = 1; i <= m->stages; i++) {
        sums[i] = y;
        for (int s = 0; s < b->states; s++)
            sums[i].of[s] = is_algebraic_state(b, s) ? ZERO : y.of[s];
        add_increments(b, &sums[i], number(b, abscissa(m, i)), &kicks);
    }
    for (int j = 1; j <= m->stages; j++) {
        const state_vector rates =
            rates_of(b, m->c[j - 1], &y, is_imex ? PART_COUPLED : PART_WHOLE);

        for (int i = j; i <= m->stages; i++)
            add_increments(b, &sums[i], step_times(b, explicit_row(m, i)[j - 1]), &rates);
        solve_stage(b, abscissa(m, j), m->gamma, &sums[j], &y);
        if (j == m->stages)
            break;

        /* gamma h I(Y) is what the solve added, which is free of a stiff rate's rounding. */
        for (int s = 0; s < b->states; s++)
            sums[j].of[s] = is_algebraic_state(b, s) || y.of[s] == sums[j].of[s]
                                ? ZERO
                                : minus(b, y.of[s], sums[j].of[s]);
        for (int i = j + 1; is_imex && i <= m->stages; i++)
            add_increments(b, &sums[i], number(b, m->implicit[i][j] / m->gamma), &sums[j]);
        sums[j] = y;
        store_vectors(b, sums + j, m->stages + 1 - j);
        y = last_stage = sums[j];
    }

    /* The last stage spares reading the old states again. But Newton's iteration may have leapt to
     * another root before it. */
    store_step(b, &y, b->system_count ? &old : &last_stage);
}
