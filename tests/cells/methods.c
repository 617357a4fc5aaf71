/* The methods' orders, the solves within a cell, and the values of expressions. */
#include "cells/suite.h"

#include <stdio.h>

static char text[1 << 16];

/* Cell 1 follows cell 0, and the lag has tan(lag / 2) = tan(1) e^-t. In cell 1, with both a local
 * and a coupled term, y = 2 + sin t; and z is y. */
static double error_with_a_one_way_edge(stria_cells_method method, int steps)
{
    static const int64_t receiver = 1;
    static const int64_t sender = 0;
    const stria_edges edge = {
        .size = sizeof edge, .count = 1, .receivers = &receiver, .senders = &sender};
    cell_run *run =
        begin_run("network; state theta = -2*cell, y = 2, z = 0\n"
                  "theta' = 1 + sum(sin(theta[j] - theta))\n"
                  "y' = (2 + sin(t))^2 - y*z + sum(cos(t) + 2 + sin(t) - z)\n"
                  "0 = z^3 + z - y^3 - y",
                  (stria_cells_options){.shape = {2}, .step = 1.0 / steps, .method = method});

    expect_status(stria_cells_connect(run->stepper, &edge), STRIA_OK);
    step_to(run, steps);

    const double *y = states_of(run);
    expect_below("the leader's error", fabs(y[0] - 1), 1e-13);
    return fabs(y[1] - (1 - 2 * atan(tan(1) * exp(-1)))) + fabs(y[3] - 2 - sin(1)) +
           fabs(y[5] - 2 - sin(1));
}

void a_one_way_edge_keeps_each_methods_order(void **state)
{
    static const int orders[] = {[STRIA_CELLS_EULER] = 1,
                                 [STRIA_CELLS_HEUN] = 2,
                                 [STRIA_CELLS_RK4] = 4,
                                 [STRIA_CELLS_IMEX1] = 1,
                                 [STRIA_CELLS_IMEX2] = 2};

    (void)state;
    for (int method = STRIA_CELLS_EULER; method < COUNT_OF(orders); method++) {
        begin_case("%s", stria_cells_method_name(method));

        const double coarse = error_with_a_one_way_edge(method, 64);
        const double fine = error_with_a_one_way_edge(method, 128);
        expect_below("the order's error", fabs(log2(coarse / fine) - orders[method]), 0.1);
    }
    end_run();
}

/* The first model's Laplacian reads half-step positions that are worked out again; the second's
 * reaches too far for that. Both have the frequency 2 sin(pi d / n) n / d. */
void verlet_is_second_order_on_a_grid(void **state)
{
    static const char *const forces[] = {"laplacian(u)", "(u[x+2] - 2*u + u[x-2])/(2*dx)^2"};

    (void)state;
    for (int d = 1; d <= 2; d++) {
        const double frequency = 2 * sin(M_PI * d / 20) * 20 / d;
        double errors[2];

        begin_case("%s", forces[d - 1]);
        (void)sprintf(text,
                      "grid x = [0, 1]; periodic x; state v = 0, u = cos(2*pi*x); u' = v; v' = %s",
                      forces[d - 1]);
        for (int level = 0; level < 2; level++) {
            const int steps = 20 << level;
            cell_run *run = begin_run(text, (stria_cells_options){.shape = {20},
                                                                  .step = 0.3 / steps,
                                                                  .method = STRIA_CELLS_VERLET});

            step_to(run, steps);
            errors[level] = fabs(states_of(run)[20] - cos(M_PI / 20) * cos(0.3 * frequency));
            expect(run->report.passes == d, "%d passes", run->report.passes);
        }
        expect_below("the order's error", fabs(log2(errors[0] / errors[1]) - 2), 0.05);
    }
    end_run();
}

void stiff_terms_are_implicit_inside_brackets(void **state)
{
    (void)state;
    begin_case("one step of 1");

    cell_run *run =
        begin_run("grid x = [0, 1]; state a = 1, b = 1, c = 1, d = 1\n"
                  "a' = -3*(a - laplacian(a))/1e-3; b' = explicit(-3*b)\n"
                  "c' = 3*(c[x+1] - 2*c); d' = 3*d[x+1] - 6*d",
                  (stria_cells_options){
                      .shape = {1}, .step = 1, .method = STRIA_CELLS_IMEX1, .unchecked = 1});
    step_to(run, 1);
    expect_below("the error",
                 largest_difference(states_of(run), (double[]){1 / 3001.0, -2, -2, 4 / 7.0}, 4),
                 1e-15);
    expect(run->report.largest_solve == 0, "a lone linear equation was iterated");
    end_run();
}

