/* Factoring a matrix that is larger than the memory allowed. A run takes long, so there is one.
 *
 *     ooc/cpu       from a file, in an eighth of its size; against our own rate in core
 *     ooc/gpu       from registered host memory, in a quarter; likewise
 *     ooc-pageable  from ordinary host memory; against the rate of matrix products. This is also
 *                   what ooc/gpu does with a matrix that the GPU cannot hold
 *     ooc-definite  Cholesky as in ooc/gpu; against our LU of the same matrix in the same memory
 *     ooc/disk      from disk to disk, in a third; against the time that the disk alone needs */
#include "dense.h"
#include "host_entries.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <stria/source.h>
#include <string.h>
#include <unistd.h>

enum { WARM_UP_SIZE = 8192 };

/* Budgets, as shares of the matrix. The disk's is 4 GiB of 12.8 GB. */
static const double cpu_share = 0.125;
static const double registered_share = 0.25;
static const double pageable_share = 0.8;
static const double disk_share = 0x1p32 / 12.8e9;

/* What an H100 has to spare. A larger card keeps to that, so that a case means the same on both. */
static const double largest_gpu_bytes = 75 * 0x1p30;

/* The problem's `extra`. */
typedef struct large_job {
    stria_options options;
    stria_source source;
    char folder[PATH_MAX], matrix_path[PATH_MAX + 16], factor_path[PATH_MAX + 16];
    bool saved;
    stria_factors *factors;
    stria_report report;
} large_job;

static double matrix_bytes(const bench_case *c)
{
    return (double)c->n * (double)c->n * (double)stria_type_size(c->type);
}

static double time_once(dense_problem *p, bool (*run)(void *problem))
{
    return median_seconds(p->c->machine, (timed_work){NULL, run, p}, 1);
}

/* Our factorization of the leading block, in the machine's own memory; NaN if it fails. */
static double time_in_core(dense_problem *p, int64_t n)
{
    const bench_case *c = p->c;
    void *memory = c->machine->allocate(n * n * (int64_t)stria_type_size(c->type));
    double seconds = NAN;

    p->system.a = stria_view(memory, c->type, n, n, 1, n);
    if (memory) {
        generate_system(p);
        seconds = time_once(p, our_factor);
    }
    if (n == c->n && !isnan(seconds) && our_substitute(p))
        p->out->baseline = judge_answer(p, "Stria in core", seconds);
    c->machine->release(memory);
    p->system.a.data = NULL;
    stria_trim(c->context);
    return seconds;
}

static bool open_job(dense_problem *p, large_job *job, const bench_case *c, result *out)
{
    *job = (large_job){.options = c->settings->options,
                       .source = {.size = sizeof job->source, .type = c->type, .n = c->n},
                       .report.size = sizeof job->report};
    job->options.device = c->device;
    job->options.precision = STRIA_PRECISION_FULL;
    job->options.skip_condition = 1;
    if (!open_sides(p, c, out, true))
        return false;
    p->extra = job;
    return !isnan(time_in_core(p, c->n / 4 < WARM_UP_SIZE ? c->n / 4 + 1 : WARM_UP_SIZE));
}

static void close_job(dense_problem *p, large_job *job)
{
    stria_factors_destroy(job->factors);
    stria_trim(p->c->context);
    close_problem(p);
    if (!job->folder[0])
        return;
    (void)unlink(job->matrix_path);
    (void)unlink(job->factor_path);
    (void)rmdir(job->folder);
}

/* A small matrix gets the least budget that will do, where that is more than its share. */
static bool set_budgets(dense_problem *p, double host_share, double gpu_share)
{
    large_job *job = p->extra;
    stria_plan plan = {.size = sizeof plan};

    (void)stria_plan_job(p->c->context, &job->source, 1, job->saved ? job->factor_path : NULL,
                         &plan);
    if (host_share > 0)
        job->options.memory =
            llround(fmax(host_share * matrix_bytes(p->c), (double)plan.least_memory));
    if (gpu_share > 0 && p->c->device == STRIA_DEVICE_GPU)
        job->options.gpu_memory =
            llround(fmax(gpu_share * matrix_bytes(p->c), (double)plan.least_gpu_memory));
    return succeeded(p, stria_set_options(p->c->context, &job->options));
}

static void measure_large(dense_problem *p, bool (*factor)(void *), bool (*solve)(void *))
{
    const double seconds = time_once(p, factor);

    generate_right_side(p);
    if (!isnan(seconds) && solve(p))
        p->out->ours = judge_answer(p, "Stria", seconds);
}

