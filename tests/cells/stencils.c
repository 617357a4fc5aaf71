/* Grids: neighbours, walls, masks and implicit diffusion. */
#include "cells/suite.h"

#include <stdio.h>

static int64_t image_of(int64_t i, int64_t n)
{
    return i < 0 ? -1 - i : least(i, 2 * n - 1 - i);
}

/* u[x+a, y+b, z+c] in the model of the first test, or its parameter if not `is_state`. */
static double neighbour(const double *u, const int64_t *n, int64_t cell, const int *by,
                        bool is_state)
{
    const int64_t i = (cell / (n[1] * n[2]) + by[0] + n[0]) % n[0];
    const int64_t j = cell / n[2] % n[1] + by[1];
    const int64_t k = cell % n[2] + by[2];
    const double inside = u[(i * n[1] + image_of(j, n[1])) * n[2] + image_of(k, n[2])];

    if (is_state && j < 0)
        return 2 * (((double)i + 0.5) / (double)n[0] + 2) - inside;
    return is_state && k >= n[2] ? 7 + inside / 2 : inside;
}

/* The last grid is large enough for the CPU to stream it. */
void neighbours_follow_the_walls(void **state)
{
    static const char text[] = "grid x = [0, 1], y = [2, 3], z = [0, 1]; periodic x\n"
                               "param k = 0; state u = 0\n"
                               "boundary u[y-] = x + y; ghost u[z+] = 7 + u/2\n"
                               "next(u) = u[x+2] + 2*u[x-1, y+1] + 3*u[y-2, x+1] + 4*u[z+2]\n"
                               "  + 5*(k*u)[z-1] + 6*u[y-1] + k[y-1]";
    static const int by[][3] = {{2, 0, 0}, {-1, 1, 0}, {1, -2, 0},
                                {0, 0, 2}, {0, 0, -1}, {0, -1, 0}};
    static const int64_t shapes[][3] = {{2, 2, 2},    {5, 7, 3},  {3, 37, 131},  {2, 3, 1500},
                                        {9, 16, 512}, {3, 5, 32}, {11, 257, 501}};

    (void)state;
    for (int c = 0; c < COUNT_OF(shapes); c++) {
        const int64_t *n = shapes[c];
        const stria_type type = c % 2 ? STRIA_FLOAT : STRIA_DOUBLE;

        if (too_large(n[0] * n[1] * n[2]))
            continue;
        begin_case("%d x %d x %d in %s", (int)n[0], (int)n[1], (int)n[2], type_name(type));

        cell_run *run = begin_run(
            text, (stria_cells_options){.shape = {n[0], n[1], n[2]}, .step = 1, .type = type});
        const double *u = random_doubles(run->cells);
        const double *k = random_doubles(run->cells);
        double *wanted = new_doubles(run->cells);
        set_fields(run, STRIA_SYMBOL_STATE, u, 1);
        set_fields(run, STRIA_SYMBOL_PARAMETER, k, 1);
        step_to(run, 1);
        for (int64_t cell = 0; cell < run->cells; cell++) {
            wanted[cell] = neighbour(k, n, cell, by[5], false);
            for (int i = 0; i < COUNT_OF(by); i++)
                wanted[cell] += (i + 1) * neighbour(u, n, cell, by[i], true) *
                                (i == 4 ? neighbour(k, n, cell, by[i], false) : 1);
        }
        expect_below("the error", largest_difference(states_of(run), wanted, run->cells),
                     is_single(type) ? 3e-5 : 1e-13);
    }
    end_run();
}

/* The first cell that fails is that which reads the pit, in the last row but one. */
void cells_are_counted_past_2_to_the_31(void **state)
{
    const int64_t n = 46400;

    (void)state;
    begin_case("%d squared", (int)n);
    if (!rig.real_gpu || too_large(n * n) ||
        stria_available_memory(rig.context, STRIA_DEVICE_GPU) < 10 * n * n)
        skip();

    cell_run *run =
        begin_run("grid x = [0, 46400], y = [0, 46400]; state u = x > 46399 && y > 7 ? -1 : 1\n"
                  "next(u) = sqrt(u[x+1])",
                  (stria_cells_options){.shape = {n, n}, .step = 1, .type = STRIA_FLOAT});
    expect_status(try_step_to(run, 1), STRIA_UNFINISHED);
    expect(run->report.failed_cell == (n - 2) * n + 7, "cell %" PRId64 " failed",
           run->report.failed_cell);
    end_run();
}

