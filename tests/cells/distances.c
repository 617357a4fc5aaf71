/* Forces that float would lose. */
#include "cells/suite.h"

#include <stdio.h>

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