/* The equations are not in the order of their unknowns. Whole steps on atan would diverge, and the
 * root of c^3 has no slope. */
void cells_pivot_and_damp(void **state)
{
    (void)state;
    for (stria_type type = STRIA_FLOAT; type <= STRIA_DOUBLE; type++) {
        begin_case("%s", type_name(type));

        cell_run *run =
            begin_run("network; state p = 0, q = 0, a = 20, b = 0, c = 0\n"
                      "next(p) = next(p) - 2*next(q) + 1; next(q) = next(q) + 3*next(p) - 4\n"
                      "0 = c^3; 0 = (b > 0 ? exp(b) : 1 + b) - a; 0 = atan(a - 1 - cell)",
                      (stria_cells_options){.shape = {70}, .step = 1, .type = type});
        double *wanted = new_doubles(350);
        for (int i = 0; i < 70; i++) {
            wanted[i] = 4.0 / 3;
            wanted[70 + i] = 0.5;
            wanted[140 + i] = 1 + i;
            wanted[210 + i] = log(1 + i);
        }
        step_to(run, 1);
        expect_below("the error", largest_difference(states_of(run), wanted, 350),
                     is_single(type) ? 1e-5 : 1e-9);
        expect(run->report.largest_solve == 2, "%d unknowns together", run->report.largest_solve);
    }
    end_run();
}

/* A stiff ring, whose backward Euler step is checked by its residual. */
void systems_of_every_size_are_solved(void **state)
{
    static const int sizes[] = {3, 14, 15, 33};

    (void)state;
    for (int c = 0; c < COUNT_OF(sizes); c++) {
        const int n = sizes[c];
        int used = 0;
        double worst = 0;

        begin_case("%d unknowns", n);
        for (int i = 0; i < n; i++)
            used += sprintf(text + used, "state y%d = 0; y%d' = 1e3*(y%d - y%d) - y%d^3\n", i, i,
                            (i + 1) % n, (i + n - 1) % n, i);

        cell_run *run = begin_run(
            text, (stria_cells_options){
                      .shape = {45}, .step = 0.1, .method = STRIA_CELLS_IMEX1, .unchecked = 1});
        const double *before = random_doubles(INT64_C(45) * n);
        set_fields(run, STRIA_SYMBOL_STATE, before, n);
        step_to(run, 1);

        const double *y = states_of(run);
        for (int k = 0, all = 45 * n; k < all; k++)
            worst +=
                fabs(y[k] - before[k] -
                     0.1 * (1e3 * (y[(k + 45) % all] - y[(k + all - 45) % all]) - pow(y[k], 3)));
        expect_below("the residual", worst, 1e-9);
        expect(run->report.largest_solve == n, "%d unknowns together", run->report.largest_solve);
    }
    end_run();
}

/* Each step adds a third of a rounding of 300. The rates take each way to an implicit solve. */
void float_loses_no_increment(void **state)
{
    static const struct {
        const char *rate;
        stria_cells_method method;
    } cases[] = {{"0.01", STRIA_CELLS_EULER},
                 {"0.01 + 1e-9*sin(u)", STRIA_CELLS_IMEX2},
                 {"0.01 + laplacian(u) - 1e-9*u", STRIA_CELLS_ADI2},
                 {"0.01", STRIA_CELLS_RK4},
                 {"0.01 - 1e-9*u", STRIA_CELLS_IMEX2},
                 {"v", STRIA_CELLS_VERLET}};

    (void)state;
    for (int c = 0; c < COUNT_OF(cases); c++) {
        begin_case("%s by %s", cases[c].rate, stria_cells_method_name(cases[c].method));
        (void)sprintf(text,
                      "grid x = [0, 9]; state u = 300, v = 0.01, w = 1; u' = %s; v' = 0; w' = 0*t",
                      cases[c].rate);

        cell_run *run = begin_run(
            text, (stria_cells_options){
                      .shape = {2}, .step = 1e-3, .method = cases[c].method, .type = STRIA_FLOAT});
        step_to(run, 4000);
        expect_below("the error", distance_from(run, 300.04), 1e-3);
        expect(states_of(run)[4] == 1, "a state at rest moved to %.9g", states_of(run)[4]);
    }

    begin_case("adaptive steps, and a state that follows the last digits of another");
    cell_run *run = begin_run("network; state u = 0, y = 300; y' = 1e-3*t; u' = 1e3*(y - 300 - u)",
                              (stria_cells_options){.shape = {1}, .type = STRIA_FLOAT});
    expect_status(try_advance(run, 10), STRIA_OK);
    expect_below("the error", distance_from(run, 0.05), 1e-3);
    end_run();
}

