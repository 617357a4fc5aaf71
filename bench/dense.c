#include "dense.h"

#include <stdio.h>
#include <stdlib.h>

/* From LONG_RUN_SIZE up, a run takes seconds: each side is timed once, and a peer, whose workspace
 * is ready beforehand, warms up on a leading block. */
enum { LONG_RUN_SIZE = 40000, WARM_UP_SIZE = 8192 };

static bool set_options(dense_problem *p, stria_precision precision, bool condition, bool profile)
{
    stria_options options = p->c->settings->options;

    options.device = p->c->device;
    options.pivoting = p->system.pivoting ? STRIA_PIVOT_PARTIAL : STRIA_PIVOT_NONE;
    options.precision = precision;
    options.skip_condition = !condition;
    options.profile = profile;
    return succeeded(p, stria_set_options(p->c->context, &options));
}

bool open_sides(dense_problem *p, const bench_case *c, result *out, bool pivoting)
{
    const machine *on = c->machine;
    const int64_t n = c->n;
    const int64_t size = (int64_t)stria_type_size(c->type);
    dense_system *s = &p->system;

    *p = (dense_problem){.c = c,
                         .out = out,
                         .a_entries = {c->type, 1, .shift = pivoting ? 0 : (double)n},
                         .b_entries = {c->type, .seed = 2}};
    s->b = stria_view(on->allocate(n * size), c->type, n, 1, 1, n);
    s->x = stria_view(on->allocate(n * size), c->type, n, 1, 1, n);
    s->pivots = on->allocate((2 * n + 1) * (int64_t)sizeof *s->pivots);
    s->pivoting = pivoting;
    out->flops = (has_two_parts(c->type) ? 4 : 1) * 2.0 / 3 * pow((double)n, 3);
    if (s->b.data && s->x.data && s->pivots)
        return set_options(p, STRIA_PRECISION_AUTO, true, false);
    add_note(out, "the right-hand side does not fit in memory");
    return false;
}

bool open_problem(dense_problem *p, const bench_case *c, result *out, bool pivoting)
{
    const int64_t ld = c->n + c->settings->padding;

    if (!open_sides(p, c, out, pivoting))
        return false;
    p->system.a = stria_view(c->machine->allocate(ld * c->n * (int64_t)stria_type_size(c->type)),
                             c->type, c->n, c->n, 1, ld);
    if (!p->system.a.data)
        add_note(out, "the matrix does not fit in memory");
    return p->system.a.data != NULL;
}

void close_problem(dense_problem *p)
{
    const machine *on = p->c->machine;

    on->release(p->system.a.data);
    on->release(p->system.b.data);
    on->release(p->system.x.data);
    on->release(p->system.pivots);
    on->trim();
}

void generate_right_side(void *problem)
{
    const dense_problem *p = problem;

    p->c->machine->generate(p->system.b, p->b_entries);
    p->c->machine->generate(p->system.x, p->b_entries);
}

void generate_system(void *problem)
{
    const dense_problem *p = problem;

    p->c->machine->generate(p->system.a, p->a_entries);
    generate_right_side(problem);
}

bool succeeded(dense_problem *p, stria_status status)
{
    if (status != STRIA_OK)
        (void)snprintf(p->out->note, sizeof p->out->note, "%s: %s", stria_status_name(status),
                       stria_message(p->c->context));
    return status == STRIA_OK;
}

bool our_factor(void *problem)
{
    dense_problem *p = problem;
    const dense_system *s = &p->system;

    return succeeded(p, stria_lu_factor(p->c->context, s->a, s->pivots, s->pivots + 2 * s->a.rows));
}

bool our_substitute(void *problem)
{
    dense_problem *p = problem;
    const dense_system *s = &p->system;

    return succeeded(
        p, stria_lu_solve(p->c->context, STRIA_PLAIN, s->a, s->pivoting ? s->pivots : NULL, s->x));
}

static stria_triangle half_of(const dense_system *s)
{
    return s->upper ? STRIA_UPPER : STRIA_LOWER;
}

bool our_cholesky(void *problem)
{
    dense_problem *p = problem;
    const dense_system *s = &p->system;

    return succeeded(p, stria_cholesky_factor(p->c->context, half_of(s), s->a, s->pivots));
}

bool our_cholesky_solve(void *problem)
{
    dense_problem *p = problem;
    const dense_system *s = &p->system;

    return succeeded(p, stria_cholesky_solve(p->c->context, half_of(s), s->a, s->x));
}

bool run_peer(void *problem)
{
    const dense_problem *p = problem;
    return p->peer->run(&p->system);
}

