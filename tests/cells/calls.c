/* The calls: failures, snapshots, restarts, the caller's arrays, and mistakes. */
#include "cells/suite.h"

static const char ripples[] =
    "grid x = [0, 1], y = [0, 1]; param k = 1\n"
    "state u = sin(5*x*y), v = k*y, w = 0\n"
    "u' = 1e-4*laplacian(u) - u^3 + w*sin(t); v' = k*u - v; 0 = w^3 + w - v\n"
    "noise u = 0.1";
static const stria_cells_options ripple_options = {
    .shape = {90, 101}, .step = 0.01, .start = 0.3, .seed = 5};

static double time_of(int64_t steps)
{
    return ripple_options.start + (double)steps * ripple_options.step;
}

static stria_status advance(cell_run *run, double to, const stria_cells_output *output)
{
    return stria_cells_advance(run->stepper, to, output, &run->report);
}

static void expect_same_bits(const cell_run *run, const double *wanted)
{
    expect(largest_difference(states_of(run), wanted, run->cells * run->states) == 0,
           "the states differ");
}

/* Two cells fail in the second stage of step 38, well inside a batch of steps. */
static cell_run *begin_doomed_run(void)
{
    cell_run *run = begin_run(
        "grid x = [0, 6], y = [1, 2]; param doom = 99; state u = x*y\n"
        "u' = 1e-5*laplacian(u) + (t > doom ? log(-1) : 1)",
        (stria_cells_options){.shape = {60, 500}, .step = 0.01, .method = STRIA_CELLS_HEUN});
    double *doom = new_doubles(run->cells);

    for (int64_t i = 0; i < run->cells; i++)
        doom[i] = i == 7 * 500 + 124 || i == 27500 ? 0.375 : 99;
    set_fields(run, STRIA_SYMBOL_PARAMETER, doom, 1);
    return run;
}

void a_failed_cell_is_named_and_the_last_good_step_kept(void **state)
{
    (void)state;
    begin_case("two doomed cells");

    cell_run *run = begin_doomed_run();
    step_to(run, 37);

    const double *wanted = states_of(run);
    const stria_cells_report *report = &run->report;
    run = begin_doomed_run();
    expect_status(try_step_to(run, 100), STRIA_UNFINISHED);
    expect_message("u (line 2) in cell 3624 (x = 0.75, y = 1.249) became NaN or infinite in the "
                   "step from t = 0.37");
    expect_message(
        "A shorter step may help: try a step of 0.001, or for diffusion the method adi2");
    expect(report->outcome == STRIA_OUTCOME_NON_FINITE && report->steps == 37 &&
               report->time == 0.37,
           "it stopped after %d steps", (int)report->steps);
    expect(report->failed_cell == 3624 && report->failed_index[0] == 7 &&
               report->failed_index[1] == 124,
           "cell %d failed", (int)report->failed_cell);
    expect_same_bits(run, wanted);
    set_parameter(run, "doom", 99);
    step_to(run, 100);
    expect(report->steps == 63 && report->failed_cell == -1, "it did not go on");
    end_run();
}

void each_kind_of_failure_has_its_outcome(void **state)
{
    static const struct {
        const char *text, *message;
        stria_outcome outcome;
        double kept;
    } cases[] = {
        {"network; state u = 1/(cell - 150); u' = 0",
         "u (line 1) in cell 150 is NaN or infinite at the start", STRIA_OUTCOME_NON_FINITE,
         -1 / 150.0},
        {"network; state u = 3; 0 = u^2 + (cell < 150 ? -1 : 1)", "cannot satisfy its algebraic",
         STRIA_OUTCOME_INCONSISTENT, 3},
        {"network; state u = 3; 0 = (cell - 150)*u - 1", "cannot satisfy its algebraic",
         STRIA_OUTCOME_INCONSISTENT, 3},
        {"network; state u = 3; next(u) = cell == 150 && t > 1 ? u + next(u)^2 : u + 1",
         "did not converge", STRIA_OUTCOME_NO_CONVERGENCE, 5},
        {"network; state u = 3; next(u) = u + sqrt(149 - cell)*sin(next(u))/99", "became NaN",
         STRIA_OUTCOME_NON_FINITE, 3},
    };

    (void)state;
    for (int c = 0; c < COUNT_OF(cases); c++) {
        begin_case("%s", cases[c].text);

        cell_run *run = begin_run(cases[c].text, (stria_cells_options){.shape = {200}, .step = 1});
        expect_status(try_step_to(run, 5), STRIA_UNFINISHED);
        expect_message(cases[c].message);
        expect(run->report.outcome == cases[c].outcome && run->report.failed_cell == 150,
               "cell %d has the outcome %d", (int)run->report.failed_cell,
               (int)run->report.outcome);
        expect(states_of(run)[0] == cases[c].kept, "cell 0 has %g", states_of(run)[0]);
    }
    end_run();
}

