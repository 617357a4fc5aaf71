/* Steps that are chosen to meet a tolerance. */
#include "cells/suite.h"

#include <stdio.h>

typedef struct known_answer {
    const char *text;
    int64_t cells;
    double to, wanted, limit; /* the first state has that value in every cell */
} known_answer;

static void expect_answers(const known_answer *cases, int count)
{
    for (const known_answer *c = cases; c < cases + count; c++) {
        begin_case("%s", c->text);

        cell_run *run = begin_run(c->text, (stria_cells_options){.shape = {c->cells}});
        expect_status(try_advance(run, c->to), STRIA_OK);
        expect(run->report.time == c->to, "it ended at %.17g", run->report.time);
        expect_below("the error", distance_from(run, c->wanted), c->limit);
    }
    end_run();
}

/* The mode decays at the rate of the second difference, and of the local term. */
void adaptive_steps_meet_their_tolerance(void **state)
{
    enum { CELLS = 12 };
    const double rate = 1 + 0.1 * pow(2 * CELLS * sin(M_PI / (2 * CELLS)), 2);
    double wanted[CELLS];

    (void)state;
    for (int i = 0; i < CELLS; i++)
        wanted[i] = exp(-rate) * cos(M_PI * (i + 0.5) / CELLS);
    for (int method = STRIA_CELLS_EULER; stria_cells_method_name(method); method++)
        for (int c = 0; method != STRIA_CELLS_VERLET && c < (rig.real_gpu ? 1 : 3); c++) {
            const double rtol = c == 1 ? 1e-7 : 1e-4;

            begin_case("%s at %g", stria_cells_method_name(method), rtol);

            cell_run *run =
                begin_run("grid x = [0, 1]; state u = cos(pi*x); u' = 0.1*laplacian(u) - u",
                          (stria_cells_options){.shape = {CELLS},
                                                .method = method,
                                                .rtol = rtol,
                                                .type = c == 2 ? STRIA_FLOAT : STRIA_DOUBLE});
            expect_status(try_advance(run, 1), STRIA_OK);
            expect_below("the error", largest_difference(states_of(run), wanted, CELLS), 10 * rtol);
        }
    end_run();
}

void adaptive_steps_miss_no_switch(void **state)
{
    const known_answer cases[] = {
        {"network; state y = 0; y' = mod(t, 24) < 0.5 ? 2 : 0", 1, 240, 10, 1e-4},
        {"network; state y = 0; y' = abs(t - 300 - 10*cell) < 0.1 ? 5 : 0", 3, 500, 1, 1e-4},
        {"network; state y = 0; y' = exp(-((t - 50.3)/0.02)^2)/(0.02*sqrt(pi))", 1, 500, 1, 1e-4},
        {"network; state y = 0; y' = 1e-3/(1e-6 + (t - 30 - 20*cell)^2)", 3, 100, M_PI, 1e-4},
        {"network; state y = 0; y' = (t/50*(2 - t/50))^63", 1, 100, 11.099494, 1e-3},
        {"network; state y = 0; y' = max(0, sin(2*pi*t))", 1, 20, 20 / M_PI, 2e-3 / M_PI},
        {"network; state u = 0; u' = (t < 3600 ? 0 : 100) - u", 1, 3601, 100 * (1 - exp(-1)), 1e-3},
        {"network; state u = 0, i = 0; u' = i; 0 = (t < 1 ? 0 : 5) - u - i", 1, 3,
         5 * (1 - exp(-2)), 1e-4},
        {"grid x = [0, 1]; state u = 0; ghost u[x-] = u + (t > 5 && t < 5.01 ? 100*dx : 0); u' = "
         "laplacian(u)",
         20, 9, 1, 1e-4},
        {"network; state u = cell; u' = sum_all(t > 50 && t < 51 ? 20*(u[j] - u) : 0)", 2, 500, 0.5,
         1e-5},
        {"network; state y = 0, x = -100; x' = 1; y' = abs(x) < 0.5", 1, 1000, 1, 1e-4},
        {"network; state v = 1, x = -10; x' = v; v' = x > 0 && x < 1 ? -100*x : 0", 1, 30, -1,
         1e-4},
        {"network; state v = 1, x = -100; x' = v; v' = 200*x*exp(-100*x^2)", 1, 200, -1, 1e-4},
        {"network; state y = 0, x = cell; x' = 1\n"
         "y' = exp(-((mod(x, 10) - 5)/0.01)^2)/(0.01*sqrt(pi))",
         2, 30, 3, 1e-4},
        {"network; state c = 0, m = 100; r = m > 0 ? 7 : 0; m' = -r; c' = r - 0.1*c", 1, 20,
         70 * (exp(10.0 / 7) - 1) * exp(-2), 1e-3},
        {"network; state u = 1; u' = u > 0 ? -1 - u*log(u)/1e9 : -2", 1, 2, -2, 1e-4},
        {"network; state u = 0; u' = sqrt(1 - t)", 1, 1, 2.0 / 3, 1e-5}};

    (void)state;
    expect_answers(cases, COUNT_OF(cases));
}

