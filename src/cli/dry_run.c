/* --dry-run: a job's plan, for people and for programs. */
#include "cli/plan.h"
#include "cli/progress.h"
#include "cli/report.h"

static const char *matrix_route(const job_plan *job)
{
    if (!job->a->reader)
        return NULL;
    if (job->loads_a)
        return "loaded";
    return job->staged > 0 ? "staged" : "streamed";
}

static void add_plan(json *to, const job_plan *job)
{
    const stria_plan *plan = &job->whole;

    json_string(to, "type", type_in_words(job->type));
    json_open(to, "plan", '{');
    json_string(to, "tier", tier_name(plan->tier));
    json_string(to, "matrix", matrix_route(job));
    json_integer(to, "slab_width", plan->slab_width);
    json_integer(to, "panel_width", plan->panel_width);
    json_integer(to, "cached_columns", plan->cached_columns);
    json_integer(to, "memory", plan->memory);
    json_integer(to, "gpu_memory", plan->gpu_memory);
    json_integer(to, "disk", plan->disk);
    json_integer(to, "staged", job->staged);
    json_integer(to, "least_memory", plan->least_memory);
    json_integer(to, "least_gpu_memory", plan->least_gpu_memory);
    add_traffic_fields(to, plan->traffic);
    json_close(to, '}');
}

static void print_need(const char *label, int64_t bytes, int64_t least, const char *flag)
{
    printf(LABEL "%s; %s could be as low as %s\n", label, size_in_words((double)bytes).text, flag,
           budget_in_words(least).text);
}

static void print_plan(const job_plan *job)
{
    const stria_plan *plan = &job->whole;

    printf("Plan for %s: %s, %s, on the %s\n", job->subject->name,
           shape_in_words(&job->subject->array).text, type_in_words(job->type),
           plan->device == STRIA_DEVICE_GPU ? "GPU" : "CPU");
    if (matrix_route(job))
        printf(LABEL "%s\n", "matrix", matrix_route(job));
    print_tier(stdout, plan->tier);
    if (plan->tier != STRIA_TIER_IN_CORE && plan->slab_width > 0)
        printf(LABEL "%" PRId64 " columns, in panels of %" PRId64 "\n", "slabs", plan->slab_width,
               plan->panel_width);
    print_need("memory", plan->memory, plan->least_memory, "--memory");
    if (plan->gpu_memory > 0)
        print_need("GPU memory", plan->gpu_memory, plan->least_gpu_memory, "--gpu-memory");
    printf(LABEL "%s", "disk", size_in_words((double)plan->disk).text);
    if (job->staged > 0)
        printf(", with %s for the staged matrix", size_in_words((double)job->staged).text);
    printf("\n");
    print_traffic(stdout, plan->traffic);
}

void tell_plan(run *self, const job_plan *job, bool fits)
{
    json_boolean(&self->fields, "dry_run", true);
    if (job->whole.device == STRIA_DEVICE_AUTO) /* no plan was made */
        return;
    self->report.device = job->whole.device;
    self->report.tier = job->whole.tier;
    add_plan(&self->fields, job);
    clear_progress_bar();
    if (fits && !self->given.json)
        print_plan(job);
}
