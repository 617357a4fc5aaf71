#include "cli/solve/plan.h"

#include "cli/progress.h"
#include "cli/solve/report.h"

static const char *matrix_route(const stria_job *job, const stria_plan *plan)
{
    if (job->lacks_matrix)
        return NULL;
    if (plan->loads_matrix)
        return "loaded";
    return plan->staged > 0 ? "staged" : "streamed";
}

static void add_plan(json_t *to, const stria_job *job, const stria_plan *plan)
{
    add_text(to, "type", type_name(job->type));
    to = add_value(to, "plan", "{}");
    add_text(to, "tier", tier_name(plan->tier));
    add_text(to, "matrix", matrix_route(job, plan));
    add_integer(to, "slab_width", plan->slab_width);
    add_integer(to, "panel_width", plan->panel_width);
    add_integer(to, "cached_columns", plan->cached_columns);
    add_integer(to, "memory", plan->memory);
    add_integer(to, "gpu_memory", plan->gpu_memory);
    add_integer(to, "disk", plan->disk);
    add_integer(to, "staged", plan->staged);
    add_integer(to, "least_memory", plan->least_memory);
    add_integer(to, "least_gpu_memory", plan->least_gpu_memory);
    add_traffic_fields(to, plan->traffic);
}

static void print_need(const char *label, int64_t bytes, int64_t least, const char *flag)
{
    printf(LABEL "%s; %s could be as low as %s\n", label, format_size((double)bytes).text, flag,
           format_budget(least).text);
}

static void print_plan(const matrix_file *subject, const stria_job *job, const stria_plan *plan)
{
    clear_progress_bar();
    printf("Plan for %s: %s, %s, on the %s\n", subject->name, format_shape(&subject->array).text,
           type_name(job->type), plan->device == STRIA_DEVICE_GPU ? "GPU" : "CPU");
    if (!job->lacks_matrix)
        printf(LABEL "%s\n", "matrix", matrix_route(job, plan));
    print_tier(stdout, plan->tier);
    if (plan->tier != STRIA_TIER_IN_CORE && plan->slab_width > 0)
        printf(LABEL "%" PRId64 " columns, in panels of %" PRId64 "\n", "slabs", plan->slab_width,
               plan->panel_width);
    print_need("memory", plan->memory, plan->least_memory, "--memory");
    if (plan->gpu_memory > 0)
        print_need("GPU memory", plan->gpu_memory, plan->least_gpu_memory, "--gpu-memory");
    printf(LABEL "%s", "disk", format_size((double)plan->disk).text);
    if (plan->staged > 0)
        printf(", with %s for the staged matrix", format_size((double)plan->staged).text);
    printf("\n");
    print_traffic(stdout, plan->traffic);
}

/* Words the library's refusal in terms of the file and the flags. */
static void refuse(run *self, const matrix_file *subject, const stria_plan *plan,
                   stria_status status)
{
    const int64_t available = stria_available_memory(self->context, STRIA_DEVICE_CPU);

    if (status == STRIA_OUT_OF_MEMORY && plan->least_memory > available)
        stria_fail(self->context, status, "this job needs at least --memory %s, and %s %s",
                   format_budget(plan->least_memory).text,
                   available == self->given.options.memory ? "--memory allows" : "what is free is",
                   format_size((double)available).text);
    fail_run(self, status, "%s is %s: %s", subject->name, format_shape(&subject->array).text,
             stria_message(self->context));
}

void adopt_plan(run *self, const matrix_file *subject, const stria_job *job, const stria_plan *plan,
                stria_status status)
{
    stria_options options = self->given.options;

    if (self->given.dry_run)
        add_value(self->fields, "dry_run", "b", true);
    if (self->given.dry_run && plan->device != STRIA_DEVICE_AUTO) { /* a plan was made */
        self->report.device = plan->device;
        self->report.tier = plan->tier;
        add_plan(self->fields, job, plan);
        if (status != STRIA_OUT_OF_MEMORY && !self->given.json)
            print_plan(subject, job, plan);
    }
    if (status != STRIA_OK)
        refuse(self, subject, plan, status);
    options.memory = plan->solver_memory;
    require(self, stria_set_options(self->context, &options));
}

stria_plan plan_job(run *self, const matrix_file *subject, const matrix_file *a, stria_job job)
{
    stria_plan plan = {.size = sizeof plan};
    stria_status status =
        a->reader ? stria_reader_plan_source(a->reader, job.type, &job.staging_memory, &job.staged)
                  : STRIA_OK;

    job.size = sizeof job;
    job.n = self->report.n = stria_array_rows(&subject->array);
    job.lacks_matrix = !a->reader;
    if (status == STRIA_OK)
        status = stria_plan_whole_job(self->context, &job, &plan);
    adopt_plan(self, subject, &job, &plan, status);
    return plan;
}
