/* The calls that tell what a job would take, without doing it. */
#include "backend/queue.h"
#include "core/arguments.h"
#include "core/tuning.h"
#include "solve/call.h"
#include "solve/setup.h"

/* Counts of bytes stop short of overflow, as those of the memory plan do. */
static int64_t sum_of(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

static int64_t bytes_of_copies(view a, int copies)
{
    const double bytes = copies * (double)a.rows * (double)a.cols * (double)element_size(a);

    return bytes < 0x1p62 ? (int64_t)bytes : INT64_MAX;
}

/* Saved factors are read once at least, and A twice: to recognize it, and to check X. */
static stria_traffic traffic_of(const linear_system *s, bool on_gpu)
{
    const int64_t bytes = bytes_of_copies(s->scaled.a, has_matrix(&s->scaled) ? 3 : 1);

    if (s->needs.factored)
        return (stria_traffic){.read = bytes, .to_gpu = on_gpu ? bytes : 0};
    return planned_traffic(&s->needs, &s->plan, on_gpu);
}

static int64_t disk_of(const linear_system *s)
{
    const factor_header header = new_header(s->scaled.a, s->plan.panel_width, s->plan.slab_width,
                                            s->needs.structure == STRIA_STRUCTURE_DEFINITE);

    if (s->needs.factored)
        return 0;
    return s->needs.saved ? factor_file_bytes(&header) : planned_disk(&s->needs, &s->plan);
}

static stria_plan describe_plan(const linear_system *s)
{
    const bool on_gpu = s->report.device == STRIA_DEVICE_GPU;
    const memory_plan *l = &s->plan;
    const footprint tightest = tightest_plan(&s->needs, on_gpu).bytes;

    return (stria_plan){
        .size = sizeof(stria_plan),
        .device = s->report.device,
        .tier = l->tier,
        .matrix_streamed = l->streamed && has_matrix(&s->scaled),
        .slab_width = least(l->slab_width, s->scaled.a.cols),
        .panel_width = l->panel_width,
        .cached_columns = l->cached,
        .memory = l->bytes.host,
        .gpu_memory = l->bytes.gpu,
        .disk = disk_of(s),
        .least_memory = tightest.host,
        .least_gpu_memory = tightest.gpu,
        .traffic = traffic_of(s, on_gpu),
    };
}

/* The solver's plan, beside `held` bytes of host memory that the caller has yet to allocate. If no
 * plan is made, `plan` stays as it was. */
static stria_status plan_solver(stria_context *context, const solve_request *r, int64_t held,
                                stria_plan *plan)
{
    linear_system *s = cached_system(context);
    backend *cpu = context->cpu;

    if (!s)
        return STRIA_OUT_OF_MEMORY;

    const stria_status status = begin_system(context, s, r);
    if (status != STRIA_OK)
        return status;
    if (held > 0) { /* until the next call, which sets it from the options */
        const int64_t unused = cpu->ops->free_bytes(cpu);
        const int64_t usable = unused - unused / FREE_MEMORY_MARGIN + cpu->allocated;

        cpu->budget = greatest((cpu->budget ? least(cpu->budget, usable) : usable) - held, 1);
    }
    plan_system(context, s, r);
    if (s->plan.panel_width)
        *plan = describe_plan(s);
    return end_call(context, s->q.backend);
}

stria_status stria_plan_job(stria_context *context, const stria_source *a, int64_t right_hand_sides,
                            const char *factor_path, stria_plan *plan)
{
    char target[PATH_MAX];
    solve_request r = {.has_matrix = true,
                       .nrhs = right_hand_sides,
                       .factor_path = behind_link(factor_path, target)};
    stria_plan found = {0};

    if (!context || !check_sized(context, "plan", plan) ||
        !check_source(context, a, true, &r.source))
        return STRIA_BAD_ARGUMENT;
    if (right_hand_sides < 0)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "right_hand_sides is negative");
    r.options = &context->options;

    const stria_status status = plan_solver(context, &r, 0, &found);
    if (found.size)
        store_sized(plan, &found);
    return status;
}

static void add_held(const stria_context *context, int64_t held, stria_plan *plan)
{
    plan->memory = sum_of(plan->memory, held);
    plan->least_memory = sum_of(plan->least_memory, held);
    plan->solver_memory = context->options.memory ? greatest(context->options.memory - held, 1) : 0;
}

/* Staging is over before the solver starts, so the two take turns with the memory. */
static stria_status plan_streamed(stria_context *context, const stria_job *job, solve_request r,
                                  stria_plan *plan)
{
    r.staged = job->staged;

    const stria_status status = plan_solver(context, &r, job->held, plan);
    const int64_t budget =
        context->options.memory ? context->options.memory - job->held : INT64_MAX;
    plan->memory = greatest(plan->memory, least(job->staging_memory, budget));
    plan->staged = job->staged;
    plan->disk = sum_of(plan->disk, job->staged);
    plan->traffic.written = sum_of(plan->traffic.written, job->staged);
    add_held(context, job->held, plan);
    return status;
}

/* False if holding A would push its factors out to disk. */
static bool plan_loaded(stria_context *context, const stria_job *job, solve_request r,
                        stria_plan *plan)
{
    const int64_t held = sum_of(job->held, bytes_of_copies(shape_of(job->type, job->n, job->n), 1));

    r.will_be_loaded = true;
    if (plan_solver(context, &r, held, plan) != STRIA_OK || plan->tier == STRIA_TIER_DISK)
        return false;
    add_held(context, held, plan);
    plan->loads_matrix = 1;

    /* A smaller budget would stream A, and not hold it. */
    problem streamed = cached_system(context)->needs;
    streamed.resident = false;
    streamed.from_slots = job->n > 0;

    const footprint tightest = tightest_plan(&streamed, plan->device == STRIA_DEVICE_GPU).bytes;
    plan->least_memory = least(plan->least_memory, sum_of(tightest.host, job->held));
    return true;
}

static bool check_job(stria_context *context, const stria_job *job, stria_source *a)
{
    const stria_source shape = {.size = sizeof shape, .type = job->type, .n = job->n};

    if (job->right_hand_sides > LARGEST_SIZE)
        return reject(context, "job.right_hand_sides is above %d", LARGEST_SIZE);
    if (job->right_hand_sides < 0 || job->held < 0 || job->staged < 0 || job->staging_memory < 0)
        return reject(context, "job has a negative count or size");
    if (job->has_factors && !job->factor_path)
        return reject(context, "job.has_factors needs job.factor_path");
    return check_source(context, &shape, true, a) &&
           (!job->rhs_type || check_matrix(context, "b", shape_of(job->rhs_type, 0, 0)));
}

stria_status stria_plan_whole_job(stria_context *context, const stria_job *job, stria_plan *plan)
{
    char target[PATH_MAX];
    stria_job j = {.size = sizeof j};
    stria_source a;
    stria_plan found = {0};

    if (!context || !check_sized(context, "plan", plan) || !take_sized(context, "job", &j, job) ||
        !check_job(context, &j, &a))
        return STRIA_BAD_ARGUMENT;

    const solve_request r = {.source = a,
                             .has_matrix = !j.has_factors || !j.lacks_matrix,
                             .nrhs = j.right_hand_sides,
                             .rhs_type = j.rhs_type,
                             .factor_path = behind_link(j.factor_path, target),
                             .factored = j.has_factors,
                             .options = &context->options};
    const stria_status status = j.may_load && !j.factor_path && plan_loaded(context, &j, r, &found)
                                    ? STRIA_OK
                                    : plan_streamed(context, &j, r, &found);
    if (found.size)
        store_sized(plan, &found);
    return status;
}
