/* A random tall system of doubles with one right-hand side: FAMILY/DEVICE/d/MxN. */
#include "families/least_squares.h"

#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>
#include <string.h>

static int call_dgels(const tall_system *s, double *work, int length)
{
    const int m = (int)s->a.rows;

    return LAPACKE_dgels_work(LAPACK_COL_MAJOR, 'N', m, (int)s->a.cols, 1, s->a.data, m, s->b.data,
                              m, work, length);
}

static int dgels_workspace_length(const tall_system *s)
{
    double length = 0;

    return call_dgels(s, &length, -1) ? 0 : (int)length;
}

static bool dgels(const tall_system *s)
{
    return !call_dgels(s, s->workspace, s->workspace_length);
}

static bool host_gemv(stria_matrix a, bool transposed, const double *x, double *y)
{
    cblas_dgemv(CblasColMajor, transposed ? CblasTrans : CblasNoTrans, (int)a.rows, (int)a.cols, -1,
                a.data, (int)a.rows, x, 1, 1, y, 1);
    return true;
}

static const lstsq_peer *peer_on(stria_device device)
{
    static const lstsq_peer lapacke = {"LAPACKE_dgels_work", dgels_workspace_length, dgels,
                                       host_gemv};
#ifdef STRIA_BENCH_GPU
    if (device == STRIA_DEVICE_GPU)
        return &cusolver_lstsq;
#endif
    (void)device;
    return &lapacke;
}

typedef struct fit {
    const bench_case *c;
    const lstsq_peer *peer;
    tall_system system;
    stria_lstsq_options options;
    stria_lstsq_report report;
} fit;

static void generate(void *data)
{
    const fit *f = data;

    f->c->machine->generate(f->system.a, (entries){STRIA_DOUBLE, .seed = 1});
    f->c->machine->generate(f->system.b, (entries){STRIA_DOUBLE, .seed = 2});
}

static bool run_ours(void *data)
{
    fit *f = data;
    const tall_system *s = &f->system;

    return stria_lstsq(f->c->context, s->a, s->b, s->x, &f->options, &f->report) == STRIA_OK;
}

static bool run_theirs(void *data)
{
    const fit *f = data;

    return f->peer->solve(&f->system);
}

static double norm_of(const machine *on, stria_matrix vector)
{
    double *host = malloc((size_t)vector.rows * sizeof *host);
    double norm = NAN;

    if (host) {
        on->copy(host, vector.data, vector.rows * (int64_t)sizeof *host);
        norm = cblas_dnrm2((int)vector.rows, host, 1);
    }
    free(host);
    return norm;
}

/* |A^T r| / (|A| (|A| |x| + |r|)) for the present x, which is lost. The entries have variance 1/3,
 * and so |A| is near (sqrt m + sqrt n) / sqrt 3. */
static measurement judge(fit *f, const char *name, double seconds)
{
    const machine *on = f->c->machine;
    const tall_system *s = &f->system;
    const double norm_a = (sqrt((double)s->a.rows) + sqrt((double)s->a.cols)) / sqrt(3);
    const double norm_x = norm_of(on, s->x);
    double *zeros = calloc((size_t)s->x.rows, sizeof *zeros);
    double error = NAN;

    generate(f);
    if (zeros && !isnan(seconds) && f->peer->gemv(s->a, false, s->x.data, s->b.data)) {
        on->copy(s->x.data, zeros, s->x.rows * (int64_t)sizeof *zeros);
        if (f->peer->gemv(s->a, true, s->b.data, s->x.data))
            error = norm_of(on, s->x) / (norm_a * (norm_a * norm_x + norm_of(on, s->b)));
    }
    free(zeros);
    return (measurement){name, seconds, error, error < 30 * 0x1p-53};
}

static void measure_our_fit(fit *f, result *out)
{
    const bench_case *c = f->c;
    const int64_t free_before = c->machine->free_bytes();
    stria_options options = c->settings->options;

    options.device = c->device;
    generate(f);
    if (stria_set_options(c->context, &options) != STRIA_OK || !run_ours(f)) {
        add_note(out, "%s", stria_message(c->context));
        return;
    }
    out->extra_bytes = free_before - c->machine->free_bytes();
    out->ours.seconds =
        median_seconds(c->machine, (timed_work){NULL, run_ours, f}, c->settings->repeats);
    options.profile = 1;
    out->profile.size = c->settings->profile ? sizeof out->profile : 0;
    if (c->settings->profile && stria_set_options(c->context, &options) == STRIA_OK && run_ours(f))
        stria_get_profile(c->context, &out->profile);
    stria_trim(c->context);
}