/* From host memory. */

static void measure_lu_and_cholesky(dense_problem *p)
{
    if (!p->c->settings->no_baseline) {
        measure_large(p, our_factor, our_substitute);
        p->out->baseline = p->out->ours;
        p->out->baseline.name = "Stria's LU";
        p->out->ours = (measurement){0};
        generate_columns(p->system.a, 0, p->a_entries);
    }
    p->out->flops /= 2;
    measure_large(p, our_cholesky, our_cholesky_solve);
}

static void measure_in_place(dense_problem *p, bool registered, double share)
{
    const bench_case *c = p->c;
    const large_job *job = p->extra;
    void *memory = allocate_pages((int64_t)matrix_bytes(c));

    p->system.a = stria_view(memory, c->type, c->n, c->n, 1, c->n);
    if (memory)
        generate_columns(p->system.a, 0, p->a_entries);
    if (!memory || (registered && !c->machine->pin(memory, (int64_t)matrix_bytes(c)))) {
        add_note(p->out, "there is no such host memory for the matrix");
    } else {
        const bool is_ready = set_budgets(p, 0, share);

        if (is_ready && p->a_entries.hermitian)
            measure_lu_and_cholesky(p);
        else if (is_ready)
            measure_large(p, our_factor, our_substitute);
        if (registered)
            c->machine->unpin(memory);
        add_note(p->out, "%s host memory; a GPU budget of %.4g GiB (0 is what is free)",
                 registered ? "registered" : "ordinary", (double)job->options.gpu_memory / 0x1p30);
    }
    free(memory);
    p->system.a.data = NULL;
}

static void measure_products(const dense_problem *p)
{
    const double seconds = ceiling_seconds(p->c, p->out->flops);

    if (isnan(seconds))
        return;
    p->out->baseline = (measurement){"the same flops in cuBLAS gemm", seconds, 0, .correct = true};
    add_note(p->out, "gemm sustains %.4g TF/s", 1e-12 * p->out->flops / seconds);
}

static void run_from_host(const bench_case *c, result *out, bool registered)
{
    const double room = fmin((double)c->machine->free_bytes(), largest_gpu_bytes);
    const bool fits = matrix_bytes(c) < 0.9 * room;
    dense_problem p;
    large_job job;

    if (open_job(&p, &job, c, out)) {
        if (!c->settings->no_baseline && registered && fits)
            time_in_core(&p, c->n);
        else if (!c->settings->no_baseline)
            measure_products(&p);
        measure_in_place(&p, registered && fits,
                         !fits        ? room / matrix_bytes(c)
                         : registered ? registered_share
                                      : pageable_share);
    }
    close_job(&p, &job);
}

/* From a file. */

/* Returns the rate of writing, or 0. The folder is the library's default for scratch files. */
static double make_file(dense_problem *p, bool direct)
{
    large_job *job = p->extra;
    const char *chosen = getenv("TMPDIR");
    const char *parent = chosen && chosen[0] ? chosen : "/var/tmp";
    double rate = 0;

    (void)snprintf(job->folder, sizeof job->folder, "%s/stria-bench-XXXXXX", parent);
    if (mkdtemp(job->folder)) {
        (void)snprintf(job->matrix_path, sizeof job->matrix_path, "%s/a", job->folder);
        (void)snprintf(job->factor_path, sizeof job->factor_path, "%s/a.lu", job->folder);
        rate = write_entries(job->matrix_path, p->a_entries, p->c->n, direct);
    }
    if (rate == 0)
        add_note(p->out, "cannot write the matrix in %s: set TMPDIR", parent);
    job->source.path = job->matrix_path;
    job->source.offset = FILE_HEADER_BYTES;
    return rate;
}

static bool factor_file(void *problem)
{
    dense_problem *p = problem;
    large_job *job = p->extra;

    return succeeded(p, stria_factorize_source(p->c->context, &job->source,
                                               job->saved ? job->factor_path : NULL, 0,
                                               job->saved ? NULL : &job->factors, &job->report));
}

/* Saved factors are opened without the matrix, which spares the disk every pass but one. */
static bool solve_with_factors(void *problem)
{
    dense_problem *p = problem;
    large_job *job = p->extra;

    if (job->saved && !succeeded(p, stria_factors_open(p->c->context, job->factor_path, NULL,
                                                       &job->factors, NULL)))
        return false;
    return succeeded(
        p, stria_factors_solve(job->factors, STRIA_PLAIN, p->system.b, p->system.x, NULL));
}

