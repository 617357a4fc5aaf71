/* Batches of systems with one right-hand side each. On the CPU both sides have one thread. */
#include "families/batched.h"

#include <stdio.h>
#include <stdlib.h>

/* A batch has this many bytes of matrices, within a most of items. */
enum { GPU_BYTES = 1 << 30, GPU_ITEMS = 1 << 22, CPU_BYTES = 16 << 20, CPU_ITEMS = 1 << 15 };

/* Up to this size in double the GPU's baseline is the memory floor, which is the harder one. */
enum { LARGEST_FLOOR = 8, CHECKED_ITEMS = 101 };

typedef enum arrangement { BY_COLUMNS, BY_ROWS, INTERLEAVED } arrangement;

typedef struct problem {
    const bench_case *c;
    bool tridiagonal;
    stria_batch a, b; /* ours, which stay intact */
    batch_system system;
    const batch_peer *peer;
} problem;

static int64_t bytes_of(stria_batch a)
{
    return a.count * a.rows * a.cols * (int64_t)stria_type_size(a.type);
}

static stria_batch arranged(stria_batch a, arrangement how)
{
    const int64_t unit = how == INTERLEAVED ? a.count : 1;

    a.item_stride = how == INTERLEAVED ? 1 : a.rows * a.cols;
    a.row_stride = how == BY_ROWS ? a.cols : unit;
    a.col_stride = how == BY_ROWS ? 1 : unit * a.rows;
    return a;
}

static stria_batch new_batch(const bench_case *c, int64_t count, int64_t cols, arrangement how)
{
    stria_batch a = arranged(stria_batch_view(NULL, c->type, count, c->n, cols, 0, 0, 0), how);

    a.data = c->machine->allocate(bytes_of(a));
    return a;
}

/* A batch's memory is filled as one matrix with a row for each item, whatever its arrangement. */
static void generate(const bench_case *c, stria_batch a, uint64_t seed)
{
    c->machine->generate(stria_view(a.data, a.type, a.count, a.rows * a.cols, 1, a.count),
                         (entries){a.type, .seed = seed});
}

static int64_t index_in(stria_batch a, int64_t t, int64_t i, int64_t j)
{
    return t * a.item_stride + i * a.row_stride + j * a.col_stride;
}

static number generated(stria_batch a, uint64_t seed, int64_t t, int64_t i, int64_t j)
{
    const int64_t at = index_in(a, t, i, j);
    return entry((entries){a.type, .seed = seed}, at % a.count, at / a.count);
}

static double item_error(const problem *p, stria_batch a, stria_batch x, int64_t t)
{
    const stria_matrix all = stria_view(x.data, x.type, x.count * x.rows, 1, 1, 1);
    double norms[4] = {0}; /* of the residual, A, x and b */

    for (int64_t i = 0; i < a.rows; i++) {
        const number b = generated(x, 2, t, i, 0);
        number r = b;
        double row_sum = 0;

        for (int64_t k = 0; k < a.cols; k++) {
            const int64_t j = p->tridiagonal ? i + k - 1 : k;
            if (j < 0 || j >= a.rows)
                continue;

            const number e = generated(a, 1, t, i, k);
            const number z = load(all, index_in(x, t, j, 0));
            r = (number){r.re - (e.re * z.re - e.im * z.im), r.im - (e.re * z.im + e.im * z.re)};
            row_sum += size_of(e);
        }

        const double terms[4] = {size_of(r), row_sum, size_of(load(all, index_in(x, t, i, 0))),
                                 size_of(b)};
        for (int k = 0; k < 4; k++)
            norms[k] = worse(norms[k], terms[k]);
    }
    return norms[0] / (norms[1] * norms[2] + norms[3]);
}