static void measure_their_fit(fit *f, result *out)
{
    const machine *on = f->c->machine;
    tall_system *s = &f->system;
    const timed_work work = {generate, run_theirs, f};

    s->workspace_length = f->peer->workspace_length(s);
    s->workspace = on->allocate(s->workspace_length * (int64_t)sizeof(double));
    if (s->workspace_length && s->workspace && !isnan(median_seconds(on, work, 1))) {
        const double seconds = median_seconds(on, work, f->c->settings->repeats);

        on->copy(s->x.data, s->b.data, s->x.rows * (int64_t)sizeof(double));
        out->baseline = judge(f, f->peer->name, seconds);
    }
    on->release(s->workspace);
}

static stria_matrix allocate_doubles(const machine *on, int64_t rows, int64_t cols)
{
    return stria_view(on->allocate(rows * cols * (int64_t)sizeof(double)), STRIA_DOUBLE, rows, cols,
                      1, rows);
}

static int64_t rows_of_case(const bench_case *c)
{
    return strtoll(strrchr(c->name, '/') + 1, NULL, 10);
}

static void run_fit(const bench_case *c, result *out, stria_lstsq_method method, bool row_major)
{
    const machine *on = c->machine;
    const int64_t m = rows_of_case(c);
    const stria_matrix a = allocate_doubles(on, m, c->n);
    fit f = {c,
             peer_on(c->device),
             {row_major ? stria_view(a.data, a.type, m, c->n, c->n, 1) : a,
              allocate_doubles(on, m, 1), .x = allocate_doubles(on, c->n, 1)},
             {sizeof f.options, .method = method},
             {.size = sizeof f.report}};

    out->flops = 2 * pow((double)c->n, 2) * ((double)m - (double)c->n / 3);
    if (a.data && f.system.b.data && f.system.x.data) {
        measure_our_fit(&f, out);
        f.system.a = a;
        out->ours = judge(&f, "Stria", out->ours.seconds);
        if (!c->settings->no_baseline)
            measure_their_fit(&f, out);
    } else {
        add_note(out, "the matrix does not fit in memory");
    }
    on->release(a.data);
    on->release(f.system.b.data);
    on->release(f.system.x.data);
}

static void run_default(const bench_case *c, result *out)
{
    run_fit(c, out, STRIA_LSTSQ_AUTO, false);
}

/* The peer has no row-major form, and keeps its own. */
static void run_row_major(const bench_case *c, result *out)
{
    run_fit(c, out, STRIA_LSTSQ_AUTO, true);
}

static void run_householder(const bench_case *c, result *out)
{
    run_fit(c, out, STRIA_LSTSQ_QR, false);
}

static bool parse_shape(const char *rest, bench_case *c)
{
    char *end = NULL;
    const int64_t m = strncmp(rest, "d/", 2) == 0 ? strtoll(rest + 2, &end, 10) : 0;

    if (m < 1 || m > INT32_MAX || *end != 'x')
        return false;
    c->type = STRIA_DOUBLE;
    c->n = strtoll(end + 1, &end, 10);
    return !*end && c->n >= 1 && c->n <= m && m * c->n <= INT32_MAX;
}

static const char *const default_samples[] = {"lstsq/gpu/d/1048576x128", "lstsq/gpu/d/131072x1024",
                                              "lstsq/gpu/d/16384x4096",  "lstsq/gpu/d/65536x8192",
                                              "lstsq/cpu/d/20000x1000",  NULL};
static const char *const row_samples[] = {"lstsq-row/gpu/d/1048576x128", NULL};
static const char *const householder_samples[] = {
    "lstsq-qr/gpu/d/1048576x128", "lstsq-qr/gpu/d/16384x4096", "lstsq-qr/cpu/d/20000x1000", NULL};

const family lstsq_family = {"lstsq", run_default, default_samples, .parse = parse_shape};
const family lstsq_row_family = {"lstsq-row", run_row_major, row_samples, .parse = parse_shape};
const family lstsq_qr_family = {"lstsq-qr", run_householder, householder_samples,
                                .parse = parse_shape};