/* The two states are solved for together, so both become NaN. */
void the_state_that_is_not_finite_is_named(void **state)
{
    (void)state;
    for (int adapts = 0; adapts < 2; adapts++) {
        begin_case("%s steps", adapts ? "adaptive" : "given");

        cell_run *run =
            begin_run("network\nstate u = 1, v = 1\nu' = v - u^3\nv' = u - v*sqrt(0.55 - t)",
                      (stria_cells_options){.shape = {3}, .step = adapts ? 0 : 0.1});
        expect_status(try_advance(run, 1), STRIA_UNFINISHED);
        expect_message("v (line 4) in cell 0 became NaN");
        expect(run->report.failed_state == 1, "state %d is blamed", (int)run->report.failed_state);
    }
    end_run();
}

typedef struct album {
    int count, refused; /* the number of the snapshot that cancels, counting from 1 */
    int64_t steps[8];
    double *values[8];
} album;

static int keep_snapshot(void *data, int64_t steps, double time, stria_matrix values)
{
    album *a = data;

    expect_below("the time's error", fabs(time - time_of(steps)), 1e-15);
    a->steps[a->count] = steps;
    a->values[a->count++] =
        memcpy(new_doubles(values.rows * values.cols), values.data, (size_t)bytes_in(values));
    return a->count == a->refused;
}

void snapshots_change_no_step(void **state)
{
    static const int64_t chosen[] = {2, 0};
    album a = {0};
    const stria_cells_output output = {sizeof output, 4, chosen, 2, keep_snapshot, &a};

    (void)state;
    begin_case("every fourth step, in three calls");

    cell_run *run = begin_run(ripples, ripple_options);
    expect_status(advance(run, time_of(4), &output), STRIA_OK);
    expect_status(advance(run, time_of(6), &output), STRIA_OK);
    expect_status(advance(run, time_of(17), &output), STRIA_OK);
    expect(a.count == 5 && run->report.snapshots == 3, "%d snapshots", a.count);
    run = begin_run(ripples, ripple_options);
    for (int64_t i = 0; i < a.count; i++) {
        const int64_t n = run->cells;

        expect_status(advance(run, time_of(4 * i), NULL), STRIA_OK);

        const double *y = states_of(run);
        expect(a.steps[i] == 4 * i && largest_difference(a.values[i], y + 2 * n, n) == 0 &&
                   largest_difference(a.values[i] + n, y, n) == 0,
               "snapshot %d differs", (int)i);
    }
    end_run();
}

static int cancel(void *data, const char *stage, double fraction)
{
    (void)data, (void)stage;
    return fraction < 1;
}

void a_cancelled_run_goes_on(void **state)
{
    album a = {.refused = 2};
    const stria_cells_output output = {
        .size = sizeof output, .every = 3, .receive = keep_snapshot, .data = &a};
    stria_options options = rig.options;

    (void)state;
    begin_case("by the progress callback, and by a snapshot's");

    cell_run *run = begin_run(ripples, ripple_options);
    expect_status(advance(run, time_of(20), NULL), STRIA_OK);

    const double *wanted = states_of(run);
    run = begin_run(ripples, ripple_options);
    options.progress = cancel;
    use_options(options);
    expect_status(advance(run, time_of(20), &output), STRIA_CANCELLED);
    use_options(rig.options);
    expect_status(advance(run, time_of(20), &output), STRIA_CANCELLED);
    expect(run->report.outcome == STRIA_OUTCOME_INTERRUPTED && run->report.time < time_of(20),
           "it reached the end");
    expect_status(advance(run, time_of(20), &output), STRIA_OK);
    for (int i = 0; i < 7; i++)
        expect(a.count == 7 && a.steps[i] == INT64_C(3) * i, "a snapshot was lost or repeated");
    expect_same_bits(run, wanted);
    end_run();
}

