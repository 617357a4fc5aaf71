/* One launch of the time loop, on the GPU or on the CPU's threads. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/team.h"
#include "stepper/cpu/engine.h"
#include "stepper/ode.h"

#include <string.h>

/* A thread's memory starts with its tally, on cache lines of its own. */
enum { TALLY_BYTES = 128, MOST_BLOCKS = 1 << 30 };
_Static_assert(TALLY_COUNT * sizeof(integer) <= TALLY_BYTES, "a tally fits its room");

extern const cpu_engine single_engine_s_portable, single_engine_d_portable;
extern const cpu_engine pack_engine_s_portable, pack_engine_d_portable;
extern const cpu_engine pack_engine_s_avx2, pack_engine_d_avx2;
extern const cpu_engine pack_engine_s_avx512, pack_engine_d_avx512;

typedef struct team_job {
    const cpu_engine *engine;
    cpu_job run;
    char *memory;
    int64_t stride; /* bytes from one thread's memory to the next's; 0 if there is one thread */
} team_job;

static void add_tallies(integer *total, const integer *part)
{
    for (int i = 0; i < TALLY_COUNT; i++)
        total[i] = i < TALLY_SUMS ? total[i] + part[i] : greatest(total[i], part[i]);
}

static const cpu_engine *engine_for(const stria_ode *ode)
{
    static const cpu_engine *const singles[] = {&single_engine_s_portable,
                                                &single_engine_d_portable};
    static const cpu_engine *const packs[][2] = {
        {&pack_engine_s_portable, &pack_engine_d_portable},
#if SIMD_LEVELS > 1
        {&pack_engine_s_avx2, &pack_engine_d_avx2},
#endif
#if SIMD_LEVELS > 2
        {&pack_engine_s_avx512, &pack_engine_d_avx512},
#endif
    };

    return (suits_kernel(ode) ? packs[cpu_of(ode->looper)->level]
                              : singles)[scalar_index(ode->type)];
}

static void advance_range(const void *shared, span range, int thread)
{
    const team_job *team = shared;
    char *memory = team->memory + thread * team->stride;

    team->engine->advance(&team->run, range, memory + TALLY_BYTES, (integer *)memory);
}

static void launch_on_cpu(ode_call *call)
{
    stria_ode *ode = call->ode;
    const stria_model *model = ode->model;
    atomic_int refusal = 0;
    team_job team = {.engine = engine_for(ode),
                     .run = {&call->job, model, ode->method->tableau, !is_fixed_step(ode),
                             uses_blocked_lu(ode) ? &ode->blocked : NULL, &refusal}};
    const int lanes = team.engine->lanes;
    const bool is_serial =
        team.run.blocked || (has_callbacks(model) && !model->callbacks.concurrent);
    const int threads = is_serial ? 1 : team_size(call->q, ode->systems, lanes);
    const int rooms = threads > 1 ? team_capacity(call->q) : 1;
    const int64_t bytes = TALLY_BYTES + team.engine->workspace_bytes(&team.run);

    team.memory = reserve(ode->looper, &ode->rooms.workspace, STRIA_INT64, rooms * bytes / 8, 1,
                          "the stepper's workspace")
                      .data;
    if (failed(call->q))
        return;
    team.stride = threads > 1 ? bytes : 0;
    for (int i = 0; i < rooms; i++)
        memset(team.memory + i * bytes, 0, TALLY_BYTES);
    if (threads > 1)
        team_run(call->q, threads, ode->systems, lanes, advance_range, &team);
    else
        advance_range(&team, between(0, ode->systems), 0);
    for (int i = 0; i < rooms; i++)
        add_tallies(call->tally, (const integer *)(team.memory + i * bytes));
    if (refusal) {
        ode->blocked.shift = 0;
        backend_fail(ode->looper, STRIA_CANCELLED, "a callback of the model returned %d", refusal);
    }
    if (ode->factorer->status != STRIA_OK)
        backend_fail(ode->looper, ode->factorer->status, "%s", ode->factorer->message);
}

static void launch_on_gpu(ode_call *call)
{
    stria_ode *ode = call->ode;
    const int64_t groups = ode->shape.threads / ode->shape.group;
    const view tally =
        reserve(ode->looper, &ode->rooms.tally, STRIA_INT64, TALLY_COUNT, 1, "counters");

    /* Each block loops over systems. With matrices in global memory there are few, to bound it. */
    const int64_t blocks =
        least(pieces(ode->systems, groups),
              ode->shape.spare_bytes ? ode->traits.resident_blocks : MOST_BLOCKS);
    call->job.workspace =
        reserve(ode->looper, &ode->rooms.workspace, STRIA_FLOAT,
                blocks * groups * ode->shape.spare_bytes / 4, 1, "the systems' matrices")
            .data;
    call->job.tally = tally.data;
    set_zero(call->q, tally);
    if (!failed(call->q))
        ode->looper->ops->runtime_kernels->launch(call->q, ode->kernel, blocks, &call->job);
    download(call->q, tally, packed(call->tally, STRIA_INT64, TALLY_COUNT, 1));
}

void launch_job(ode_call *call)
{
    memset(call->tally, 0, sizeof call->tally);
    if (!failed(call->q))
        (call->ode->kernel ? launch_on_gpu : launch_on_cpu)(call);
    call->job.resuming = 1;
}