/* The bounds of these rates over a step are far wider than their ranges. Each state is 1/4. */
void a_smooth_forcing_takes_few_adaptive_steps(void **state)
{
    const char *const texts[] = {
        "network; state u = 0; k = 1e6*exp(-3000/(300 + t + 50*cell)); u' = k*(1 - u) - 3*k*u",
        "network; state u = 0; k = 100*exp(sin(t/3)); u' = k*(1 - u) - 3*k*u",
        "network; state u = 0; u' = 1e3*(t*(1 - u)/(1 + t) - 3*t*u/(1 + t))"};

    (void)state;
    for (int i = 0; i < COUNT_OF(texts); i++) {
        begin_case("%s", texts[i]);

        cell_run *run = begin_run(texts[i], (stria_cells_options){.shape = {3}});
        expect_status(try_advance(run, 100), STRIA_OK);
        expect_below("the error", distance_from(run, 0.25), 1e-6);
        expect_below("the steps", (double)run->report.steps, 2000);
    }
    end_run();
}

void adaptive_steps_pass_through_nothing(void **state)
{
#define CROSSING "network; state y = 0, x = -300; x' = 1; y' = "
#define PASSING "network; state y = 0, x = -300*cell; x' = cell; d = x[j] - x; y' = "
#define TURNING "network; state y = 0, x = -4999.5, v = 100; x' = v; v' = -1; y' = "
    const known_answer cases[] = {
        {CROSSING "((x/100 + 4)/3*exp(1 - (x/100 + 4)/3))^1e4", 1, 1000, 3 * sqrt(2 * M_PI), 1e-3},
        {CROSSING "(sin(10*x)/(10*x))^4", 1, 1000, M_PI / 15, 1e-4},
        {CROSSING "floor(x) == 7", 1, 1000, 1, 1e-4},
        {CROSSING "max(0, 1 - abs(x))", 1, 1000, 1, 1e-4},
        {CROSSING "abs(x + 1) - 2*abs(x) + abs(x - 1)", 1, 1000, 2, 1e-4},
        {PASSING "sum_all(exp(-100*d^2))", 2, 1000, 0.1 * sqrt(M_PI), 1e-4},
        {PASSING "sum_all(abs(d) < 0.5)", 2, 1000, 1, 1e-3},
        {PASSING "sum_all(max(0, 1 - d^2))", 2, 1000, 4.0 / 3, 1e-3},
        {PASSING "exp(-100*sum_all(d)^2)", 2, 1000, 0.1 * sqrt(M_PI), 1e-4},
        {PASSING "sum_all(exp(-100*(mod(d + 50, 100) - 50)^2))", 2, 350, 0.35 * sqrt(M_PI), 1e-4},
        {"grid x = [0, 2]; periodic x; state y = 0, u = -300*(x > 1); u' = x > 1\n"
         "y' = exp(-100*(u[x+1] - u)^2)",
         2, 1000, 0.1 * sqrt(M_PI), 1e-4},
        {TURNING "exp(-(x/0.01)^2)", 1, 200, 0.02 * sqrt(M_PI), 1e-4},
        {TURNING "x > 0", 1, 200, 2, 1e-3}};
#undef CROSSING
#undef PASSING
#undef TURNING

    (void)state;
    expect_answers(cases, COUNT_OF(cases));
}

