/* Forward and back substitution for one right-hand side, each side from its own factors. */
#include "dense.h"

static void measure_peers(dense_problem *p)
{
    const machine *on = p->c->machine;

    generate_system(p);
    if (!on->factor.prepare(&p->system) || !on->factor.run(&p->system))
        return;
    for (const peer_routine *peer = on->substitutes; peer->name; peer++)
        measure_peer(p, (dense_side){generate_right_side, .run = run_peer}, peer);
}

static void run_getrs(const bench_case *c, result *out)
{
    dense_problem p;

    if (open_problem(&p, c, out, true)) {
        out->flops *= 3 / (double)c->n;
        generate_system(&p);
        if (our_factor(&p))
            measure_ours(&p, (dense_side){generate_right_side, .run = our_substitute},
                         STRIA_PRECISION_FULL, false);
        if (!c->settings->no_baseline)
            measure_peers(&p);
    }
    close_problem(&p);
}

static const char *const samples[] = {"getrs/gpu/d/16384", NULL};

const family getrs_family = {"getrs", run_getrs, .samples = samples};