/* Checks items from the first to the last. */
static void check_answers(const problem *p, stria_batch a, stria_batch x, measurement *m)
{
    const double epsilon = has_float_parts(x.type) ? 0x1p-23 : 0x1p-52;
    const void *answers = x.data;

    x.data = malloc((size_t)bytes_of(x));
    m->error = x.data ? 0 : NAN;
    if (x.data)
        p->c->machine->copy(x.data, answers, bytes_of(x));
    for (int64_t k = 0; k < CHECKED_ITEMS && !isnan(m->error); k++) {
        const double error = item_error(p, a, x, k * (x.count - 1) / (CHECKED_ITEMS - 1));
        m->error = worse(m->error, error);
    }
    m->correct = !isnan(m->seconds) && m->error < (4 + (double)x.rows / 4) * epsilon;
    free(x.data);
}

static stria_batch band(stria_batch a, int64_t j)
{
    a.data = column_at(a, 0, j);
    a.cols = 1;
    return a;
}

static bool run_ours(void *data)
{
    const problem *p = data;
    const stria_bands bands = {band(p->a, 0), band(p->a, 1), band(p->a, 2), 0};
    stria_batch_report report = {.size = sizeof report, .info = p->system.integers};
    stria_batch x = p->b;

    x.data = p->system.x.data;
    return stria_status_kind_of(
               p->tridiagonal ? stria_batch_tridiagonal(p->c->context, bands, p->b, x, &report)
                              : stria_batch_solve(p->c->context, p->a, p->b, x, &report)) <=
           STRIA_KIND_NUMERICAL;
}

static bool copy_matrices(void *data)
{
    const problem *p = data;

    p->c->machine->copy(p->system.a.data, p->a.data, bytes_of(p->a));
    return true;
}

static void restore_input(void *data)
{
    const problem *p = data;

    copy_matrices(data);
    p->c->machine->copy(p->system.x.data, p->b.data, bytes_of(p->b));
}

static bool run_peer(void *data)
{
    const problem *p = data;
    return p->peer->run(&p->system);
}

static double warm_and_time(const bench_case *c, timed_work work)
{
    return isnan(median_seconds(c->machine, work, 1))
               ? NAN
               : median_seconds(c->machine, work, c->settings->repeats);
}

/* The floor is the time to read A and b and to write x, at the rate of a copy. */
static void measure_baselines(problem *p, result *out)
{
    const bench_case *c = p->c;
    const double share =
        (double)(bytes_of(p->a) + 2 * bytes_of(p->b)) / (double)(2 * bytes_of(p->a));
    measurement other = {"memory floor",
                         share * warm_and_time(c, (timed_work){NULL, copy_matrices, p}), 0, true};

    out->baseline = (measurement){p->peer->name, NAN, NAN, false};
    if (!p->peer->open || p->peer->open(&p->system)) {
        out->baseline.seconds = warm_and_time(c, (timed_work){restore_input, run_peer, p});
        check_answers(p, p->system.a, p->system.x, &out->baseline);
    }
    if (p->peer->close)
        p->peer->close();
    if (c->device != STRIA_DEVICE_GPU)
        return;
    if (!p->tridiagonal && c->n <= LARGEST_FLOOR && c->type == STRIA_DOUBLE) {
        const measurement peer = out->baseline;
        out->baseline = other;
        other = peer;
    }
    (void)snprintf(out->note, sizeof out->note, "%s: %.4g ms, a ratio of %.2f", other.name,
                   1e3 * other.seconds, other.seconds / out->ours.seconds);
}

static void measure(problem *p, result *out)
{
    const bench_case *c = p->c;
    const double n = (double)c->n;
    stria_options options = c->settings->options;
    stria_batch x = p->b;

    options.device = c->device;
    options.profile = 0;
    options.skip_condition = 1; /* the peers check nothing either */
    (void)stria_set_options(c->context, &options);
    generate(c, p->a, 1);
    generate(c, p->b, 2);

    const int64_t free_before = c->machine->free_bytes();
    x.data = p->system.x.data;
    out->flops = (double)x.count * (has_two_parts(c->type) ? 4 : 1) *
                 (p->tridiagonal ? 8 * n : 2 * n * n * (n / 3 + 1));
    out->ours.seconds = warm_and_time(c, (timed_work){NULL, run_ours, p});
    out->extra_bytes = free_before - c->machine->free_bytes();
    if (isnan(out->ours.seconds))
        (void)snprintf(out->note, sizeof out->note, "%s", stria_message(c->context));
    check_answers(p, p->a, x, &out->ours);
    if (!c->settings->no_baseline && !isnan(out->ours.seconds))
        measure_baselines(p, out);
    stria_trim(c->context);
}

