/* The factorization in place, checked by a solve with its factors. */
#include "dense.h"

/* A peer's own solve needs pivots. */
static bool peer_substitute(void *problem)
{
    dense_problem *p = problem;
    return p->system.pivoting ? p->c->machine->substitutes[0].run(&p->system) : our_substitute(p);
}

static void run_factor(const bench_case *c, result *out, bool pivoting, bool row_major)
{
    dense_problem p;

    if (open_problem(&p, c, out, pivoting)) {
        const stria_matrix by_columns = p.system.a;

        if (row_major)
            p.system.a = stria_view(by_columns.data, c->type, c->n, c->n, by_columns.col_stride, 1);
        measure_ours(&p, (dense_side){generate_system, our_factor, .finish = our_substitute},
                     STRIA_PRECISION_FULL, false);
        p.system.a = by_columns;
        measure_peer(&p, (dense_side){generate_system, run_peer, .finish = peer_substitute},
                     &c->machine->factor);
    }
    close_problem(&p);
    if (c->settings->ceiling && c->device == STRIA_DEVICE_GPU)
        out->ceiling_seconds = ceiling_seconds(c, out->flops);
}

static void run_lu(const bench_case *c, result *out)
{
    run_factor(c, out, true, false);
}

/* The peer has no row-major form, and keeps its own. */
static void run_lu_row(const bench_case *c, result *out)
{
    run_factor(c, out, true, true);
}

static void run_nopivot(const bench_case *c, result *out)
{
    run_factor(c, out, false, false);
}

static const char *const lu_samples[] = {
    "lu/gpu/d/256",   "lu/gpu/d/512",   "lu/gpu/d/1024",  "lu/gpu/d/2048",  "lu/gpu/d/4096",
    "lu/gpu/d/8192",  "lu/gpu/d/10007", "lu/gpu/d/16384", "lu/gpu/d/32768", "lu/gpu/d/65536",
    "lu/gpu/s/16384", "lu/gpu/c/8192",  "lu/gpu/z/8192",  "lu/gpu/z/16384", "lu/gpu/z/32768",
    "lu/cpu/d/32",    "lu/cpu/d/128",   "lu/cpu/d/1024",  "lu/cpu/d/4096",  NULL};
static const char *const lu_row_samples[] = {"lu-row/gpu/d/1024", "lu-row/gpu/d/4096",
                                             "lu-row/gpu/d/16384", "lu-row/cpu/d/4096", NULL};
static const char *const nopivot_samples[] = {"nopivot/gpu/d/16384", NULL};

const family lu_family = {"lu", run_lu, .samples = lu_samples};
const family lu_row_family = {"lu-row", run_lu_row, .samples = lu_row_samples};
const family nopivot_family = {"nopivot", run_nopivot, .samples = nopivot_samples};
