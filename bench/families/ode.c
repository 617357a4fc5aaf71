/* Ensembles of small ODE systems, with their states where they are stepped.
 *
 *   rober, pollu   stiff kinetics over a range of one rate constant, against CVODE on one thread.
 *                  Their peer on a GPU is in gpu_stepping.py.
 *   chainN         a stiff chain of N equations, to show how the time grows with N
 *   lotka          explicit Euler in float, storing every step, against the memory's rate
 *
 * An error is the largest of |y - exact| / (|exact| + atol / rtol) in CHECKED evenly spread
 * systems. The exact values are the CPU's at a tolerance that is a million times smaller. */
#include "bench.h"
#include "cvode.h"

#include <example_models.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHECKED = 16, LONGEST_CHAIN = 128, LOTKA_STEPS = 5120 };

static const double rtol = 1e-6;
static const double atol_of_cases = 1e-10;

typedef struct problem {
    const char *text;
    int64_t systems;
    double to;
    double least, most; /* of the first parameter */
    stria_type type;
    stria_ode_options options;
} problem;

/* Systems ready to step. `start`, `result` and `parameters` are on the host. */
typedef struct ensemble {
    const problem *problem;
    const machine *on;
    stria_model *model;
    stria_ode *ode;
    stria_matrix start, result, parameters, states, local_parameters;
    stria_ode_output output;
    stria_ode_report report;
} ensemble;

static int64_t bytes_of(stria_matrix a)
{
    return a.rows * a.cols * (int64_t)stria_type_size(a.type);
}

static stria_matrix new_matrix(const machine *on, stria_type type, int64_t rows, int64_t cols)
{
    stria_matrix a = stria_view(NULL, type, rows, cols, cols, 1);

    a.data = on->allocate(bytes_of(a));
    return a;
}

static int64_t checked_row(const problem *p, int64_t i)
{
    return i * (p->systems - 1) / (CHECKED - 1);
}

/* With fewer rows than the problem has systems, they are the checked ones. */
static void fill_parameters(const ensemble *e)
{
    const problem *p = e->problem;
    const stria_matrix a = e->parameters;

    for (int64_t i = 0; i < a.rows; i++)
        for (int64_t j = 0; j < a.cols; j++) {
            const int64_t row = a.rows < p->systems ? checked_row(p, i) : i;
            const double x =
                j ? stria_model_default(e->model, STRIA_SYMBOL_PARAMETER, j)
                  : p->least + (p->most - p->least) * (double)row / (double)(p->systems - 1);
            if (a.type == STRIA_FLOAT)
                ((float *)a.data)[i * a.cols + j] = (float)x;
            else
                ((double *)a.data)[i * a.cols + j] = x;
        }
}

static bool open_ensemble(ensemble *e, stria_context *context, int64_t systems,
                          const stria_ode_options *options)
{
    const stria_options where = {.size = sizeof where,
                                 .device =
                                     e->on == &cpu_machine ? STRIA_DEVICE_CPU : STRIA_DEVICE_GPU};
    const stria_type type = e->problem->type;

    if (stria_set_options(context, &where) ||
        stria_model_parse(context, e->problem->text, &e->model) ||
        stria_ode_create(context, e->model, systems, options, &e->ode))
        return false;

    const int64_t n = stria_model_count(e->model, STRIA_SYMBOL_STATE);
    const int64_t m = stria_model_count(e->model, STRIA_SYMBOL_PARAMETER);
    e->report.size = sizeof e->report;
    e->output.size = sizeof e->output;
    e->start = new_matrix(&cpu_machine, type, systems, n);
    e->result = new_matrix(&cpu_machine, type, systems, n);
    e->parameters = new_matrix(&cpu_machine, type, systems, m);
    e->states = new_matrix(e->on, type, systems, n);
    e->local_parameters = new_matrix(e->on, type, systems, m);
    if (!e->start.data || !e->result.data || !e->parameters.data || !e->states.data ||
        !e->local_parameters.data)
        return !stria_fail(context, STRIA_OUT_OF_MEMORY, "out of memory");
    fill_parameters(e);
    e->on->copy(e->local_parameters.data, e->parameters.data, bytes_of(e->parameters));
    return !stria_model_initial_states(context, e->model, e->parameters, e->start);
}

static void close_ensemble(ensemble *e)
{
    cpu_machine.release(e->start.data);
    cpu_machine.release(e->result.data);
    cpu_machine.release(e->parameters.data);
    e->on->release(e->states.data);
    e->on->release(e->local_parameters.data);
    e->on->release(e->output.values.data);
    stria_ode_destroy(e->ode);
    stria_model_destroy(e->model);
}

