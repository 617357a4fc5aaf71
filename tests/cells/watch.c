/* The watch on the error of a given step. */
#include "cells/suite.h"

#define HEAT "grid x = [0, 1]; state u = x < 0.5; u' = laplacian(u)"
#define HOT_WALL "grid x = [0, 1], y = [0, 1]; state u = 300; boundary u = 310; u' = laplacian(u)"
#define SPRING "network; state x = 1, v = 0; x' = v; v' = -x"
#define PHASES "network; state u = random(1); u' = sum_all(sin(u[j] - u))"

typedef struct watched_run {
    const char *text;
    stria_cells_method method;
    int64_t shape[3];
    double step, to;
} watched_run;

static cell_run *begin_watched(const watched_run *c, double step, bool unchecked)
{
    return begin_run(c->text,
                     (stria_cells_options){.shape = {c->shape[0], c->shape[1], c->shape[2]},
                                           .step = step,
                                           .method = c->method,
                                           .unchecked = unchecked});
}

void steps_that_are_too_long_are_reported(void **state)
{
    const watched_run cases[] = {
        /* Unstable: at once, barely, from rounding alone, weakly, or within bounds. */
        {HEAT, 0, {100}, 1e-3, 0.05},
        {HEAT, 0, {100}, 5.05e-5, 0.05},
        {HEAT "; noise u = 0.1", 0, {100}, 1e-4, 0.005},
        {"grid x = [0, 1]; state u = cos(pi*x); u' = laplacian(u)", 0, {2000}, 1.5e-7, 2.4e-5},
        {"grid x = [0, 1]; periodic x; state u = exp(-100*(x - 0.5)^2); u' = (u[x-1] - "
         "u[x+1])/(2*dx)",
         0,
         {400},
         2e-3,
         2},
        {PHASES, 0, {20}, 0.25, 3},
        {PHASES " + 100", 0, {20}, 0.15, 15},
        {"grid x = [0, 0.8], y = [0, 8], z = [0, 0.8]; mask random(1) < 0.6; state u = random(2); "
         "u' = laplacian(u)",
         STRIA_CELLS_ADI2,
         {8, 8, 8},
         30,
         90},
        {advection_model, 0, {200}, 0.0055, 3},
        {"grid x = [0, 1]; state u = x < 0.5; next(u) = u + dt*laplacian(u)", 0, {100}, 1e-3, 0.02},

        /* Stable, and wrong. */
        {"network; state u = cell == 77 ? 0.1 : 1; u' = 1e4*(u - u^3)", 0, {100}, 2e-3, 0.02},
        {"network; state x = 0.01, y = 0; r = 1 - x^2 - y^2; x' = 1e3*(r*x - y); y' = 1e3*(r*y + "
         "x)",
         0,
         {1},
         0.02,
         0.1},
        {HOT_WALL, STRIA_CELLS_ADI2, {32, 32}, 0.2, 1},
        {SPRING, STRIA_CELLS_IMEX1, {1}, 0.06, 60},
        {SPRING, STRIA_CELLS_VERLET, {1}, 0.25, 600},
        {"network; state y = 0; y' = t > 700.2 && t < 700.4", 0, {3}, 1, 800},
        {"grid x = [0, 1]; state u = 1; ghost u[x-] = u + (t > 1 && t < 1.01 ? 100*dx : 0); u' = "
         "laplacian(u)",
         STRIA_CELLS_ADI2,
         {100},
         0.03,
         3},
        {"network; state y = 0; y' = abs(t - 700.5 - cell) < 0.1", 0, {3}, 1, 800}};

    (void)state;
    for (const watched_run *c = cases; c < cases + COUNT_OF(cases); c++) {
        begin_case("%s", c->text);

        cell_run *run = begin_watched(c, c->step, false);

        expect_status(try_advance(run, c->to), STRIA_UNFINISHED);
        expect_message("the step is too long");

        const double suggested = run->report.suggested_step;
        expect(run->report.outcome == STRIA_OUTCOME_STEP_TOO_LONG && suggested > 0 &&
                   suggested < c->step,
               "the outcome is %d, and a step of %g is suggested", (int)run->report.outcome,
               suggested);
        if (suggested > 0 && !rig.real_gpu && !rig.sanitized)
            expect_status(try_advance(begin_watched(c, suggested, false), c->to), STRIA_OK);
    }
    end_run();
}

#define FLIGHT "network; state x = cell ? -1000 : -17.01, v = 3; x' = v; "

/* Each event lasts a step or less, and falls between two spot checks. With the suggested step, the
 * first cell's second state is right. */
