/* Checked solves for one right-hand side, against peers that check nothing. */
#include "dense.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static bool solve_system(dense_problem *p, const dense_system *s)
{
    stria_report report = {.size = sizeof report};
    const stria_status status = stria_solve(p->c->context, s->a, s->b, s->x, &report);

    (void)snprintf(p->out->note, sizeof p->out->note, "%s; %" PRId64 " refinement steps%s%s",
                   report.method, report.refinement_steps, report.fallback[0] ? "; " : "",
                   report.fallback);
    /* A large random matrix is often too ill-conditioned for float; its residual still counts. */
    return status == STRIA_ILL_CONDITIONED || succeeded(p, status);
}

static bool our_solve(void *problem)
{
    dense_problem *p = problem;
    return solve_system(p, &p->system);
}

static const dense_side our_side = {generate_system, .run = our_solve};
static const dense_side peer_side = {generate_system, .run = run_peer};

static void run_against_plain(const bench_case *c, result *out, stria_precision precision,
                              bool estimates)
{
    dense_problem p;

    if (open_problem(&p, c, out, true)) {
        measure_ours(&p, our_side, precision, estimates);
        measure_peer(&p, peer_side, &c->machine->solve);
    }
    close_problem(&p);
}

static void run_checked(const bench_case *c, result *out)
{
    run_against_plain(c, out, STRIA_PRECISION_FULL, true);
}

/* These two complete the pairs that show from what size mixed precision pays. */
static void run_checked_mixed(const bench_case *c, result *out)
{
    run_against_plain(c, out, STRIA_PRECISION_MIXED, true);
}

static void run_refined(const bench_case *c, result *out)
{
    run_against_plain(c, out, STRIA_PRECISION_FULL, false);
}

/* The baseline is the fastest of all the peer's solvers. cuSOLVER's refining ones are far from it.
 */
static void run_mixed(const bench_case *c, result *out)
{
    const dense_side other_side = {generate_system, run_peer,
                                   .once = c->device == STRIA_DEVICE_GPU};
    dense_problem p;

    if (open_problem(&p, c, out, true)) {
        measure_ours(&p, our_side, STRIA_PRECISION_MIXED, false);
        measure_peer(&p, peer_side, &c->machine->solve);
        for (const peer_routine *peer = c->machine->other_solvers; peer->name; peer++)
            measure_peer(&p, other_side, peer);
    }
    close_problem(&p);
}

/* In the host family, `extra` is the same system in pageable host memory. */

static int64_t bytes_of(stria_matrix a)
{
    return a.col_stride * a.cols * (int64_t)stria_type_size(a.type);
}

static void copy_matrix(const dense_problem *p, stria_matrix to, stria_matrix from)
{
    p->c->machine->copy(to.data, from.data, bytes_of(from));
}

static bool our_solve_from_host(void *problem)
{
    dense_problem *p = problem;
    return solve_system(p, p->extra);
}

static bool peer_solve_from_host(void *problem)
{
    dense_problem *p = problem;
    const dense_system *host = p->extra;

    copy_matrix(p, p->system.a, host->a);
    copy_matrix(p, p->system.x, host->b);

    const bool solved = run_peer(p);
    copy_matrix(p, host->x, p->system.x);
    return solved;
}

static bool fetch_host_answer(void *problem)
{
    const dense_problem *p = problem;
    const dense_system *host = p->extra;

    copy_matrix(p, p->system.x, host->x);
    return true;
}

static void measure_from_host(dense_problem *p, dense_system *host)
{
    p->extra = host;
    generate_system(p);
    copy_matrix(p, host->a, p->system.a);
    copy_matrix(p, host->b, p->system.b);
    measure_ours(p, (dense_side){.run = our_solve_from_host, .finish = fetch_host_answer},
                 STRIA_PRECISION_AUTO, true);
    measure_peer(p, (dense_side){.run = peer_solve_from_host, .finish = fetch_host_answer},
                 &p->c->machine->solve);
}

/* From ordinary host memory to the answer there, with the default options. */
static void run_host(const bench_case *c, result *out)
{
    dense_problem p;

    if (open_problem(&p, c, out, true)) {
        dense_system host = p.system;

        host.a.data = malloc((size_t)bytes_of(host.a));
        host.b.data = malloc((size_t)bytes_of(host.b));
        host.x.data = malloc((size_t)bytes_of(host.x));
        if (host.a.data && host.b.data && host.x.data)
            measure_from_host(&p, &host);
        else
            (void)snprintf(out->note, sizeof out->note, "the matrix does not fit in host memory");
        free(host.a.data);
        free(host.b.data);
        free(host.x.data);
    }
    close_problem(&p);
}

static const char *const checked_samples[] = {"checked/gpu/d/16384", NULL};
static const char *const mixed_samples[] = {"mixed/gpu/d/16384", "mixed/gpu/d/32768",
                                            "mixed/gpu/d/65536", "mixed/cpu/d/4096", NULL};
static const char *const host_samples[] = {"host/gpu/d/16384", NULL};
static const char *const no_samples[] = {NULL};

const family checked_family = {"checked", run_checked, .samples = checked_samples};
const family checked_mixed_family = {"checked-mixed", run_checked_mixed, .samples = no_samples};
const family refined_family = {"refined", run_refined, .samples = no_samples};
const family mixed_family = {"mixed", run_mixed, .samples = mixed_samples};
const family host_family = {"host", run_host, .samples = host_samples};