void adaptive_steps_follow_growth_and_small_states(void **state)
{
    const known_answer cases[] = {
        {"network; state u = cell == 77 ? 0.1 : 1; u' = 1e9*(u - u^3)", 100, 1, 1, 1e-6},
        {"network; state u = cell ? 1e-20 : 1; u' = u*(1 - u)", 2, 100, 1, 1e-6},
        {"network; state c = 0; c' = 1.5 - 2*c + 1/(1 + (1/c)^2.5)", 1, 30, 1, 1e-5},
        {"grid x = [0, 1]; state c = x < 0.8; c' = laplacian(c) + 17/(1 + (0.5/c)^4) - 16*c", 100,
         10, 1, 1e-5},
        {"network; state u = 0; u' = 1e9*(u - u^3)", 1, 1e3, 0, 1e-300},
        {"network; state u = cell ? 1e-20 : 1, w = 0; u' = w; 0 = w - 1e3*u*(1 - u)", 2, 1, 1,
         1e-6},
        {"network; state x = 1e-12, v = 0; x' = v; v' = -x", 1, 20, 1e-12 * cos(20), 1e-16},
        {"network; state x = 0, v = 0; x' = v; v' = 1e-15*sin(t) - x", 1, 20,
         0.5e-15 * (sin(20) - 20 * cos(20)), 1e-17},
        {"network; state u = 1; u' = -u/(1e-9 + u)", 1, 100, 0, 1e-8},
        {"grid x = [0, 1]; state u = 1 + x; u' = laplacian(u) - u/(1e-9 + u)", 4, 100, 0, 1e-8},
        {"network; state u = 1; u' = (t - 10)*u", 1, 20, 1, 1e-2},
        {"grid x = [0, 1]; state u = 1, v = 0; u' = (t - 10)*u - v + laplacian(u)\n"
         "v' = (t - 10)*v + u + laplacian(v)",
         4, 20, cos(20), 1e-2},
        {"grid x = [0, 1]; state u = abs(x - 0.5) < 0.1; u' = laplacian(u^1.5)", 20, 2, 0.2, 1e-5}};

    (void)state;
    expect_answers(cases, COUNT_OF(cases));
}

/* Hertz's force is NaN out of contact. A ball that bounces keeps its energy. */
void a_contact_force_is_seen_before_it_acts(void **state)
{
#define BALL "network; state x = 1, v = 0; x' = v; v' = -10 + "
    static const char *const texts[] = {BALL "(x < 0 ? 1e5*(-x)^1.5 : 0)",
                                        BALL "sum_all(x < 0 ? -1e5*x*sqrt(-x) : 0)"};
#undef BALL

    (void)state;
    for (int c = 0; c < COUNT_OF(texts); c++) {
        begin_case("%s", texts[c]);

        cell_run *run = begin_run(texts[c], (stria_cells_options){.shape = {2}});
        expect_status(try_advance(run, 5), STRIA_OK);

        const double *y = states_of(run);
        expect_below("the energy's error", fabs(10 * y[0] + y[2] * y[2] / 2 - 10), 0.01);
    }
    end_run();
}

