/* The examples of networks and bodies. */
#include "coupled/plain.h"
#include "coupled/running.h"

static int64_t large_count(void)
{
    return rig.sanitized || rig.small ? 5000 : 100000;
}

static double mean_product(const double *a, const double *b, int64_t count)
{
    double sum = 0;

    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum / (double)count;
}

/* A drift-implicit step is x+ = q (x + sigma dW), with q = 1 / (1 + theta h). The limits are five
 * standard errors. */
void noise_has_the_variance_of_ornstein_and_uhlenbeck(void **state)
{
    enum { STEPS = 100, LAG = 10 };
    const double h = 0.02;
    const double q = 1 / (1 + 2 * h);
    const double variance = h * q * q * (1 - pow(q, 2 * STEPS)) / (1 - q * q);
    const int64_t n = large_count();
    const double limit = 5 / sqrt((double)n);

    (void)state;
    expect_below("the scheme's variance against sigma^2 / (2 theta)", fabs(variance / 0.25 - 1), h);
    for (stria_type type = STRIA_FLOAT; type <= STRIA_DOUBLE; type++) {
        begin_case("Ornstein and Uhlenbeck in type %d", type);
        cell_run *run = begin_run(
            ornstein_uhlenbeck_model,
            (stria_cells_options){
                .shape = {n}, .step = h, .method = STRIA_CELLS_IMEX1, .type = type, .seed = 7});
        step_to(run, STEPS);
        const double *x = states_of(run);
        step_to(run, STEPS + LAG);
        const double *later = states_of(run);
        double mean = 0;

        for (int64_t i = 0; i < n; i++)
            mean += x[i] / (double)n;
        expect_below("the mean", fabs(mean) / sqrt(variance), limit);
        expect_below("the variance's error", fabs(mean_product(x, x, n) / variance - 1),
                     sqrt(2) * limit);
        expect_below("the correlation of neighbours",
                     fabs(mean_product(x, x + 1, n - 1) / variance), limit);
        expect_below("the error of the correlation in time",
                     fabs(mean_product(x, later, n) / variance - pow(q, LAG)), sqrt(2) * limit);
    }
    end_run();
}

static cell_run *begin_columns(const stria_edges *edges, uint64_t seed)
{
    cell_run *run = begin_run(columns_model, (stria_cells_options){.shape = {edges->count / DEGREE},
                                                                   .step = 0.01,
                                                                   .method = STRIA_CELLS_IMEX1,
                                                                   .seed = seed});

    expect_status(stria_cells_connect(run->stepper, edges), STRIA_OK);
    return run;
}

void columns_agree_with_a_plain_loop(void **state)
{
    enum { NODES = 301, STEPS = 100 };
    plain_run plain = {.cells = NODES, .step = 0.01, .spare = new_doubles(INT64_C(2) * NODES)};

    (void)state;
    assert_true(make_edges(NODES, &plain.edges));

    cell_run *run = begin_columns(&plain.edges, 0);
    set_parameter(run, "sigma", 0);
    plain.states = states_of(run);
    for (int k = 0; k < STEPS; k++)
        step_columns(&plain);
    step_to(run, STEPS);
    expect(run->states == 20, "a node has %" PRId64 " states", run->states);
    expect_below("the difference",
                 largest_difference(states_of(run), plain.states, run->states * NODES), 1e-6);
    free_edges(&plain.edges);
    end_run();
}

/* The largest distance from `end` of a new stepper that takes over at `middle`. */
static double distance_after_restart(const stria_edges *edges, uint64_t seed, const double *middle,
                                     const double *end)
{
    cell_run *run = begin_columns(edges, seed);

    expect_status(stria_cells_set(run->stepper, STRIA_SYMBOL_STATE, 0,
                                  stria_col_major(middle, run->cells, run->states, run->cells)),
                  STRIA_OK);
    expect_status(stria_cells_set_clock(run->stepper, 3 * run->options.step, 3), STRIA_OK);
    step_to(run, 5);
    return largest_difference(states_of(run), end, run->cells * run->states);
}

void a_large_noisy_network_goes_on_to_the_same_bits(void **state)
{
    const int64_t n = large_count();
    stria_edges edges;

    (void)state;
    assert_true(make_edges(n, &edges));

    cell_run *run = begin_columns(&edges, 1);
    step_to(run, 3);
    const double *middle = states_of(run);
    step_to(run, 5);
    const double *end = states_of(run);

    const double each_node = 8.0 * (4 * (double)run->states + 2 * DEGREE);
    expect_below("the memory against four copies of the states, and the edges",
                 (double)run->report.memory, each_node * (double)n + (1 << 20));
    expect(distance_after_restart(&edges, 1, middle, end) == 0, "the run went on to other bits");
    expect(distance_after_restart(&edges, 2, middle, end) > 0.01, "the seed changes nothing");
    free_edges(&edges);
    end_run();
}

typedef struct invariants {
    double momentum[3], energy;
} invariants;

static invariants measure_bodies(const cell_run *run, const double *masses)
{
    const int64_t n = run->cells;
    const double *x = states_of(run);
    const double *v = x + 3 * n;
    invariants sums = {0};

    for (int64_t i = 0; i < n; i++) {
        const double m = masses[i] / (double)n;

        for (int k = 0; k < 3; k++) {
            sums.momentum[k] += m * v[k * n + i];
            sums.energy += m * v[k * n + i] * v[k * n + i] / 2;
        }
        for (int64_t j = 0; j < i; j++) {
            double square = 0.05 * 0.05;

            for (int k = 0; k < 3; k++)
                square += pow(x[k * n + j] - x[k * n + i], 2);
            sums.energy -= m * masses[j] / (double)n / sqrt(square);
        }
    }
    return sums;
}

/* Returns the largest relative change of the energy up to t = 1, which is far into the collapse. */
static double run_bodies(stria_type type, const double *masses, int64_t n, int64_t steps)
{
    cell_run *run = begin_run(nbody_model, (stria_cells_options){.shape = {n},
                                                                 .step = 1 / (double)steps,
                                                                 .method = STRIA_CELLS_VERLET,
                                                                 .type = type});
    double drift = 0;

    expect_status(stria_cells_set(run->stepper, STRIA_SYMBOL_PARAMETER, 0, stria_vector(masses, n)),
                  STRIA_OK);

    const invariants first = measure_bodies(run, masses);
    for (int64_t part = 1; part <= 5; part++) {
        step_to(run, part * steps / 5);

        const invariants now = measure_bodies(run, masses);
        expect_below("the change of momentum", largest_difference(now.momentum, first.momentum, 3),
                     type == STRIA_FLOAT ? 1e-6 : 1e-14);
        drift = fmax(drift, fabs(now.energy / first.energy - 1));
    }
    return drift;
}

void bodies_keep_their_momentum_and_energy(void **state)
{
    const int64_t n = rig.sanitized ? 67 : 541;
    double *masses = new_doubles(n);

    (void)state;
    for (int64_t i = 0; i < n; i++)
        masses[i] = 1 + (double)random_below(64) / 64 - 0.5;

    const double coarse = run_bodies(STRIA_DOUBLE, masses, n, 100);
    const double fine = run_bodies(STRIA_DOUBLE, masses, n, 200);
    expect_below("the change of energy", coarse, 1e-3);
    expect_below("its order less 2", fabs(log2(coarse / fine) - 2), 0.3);
    expect_below("the change of energy in float", run_bodies(STRIA_FLOAT, masses, n, 100), 1e-3);
    end_run();
}