void noise_does_not_damp(void **state)
{
    (void)state;
    begin_case("ten periods");

    cell_run *run =
        begin_run("network; state x = 1, v = 0; x' = v; v' = -(20*pi)^2*x; noise v = 1e-9",
                  (stria_cells_options){.shape = {1}, .step = 1e-3});
    step_to(run, 1000);
    expect_below("the error", distance_from(run, 1), 1e-3);
    end_run();
}

/* Appends an expression of the states, the parameters and the first `names` named ones. */
static char *append_expression(char *to, int depth, int names)
{
    static const char *const leaves[] = {"a", "b", "c", "k", "m", "t", "0.75", "2", "a", "b"};
    static const char *const forms[] = {"($ + $)",
                                        "($ - $)",
                                        "($ * $)",
                                        "($ + $*$)",
                                        "($ - $*$)",
                                        "($*$ - $)",
                                        "($ / (2 + $^2))",
                                        "((2 + $^2) / (3 + abs($)))",
                                        "(-$)",
                                        "($ < $ ? $ : $)",
                                        "($ >= 0.3 ? $ : k)",
                                        "min($, $)",
                                        "max($, $)",
                                        "sin($)",
                                        "sqrt(1 + $^2)",
                                        "hypot($, $)",
                                        "(sign($) + ($ == 2))",
                                        "(k*$ + $)"};

    if (depth == 0 || random_below(6) == 0)
        return to + (names && random_below(3) == 0
                         ? sprintf(to, "e%d", (int)random_below(names))
                         : sprintf(to, "%s", leaves[random_below(COUNT_OF(leaves))]));
    for (const char *c = forms[random_below(COUNT_OF(forms))]; *c; c++)
        to = *c == '$' ? append_expression(to, depth - 1, names) : to + sprintf(to, "%c", *c);
    return to;
}

static void write_random_model(void)
{
    char *to = text + sprintf(text, "param k = 0.3, m = -1.25; state a = 0, b = 0, c = 0");

    for (int i = 0; i < 9; i++) {
        to += i < 6 ? sprintf(to, "\ne%d = atan(", i) : sprintf(to, "\n%c' = (", 'a' + i - 6);
        to = append_expression(to, 3, (int)least(i, 6));
        to += sprintf(to, ")");
    }
}

void random_expressions_have_their_values(void **state)
{
    enum { CELLS = 5 };

    (void)state;
    for (int c = 0; c < (rig.real_gpu ? 4 : 400); c++) {
        begin_case("model %d", c);
        write_random_model();

        cell_run *run = begin_run(
            text, (stria_cells_options){
                      .shape = {CELLS}, .step = 1, .method = STRIA_CELLS_EULER, .unchecked = 1});
        const double *before = random_doubles(INT64_C(3) * CELLS);
        const double *k = random_doubles(CELLS);
        set_fields(run, STRIA_SYMBOL_STATE, before, 3);
        set_fields(run, STRIA_SYMBOL_PARAMETER, k, 1);
        step_to(run, 1);

        const double *after = states_of(run);
        for (int i = 0; i < CELLS; i++) {
            const double y[] = {before[i], before[CELLS + i], before[2 * CELLS + i]};
            double rates[3];

            stria_model_evaluate(rig.context, run->model, 0, y, (double[]){k[i], -1.25}, rates,
                                 NULL, NULL);
            for (int s = 0; s < 3; s++)
                expect(fabs(after[s * CELLS + i] - y[s] - rates[s]) < 1e-12 * (1 + fabs(rates[s])),
                       "rate %d is %g, not %g, in\n%s", s, after[s * CELLS + i] - y[s], rates[s],
                       text);
        }
    }
    end_run();
}