/* A value with random() in it cannot be worked out again for a neighbour. */
void fused_stages_equal_separate_ones(void **state)
{
    const double *results[2];
    char text[512];

    (void)state;
    begin_case("sound round an island");
    for (int apart = 0; apart < 2; apart++) {
        (void)snprintf(
            text, sizeof text,
            "grid x = [0, 1], y = [0, 2]; periodic x; mask hypot(x - 0.1, y - 1) > 0.3\n"
            "state p = sin(9*x*y), u = 0, v = 0; ghost u = 0; ghost v[y+] = t; boundary p[y-] = x\n"
            "next(u) = u - dt*(2 + x)*(p[x+1] - p)/dx + %s; next(v) = v - dt*(p[y+1] - p[y-1])/dy\n"
            "next(p) = p - dt*next((u - u[x-1])/dx + (v[y+1] - v[y-1])/dy)",
            apart ? "0*random(1)" : "0");

        cell_run *run = begin_run(text, (stria_cells_options){.shape = {23, 41}, .step = 0.005});
        step_to(run, 20);
        results[apart] = states_of(run);
        expect(run->report.passes == 1 + apart, "%d passes", run->report.passes);
    }
    expect_below("the difference", largest_difference(results[0], results[1], INT64_C(3) * 23 * 41),
                 1e-12);
    end_run();
}

/* The CPU stores these results past its caches, and must keep the one that the next stage reads. */
void a_streamed_stage_reads_the_one_before_it(void **state)
{
    const int64_t n = 1100001;

    (void)state;
    begin_case("sound on %d cells", (int)n);
    if (too_large(n))
        skip();

    cell_run *run = begin_run("grid x = [0, 1]; state p = 0, u = 0; ghost u = 0\n"
                              "next(u) = u - 0.3*(p[x+1] - p); next(p) = p - 0.7*next(u - u[x-1])",
                              (stria_cells_options){.shape = {n}, .step = 1});
    double *p = random_doubles(2 * n);
    double *u = p + n;
    set_fields(run, STRIA_SYMBOL_STATE, p, 2);
    step_to(run, 1);
    for (int64_t i = 0; i < n; i++) {
        u[i] -= 0.3 * (p[least(i + 1, n - 1)] - p[i]);
        p[i] -= 0.7 * (u[i] - (i ? u[i - 1] : 0));
    }
    expect_below("the error", largest_difference(states_of(run), p, 2 * n), 1e-14);
    end_run();
}

void a_mask_keeps_its_heat_and_hides_its_outside(void **state)
{
    static const stria_cells_method methods[] = {STRIA_CELLS_IMEX2, STRIA_CELLS_ADI1};
    static const char text[] = "grid x = [0, 1], y = [0, 1]; param land = 0; mask !land\n"
                               "state u = 0, w = 1; u' = laplacian(u); 0 = w^3 + w - u";

    (void)state;
    for (int c = 0; c < COUNT_OF(methods); c++) {
        begin_case("%s", stria_cells_method_name(methods[c]));

        cell_run *run = begin_run(
            text, (stria_cells_options){.shape = {30, 21}, .step = 1e-4, .method = methods[c]});
        const int64_t n = run->cells;
        double *land = new_doubles(n);
        double *u = random_doubles(n);
        double *mask = new_doubles(n);
        double gain = 0;
        for (int64_t i = 0; i < n; i++) {
            land[i] = random_below(4) == 0;
            u[i] = land[i] != 0 ? NAN : u[i];
        }
        set_fields(run, STRIA_SYMBOL_PARAMETER, land, 1);
        set_fields(run, STRIA_SYMBOL_STATE, u, 1);
        step_to(run, 30);
        expect_status(stria_cells_get_mask(run->stepper, stria_vector(mask, n)), STRIA_OK);

        const double *y = states_of(run);
        const double *w = y + n;
        for (int64_t i = 0; i < n; i++) {
            const bool holds =
                land[i] != 0 ? isnan(y[i]) && w[i] == 1 : fabs(pow(w[i], 3) + w[i] - y[i]) < 1e-11;

            expect(holds && mask[i] == 1 - land[i], "cell %d has %g and %g", (int)i, y[i], w[i]);
            gain += land[i] != 0 ? 0 : y[i] - u[i];
        }
        expect_below("the heat gained", fabs(gain), 1e-12);
    }
    end_run();
}