/* Two atoms meet head on, and exchange their velocities. */
void a_repulsive_core_is_not_passed_through(void **state)
{
    static const char *const forces[] = {"48/r2^7 - 24/r2^4", "r2 < 1.26 ? 48/r2^7 - 24/r2^4 : 0",
                                         "sqrt(r2)^-14"};
    char text[256];

    (void)state;
    for (int c = 0; c < 8 * COUNT_OF(forces); c++) {
        const double distance = 10 * pow(1.7, c % 8);

        (void)snprintf(text, sizeof text,
                       "network; state v = cell, x = -%g*cell; x' = v; r2 = (x - x[j])^2\n"
                       "v' = sum_all((x - x[j])*(%s))",
                       distance, forces[c / 8]);
        begin_case("%s", text);

        cell_run *run = begin_run(text, (stria_cells_options){.shape = {2}});
        expect_status(try_advance(run, 2 * distance), STRIA_OK);
        expect_below("the velocity's error", fabs(states_of(run)[0] - 1), 1e-3);
    }
    end_run();
}

/* The first state starts at zero, and stays far below the default atol. */
void a_small_state_is_resolved_beside_large_ones(void **state)
{
    const known_answer cases[] = {
        {"network; state c = 0, T = 300; T' = 0; c' = 1e-13*sin(t)*T/300 - c", 1, 20,
         0.5e-13 * (sin(20) - cos(20)), 1e-16},
        {"grid x = [0, 1]; state c = 0, T = 300; boundary c = t > 5 ? 1e-12 : 0\n"
         "T' = 0; c' = laplacian(c)",
         1, 5.25, 1e-12 * (1 - exp(-1)), 1e-15}};

    (void)state;
    expect_answers(cases, COUNT_OF(cases));

    begin_case("states that hold only rounding errors");

    cell_run *run = begin_run("grid x = [0, 1]; state w = 0, v = 0, u = x; boundary u = x\n"
                              "w' = v; u' = v; v' = laplacian(u)",
                              (stria_cells_options){.shape = {100}});
    expect_status(try_advance(run, 1), STRIA_OK);
    expect_below("the steps", (double)run->report.steps, 200);
    end_run();
}

/* The saturation constants are far below the default atol. */
void a_saturating_rate_stops_at_zero(void **state)
{
    const known_answer cases[] = {
        {"network; state u = 1 + cell/10; u' = (t > 4 ? 2 : 0.5) - u/(1e-12 + u)", 4, 5, 1, 1e-5},
        {"network; state x = 0.01, s = 1; r = x*s/(1e-30 + s); x' = r; s' = -r", 1, 10, 1.01, 1e-6},
        {"grid x = [0, 1]; state u = x; u' = 0.01*laplacian(u) - u/(1e-20 + u)", 8, 5, 0, 1e-10}};

    (void)state;
    expect_answers(cases, COUNT_OF(cases));
}

void a_state_under_a_root_stops_at_zero(void **state)
{
    const known_answer cases[] = {
        {"network; state g = 0, h = 1; h' = -sqrt(h); g' = sqrt(h)", 1, 10, 1, 1e-5},
        {"network; state g = 0, h = 1; r = (h/2)^0.2; h' = -r; g' = r", 1, 10, 1, 1e-5},
        {"grid x = [0, 1]; state u = x < 0.3; u' = 0.01*laplacian(u) - sqrt(u)", 20, 3, 0, 1e-9},
        {"grid x = [0, 1]; state c = 0, q = 0; boundary c[x-] = 1; r = 5*(c^0.7 - q)\n"
         "c' = (c[x-1] - c)/dx - r; q' = r",
         20, 10, 1, 1e-5}};

    (void)state;
    expect_answers(cases, COUNT_OF(cases));

    begin_case("a rate that leads on below zero");

    cell_run *run =
        begin_run("network; state h = 1; h' = -1 - sqrt(h)", (stria_cells_options){.shape = {1}});
    expect_status(try_advance(run, 1), STRIA_UNFINISHED);
    expect_message("may have a negative argument");
    expect_below("the time's error", fabs(run->report.time - 2 * (1 - M_LN2)), 1e-4);
    end_run();
}

