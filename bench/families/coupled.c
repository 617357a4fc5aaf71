/* The example models of coupled cells: {grid,network}/DEVICE/EXAMPLE[/{s,d}][/N], with N cells
 * along each axis. Times are those of one step.
 *
 * On the CPU, the peer is a plain loop, and both run on one thread. On the GPU it is a floor, or
 * cuBLAS. The step that follows the timed ones is checked. */
#include "coupled/gpu_peers.h"
#include "coupled/trial.h"

#include <example_models.h>

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { FLOPS_A_PAIR = 20 };

static bool run_ours(void *data)
{
    trial *t = data;
    return advance_trial(t, t->example->steps);
}

/* The first half of the states onto the second and back moves what a step must. */
static bool copy_states(void *data)
{
    const trial *t = data;
    const int64_t half = t->local.rows * t->local.cols / 2 * (int64_t)stria_type_size(t->c->type);
    char *first = t->local.data;

    for (int i = 0; i < t->example->steps; i++) {
        t->c->machine->copy(first + half, first, half);
        t->c->machine->copy(first, first + half, half);
    }
    return true;
}

static void measure_copy(trial *t, result *out)
{
    out->baseline.name = "the states at the copy rate";
    out->baseline.seconds =
        median_seconds(t->c->machine, (timed_work){NULL, copy_states, t}, 0) / t->example->steps;
}

#ifdef STRIA_BENCH_GPU
static void measure_peak(trial *t, result *out)
{
    (void)t;
    out->baseline.name = "20 flops a pair at the FP32 peak";
    out->baseline.seconds = out->flops / gpu_peak_flops();
}
#else
#define measure_peak NULL
#define measure_waves_peer NULL
#endif

/* clang-format off */
static const example examples[] = {
    {"grid", "advection", advection_model, STRIA_CELLS_RULES, STRIA_DOUBLE, 1 << 20, 1 << 27, 20,
     .starts_rough = true, .courant = 0.8,
     .plain = step_advection, .error = error_against_plain, .tolerance = 1e-12,
     .gpu_peer = measure_copy},
    {"grid", "acoustic", acoustic3d_model, STRIA_CELLS_RULES, STRIA_DOUBLE, 128, 512, 10,
     .starts_rough = true, .courant = 0.5,
     .plain = step_acoustic, .error = error_against_plain, .tolerance = 1e-12,
     .gpu_peer = measure_copy},
    {"grid", "waves10", waves10_model, STRIA_CELLS_RULES, STRIA_DOUBLE, 256, 1024, 10,
     .courant = 0.5,
     .plain = step_waves, .error = error_against_plain, .tolerance = 1e-7,
     .gpu_peer = measure_waves_peer},
    {"grid", "brusselator", brusselator_model, STRIA_CELLS_IMEX2, STRIA_DOUBLE, 256, 1024, 10,
     .step = 0.01, .diffusion = 0.002,
     .plain = step_brusselator, .error = error_against_plain, .tolerance = 1e-6,
     .gpu_peer = measure_copy},
    {"network", "columns", columns_model, STRIA_CELLS_IMEX1, STRIA_DOUBLE, 100000, 100000, 10,
     .step = 0.01,
     .plain = step_columns, .error = error_against_plain, .tolerance = 1e-6,
     .gpu_peer = measure_copy},
    {"network", "nbody", nbody_model, STRIA_CELLS_VERLET, STRIA_FLOAT, 4099, 1 << 17, 4,
     .step = 0.001,
     .plain = step_bodies, .error = error_of_bodies, .tolerance = 1e-3,
     .gpu_peer = measure_peak},
};
/* clang-format on */

static const example *find_example(const bench_case *c)
{
    const char *name = c->name + strlen(c->family->name) + strlen("/cpu/");

    for (const example *e = examples; e < examples + COUNT_OF(examples); e++)
        if (!strcmp(e->family, c->family->name) && strlen(e->name) == strcspn(name, "/") &&
            !strncmp(name, e->name, strlen(e->name)))
            return e;
    return NULL;
}

static bool parse_example(const char *rest, bench_case *c)
{
    const example *e = find_example(c);
    char *end = NULL;

    if (!e)
        return false;
    rest += strlen(e->name);
    c->type = e->type;
    c->n = c->device == STRIA_DEVICE_GPU ? e->gpu_side : e->cpu_side;
    if (!strncmp(rest, "/s", 2) || !strncmp(rest, "/d", 2)) {
        c->type = rest[1] == 's' ? STRIA_FLOAT : STRIA_DOUBLE;
        rest += 2;
    }
    if (*rest != '/')
        return !*rest;
    c->n = strtoll(rest + 1, &end, 10);
    return !*end && c->n >= 2;
}