/* The callback comes within the first step, whose slices add up to the rank of each cell. */
void a_long_sum_over_pairs_can_be_cancelled(void **state)
{
    const int64_t n = rig.real_gpu ? 400000 : 20000;
    stria_options options = rig.options;

    (void)state;
    begin_case("%d cells", (int)n);

    cell_run *run = begin_run("network; state u = cell; next(u) = sum_all(u[j] < u)",
                              (stria_cells_options){.shape = {n}, .step = 1});
    const double *before = states_of(run);
    options.progress = cancel;
    use_options(options);
    expect_status(try_step_to(run, 1), STRIA_CANCELLED);
    use_options(rig.options);
    expect(run->report.steps == 0, "the step was finished");
    expect_same_bits(run, before);
    if (!rig.sanitized) {
        step_to(run, 1);
        expect_same_bits(run, before);
    }
    end_run();
}

void a_saved_run_goes_on_to_the_same_bits(void **state)
{
    double time = 0;
    int64_t steps = 0;

    (void)state;
    begin_case("split after 7 steps");

    cell_run *run = begin_run(ripples, ripple_options);
    expect_status(advance(run, 0.37, NULL), STRIA_OK);
    expect_status(stria_cells_get_clock(run->stepper, &time, &steps), STRIA_OK);

    const double *saved = states_of(run);
    expect_status(advance(run, 0.4567, NULL), STRIA_OK);
    expect(steps == 7 && run->report.steps == 9 && run->report.time == 0.4567,
           "the clock is wrong");

    const double *wanted = states_of(run);
    run = begin_run(ripples, ripple_options);
    set_fields(run, STRIA_SYMBOL_STATE, saved, 3);
    expect_status(stria_cells_set_clock(run->stepper, time, steps), STRIA_OK);
    expect_status(advance(run, 0.4567, NULL), STRIA_OK);
    expect_same_bits(run, wanted);

    run = begin_run("state u = 0; next(u) = u + dt",
                    (stria_cells_options){.shape = {1}, .step = 0.5});
    expect_status(advance(run, 1.125, NULL), STRIA_OK);
    expect_status(advance(run, 2.125, NULL), STRIA_OK);
    expect(run->report.steps == 2 && states_of(run)[0] == 2.125, "a short step went astray");
    end_run();
}

/* Whole numbers, which every type holds. */
static view counting(stria_type type, int64_t rows, int64_t cols, int first, int step)
{
    const view a = packed(new_doubles(rows * cols), type, rows, cols);

    for (int64_t k = 0; k < rows * cols; k++) {
        const int64_t x = first + k / rows * 1000 + k % rows * step;

        if (is_single(type))
            ((float *)a.data)[k] = (float)x;
        else
            ((double *)a.data)[k] = (double)x;
    }
    return a;
}

static void expect_values(const cell_run *run, stria_symbol_kind kind, int64_t first, view wanted)
{
    const array got =
        make_array("got", counting(wanted.type, wanted.rows, wanted.cols, -5, 0), random_layout());

    expect_status(stria_cells_get(run->stepper, kind, first, got.given), STRIA_OK);
    expect_holds(&got, wanted);
}

void values_may_lie_anywhere(void **state)
{
    (void)state;
    for (int c = 0; c < 24; c++) {
        const stria_type type = c % 2 ? STRIA_FLOAT : STRIA_DOUBLE;
        const int varies = c / 4 % 2;

        begin_case("case %d", c);

        cell_run *run = begin_run(
            "network; param p = 1, q = 2; state a = p + 7, b = 0, c = 0; a' = 0; b' = 0; c' = 0",
            (stria_cells_options){
                .shape = {300}, .step = 1, .type = c / 2 % 2 ? STRIA_FLOAT : STRIA_DOUBLE});
        expect_values(run, STRIA_SYMBOL_STATE, 0, counting(type, 300, 1, 8, 0));
        for (int kind = STRIA_SYMBOL_STATE; kind <= STRIA_SYMBOL_PARAMETER; kind++) {
            const array given =
                make_array("given", counting(type, varies ? 300 : 1, 2, 3, 1), random_layout());

            expect_status(stria_cells_set(run->stepper, kind, 1 - kind, given.given), STRIA_OK);
            expect_values(run, kind, 1 - kind, counting(type, 300, 2, 3, varies));
        }
        expect(stria_cells_varies(run->stepper, 1) == varies, "q is taken wrongly");

        /* The initial value follows its parameter until the first step. */
        step_to(run, 1);
        set_parameter(run, "p", 100);
        expect_values(run, STRIA_SYMBOL_STATE, 0, counting(type, 300, 1, 10, varies));
    }
    end_run();
}