/* Cell 1 is tiny beside cell 0, which hardly changes. */
void a_small_cell_is_resolved_beside_large_ones(void **state)
{
    const known_answer cases[] = {
        {"network; state u = cell ? 1 : 1e6, v = 0; w = cell ? 10 : 0.01; u' = w*v; v' = -w*u", 2,
         5, cos(50), 1e-3},
        {"network; state u = cell ? 1 : 1e9; u' = 1e-20*sum_all(u[j] - u) - cell*u", 2, 5, exp(-5),
         1e-3},
        {"network; state u = 1; u' = cell*(t - 10)*u", 2, 20, 1, 1e-2}};

    (void)state;
    for (const known_answer *c = cases; c < cases + COUNT_OF(cases); c++) {
        begin_case("%s", c->text);

        cell_run *run = begin_run(c->text, (stria_cells_options){.shape = {c->cells}});
        expect_status(try_advance(run, c->to), STRIA_OK);
        expect_below("the relative error", fabs(states_of(run)[1] / c->wanted - 1), c->limit);
    }
    end_run();
}

/* The mode grows only with diffusion, and starts far within the tolerance. */
void a_turing_pattern_grows_from_a_faint_seed(void **state)
{
    const double k2 = 2 - 2 * cos(M_PI / 2);
    const double a = 0.8 - 0.1 * k2;
    const double d = -1 - 2 * k2;
    const double rate = (a + d) / 2 + sqrt((a - d) * (a - d) / 4 - 1.8);
    char text[512];

    (void)state;
    (void)snprintf(text, sizeof text,
                   "grid x = [0, 2]; seed = 1e-8*sign(1 - x)\n"
                   "state u = 1 + seed, v = 0.9 + %.17g*seed\n"
                   "u' = 0.1 - u + u^2*v + 0.1*laplacian(u); v' = 0.9 - u^2*v + 2*laplacian(v)",
                   rate - a);

    cell_run *run = begin_run(text, (stria_cells_options){.shape = {2}});
    expect_status(try_advance(run, log(1e4) / rate), STRIA_OK);
    expect_below("the amplitude's error", fabs(states_of(run)[0] - 1.0001), 2e-6);
    end_run();
}

/* The run rests on a drifting equilibrium, until that gives way to a cycle of radius 1/2. A given
 * step that would damp the cycle is refused. */
void an_oscillation_sets_in_after_a_slow_passage(void **state)
{
    const char *text = "network; state q = 0, x = 1, y = 1, u = 0; u' = 1e3*(y - 1 - u)\n"
                       "g = 0.25*tanh(t/100 - 8); a = x - 1 - t/1000; r = sqrt(a^2 + u^2)\n"
                       "x' = (g - r^2)*a - u; y' = a + (g - r^2)*u; q' = r - q";

    (void)state;
    begin_case("adaptive steps");

    cell_run *run =
        begin_run(text, (stria_cells_options){.shape = {1}, .type = STRIA_FLOAT, .rtol = 1e-3});
    expect_status(try_advance(run, 1150), STRIA_OK);
    expect_below("the radius's error", distance_from(run, 0.5), 0.01);

    begin_case("a given step");
    run = begin_run("network; state a = 1, b = 1, c = 1; a' = 20/(1 + c^(4 + t/250)) - a\n"
                    "b' = a - b; c' = b - c",
                    (stria_cells_options){.shape = {1}, .step = 1});
    expect_status(try_advance(run, 2000), STRIA_UNFINISHED);
    expect_message("the step is too long");
    end_run();
}

