/* One launch of the time loop, on the GPU or on the CPU's threads. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"
#include "dynamics/ode/cpu/engine.h"
#include "dynamics/ode/ode.h"
#include "dynamics/ode/tuning.h"

#include <string.h>

/* A thread's memory starts with its tally, on cache lines of its own. */
enum { TALLY_BYTES = 128 };
_Static_assert(TALLY_COUNT * sizeof(integer) <= TALLY_BYTES, "a tally fits");

extern const cpu_engine single_engine_s_portable, single_engine_d_portable;
extern const cpu_engine single_engine_s_avx2, single_engine_d_avx2;
extern const cpu_engine pack_engine_s_portable, pack_engine_d_portable;
extern const cpu_engine pack_engine_s_avx2, pack_engine_d_avx2;
extern const cpu_engine pack_engine_s_avx512, pack_engine_d_avx512;
extern const cpu_engine euler_engine_s_portable, euler_engine_d_portable;
extern const cpu_engine euler_engine_s_avx2, euler_engine_d_avx2;
extern const cpu_engine euler_engine_s_avx512, euler_engine_d_avx512;

typedef struct thread_arguments {
    const cpu_engine *engine;
    cpu_launch run;
    char *memory;
    int64_t stride; /* bytes from one thread's memory to the next's; 0 if there is one thread */
} thread_arguments;

/* A kernel takes as many of the settings as its model has. */
typedef struct kernel_argument {
    ode_launch launch;
    double settings[SETTING_COUNT * SMALL_STATES];
} kernel_argument;

static void add_tallies(integer *total, const integer *part)
{
    for (int i = 0; i < TALLY_COUNT; i++)
        total[i] = i < TALLY_SUMS ? total[i] + part[i] : greatest(total[i], part[i]);
}

static const cpu_engine *engine_for(const stria_ode *ode, stria_type type)
{
    /* By SIMD level, mapping and type. */
    static const cpu_engine *const engines[][MAPPINGS][2] = {
        {{&single_engine_s_portable, &single_engine_d_portable},
         {&pack_engine_s_portable, &pack_engine_d_portable},
         {&euler_engine_s_portable, &euler_engine_d_portable}},
#if SIMD_LEVELS > 1
        {{&single_engine_s_avx2, &single_engine_d_avx2},
         {&pack_engine_s_avx2, &pack_engine_d_avx2},
         {&euler_engine_s_avx2, &euler_engine_d_avx2}},
#endif
#if SIMD_LEVELS > 2
        {{&single_engine_s_avx2, &single_engine_d_avx2},
         {&pack_engine_s_avx512, &pack_engine_d_avx512},
         {&euler_engine_s_avx512, &euler_engine_d_avx512}},
#endif
    };

    return engines[cpu_of(ode->integration_device)->level][ode->mapping][scalar_index(type)];
}

static void advance_range(const void *shared, span range, int thread)
{
    const thread_arguments *arguments = shared;
    char *memory = arguments->memory + thread * arguments->stride;

    arguments->engine->advance(&arguments->run, range, memory + TALLY_BYTES, (integer *)memory);
}