/* |b - A x| / (|A| |x| + |b|) in the infinity norm. */
static double backward_error(const dense_problem *p)
{
    stria_matrix x = p->system.x;
    const size_t bytes = (size_t)x.rows * stria_type_size(x.type);
    row_sums *sums = malloc((size_t)x.rows * sizeof *sums);
    double residual = NAN;
    double norm_a = 0;
    double norm_x = 0;
    double norm_b = 0;

    x.data = malloc(bytes);
    if (sums && x.data) {
        p->c->machine->multiply(p->a_entries, p->system.x, sums);
        p->c->machine->copy(x.data, p->system.x.data, (int64_t)bytes);
        residual = 0;
        for (int64_t i = 0; i < x.rows; i++) {
            const number b = entry(p->b_entries, i, 0);
            const number r = {b.re - sums[i].product.re, b.im - sums[i].product.im};

            residual = worse(residual, size_of(r));
            norm_a = worse(norm_a, sums[i].moduli);
            norm_x = worse(norm_x, size_of(load(x, i)));
            norm_b = worse(norm_b, size_of(b));
        }
    }
    free(sums);
    free(x.data);
    return residual / (norm_a * norm_x + norm_b);
}

/* Partial pivoting on a random matrix gives about n / 200 roundoffs; an x that solves nothing gives
 * about 1 / sqrt n. */
static double error_limit(const bench_case *c)
{
    return (30 + (double)c->n / 16) * (has_float_parts(c->type) ? 0x1p-24 : 0x1p-53);
}

measurement judge_answer(const dense_problem *p, const char *name, double seconds)
{
    const double error = backward_error(p);

    return (measurement){name, seconds, error, error < error_limit(p->c)};
}

static bool run_once(dense_problem *p, dense_side side)
{
    return !isnan(median_seconds(p->c->machine, (timed_work){side.prepare, side.run, p}, 1));
}

static measurement measure(dense_problem *p, dense_side side, const char *name)
{
    const int64_t asked = p->c->settings->repeats;
    const int64_t repeats = !asked && (side.once || p->c->n >= LONG_RUN_SIZE) ? 1 : asked;
    const double seconds =
        median_seconds(p->c->machine, (timed_work){side.prepare, side.run, p}, repeats);

    if (!isnan(seconds) && (!side.finish || side.finish(p)))
        return judge_answer(p, name, seconds);
    return (measurement){.name = name, .seconds = seconds, .error = NAN};
}

void measure_ours(dense_problem *p, dense_side side, stria_precision precision, bool condition)
{
    const bench_case *c = p->c;
    const int64_t free_before = c->machine->free_bytes();

    if (set_options(p, precision, condition, false) && run_once(p, side)) {
        p->out->extra_bytes = free_before - c->machine->free_bytes();
        p->out->ours = measure(p, side, "Stria");
    }
    if (c->settings->profile && set_options(p, precision, condition, true) && run_once(p, side)) {
        p->out->profile.size = sizeof p->out->profile;
        succeeded(p, stria_get_profile(c->context, &p->out->profile));
    }
    set_options(p, precision, condition, false);
    stria_trim(c->context);
}

static bool prepare_peer(const dense_problem *p)
{
    return !p->peer->prepare || p->peer->prepare(&p->system);
}

static bool warm_up_peer(dense_problem *p, dense_side side)
{
    dense_problem part = *p;
    dense_system *s = &part.system;

    /* Only a side that starts from the input can run on a part of it. */
    if (side.prepare == generate_system && (side.once || p->c->n >= LONG_RUN_SIZE) &&
        p->c->n > WARM_UP_SIZE)
        s->a.rows = s->a.cols = s->b.rows = s->x.rows = WARM_UP_SIZE;
    return prepare_peer(&part) && run_once(&part, side);
}

void measure_peer(dense_problem *p, dense_side side, const peer_routine *routine)
{
    const bench_case *c = p->c;
    measurement *best = &p->out->baseline;

    if (c->settings->no_baseline)
        return;
    p->peer = routine;
    if (!warm_up_peer(p, side) || !prepare_peer(p)) {
        (void)fprintf(stderr, "%s: %s cannot run this case\n", c->name, routine->name);
        return;
    }

    const measurement m = measure(p, side, routine->name);
    if (!m.correct || c->settings->profile)
        (void)fprintf(stderr, "%s: %s takes %.4g ms, with a backward error of %.2g\n", c->name,
                      m.name, 1e3 * m.seconds, m.error);
    if (m.correct && (!best->name || m.seconds < best->seconds))
        *best = m;
}