static stria_cells_report report_on_rows(stria_cells_method method, int64_t count, bool unchecked)
{
    cell_run *run = begin_run(brusselator_model, (stria_cells_options){.shape = {count, 64},
                                                                       .step = 1e-6,
                                                                       .method = method,
                                                                       .unchecked = unchecked});

    step_to(run, 1);
    return run->report;
}

void memory_is_a_few_copies_of_the_states(void **state)
{
    static const double copies[] = {
        [STRIA_CELLS_EULER] = 2, [STRIA_CELLS_HEUN] = 4,  [STRIA_CELLS_RK4] = 6,
        [STRIA_CELLS_IMEX1] = 2, [STRIA_CELLS_IMEX2] = 4, [STRIA_CELLS_ADI1] = 4,
        [STRIA_CELLS_ADI2] = 5};

    (void)state;
    for (int method = STRIA_CELLS_EULER; method < COUNT_OF(copies); method++) {
        begin_case("%s", stria_cells_method_name(method));

        /* The difference of two sizes leaves out the threads' workspace. */
        const stria_cells_report small = report_on_rows(method, 64, true);
        const stria_cells_report large = report_on_rows(method, 128, true);
        const double bytes = 3.0 * 8 * (double)small.cells;
        expect_below("copies", (double)(large.memory - small.memory) / bytes,
                     copies[method] + 0.01);
        expect_below("copies with the watch",
                     (double)(report_on_rows(method, 128, false).memory -
                              report_on_rows(method, 64, false).memory) /
                         bytes,
                     copies[method] + 1.1);
        expect_below("the rate's error", fabs(small.bytes_per_second * small.seconds / bytes - 2),
                     1e-9);
        expect((small.registers > 0) == rig.real_gpu, "%d registers", small.registers);
    }
    end_run();
}

void bad_options_are_named(void **state)
{
    static const char line[] = "grid x = [0, 1]; state u = 0; u' = u[x+3]";
    static const struct {
        const char *text, *message;
        stria_cells_options options;
    } cases[] = {
        {line, "gives the axis x 0 cells", {.step = 1}},
        {line, "has 2 sides, but the model has one axis", {.shape = {4, 4}, .step = 1}},
        {line, "reads 3 cells away along x, but the grid has only 2", {.shape = {2}, .step = 1}},
        {line, "step is -1", {.shape = {4}, .step = -1}},
        {"state u = 0; next(u) = u", "with update rules needs a given step", {.shape = {4}}},
        {"state u = 0; u' = 0; noise u = 1", "with noise needs a given step", {.shape = {4}}},
        {"network; state u = 0; u' = dt", "with dt needs a given step", {.shape = {4}}},
        {line, "rtol cannot be -1", {.shape = {4}, .step = 1, .rtol = -1}},
        {line, "float or double", {.shape = {4}, .step = 1, .type = STRIA_COMPLEX_FLOAT}},
        {line, "'rules' does not suit", {.shape = {4}, .step = 1, .method = STRIA_CELLS_RULES}},
        {line, "need a term D*laplacian(u)", {.shape = {4}, .step = 1, .method = STRIA_CELLS_ADI1}},
        {line,
         "the rate of 'u' holds 'u'",
         {.shape = {4}, .step = 1, .method = STRIA_CELLS_VERLET}},
        {"grid x = [0, 1]; state u = 0; u' = u[x+9][x+9]",
         "more than 16 away",
         {.shape = {40}, .step = 1}},
        {"grid x = [0, 1]; state u = 0; next(u) = next(u)[x-1]",
         "next(u) waits for a rule",
         {.shape = {4}, .step = 1}},
        {"network; state u = 0, a = 0, b = 0; u' = b; 0 = a - u; 0 = a",
         "do not determine 'b'",
         {.shape = {4}, .step = 1}},
        {"state u = 1; u' = -1; stop u < 0", "no stop condition", {.shape = {4}, .step = 1}},
    };

    (void)state;
    for (int c = 0; c < COUNT_OF(cases); c++) {
        stria_cells_options options = cases[c].options;
        stria_model *model = NULL;
        stria_cells *cells = NULL;

        begin_case("%s", cases[c].message);
        options.size = sizeof options;
        expect_status(stria_model_parse(rig.context, cases[c].text, &model), STRIA_OK);
        expect_status(stria_cells_create(rig.context, model, &options, &cells), STRIA_BAD_ARGUMENT);
        expect_message(cases[c].message);
        assert_null(cells);
        stria_model_destroy(model);
    }
}