static void launch_on_cpu(ode_call *call)
{
    stria_ode *ode = call->ode;
    const stria_model *model = ode->model;
    atomic_int refusal = 0;
    thread_arguments arguments = {
        .engine = engine_for(ode, ode->type),
        .run = {.launch = &call->launch,
                .settings = ode->settings,
                .model = model,
                .method = ode->method->tableau,
                .wide = engine_for(ode, STRIA_DOUBLE),
                .adaptive = !is_fixed_step(ode),
                .has_given_atol = is_every_atol_given(ode),
                .seeks_switches = needs_search(model, !is_fixed_step(ode)),
                .has_sign_rules = any_sign_rule(model),
                .euler_step = &ode->euler_step,
                .blocked = uses_blocked_lu(ode) ? &ode->blocked : NULL,
                .refusal = &refusal}};
    const int lanes = arguments.engine->lanes;
    const bool is_serial =
        arguments.run.blocked || (has_callbacks(model) && !model->callbacks.concurrent);
    const int threads = is_serial ? 1 : threads_for(call->q, ode->systems, lanes);
    const int workspaces = threads > 1 ? thread_count(call->q) : 1;
    const int64_t bytes = TALLY_BYTES + arguments.engine->workspace_bytes(&arguments.run);

    arguments.memory = reserve(ode->integration_device, &ode->buffers.workspace, STRIA_INT64,
                               workspaces * bytes / 8, 1, "the stepper's workspace")
                           .data;
    if (failed(call->q))
        return;
    arguments.stride = threads > 1 ? bytes : 0;
    for (int i = 0; i < workspaces; i++)
        memset(arguments.memory + i * bytes, 0, TALLY_BYTES);
    if (threads > 1)
        parallel_for(call->q, threads, ode->systems, lanes, advance_range, &arguments);
    else
        advance_range(&arguments, between(0, ode->systems), 0);
    for (int i = 0; i < workspaces; i++)
        add_tallies(call->tally, (const integer *)(arguments.memory + i * bytes));
    if (refusal) {
        ode->blocked.shift = 0;
        backend_fail(ode->integration_device, STRIA_CANCELLED,
                     "a callback of the model returned %d", refusal);
    }
    if (ode->lu_device->status != STRIA_OK)
        backend_fail(ode->integration_device, ode->lu_device->status, "%s",
                     ode->lu_device->message);
}

/* Each block loops over systems, and adds to the tally only once. Blocks with a workspace in global
 * memory are no more than can run at once, and leave half of the memory free. */
static int64_t most_blocks(const stria_ode *ode)
{
    const int64_t bytes = (int64_t)ode->shape.spare_bytes * (ode->shape.threads / ode->shape.group);
    const int64_t held = ode->buffers.workspace.bytes;

    if (bytes == 0)
        return MOST_WAVES * ode->traits.resident_blocks;

    const int64_t available = held ? held : available_bytes(ode->integration_device) / 2;
    return least(ode->traits.resident_blocks, greatest(available / bytes, 1));
}

static void launch_on_gpu(ode_call *call)
{
    stria_ode *ode = call->ode;
    const int64_t groups = ode->shape.threads / ode->shape.group;
    const view tally = reserve(ode->integration_device, &ode->buffers.tally, STRIA_INT64,
                               TALLY_COUNT, 1, "counters");
    const int64_t blocks = least(pieces(ode->systems, groups), most_blocks(ode));
    kernel_argument argument;

    call->launch.workspace =
        reserve(ode->integration_device, &ode->buffers.workspace, STRIA_FLOAT,
                blocks * groups * ode->shape.spare_bytes / 4, 1, "the systems' matrices")
            .data;
    call->launch.tally = tally.data;
    call->launch.is_blank = ode->has_blank_records;
    call->launch.blank_time = ode->earliest;
    set_zero(call->q, tally);
    argument.launch = call->launch;
    memcpy(argument.settings, ode->settings,
           SETTING_COUNT * (size_t)state_count(ode->model) * stria_type_size(ode->type));
    if (!failed(call->q))
        ode->integration_device->ops->runtime_kernels->launch(call->q, ode->kernel, blocks,
                                                              &argument);
    ode->has_blank_records &= failed(call->q);
    download(call->q, tally, packed(call->tally, STRIA_INT64, TALLY_COUNT, 1));
}

/* Systems too few to fill the GPU take as long as those that would. */
int64_t tries_within(const stria_ode *ode, double operations)
{
    const tableau *m = ode->method->tableau;
    const double n = state_count(ode->model);
    const double stage = ode->model->programs[PROGRAM_RATES].count + 20 * n;
    const double entries = ode->shape.is_sparse ? ode->shape.entries : n * n;
    const double matrix = m->family == FAMILY_EXPLICIT ? 0 : entries * (n + 2 * m->stages);

    return 1 + (int64_t)(operations / (m->stages * stage + matrix) /
                         (double)greatest(ode->systems, resident_systems(ode)));
}

void run_launch(ode_call *call)
{
    memset(call->tally, 0, sizeof call->tally);
    if (!failed(call->q))
        (call->ode->kernel ? launch_on_gpu : launch_on_cpu)(call);
    call->launch.resuming = 1;
}