static void measure_from_file(dense_problem *p, double share)
{
    const large_job *job = p->extra;
    const stria_traffic *moved = &job->report.traffic;
    stria_plan plan = {.size = sizeof plan};

    if (!set_budgets(p, share, share) ||
        !succeeded(p, stria_plan_job(p->c->context, &job->source, 0,
                                     job->saved ? job->factor_path : NULL, &plan)))
        return;
    measure_large(p, factor_file, solve_with_factors);
    add_note(p->out,
             "slabs of %" PRId64 " columns, panels of %" PRId64 ", %" PRId64
             " cached; %.4g MiB on the host, %.4g on the GPU",
             plan.slab_width, plan.panel_width, plan.cached_columns, (double)plan.memory / 0x1p20,
             (double)plan.gpu_memory / 0x1p20);
    add_note(
        p->out, "GB: %.4g read, %.4g written, %.4g to the GPU, %.4g from it; %.3g s of waiting",
        1e-9 * (double)moved->read, 1e-9 * (double)moved->written, 1e-9 * (double)moved->to_gpu,
        1e-9 * (double)moved->from_gpu, job->report.io_wait_seconds);
}

static void run_from_cached_file(const bench_case *c, result *out)
{
    dense_problem p;
    large_job job;

    if (open_job(&p, &job, c, out) && make_file(&p, false) > 0) {
        if (!c->settings->no_baseline)
            time_in_core(&p, c->n);
        measure_from_file(&p, cpu_share);
    }
    close_job(&p, &job);
}

/* With M words of memory, n^4 / (3 M) + n^2 words are read and n^2 are written. */
static void set_disk_floor(dense_problem *p, double write_rate)
{
    const large_job *job = p->extra;
    const double read_rate = direct_read_rate(job->matrix_path);
    const double bytes = matrix_bytes(p->c);

    p->out->baseline = (measurement){
        "the disk's floor", bytes * (1 / (3 * disk_share) + 1) / read_rate + bytes / write_rate, 0,
        .correct = true};
    add_note(p->out, "the disk reads %.3g GB/s and writes %.3g", 1e-9 * read_rate,
             1e-9 * write_rate);
}

static void run_from_disk(const bench_case *c, result *out)
{
    dense_problem p;
    large_job job;
    const double write_rate = open_job(&p, &job, c, out) ? make_file(&p, true) : 0;

    job.saved = true;
    job.options.direct_io = 1;
    if (write_rate > 0 && !c->settings->no_baseline)
        set_disk_floor(&p, write_rate);
    if (write_rate > 0)
        measure_from_file(&p, disk_share);
    close_job(&p, &job);
}

static void run_ooc(const bench_case *c, result *out)
{
    if (c->device == STRIA_DEVICE_CPU)
        run_from_cached_file(c, out);
    else
        run_from_host(c, out, true);
}

static void run_pageable(const bench_case *c, result *out)
{
    if (c->device == STRIA_DEVICE_CPU)
        add_note(out, "this family is for the GPU");
    else
        run_from_host(c, out, false);
}

static void run_definite(const bench_case *c, result *out)
{
    dense_problem p;
    large_job job;

    if (c->device == STRIA_DEVICE_CPU) {
        add_note(out, "this family is for the GPU");
        return;
    }
    if (open_job(&p, &job, c, out)) {
        p.a_entries = definite_entries(c->type, c->n);
        measure_in_place(&p, true, registered_share);
    }
    close_job(&p, &job);
}

static const char *const definite_samples[] = {"ooc-definite/gpu/d/65536", NULL};
static const char *const ooc_samples[] = {"ooc/cpu/d/12288", "ooc/gpu/d/65536", "ooc/gpu/d/110000",
                                          NULL};
static const char *const disk_samples[] = {"ooc/disk/d/40000", NULL};
static const char *const no_samples[] = {NULL};

const family ooc_family = {"ooc", run_ooc, .samples = ooc_samples};
const family ooc_disk_family = {"ooc/disk", run_from_disk, .samples = disk_samples};
const family ooc_definite_family = {"ooc-definite", run_definite, .samples = definite_samples};
const family ooc_pageable_family = {"ooc-pageable", run_pageable, .samples = no_samples};
