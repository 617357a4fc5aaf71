/* What a job will take. */
#include "cli/solve/system.h"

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

static void say_need(const run *self, const char *label, int64_t bytes, int64_t least,
                     const char *flag)
{
    say(self, LABEL "%s; %s could be as low as %s\n", label, format_size((double)bytes).text, flag,
        format_budget(least).text);
}

static void say_plan(const run *self, const matrix_file *subject, const stria_job *job,
                     const stria_plan *plan)
{
    say(self, "Plan for %s: %s, %s, on the %s\n", subject->name, format_shape(&subject->array).text,
        type_name(job->type), plan->device == STRIA_DEVICE_GPU ? "GPU" : "CPU");
    if (!job->lacks_matrix)
        say(self, LABEL "%s\n", "matrix", matrix_route(job, plan));
    say_tier(self, plan->tier);
    if (plan->tier != STRIA_TIER_IN_CORE && plan->slab_width > 0)
        say(self, LABEL "%" PRId64 " columns, in panels of %" PRId64 "\n", "slabs",
            plan->slab_width, plan->panel_width);
    say_need(self, "memory", plan->memory, plan->least_memory, "--memory");
    if (plan->gpu_memory > 0)
        say_need(self, "GPU memory", plan->gpu_memory, plan->least_gpu_memory, "--gpu-memory");
    say(self, LABEL "%s", "disk", format_size((double)plan->disk).text);
    if (plan->staged > 0)
        say(self, ", with %s for the staged matrix", format_size((double)plan->staged).text);
    say(self, "\n");
    say_traffic(self, plan->traffic);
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

static stria_status make_plan(run *self, const system_files *system, stria_job *job,
                              stria_plan *plan)
{
    job->size = sizeof *job;
    job->n = system->unknowns;
    job->lacks_matrix = !system->a.reader;

    const stria_status status =
        job->lacks_matrix
            ? STRIA_OK
            : stria_reader_plan_columns(system->a.reader, job->type, matrix_width(self, system),
                                        &job->staging_memory, &job->staged);
    if (status != STRIA_OK)
        return status;
    return system->fit ? stria_plan_lstsq(self->context, job, system->equations, plan)
                       : stria_plan_whole_job(self->context, job, plan);
}

stria_plan plan_job(run *self, const system_files *system, stria_job job)
{
    stria_options options = self->given.options;
    stria_plan plan = {.size = sizeof plan};
    const stria_status status = make_plan(self, system, &job, &plan);

    self->report.n = job.n;
    if (self->given.dry_run)
        add_value(self->fields, "dry_run", "b", true);
    if (self->given.dry_run && plan.device != STRIA_DEVICE_AUTO) { /* a plan was made */
        self->report.device = plan.device;
        self->report.tier = plan.tier;
        add_plan(self->fields, &job, &plan);
        if (status != STRIA_OUT_OF_MEMORY)
            say_plan(self, subject_of(system), &job, &plan);
    }
    if (status != STRIA_OK)
        refuse(self, subject_of(system), &plan, status);
    options.memory = plan.solver_memory;
    require(self, stria_set_options(self->context, &options));
    return plan;
}