static const batch_peer *peer_for(const bench_case *c, bool tridiagonal)
{
#ifdef STRIA_BENCH_GPU
    if (c->device == STRIA_DEVICE_GPU)
        return tridiagonal ? &gpu_tridiagonal_peer : &gpu_dense_peer;
#endif
    (void)c;
    return tridiagonal ? &cpu_tridiagonal_peer : &cpu_dense_peer;
}

static void run_batch(const bench_case *c, result *out, bool tridiagonal, arrangement how)
{
    const bool on_gpu = c->device == STRIA_DEVICE_GPU;
    const int64_t cols = tridiagonal ? 3 : c->n;
    const int64_t fitting =
        (on_gpu ? GPU_BYTES : CPU_BYTES) / (c->n * cols * (int64_t)stria_type_size(c->type));
    const int64_t most = on_gpu ? GPU_ITEMS : CPU_ITEMS;
    const int64_t count = fitting > most ? most : fitting + (fitting == 0);
    const arrangement peers = tridiagonal ? how : BY_COLUMNS;
    problem p = {c,
                 tridiagonal,
                 new_batch(c, count, cols, how),
                 new_batch(c, count, 1, how),
                 {new_batch(c, count, cols, peers), new_batch(c, count, 1, peers),
                  c->machine->allocate(count * (c->n + 1) * (int64_t)sizeof(int32_t))},
                 peer_for(c, tridiagonal)};

    if (p.a.data && p.b.data && p.system.a.data && p.system.x.data && p.system.integers)
        measure(&p, out);
    else
        (void)snprintf(out->note, sizeof out->note, "there is no memory for the batch");
    c->machine->release(p.a.data);
    c->machine->release(p.b.data);
    c->machine->release(p.system.a.data);
    c->machine->release(p.system.x.data);
    c->machine->release(p.system.integers);
}

static void run_batched(const bench_case *c, result *out)
{
    run_batch(c, out, false, BY_COLUMNS);
}

/* The peers have no other arrangement, and keep their own. */
static void run_batched_row(const bench_case *c, result *out)
{
    run_batch(c, out, false, BY_ROWS);
}

static void run_interleaved(const bench_case *c, result *out)
{
    run_batch(c, out, false, INTERLEAVED);
}

static void run_tridiagonal(const bench_case *c, result *out)
{
    run_batch(c, out, true, c->device == STRIA_DEVICE_GPU ? INTERLEAVED : BY_COLUMNS);
}

static const char *const batched_samples[] = {
    "batched/gpu/d/4",  "batched/gpu/d/8",  "batched/gpu/d/16",  "batched/gpu/d/20",
    "batched/gpu/d/32", "batched/gpu/d/64", "batched/gpu/d/128", "batched/gpu/d/256",
    "batched/cpu/d/4",  "batched/cpu/d/8",  "batched/cpu/d/20",  NULL};
static const char *const batched_row_samples[] = {"batched-row/gpu/d/8", "batched-row/gpu/d/128",
                                                  NULL};
static const char *const interleaved_samples[] = {"interleaved/gpu/d/8", "interleaved/gpu/d/20",
                                                  "interleaved/cpu/d/8", NULL};
static const char *const tridiagonal_samples[] = {"tridiagonal/gpu/d/256", "tridiagonal/cpu/d/256",
                                                  NULL};

const family batched_family = {"batched", run_batched, .samples = batched_samples,
                               .on_one_thread = true};
const family batched_row_family = {"batched-row", run_batched_row, .samples = batched_row_samples,
                                   .on_one_thread = true};
const family interleaved_family = {"interleaved", run_interleaved, .samples = interleaved_samples,
                                   .on_one_thread = true};
const family tridiagonal_family = {"tridiagonal", run_tridiagonal, .samples = tridiagonal_samples,
                                   .on_one_thread = true};