static void restart(void *data)
{
    const ensemble *e = data;

    e->on->copy(e->states.data, e->start.data, bytes_of(e->start));
    (void)stria_ode_restart(e->ode, 0);
}

static bool run_ours(void *data)
{
    ensemble *e = data;
    return !stria_ode_advance(e->ode, e->states, e->local_parameters, e->problem->to, &e->output,
                              &e->report);
}

/* The first run, which compiles the kernel, is not timed. */
static double measure(ensemble *e, bool (*run)(void *), int64_t repeats)
{
    restart(e);

    const double seconds =
        run(e) ? median_seconds(e->on, (timed_work){restart, run, e}, repeats) : NAN;
    e->on->copy(e->result.data, e->states.data, bytes_of(e->states));
    return seconds;
}

static double error_of(const ensemble *e, const ensemble *exact)
{
    const int64_t n = e->result.cols;
    double largest = 0;

    for (int64_t i = 0; i < CHECKED; i++)
        for (int64_t j = 0; j < n; j++) {
            const int64_t row = checked_row(e->problem, i);
            const double wanted = ((double *)exact->result.data)[i * n + j];
            const double error = fabs(((double *)e->result.data)[row * n + j] - wanted) /
                                 (fabs(wanted) + atol_of_cases / rtol);
            largest = worse(largest, error);
        }
    return largest;
}

#ifdef STRIA_BENCH_FAST_SUNDIALS
static bool run_cvode(void *data)
{
    const ensemble *e = data;
    return cvode_advance(e->states, e->parameters.data, e->problem->to, rtol, atol_of_cases);
}

static void measure_cvode(const bench_case *c, const ensemble *exact, result *out)
{
    const problem *p = exact->problem;
    ensemble peer = {.problem = p, .on = &cpu_machine};

    if (open_ensemble(&peer, c->context, p->systems, NULL)) {
        out->baseline.name = "CVODE, one thread";
        out->baseline.seconds = measure(&peer, run_cvode, c->settings->repeats);
        out->baseline.error = error_of(&peer, exact);
        out->ours.correct &= out->ours.error <= out->baseline.error;
    }
    close_ensemble(&peer);
}
#else
static void measure_cvode(const bench_case *c, const ensemble *exact, result *out)
{
    (void)c, (void)exact;
    add_note(out, NO_FAST_SUNDIALS);
}
#endif

static void describe(const ensemble *e, result *out)
{
    const stria_ode_report *r = &e->report;

    (void)snprintf(
        out->note, sizeof out->note,
        "%lld systems, %s; %.1f steps and %.1f rejections each; %d registers, %d local bytes",
        (long long)r->systems, r->method, (double)r->steps / (double)r->systems,
        (double)r->rejected / (double)r->systems, r->registers, r->local_bytes);
}

static void run_stiff(const bench_case *c, const problem *p, bool has_peer, result *out)
{
    const stria_ode_options tight = {
        .size = sizeof tight, .rtol = 1e-6 * rtol, .atol = 1e-6 * atol_of_cases};
    ensemble exact = {.problem = p, .on = &cpu_machine};
    ensemble ours = {.problem = p, .on = c->machine};

    if (open_ensemble(&exact, c->context, CHECKED, &tight) &&
        isfinite(measure(&exact, run_ours, 1)) &&
        open_ensemble(&ours, c->context, p->systems, &p->options))
        out->ours.seconds = measure(&ours, run_ours, c->settings->repeats);
    if (isfinite(out->ours.seconds)) {
        out->ours.error = error_of(&ours, &exact);
        out->ours.correct = out->ours.error < 10 * rtol;
        describe(&ours, out);
        if (has_peer && !c->settings->no_baseline)
            measure_cvode(c, &exact, out);
    }
    close_ensemble(&ours);
    close_ensemble(&exact);
}

/* Every 64th stored step of the checked systems, against a plain loop in double. */
static double lotka_error(const ensemble *e)
{
    const int64_t systems = e->problem->systems;
    double largest = 0;

    for (int64_t i = 0; i < CHECKED; i++) {
        const int64_t row = checked_row(e->problem, i);
        const double birth = ((float *)e->parameters.data)[2 * row];
        double x = 1;
        double y = 1;

        for (int64_t step = 0; step <= LOTKA_STEPS; step++) {
            const double prey = x;
            float stored[2];

            if (step % 64 == 0) {
                e->on->copy(stored, (float *)e->output.values.data + 2 * (step * systems + row),
                            sizeof stored);
                const double error = fabs(stored[0] / x - 1) + fabs(stored[1] / y - 1);
                largest = worse(largest, error);
            }
            x += e->problem->options.step * x * (birth - 1.33 * y);
            y += e->problem->options.step * y * (prey - 1);
        }
    }
    return largest;
}

