/* Explicit and IMEX Runge-Kutta methods. */
#include "cells/plan/methods.h"

#include <math.h>

enum { MOST_ROWS = 4 };

/* Y_i = U + h sum_j (coupled[i][j] E(Y_(j-1)) + local[i][j] I(Y_j)), with Y_(-1) = U. The last row
 * is the new state. In an explicit method E is the whole rate. */
typedef struct runge_kutta {
    int rows;
    double coupled[MOST_ROWS][MOST_ROWS], local[MOST_ROWS][MOST_ROWS];
} runge_kutta;

/* Ascher, Ruuth and Spiteri's gamma and delta. */
#define ARS_GAMMA (1 - M_SQRT1_2)
#define ARS_DELTA (1 - 1 / (2 * ARS_GAMMA))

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

static double abscissa(const runge_kutta *m, int row)
{
    double sum = 0;

    for (int j = 0; j <= row; j++)
        sum += m->coupled[row][j];
    return row == m->rows - 1 ? 1 : sum;
}

/* Each stage adds its share to the sums of all later rows, so no rate is stored. */
void plan_runge_kutta(builder *b)
{
    const runge_kutta *m = &tableaus[b->request.options->method];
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