static void expect_refusal(stria_status status, const char *part)
{
    expect_status(status, STRIA_BAD_ARGUMENT);
    expect_message(part);
}

void bad_calls_are_named_and_change_nothing(void **state)
{
    static const int64_t ends[] = {0, 1, 3, -1};
    double values[9] = {1, 2, 3, 4, 5, NAN};
    stria_edges edges = {.size = sizeof edges, .count = 2, .receivers = ends, .senders = ends};
    stria_ode *ode = NULL;

    (void)state;
    begin_case("three nodes");

    cell_run *run = begin_run("network; state u = 0; u' = sum(weight)",
                              (stria_cells_options){.shape = {3}, .step = 1});
    stria_cells *cells = run->stepper;
    expect_refusal(stria_ode_create(rig.context, run->model, 1, NULL, &ode), "coupled cells");
    expect_refusal(try_step_to(run, 1), "none have been given");
    expect_status(stria_cells_connect(cells, &edges), STRIA_OK);
    edges.senders = ends + 1;
    expect_refusal(stria_cells_connect(cells, &edges), "senders[1] is 3, but the cells are 0 to 2");
    edges = (stria_edges){sizeof edges, 1, ends + 3, ends, NULL, NULL};
    expect_refusal(stria_cells_connect(cells, &edges), "receivers[0] is -1");
    edges = (stria_edges){sizeof edges, 1, ends, ends, values + 5, NULL};
    expect_refusal(stria_cells_connect(cells, &edges), "edges.weights has nan in row 1");
    edges = (stria_edges){sizeof edges, 1, NULL, ends, NULL, (int64_t[]){0, 2, 0, 1}};
    expect_refusal(stria_cells_connect(cells, &edges), "starts[2] is less");
    expect_refusal(stria_cells_connect_dense(cells, stria_row_major(values, 2, 3, 3)), "is 2 x 3");
    expect_refusal(stria_cells_connect_dense(cells, stria_row_major(values, 3, 3, 3)),
                   "row 2, column 3");
    expect_refusal(stria_cells_set(cells, STRIA_SYMBOL_STATE, 0, stria_vector(values, 2)),
                   "2 rows");
    expect_refusal(stria_cells_set(cells, STRIA_SYMBOL_STATE, 1, stria_vector(values, 3)),
                   "1 states");
    expect_refusal(stria_cells_get(cells, STRIA_SYMBOL_STATE, 0, stria_vector(values, 1)),
                   "1 rows");
    expect_refusal(try_step_to(run, -1), "cannot step to -1");
    expect_refusal(advance(run, 1,
                           &(stria_cells_output){.size = sizeof(stria_cells_output),
                                                 .receive = keep_snapshot}),
                   "every is 0");
    step_to(run, 2);
    expect_below("the error", largest_difference(states_of(run), (double[]){2, 2, 0}, 3), 1e-15);

    run = begin_run("grid x = [0, L]; param L = 1; state u = 0; u' = 0",
                    (stria_cells_options){.shape = {3}, .step = 1, .type = STRIA_FLOAT});
    expect_refusal(
        stria_cells_set(run->stepper, STRIA_SYMBOL_PARAMETER, 0, stria_vector(values, 3)),
        "cannot vary");
    expect_refusal(
        stria_cells_set(run->stepper, STRIA_SYMBOL_STATE, 0, stria_vector((double[]){1e300}, 1)),
        "too large for float");
    set_parameter(run, "L", -2);
    expect_refusal(try_step_to(run, 1), "the axis x cannot run from 0 to -2");
    end_run();
}
