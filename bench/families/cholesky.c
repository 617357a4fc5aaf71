/* Cholesky in place, checked by a solve with its factor. */
#include "dense.h"

static void run_cholesky(const bench_case *c, result *out, bool upper)
{
    dense_problem p;

    if (open_problem(&p, c, out, true)) {
        p.a_entries = definite_entries(c->type, c->n);
        p.system.upper = upper;
        out->flops /= 2;
        measure_ours(&p, (dense_side){generate_system, our_cholesky, .finish = our_cholesky_solve},
                     STRIA_PRECISION_FULL, false);
        measure_peer(&p, (dense_side){generate_system, run_peer, .finish = our_cholesky_solve},
                     &c->machine->cholesky);
    }
    close_problem(&p);
}

static void run_lower(const bench_case *c, result *out)
{
    run_cholesky(c, out, false);
}

static void run_upper(const bench_case *c, result *out)
{
    run_cholesky(c, out, true);
}

static const char *const lower_samples[] = {"potrf/gpu/d/1024",
                                            "potrf/gpu/d/4096",
                                            "potrf/gpu/d/10007",
                                            "potrf/gpu/d/16384",
                                            "potrf/gpu/d/32768",
                                            "potrf/gpu/d/65536",
                                            "potrf/gpu/s/16384",
                                            "potrf/gpu/z/8192",
                                            "potrf/cpu/d/1024",
                                            "potrf/cpu/d/4096",
                                            NULL};
static const char *const upper_samples[] = {"potrf-upper/gpu/d/4096", "potrf-upper/gpu/d/16384",
                                            "potrf-upper/cpu/d/4096", NULL};

const family potrf_family = {"potrf", run_lower, .samples = lower_samples};
const family potrf_upper_family = {"potrf-upper", run_upper, .samples = upper_samples};