static double *after_one_rule(const char *grid, const char *rest, int64_t nx, int64_t ny)
{
    char text[512];

    (void)snprintf(text, sizeof text, "grid %s\n%s", grid, rest);

    cell_run *run = begin_run(text, (stria_cells_options){.shape = {nx, ny}, .step = 1});
    step_to(run, 1);
    return states_of(run);
}

/* The box has a wall one cell thick on one side, with another room behind it. */
void a_mask_that_is_a_box_is_a_smaller_grid(void **state)
{
    static const char rest[] = "state u = sin(x + 2*y^2), v = cos(x*y)\n"
                               "next(u) = u[x+3] + 2*u[y-4] + u[x-2, y+2] + (u[y-1] - u)[y+1]\n"
                               "  + laplacian(laplacian((1 + x*y)*v)); next(v) = v";
    double worst = 0;

    (void)state;
    begin_case("wide stencils");

    const double *wanted = after_one_rule(
        "x = [2, 7], y = [0, 4]; boundary u[x-] = y; ghost u[y+] = x + v/2", rest, 5, 4);
    const double *got =
        after_one_rule("x = [0, 10], y = [0, 6]; mask x > 2 && (x < 7 || x > 8) ? sqrt(4 - y) : 0\n"
                       "boundary u[mask, x-] = y; ghost u[mask, y+] = x + v/2",
                       rest, 10, 6);
    for (ptrdiff_t i = 0; i < 5; i++)
        worst += largest_difference(got + 6 * (i + 2), wanted + 4 * i, 4);
    expect_below("the difference", worst, 1e-11);
    end_run();
}

/* Along x the cells are: face, 1, edge, a hole, edge, 3, face. Each state reads two walls. */
void faces_and_edges_have_conditions_of_their_own(void **state)
{
    static const struct {
        const char *conditions;
        double walls[4]; /* what lies beyond each, from left to right */
    } cases[] = {
        {"ghost u = 9", {9, 9, 9, 9}},
        {"ghost u[x-] = 9", {9, 1, 3, 3}},
        {"ghost u[x] = 9; ghost u[y] = 8", {9, 1, 3, 9}},
        {"boundary u[grid] = 5", {9, 1, 3, 7}},
        {"boundary u[mask] = 5", {1, 9, 7, 3}},
        {"ghost u[mask, x-] = 9; ghost u[mask, y] = 8", {1, 1, 9, 3}},
        {"ghost u[mask, x+] = 6; ghost u[mask] = 7; ghost u = 8; ghost u[grid, x+] = 9",
         {8, 6, 7, 9}},
        {"periodic x; ghost u[mask, x] = 9", {3, 9, 9, 1}},
    };
    char rest[256];

    (void)state;
    for (int c = 0; c < COUNT_OF(cases); c++) {
        begin_case("%s", cases[c].conditions);
        (void)snprintf(rest, sizeof rest,
                       "state u = x + 0.5, v = 0; next(u) = u[x-1]; next(v) = u[x+1]; %s",
                       cases[c].conditions);

        const double *y =
            after_one_rule("x = [0, 3], y = [0, 1]; mask abs(x - 1.5) > 0.5", rest, 3, 1);
        const double got[] = {y[0], y[3], y[2], y[5]};
        expect_below("the error", largest_difference(got, cases[c].walls, 4), 1e-14);
    }

    begin_case("heat that flows from face to face, beside a mask that lets none through");

    cell_run *run =
        begin_run("grid x = [0, 8], y = [0, 4]; mask y < 2; state u = 0; u' = laplacian(u)\n"
                  "boundary u[x-] = 0; boundary u[x+] = 8; boundary u[y+] = 99",
                  (stria_cells_options){.shape = {8, 4}, .step = 2, .method = STRIA_CELLS_ADI1});
    step_to(run, 200);

    const double *u = states_of(run);
    for (ptrdiff_t i = 0; i < 8; i++)
        expect_below("the steady state's error", fabs(u[4 * i + 1] - ((double)i + 0.5)), 1e-12);
    end_run();
}

