/* Steps that would be wrong and yet finite. */
#include "cells/suite.h"

#include <stdio.h>

/* On 8^3 cells, D h/dy^2 is D h. */
static cell_run *begin_diffusion(const char *medium, double step, stria_cells_method method)
{
    char text[256];

    begin_case("%s with steps of %g by %s", medium, step, stria_cells_method_name(method));
    (void)snprintf(text, sizeof text,
                   "grid x = [0, 0.8], y = [0, 8], z = [0, 0.8]; %s\n"
                   "state v = 0, u = random(2); v' = 0*x*laplacian(v); u' = D*laplacian(u)",
                   medium);
    return begin_run(text,
                     (stria_cells_options){.shape = {8, 8, 8}, .step = step, .method = method});
}

/* Without the guard, the first two media grow without bound at the longer step. */
void alternating_directions_refuse_a_step_that_may_be_unstable(void **state)
{
    static const struct {
        const char *medium;
        double allowed, refused; /* or 0 */
    } cases[] = {{"D = 1; mask random(1) < 0.6", 1, 30},
                 {"D = random(1) < 0.6 ? 1 : 0.5", 4, 300},
                 {"D = 2; mask x < 0.4 || y < 4", 0.5, 0.51},
                 {"D = 1 + (x*y + y*z)/100", 1000, 0},
                 {"D = 1", 1e6, 0}};

    /* Each case has a dozen kernels, which a GPU must compile. */
    const int count = rig.real_gpu ? 3 : 2 * COUNT_OF(cases);

    (void)state;
    for (int c = 0; c < count; c++) {
        const stria_cells_method method = c % 2 ? STRIA_CELLS_ADI2 : STRIA_CELLS_ADI1;
        cell_run *run = begin_diffusion(cases[c / 2].medium, cases[c / 2].allowed, method);

        step_to(run, 300);
        expect_below(
            "the largest state",
            largest_difference(states_of(run) + run->cells, new_doubles(run->cells), run->cells),
            3);
        if (cases[c / 2].refused == 0)
            continue;
        run = begin_diffusion(cases[c / 2].medium, cases[c / 2].refused, method);
        expect_status(try_step_to(run, 300), STRIA_UNFINISHED);
        expect_message("need D dt/dy^2 <= 1");
        expect(run->report.outcome == STRIA_OUTCOME_STEP_TOO_LONG && run->report.steps == 0,
               "the outcome is %d after %d steps", (int)run->report.outcome,
               (int)run->report.steps);
    }
    end_run();
}

/* Body 1 leaves body 0 at 2e11 a step, and feels 1e30/r^2. A stiff drag has the cells solve a
 * system that waits for the sum. */
static cell_run *begin_flight(const char *pull, stria_type type)
{
    char text[256];

    begin_case("%s in %s", pull, type_name(type));
    (void)snprintf(text, sizeof text,
                   "network; param p = 1.5; state x = 0, y = -1e11*cell, a = 0\n"
                   "d = y[j] - y; r2 = (x[j] - x)^2 + d^2; next(x) = x; next(y) = y - 2e11*cell\n"
                   "next(a) = 1e30*sum_all(%s) - 1e-30*next(a)^3",
                   pull);
    return begin_run(text, (stria_cells_options){.shape = {2}, .step = 1, .type = type});
}

void distances_too_large_for_float_are_refused(void **state)
{
    static const char *const pulls[] = {"d/r2^1.5", "d/hypot(x - x[j], y - y[j])^3", "d*r2^-p"};

    (void)state;
    for (int c = 0; c < COUNT_OF(pulls); c++) {
        cell_run *run = begin_flight(pulls[c], STRIA_FLOAT);

        expect_status(try_step_to(run, 100), STRIA_UNFINISHED);
        expect_message("cell 1 lay too far out in the step from t = 5");
        expect(run->report.outcome == STRIA_OUTCOME_OUT_OF_RANGE, "the outcome is %d",
               (int)run->report.outcome);
        expect_below("the last pull's error", fabs(states_of(run)[5] * 81e22 / 1e30 - 1), 1e-5);
    }

    cell_run *run = begin_flight(pulls[0], STRIA_DOUBLE);
    step_to(run, 100);
    expect_below("the pull's error", fabs(states_of(run)[5] * 199e11 * 199e11 / 1e30 - 1), 1e-9);
    step_to(begin_flight("d/1e36", STRIA_FLOAT), 100);
    end_run();
}