/* Explicit diffusion would take 15,000. */
void stiff_diffusion_takes_few_adaptive_steps(void **state)
{
    (void)state;
    begin_case("a hot wall");

    cell_run *run =
        begin_run("grid x = [0, 1], y = [0, 1]; state u = 0; boundary u = 1; u' = laplacian(u)",
                  (stria_cells_options){.shape = {64, 64}});
    expect_status(try_advance(run, 2), STRIA_OK);
    expect_below("the error", distance_from(run, 1), 1e-5);
    expect_below("the steps", (double)(run->report.steps + run->report.rejected), 500);
    end_run();
}

static cell_run *begin_waves(stria_cells_options options)
{
    return begin_run("grid x = [0, 1]; mask x < 0.9; state u = sin(5*x), w = 0\n"
                     "u' = 0.1*laplacian(u) - w + (t > 0.4); 0 = w^3 + w - u",
                     options);
}

/* Through the calls by which a run is saved. */
static cell_run *restart(const cell_run *run)
{
    stria_cells_options options = {.size = sizeof options};
    const stria_matrix anchor =
        stria_col_major(new_doubles(2 * run->cells), run->cells, 2, run->cells);
    const double *states = states_of(run);
    double times[2] = {0};
    double step = 0;
    int64_t steps = 0;

    expect_status(stria_cells_get_options(run->stepper, &options), STRIA_OK);
    expect_status(stria_cells_get_clock(run->stepper, &times[0], &steps), STRIA_OK);
    expect_status(stria_cells_get_anchor(run->stepper, &times[1], &step, 0, anchor), STRIA_OK);

    cell_run *next = begin_waves(options);
    set_fields(next, STRIA_SYMBOL_STATE, states, 2);
    expect_status(stria_cells_set_clock(next->stepper, times[0], steps), STRIA_OK);
    expect_status(stria_cells_set_anchor(next->stepper, times[1], step, 0, anchor), STRIA_OK);
    return next;
}

void adaptive_runs_do_not_depend_on_their_calls(void **state)
{
    static const double ends[] = {0, 1e-9, 0.3, 0.3000001, 0.4, 0.77};

    (void)state;
    for (stria_type type = STRIA_FLOAT; type <= STRIA_DOUBLE; type++) {
        const stria_cells_options options = {.shape = {40}, .type = type};

        begin_case("%s", type_name(type));

        cell_run *run = begin_waves(options);
        expect_status(try_advance(run, 3), STRIA_OK);

        const double *wanted = states_of(run);
        run = begin_waves(options);
        for (int i = 0; i < COUNT_OF(ends); i++) {
            expect_status(try_advance(run, ends[i]), STRIA_OK);
            run = i % 2 ? run : restart(run);
        }
        expect_status(stria_cells_advance_by(run->stepper, 2, INFINITY, NULL, &run->report),
                      STRIA_OK);
        expect(run->report.steps == 2, "it took %d steps", (int)run->report.steps);
        run = restart(run);
        expect_status(try_advance(run, 3), STRIA_OK);
        expect(largest_difference(states_of(run), wanted, 80) == 0, "the states differ");
    }
    end_run();
}

void adaptive_runs_that_cannot_finish_say_why(void **state)
{
    static const struct {
        const char *text;
        stria_outcome outcome;
    } cases[] = {
        {"network; state u = cell; u' = u^2", STRIA_OUTCOME_STEP_TOO_SMALL},
        {"network; state u = cell; u' = explicit(-sign(u))", STRIA_OUTCOME_TOO_MANY_STEPS}};

    (void)state;
    for (int c = 0; c < COUNT_OF(cases); c++) {
        begin_case("%s", cases[c].text);

        cell_run *run = begin_run(cases[c].text, (stria_cells_options){.shape = {2}});
        expect_status(try_advance(run, 2), STRIA_UNFINISHED);
        expect_message("u (line 1) in cell 1");
        expect(run->report.outcome == cases[c].outcome, "the outcome is %d",
               (int)run->report.outcome);
        expect_below("the time's error", fabs(run->report.time - 1), 1e-4);
    }
    end_run();
}