void walls_continue_a_linear_field_and_let_nothing_through(void **state)
{
    static const char *const grids[] = {"x = [0, 9], y = [0, 8]",
                                        "x = [0, 9], y = [0, 8]; mask random(1) < 0.7"};

    (void)state;
    for (int c = 0; c < COUNT_OF(grids); c++) {
        double gain = 0;

        begin_case("%s", grids[c]);

        const double *y = after_one_rule(
            grids[c],
            "state f = x + 3*y, e = 0, d = 0; boundary f = x + 3*y; state u = sin(x*y)\n"
            "next(e) = (f[x+1, y+1] - f - 4)^2 + (f[x-2, y+1] - f - 1)^2; next(f) = f\n"
            "next(d) = laplacian(x*u^3 - laplacian((1 + y)*u)); next(u) = u",
            9, 8);
        for (int i = 0; i < 72; i++)
            gain += y[144 + i];
        expect_below("the linear field's error", largest_difference(y + 72, new_doubles(72), 72),
                     1e-24);
        expect_below("the gain", fabs(gain), 1e-11);
    }
    end_run();
}

/* u = exp(x - t) solves u' = -2 u + u_xx. The second domain's walls are the edges of a mask. */
void fixed_walls_are_second_order(void **state)
{
    static const char *const texts[] = {
        "grid x = [0, 1]; state u = exp(x); boundary u = exp(x - t); u' = laplacian(u) - 2*u",
        "grid x = [0, 2]; state u = exp(x); boundary u = exp(x - t); u' = laplacian(u) - 2*u\n"
        "mask x < 1"};

    (void)state;
    for (int c = 0; c < COUNT_OF(texts); c++) {
        double errors[2] = {0};

        begin_case("domain %d", c);
        for (int level = 0; level < 2; level++) {
            const int n = 16 << level;
            cell_run *run = begin_run(
                texts[c],
                (stria_cells_options){.shape = {n << c}, .step = 4e-4, .method = STRIA_CELLS_RK4});
            double *wanted = new_doubles(n);

            step_to(run, 500);
            for (int i = 0; i < n; i++)
                wanted[i] = exp((i + 0.5) / n - 0.2);
            errors[level] = largest_difference(states_of(run), wanted, n);
        }
        expect_below("the order's error", fabs(log2(errors[0] / errors[1]) - 2), 0.1);
    }
    end_run();
}

static double *at_the_end(const char *text, stria_cells_options options, stria_cells_method method,
                          int steps)
{
    options.method = method;
    options.step /= steps;

    cell_run *run = begin_run(text, options);
    step_to(run, steps);
    return states_of(run);
}

/* scale (base + x + y) on the unit square. */
static double *plane(int64_t n, double base, double scale)
{
    double *values = new_doubles(n * n);

    for (int64_t i = 0; i < n; i++)
        for (int64_t j = 0; j < n; j++)
            values[i * n + j] = scale * (base + (double)(i + j + 1) / (double)n);
    return values;
}