void brief_events_are_seen(void **state)
{
    const struct {
        const char *text;
        stria_cells_method method;
        double wanted;
    } cases[] = {/* The steps meet these, */
                 {FLIGHT "v' = -1e5*max(0, x)", STRIA_CELLS_IMEX2, -3},
                 {FLIGHT "v' = -exp(200*x)", STRIA_CELLS_RK4, -3},
                 /* and pass over these. */
                 {FLIGHT "v' = -1e7*max(0, 1e-3 - abs(x))", STRIA_CELLS_VERLET, -3},
                 {FLIGHT "v' = -1e4*exp(-(x/1e-3)^2)", STRIA_CELLS_VERLET, -3},
                 {"network; state x = -5.603*cell, v = cell; x' = v\n"
                  "v' = 1e7*sum_all(sign(x - x[j])*max(0, 1e-3 - abs(x - x[j])))",
                  STRIA_CELLS_VERLET, 1}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const watched_run c = {cases[i].text, cases[i].method, {2}, 0.01, 7};

        begin_case("%s", c.text);

        cell_run *run = begin_watched(&c, c.step, false);
        expect_status(try_advance(run, c.to), STRIA_UNFINISHED);
        expect_message("the step is too long");
        if (rig.real_gpu || rig.sanitized)
            continue;
        run = begin_watched(&c, run->report.suggested_step, false);
        expect_status(try_advance(run, c.to), STRIA_OK);

        const double v = states_of(run)[run->cells];
        expect(fabs(v / cases[i].wanted - 1) < 0.02, "the velocity is %g", v);
    }
    end_run();
}

void good_steps_raise_no_alarm(void **state)
{
    const watched_run cases[] = {
        {HEAT, 0, {100}, 4.9e-5, 0.05},
        {"grid x = [0, 1], y = [0, 1]; state u = random(1); u' = laplacian(u)",
         STRIA_CELLS_EULER,
         {32, 32},
         2e-4,
         0.05},
        {"grid x = [0, 1]; state u = 0; boundary u[x-] = sin(10*t); u' = laplacian(u)",
         STRIA_CELLS_IMEX1,
         {20},
         1e-3,
         20},
        {HOT_WALL, STRIA_CELLS_ADI2, {32, 32}, 2e-3, 1},
        {SPRING, 0, {1}, 0.02, 200},
        {PHASES " + 100", 0, {20}, 0.05, 15},
        {"network; state u = 1; u' = -u", STRIA_CELLS_IMEX1, {1}, 0.1, 100},
        {"network; state u = 0; u' = (mod(t, 1) < 0.5) - u", 0, {1}, 0.01, 30},
        {"network; state u = 1; next(u) = u + dt*u", 0, {1}, 0.1, 100},
        {"network; state u = 1; next(u) = 1.1*u + dt", 0, {1}, 0.1, 100},
        {FLIGHT "v' = -30*exp(-(x/0.3)^2)", 0, {2}, 0.01, 7},
        {"network; state u = 1; u' = u - u^3; noise u = 0.3", 0, {100}, 0.01, 10},
        {ornstein_uhlenbeck_model, 0, {100}, 0.05, 50},
        {brusselator_model, 0, {12, 12}, 0.01, 8}};

    (void)state;
    for (const watched_run *c = cases; c < cases + COUNT_OF(cases); c++) {
        begin_case("%s", c->text);
        expect_status(try_advance(begin_watched(c, c->step, false), c->to), STRIA_OK);
    }
    end_run();
}

/* The runs are audited: the first is wrong, the second has noise, and the third halts at leaps. */
void the_watch_changes_no_bit(void **state)
{
    const watched_run cases[] = {{HOT_WALL, STRIA_CELLS_ADI2, {32, 32}, 0.2, 1.1},
                                 {HEAT "; noise u = 0.1", 0, {100}, 4e-5, 0.02},
                                 {FLIGHT "v' = -3e3*max(0, x)", STRIA_CELLS_RK4, {2}, 0.01, 7}};

    (void)state;
    for (const watched_run *c = cases; c < cases + COUNT_OF(cases); c++) {
        begin_case("%s", c->text);

        cell_run *run = begin_watched(c, c->step, true);
        expect_status(try_advance(run, c->to), STRIA_OK);

        const double *wanted = states_of(run);
        run = begin_watched(c, c->step, false);
        expect_status(try_advance(run, c->to), c == cases ? STRIA_UNFINISHED : STRIA_OK);
        expect(run->report.time == c->to &&
                   largest_difference(states_of(run), wanted, run->cells) == 0,
               "the states differ");
    }
    end_run();
}

/* The first step is right, and the instability grows from rounding. */
void many_short_calls_are_watched_too(void **state)
{
    const watched_run c = {
        "grid x = [0, 1]; state u = cos(pi*x); u' = laplacian(u)", 0, {50000}, 1e-9, 0};
    int64_t steps = 0;

    (void)state;
    begin_case("calls of three steps");

    cell_run *run = begin_watched(&c, c.step, false);
    while (steps < 60 && try_step_to(run, steps += 3) == STRIA_OK)
        continue;
    expect(steps > 3 && run->report.outcome == STRIA_OUTCOME_STEP_TOO_LONG,
           "the outcome is %d after %d steps", (int)run->report.outcome, (int)steps);
    end_run();
}

/* Near the limit of stability, the first step turns rough data over instead of smoothing them. */
void an_error_that_fades_is_forgiven(void **state)
{
    const watched_run c = {"grid x = [0, 1]; state u = random(1); u' = laplacian(u)",
                           STRIA_CELLS_EULER,
                           {100},
                           4.5e-5,
                           0};

    (void)state;
    begin_case("one step, and then many");

    cell_run *run = begin_watched(&c, c.step, false);
    expect_status(try_step_to(run, 1), STRIA_UNFINISHED);
    for (int64_t steps = 30; steps <= 300; steps += 10)
        expect_status(try_step_to(run, steps), STRIA_OK);
    end_run();
}