/* The plain loop has other random numbers, so a step is checked without noise. */
static bool set_noise(const trial *t, bool is_on)
{
    const int64_t index = stria_model_find(t->model, STRIA_SYMBOL_PARAMETER, "sigma");
    const double sigma = is_on ? stria_model_default(t->model, STRIA_SYMBOL_PARAMETER, index) : 0;

    return index < 0 ||
           !stria_cells_set(t->stepper, STRIA_SYMBOL_PARAMETER, index, stria_vector(&sigma, 1));
}

static bool fetch_states(const trial *t, double *to)
{
    return !stria_cells_get(t->stepper, STRIA_SYMBOL_STATE, 0, t->local) && fetch_part(t, to);
}

static double error_of_next_step(trial *t)
{
    double *after = malloc((size_t)part_elements(t) * sizeof *after);
    const bool works = after && fetch_states(t, t->start) && set_noise(t, false) &&
                       advance_trial(t, 1) && set_noise(t, true) && fetch_states(t, after);
    const double error = works ? t->example->error(t, after) : NAN;

    free(after);
    return error;
}

typedef struct plain_work {
    const example *example;
    plain_run run;
} plain_work;

static bool run_plain(void *data)
{
    plain_work *work = data;

    for (int i = 0; i < work->example->steps; i++)
        work->example->plain(&work->run);
    return true;
}

static void measure_plain(trial *t, result *out)
{
    const int64_t noise = stria_model_find(t->model, STRIA_SYMBOL_PARAMETER, "sigma");
    plain_work work = {.example = t->example};

    if (t->c->type != t->example->type || t->part.cells < t->whole.cells)
        return;
    if (begin_plain_run(t, t->c->type, &work.run)) {
        work.run.sigma = stria_model_default(t->model, STRIA_SYMBOL_PARAMETER, noise);
        run_plain(&work);
        out->baseline.name = "a plain C loop";
        out->baseline.seconds = median_seconds(&cpu_machine, (timed_work){NULL, run_plain, &work},
                                               t->c->settings->repeats) /
                                t->example->steps;
    }
    free(work.run.states);
    free(work.run.spare);
}

static void measure_ours(trial *t, result *out)
{
    const example *e = t->example;
    const stria_cells_report *r = &t->report;

    if (!run_ours(t))
        return;
    out->ours.seconds =
        median_seconds(t->c->machine, (timed_work){NULL, run_ours, t}, t->c->settings->repeats) /
        e->steps;
    if (!isfinite(out->ours.seconds))
        return;
    out->extra_bytes = r->device == STRIA_DEVICE_GPU ? r->memory : 0;
    if (stria_model_features(t->model) & STRIA_MODEL_PAIRS)
        out->flops = FLOPS_A_PAIR * (double)r->cells * (double)r->cells;
    add_note(out,
             "%" PRId64 " cells, %s: %.3g a second, %.4g GB/s; %d passes, %d registers, %d local "
             "bytes",
             r->cells, r->method, r->cells_per_second, 1e-9 * r->bytes_per_second, r->passes,
             r->registers, r->local_bytes);
    out->ours.error = error_of_next_step(t);
    out->ours.correct = out->ours.error < (t->c->type == e->type ? e->tolerance : 1e-2);
}

static void run_coupled(const bench_case *c, result *out)
{
    trial t = {.c = c, .example = find_example(c)};

    if (open_trial(&t))
        measure_ours(&t, out);
    if (isnan(out->ours.error))
        add_note(out, "%s", stria_message(c->context));
    else if (!c->settings->no_baseline)
        (c->device == STRIA_DEVICE_GPU ? t.example->gpu_peer : measure_plain)(&t, out);
    close_trial(&t);
}

static const char *const grids[] = {"grid/gpu/advection",
                                    "grid/gpu/advection/s",
                                    "grid/gpu/acoustic",
                                    "grid/gpu/acoustic/s",
                                    "grid/gpu/waves10",
                                    "grid/gpu/brusselator",
                                    "grid/cpu/advection",
                                    "grid/cpu/acoustic",
                                    "grid/cpu/waves10",
                                    "grid/cpu/brusselator",
                                    NULL};
static const char *const networks[] = {"network/gpu/columns", "network/gpu/nbody",
                                       "network/cpu/columns", "network/cpu/nbody", NULL};

const family grid_family = {"grid", run_coupled, .samples = grids, .parse = parse_example,
                            .on_one_thread = true};
const family network_family = {"network", run_coupled, .samples = networks, .parse = parse_example,
                               .on_one_thread = true};