/* Half of the samples onto the other half moves as many bytes as writing them all. */
static bool copy_half(void *data)
{
    const ensemble *e = data;
    const int64_t half = bytes_of(e->output.values) / 2;

    e->on->copy((char *)e->output.values.data + half, e->output.values.data, half);
    return true;
}

static void run_lotka(const bench_case *c, const problem *p, result *out)
{
    ensemble e = {.problem = p, .on = c->machine};

    if (open_ensemble(&e, c->context, p->systems, &p->options)) {
        e.output.every = 1;
        e.output.values = new_matrix(e.on, p->type, (LOTKA_STEPS + 1) * p->systems, 2);
    }
    if (e.output.values.data)
        out->ours.seconds = measure(&e, run_ours, c->settings->repeats);
    if (isfinite(out->ours.seconds)) {
        out->ours.error = lotka_error(&e);
        out->ours.correct = out->ours.error < 1e-4;
        describe(&e, out);
        out->baseline.name = "the samples at the copy rate";
        out->baseline.seconds = median_seconds(e.on, (timed_work){NULL, copy_half, &e}, 0);
    }
    close_ensemble(&e);
}

/* N of chainN, or 0. */
static int chain_length(const char *name)
{
    char *end = NULL;
    const long n = strncmp(name, "chain", 5) ? 0 : strtol(name + 5, &end, 10);

    return n >= 2 && n <= LONGEST_CHAIN && !*end ? (int)n : 0;
}

/* Diffusion along the chain, with a quadratic loss. */
static void write_chain(char *text, int n)
{
    text += sprintf(text, "param k = 1\n");
    for (int i = 0; i < n; i++)
        text += sprintf(text, "state y%d = %d; y%d' = 1000*(y%d - 2*y%d + y%d) - k*y%d^2\n", i, !i,
                        i, i - (i > 0), i, i + (i < n - 1), i);
}

static bool parse_problem(const char *name, bench_case *c)
{
    (void)c;
    return !strcmp(name, "rober") || !strcmp(name, "pollu") || !strcmp(name, "lotka") ||
           chain_length(name);
}

static void run_ode(const bench_case *c, result *out)
{
    static char chain[100 * LONGEST_CHAIN];
    const char *name = strrchr(c->name, '/') + 1;
    const bool gpu = c->device == STRIA_DEVICE_GPU;
    const stria_ode_options stiff = {.size = sizeof stiff, .rtol = rtol, .atol = atol_of_cases};
    const stria_ode_options fixed = {
        .size = sizeof fixed, .method = STRIA_ODE_EULER, .step = 5.0 / LOTKA_STEPS};

    write_chain(chain, chain_length(name));
    if (!strcmp(name, "rober"))
        run_stiff(
            c,
            &(problem){robertson_model, gpu ? 1 << 20 : 4096, 1e5, 0.02, 0.06, STRIA_DOUBLE, stiff},
            !gpu, out);
    else if (!strcmp(name, "pollu"))
        run_stiff(c,
                  &(problem){pollution_model, gpu ? 1 << 17 : 4096, 60, 0.175, 0.525, STRIA_DOUBLE,
                             stiff},
                  !gpu, out);
    else if (!strcmp(name, "lotka"))
        run_lotka(
            c,
            &(problem){lotka_volterra_model, gpu ? 100000 : 4096, 5, 0.5, 0.8, STRIA_FLOAT, fixed},
            out);
    else
        run_stiff(c, &(problem){chain, gpu ? 1 << 15 : 256, 1, 1, 10, STRIA_DOUBLE, stiff}, false,
                  out);
    if (!isfinite(out->ours.seconds))
        (void)snprintf(out->note, sizeof out->note, "%.500s", stria_message(c->context));
}

static const char *const samples[] = {"ode/gpu/rober", "ode/gpu/pollu", "ode/gpu/lotka",
                                      "ode/cpu/rober", "ode/cpu/pollu", NULL};

const family ode_family = {"ode", run_ode, .samples = samples, .parse = parse_problem,
                           .on_one_thread = true};