static double *example_on(stria_device device, const char *model, stria_type type, int64_t *count)
{
    static const int64_t shapes[][3] = {{333}, {5001}, {70, 131}, {19, 22, 70}};
    stria_options options = rig.options;
    stria_model *parsed = NULL;

    options.device = device;
    use_options(options);
    expect_status(stria_model_parse(rig.context, model, &parsed), STRIA_OK);

    const int64_t *n = shapes[stria_model_count(parsed, STRIA_SYMBOL_AXIS)];
    const unsigned features = stria_model_features(parsed);
    stria_model_destroy(parsed);

    cell_run *run = begin_run(
        model,
        (stria_cells_options){.shape = {n[0], n[1], n[2]},
                              .step = 1e-4,
                              .type = type,
                              .method = features & STRIA_MODEL_PAIRS ? STRIA_CELLS_VERLET : 0});
    if (features & STRIA_MODEL_EDGES) {
        double *weights = new_doubles(n[0] * n[0]);

        for (int64_t i = 0; i < n[0] * n[0]; i += 7)
            weights[i] = 0.02;
        expect_status(
            stria_cells_connect_dense(run->stepper, stria_row_major(weights, n[0], n[0], n[0])),
            STRIA_OK);
    }
    expect_status(try_step_to(run, 10), STRIA_OK);
    *count = run->cells * run->states;
    return states_of(run);
}

void the_gpu_agrees_with_the_cpu(void **state)
{
    (void)state;
    if (!rig.real_gpu)
        skip();
    for (int c = 0; cell_models[c / 2]; c++) {
        const stria_type type = c % 2 ? STRIA_FLOAT : STRIA_DOUBLE;
        int64_t count = 0;
        double size = 0;

        begin_case("example %d in %s", c / 2, type_name(type));

        const double *wanted = example_on(STRIA_DEVICE_CPU, cell_models[c / 2], type, &count);
        const double *got = example_on(STRIA_DEVICE_GPU, cell_models[c / 2], type, &count);
        for (int64_t i = 0; i < count; i++)
            size = fmax(size, fabs(wanted[i]));
        expect_below("the difference", largest_difference(got, wanted, count) / size,
                     is_single(type) ? 1e-4 : 1e-11);
    }
    end_run();
}

/* The GPU has a solver of its own for alternating directions. The shapes reach lines of one cell,
 * uneven parts, and a line too long for a block. */
void lines_of_every_length_are_solved(void **state)
{
    static const struct {
        const char *grid;
        int64_t shape[3];
    } cases[] = {{"grid x = [0, 1]; D = 1", {1}},
                 {"grid x = [0, 1]; periodic x; D = 1 + x", {2}},
                 {"grid x = [0, 1]; periodic x; D = 1", {1001}},
                 {"grid x = [0, 1]; D = 1 + x", {20011}},
                 {"grid x = [0, 1]; D = 1", {40000}},
                 {"grid x = [0, 1], y = [0, 1]; periodic y; D = 1", {67, 9}},
                 {"grid x = [0, 1], y = [0, 1], z = [0, 1]; periodic x; mask x < y + z; D = 1 + z",
                  {19, 35, 5}}};

    (void)state;
    if (!rig.real_gpu)
        skip();
    for (int c = 0; c < COUNT_OF(cases); c++) {
        const int64_t *n = cases[c].shape;
        const double *results[2];
        cell_run *run = NULL;

        begin_case("%s", cases[c].grid);
        (void)sprintf(text, "%s; state u = random(1); u' = D*laplacian(u)", cases[c].grid);
        for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
            stria_options options = rig.options;

            options.device = on_gpu ? STRIA_DEVICE_GPU : STRIA_DEVICE_CPU;
            use_options(options);
            run = begin_run(text, (stria_cells_options){.shape = {n[0], n[1], n[2]},
                                                        .step = 100.0 / (double)(n[0] * n[0]),
                                                        .method = STRIA_CELLS_ADI1,
                                                        .unchecked = 1});
            expect_status(try_step_to(run, 1), STRIA_OK);
            results[on_gpu] = states_of(run);
        }
        expect_below("the difference", largest_difference(results[0], results[1], run->cells),
                     1e-11);
    }
    end_run();
}