void alternating_directions_have_their_order_at_every_wall(void **state)
{
    static const struct {
        const char *text;
        stria_cells_options options;
    } cases[] = {
        {"grid x = [0, 1], y = [0, 1], z = [0, 1]; periodic y; boundary u[x-] = 0; ghost u[z+] = "
         "u\n"
         "state u = sin(pi*x/2)*cos(2*pi*y)*cos(pi*z), v = 1\n"
         "u' = 0.05*laplacian(u) - u^3*v + (u[y+1] - u)/2; v' = u^2 - v",
         {.shape = {6, 7, 5}, .step = 0.25}},
        {"grid x = [0, 1], y = [0, 1]; mask x < 0.5 || y < 0.5; boundary u = sin(t)\n"
         "state u = sin(2*pi*x)*sin(2*pi*y), v = 1\n"
         "u' = (laplacian(u)*(1 + x) - u*v)/50 + cos(t); 0 = v^3 + v - 2 - u",
         {.shape = {10, 8}, .step = 0.25}},
    };

    (void)state;
    for (int c = 0; c < COUNT_OF(cases); c++) {
        const stria_cells_options options = cases[c].options;
        const int64_t count =
            2 * options.shape[0] * options.shape[1] * greatest(options.shape[2], 1);

        begin_case("model %d", c);

        const double *wanted = at_the_end(cases[c].text, options, STRIA_CELLS_RK4, 200);
        for (int order = 1; order <= 2; order++) {
            const stria_cells_method method = order == 1 ? STRIA_CELLS_ADI1 : STRIA_CELLS_ADI2;
            const double coarse =
                largest_difference(at_the_end(cases[c].text, options, method, 50), wanted, count);
            const double fine =
                largest_difference(at_the_end(cases[c].text, options, method, 100), wanted, count);

            /* The second method's theta cancels much of its leading error, so it may do better. */
            expect_below("the order's shortfall", order - log2(coarse / fine), 0.1);
        }
    }

    /* The field is linear in space, so all the error is the step's, which is 50 dx^2. */
    begin_case("moving walls");
    for (int order = 1; order <= 2; order++) {
        const double *got = at_the_end(
            "grid x = [0, 1], y = [0, 1]; state u = 0; boundary u = sin(3*t)*(1 + x + y)\n"
            "u' = laplacian(u) + 3*cos(3*t)*(1 + x + y)",
            (stria_cells_options){.shape = {64, 64}, .step = 1},
            order == 1 ? STRIA_CELLS_ADI1 : STRIA_CELLS_ADI2, 80);
        expect_below("the error", largest_difference(got, plane(64, 1, sin(3)), 4096),
                     order == 1 ? 4e-3 : 3e-4);
    }

    begin_case("a stiff term that follows the moving walls");

    const double *led =
        at_the_end("grid x = [0, 1], y = [0, 1]; state u = 0; g = sin(3*t)*(1 + x + y)\n"
                   "boundary u = g; u' = laplacian(u) + 3*cos(3*t)*(1 + x + y) - 1e5*(u - g)",
                   (stria_cells_options){.shape = {64, 64}, .step = 1}, STRIA_CELLS_ADI2, 80);
    expect_below("the error", largest_difference(led, plane(64, 1, sin(3)), 4096), 1e-6);

    /* The step is 80 times what an explicit one could be, and the steady state is linear. */
    begin_case("long steps");

    const double *u = at_the_end(
        "grid x = [0, 1], y = [0, 1]; state u = 0; boundary u = x + y; u' = laplacian(u)",
        (stria_cells_options){.shape = {32, 32}, .step = 6}, STRIA_CELLS_ADI2, 300);
    expect_below("the distance from the steady state", largest_difference(u, plane(32, 0, 1), 1024),
                 1e-8);
    end_run();
}

/* Between walls at 0 and 1, the steady flux of u^2 is constant, so u = sqrt(x) in every cell. */
void fixed_values_hold_for_nonlinear_fluxes(void **state)
{
    static const char *const rates[] = {"u' = laplacian(u^2)",
                                        "u' = (u[x+1]^2 - 2*u^2 + u[x-1]^2)/dx^2",
                                        "F = (u + u[x+1])*(u[x+1] - u)/dx; u' = (F - F[x-1])/dx",
                                        "mask x < 1; f = u > 0 ? u*u : 0; u' = laplacian(f)"};

    (void)state;
    for (int c = 0; c < COUNT_OF(rates); c++) {
        const int ends = c == 3 ? 2 : 1;
        char model[256];
        double wanted[10];

        begin_case("%s", rates[c]);
        (void)snprintf(model, sizeof model,
                       "grid x = [0, %d]; state u = 1; boundary u = x > 0.5; %s", ends, rates[c]);

        cell_run *run =
            begin_run(model, (stria_cells_options){.shape = {INT64_C(10) * ends}, .step = 1e-3});
        for (int i = 0; i < 10; i++)
            wanted[i] = sqrt((i + 0.5) / 10);
        step_to(run, 3000);
        expect_below("the error", largest_difference(states_of(run), wanted, 10), 1e-10);
    }
    end_run();
}
