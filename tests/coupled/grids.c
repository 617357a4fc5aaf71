/* The examples on grids. */
#include "coupled/running.h"
#include "coupled/waves.h"

#include <float.h>
#include <lapacke.h>
#include <time.h>

static double sum_of(const double *values, int64_t count)
{
    double sum = 0;

    for (int64_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

/* After one turn of the ring the pulse should be as it began. */
void advection_is_first_order_and_keeps_its_mass(void **state)
{
    double errors[3];

    (void)state;
    for (int level = 0; level < 3; level++) {
        const int64_t n = 1000 << level;

        begin_case("advection on %" PRId64 " cells", n);
        cell_run *run = begin_run(advection_model,
                                  (stria_cells_options){.shape = {n}, .step = 0.8 / (double)n});
        const double *before = states_of(run);
        step_to(run, n * 5 / 4);

        const double *after = states_of(run);
        errors[level] = largest_difference(before, after, n);
        expect_below("the mass at first", fabs(sum_of(before, n) / (double)n - 0.1 * sqrt(M_PI)),
                     1e-11);
        expect_below("the change of mass", fabs(sum_of(after, n) / sum_of(before, n) - 1), 1e-12);

        /* The scheme diffuses by dx (1 - C^2) / (2 C), with C = 0.8, which lowers the peak. */
        const double lost = 1 - 1 / sqrt(1 + 4 * 0.225 / (double)n / (0.1 * 0.1));
        expect_below("the peak's loss against its theory", fabs(errors[level] / lost - 1), 0.02);
        if (level > 0)
            expect_below("the order less 1", fabs(log2(errors[level - 1] / errors[level]) - 1),
                         0.06);
    }
    end_run();
}

static double processor_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* A processor that is quick with them would pass on time alone. */
static void expect_no_denormals(const cell_run *run)
{
#ifdef __x86_64__
    const bool is_flushed = !rig.real_gpu;
#else
    const bool is_flushed = false;
#endif
    const double *u = states_of(run);
    int64_t count = 0;

    for (int64_t i = 0; i < run->cells; i++)
        count += u[i] != 0 && fabs(u[i]) < FLT_MIN;
    expect(!is_flushed || count == 0, "%" PRId64 " cells are denormal", count);
}

/* The least of several stretches, each a tenth of a turn. */
static double cost_of_advection(int64_t n, double base)
{
    cell_run *run = begin_run(
        advection_model,
        (stria_cells_options){.shape = {n}, .step = 0.8 / (double)n, .type = STRIA_FLOAT});
    double least = INFINITY;

    set_parameter(run, "width", 0.01);
    set_parameter(run, "base", base);
    step_to(run, 0);
    for (int64_t stretch = 1; stretch <= 5; stretch++) {
        const double start = processor_seconds();

        step_to(run, stretch * n / 8);
        least = fmin(least, rig.real_gpu ? run->report.seconds : processor_seconds() - start);
    }
    expect_no_denormals(run);
    return least;
}

/* Many processors take a hundred times longer over denormal numbers. The pulse's tails pass through
 * them, and a base of 1e-40 is nothing else. */
void advection_costs_the_same_for_each_cell_and_step(void **state)
{
    const int64_t n = rig.sanitized || rig.small ? 512 : 2048;
    const double coarse = cost_of_advection(n, 0);
    const double fine = cost_of_advection(4 * n, 0);

    (void)state;
    expect_below("the cost of four times the cells and steps", fine / coarse, 2 * 16);
    expect_below("the cost of denormal numbers",
                 fmax(fine, cost_of_advection(4 * n, 1e-40)) / cost_of_advection(4 * n, 1), 2);
    end_run();
}

/* Every cell of a standing mode has p(t + h) + p(t - h) = 2 cos(omega h) p(t). */
static void expect_frequency(const char *text, stria_cells_options options, int axes)
{
    static const double mode[] = {2, 1, 1};
    const double h = options.step;
    cell_run *run = begin_run(text, options);
    const double *first = states_of(run);
    const double *p[3];
    double product = 0;
    double square = 0;
    double exact = 0;
    double discrete = 0;

    for (int k = 0; k < 3; k++) {
        step_to(run, 200 + k);
        p[k] = states_of(run);
    }
    for (int64_t i = 0; i < run->cells; i++) {
        product += (p[0][i] + p[2][i]) * p[1][i];
        square += p[1][i] * p[1][i];
    }
    for (int axis = 0; axis < axes; axis++) {
        const double cells = (double)options.shape[axis];

        exact = hypot(exact, M_PI * mode[axis]);
        discrete = hypot(discrete, cells * sin(M_PI * mode[axis] / (2 * cells)));
    }
    discrete = 2 * asin(h * discrete) / h;

    const double omega = acos(product / square / 2) / h;
    const double limit = options.type == STRIA_FLOAT ? 1e-4 : 1e-10;
    expect_below("the frequency against the continuum's", fabs(omega / exact - 1), 3e-3);
    expect_below("the frequency against the scheme's", fabs(omega / discrete - 1), limit);

    /* The velocities are zero half a step before the start. */
    double *wanted = new_doubles(run->cells);
    for (int64_t i = 0; i < run->cells; i++)
        wanted[i] = first[i] * cos(discrete * h * 200.5) / cos(discrete * h / 2);
    expect_below("the pressure's error", largest_difference(p[0], wanted, run->cells), limit);
}

void a_standing_sound_wave_has_its_frequency(void **state)
{
    (void)state;
    for (stria_type type = STRIA_FLOAT; type <= STRIA_DOUBLE; type++) {
        begin_case("sound of type %d", type);
        expect_frequency(acoustic2d_model,
                         (stria_cells_options){.shape = {45, 37}, .step = 0.01, .type = type}, 2);
        expect_frequency(acoustic3d_model,
                         (stria_cells_options){.shape = {27, 17, 35}, .step = 0.01, .type = type},
                         3);
    }
    end_run();
}

static void step_waves_by_lapack(plain_run *run)
{
    double *next = run->spare;

    memcpy(next, run->states, (size_t)run->cells * WAVE_STATES * sizeof *next);
    for (int64_t cell = 0; cell < run->cells; cell++) {
        double a[WAVES * WAVES];
        double v[WAVES];
        lapack_int pivots[WAVES];

        if (run->mask[cell] == 0)
            continue;
        wave_right_side(run, cell, v);
        for (int e = 0; e < WAVES * WAVES; e++)
            a[e] = wave_matrix(run->step, wave_stiffness(run, cell), e % WAVES, e / WAVES);
        assert_int_equal(LAPACKE_dgesv(LAPACK_COL_MAJOR, WAVES, 1, a, WAVES, pivots, v, WAVES), 0);
        wave_finish(run, cell, v, next);
    }
    run->spare = run->states;
    run->states = next;
}

static plain_run start_waves(int64_t nx, int64_t ny, double step)
{
    const int64_t n = nx * ny;
    double *mask = new_doubles(n);
    double *states = new_doubles(WAVE_STATES * n);

    for (int64_t i = 0, cell = 0; i < nx; i++) {
        for (int64_t j = 0; j < ny; j++, cell++) {
            const double x = -1 + (double)(2 * i + 1) / (double)nx;
            const double y = -1 + (double)(2 * j + 1) / (double)ny;
            const double pulse = exp(-50 * (pow(x + 0.35, 2) + pow(y - 0.1, 2)));

            mask[cell] =
                hypot(x, y) < 0.85 + 0.12 * cos(5 * atan2(y, x)) && hypot(x - 0.3, y) > 0.15;
            states[cell] = 2 * pulse;
            states[n + cell] = pulse;
            states[STRAIN * n + cell] = mask[cell] * wave_strain(0, 9 * pulse * pulse);
        }
    }
    return (plain_run){.shape = {nx, ny, 1},
                       .cells = n,
                       .spacing = {2 / (double)nx, 2 / (double)ny},
                       .step = step,
                       .states = states,
                       .spare = new_doubles(WAVE_STATES * n),
                       .mask = mask};
}

/* With h^2 K = 10 the springs are stiff, and yet their stiffness shows in the answer. */
void ten_waves_agree_with_lapack(void **state)
{
    const int64_t steps = rig.sanitized || rig.small ? 30 : 300;
    plain_run plain = start_waves(37, 41, 0.0032);
    cell_run *run =
        begin_run(waves10_model, (stria_cells_options){.shape = {37, 41}, .step = 0.0032});
    int64_t sides_of_branch[2] = {0};

    (void)state;
    for (int64_t cell = 0; cell < plain.cells; cell++)
        sides_of_branch[*wave_state(&plain, STRAIN, cell) < 1] += plain.mask[cell] != 0;
    expect(sides_of_branch[0] > 5 && sides_of_branch[1] > 5, "the branch is not tested");
    for (int64_t k = 0; k < steps; k++)
        step_waves_by_lapack(&plain);
    step_to(run, steps);
    expect(run->report.largest_solve == WAVES, "it solves for %d", run->report.largest_solve);
    expect_below("the difference from LAPACK",
                 largest_difference(states_of(run), plain.states, WAVE_STATES * plain.cells),
                 1e-10);
    end_run();
}

static cell_run *begin_brusselator(stria_cells_method method, double diffusion, int64_t steps)
{
    cell_run *run = begin_run(brusselator_model, (stria_cells_options){.shape = {23, 19},
                                                                       .step = 1 / (double)steps,
                                                                       .method = method,
                                                                       .rtol = 1e-9});

    set_parameter(run, "D", diffusion);
    return run;
}

/* Halving the step should quarter the distance between successive answers at t = 1. */
static void expect_second_order(stria_cells_method method, double diffusion,
                                stria_cells_method explicit_method)
{
    enum { LEVELS = 3, STEPS = 100, ELEMENTS = 3 * 23 * 19 };
    const double *answers[LEVELS];

    begin_case("the Brusselator by %s", stria_cells_method_name(method));
    for (int level = 0; level < LEVELS; level++) {
        cell_run *run = begin_brusselator(method, diffusion, STEPS << level);

        step_to(run, STEPS << level);
        answers[level] = states_of(run);
    }

    const double coarse = largest_difference(answers[0], answers[1], ELEMENTS);
    const double fine = largest_difference(answers[1], answers[2], ELEMENTS);
    expect_below("the order less 2", fabs(log2(coarse / fine) - 2), 0.15);
    expect_below("the finest change", fine, 2e-2);

    const int64_t most = STEPS << (LEVELS - 1);
    expect_status(try_step_to(begin_brusselator(explicit_method, diffusion, most), most),
                  STRIA_UNFINISHED);
}

static void expect_brusselator_as_plain_loop(void)
{
    cell_run *run = begin_brusselator(STRIA_CELLS_IMEX2, 0.002, 100);
    plain_run plain = {.shape = {23, 19, 1},
                       .cells = run->cells,
                       .spacing = {1 / 23.0, 1 / 19.0},
                       .step = run->options.step,
                       .states = states_of(run),
                       .spare = new_doubles(6 * run->cells)};

    for (int k = 0; k < 100; k++)
        step_brusselator(&plain);
    step_to(run, 100);
    expect_below("the difference from a plain loop",
                 largest_difference(states_of(run), plain.states, 3 * run->cells), 1e-7);
}

/* With the stronger diffusion, it is not enough that the reaction is implicit. */
void the_brusselator_is_second_order_where_explicit_steps_blow_up(void **state)
{
    (void)state;
    expect_brusselator_as_plain_loop();
    expect_second_order(STRIA_CELLS_IMEX2, 0.002, STRIA_CELLS_HEUN);
    expect_second_order(STRIA_CELLS_ADI2, 0.5, STRIA_CELLS_IMEX2);
    end_run();
}
