/* Compiling a plan for the stepper's device, and running its passes. */
#include "cells/stepper.h"

#include "backend/batched.h"
#include "cells/tuning.h"
#include "core/context.h"

#include <stdlib.h>

stria_status plan_for(stria_cells *cells, plan_id id, plan *made)
{
    const plan_request request = {cells->context, cells->model, &cells->options, cells->varies,
                                  cells->is_set};
    const stria_status status = make_plan(&request, id, made);
    const int first = AXES - axis_count(cells->model);

    for (int axis = first; status == STRIA_OK && axis < AXES; axis++)
        if (made->reach[axis] > cells->extent[axis])
            return stria_fail(cells->context, STRIA_BAD_ARGUMENT,
                              "the model reads %d cells away along %s, but the grid has only %d",
                              made->reach[axis],
                              stria_model_name(cells->model, STRIA_SYMBOL_AXIS, axis - first),
                              cells->extent[axis]);
    return status;
}

void forget_schedule(stria_cells *cells, plan_id id)
{
    schedule *s = &cells->schedules[id];

    for (ready_pass *r = s->passes; r && r < s->passes + s->plan.count; r++) {
        if (r->kernel)
            cells->engine->ops->runtime_kernels->release(cells->engine, r->kernel);
        cpu_code_free(&r->code);
        free(r->job);
    }
    free(s->passes);
    free(s->slots);
    plan_free(&s->plan);
    *s = (schedule){0};
}

static lane_use use_of(const stria_cells *cells, const pass *p)
{
    return lane_use_of(p, cells->connections.links.starts != NULL);
}

static void fill_job(const stria_cells *cells, const pass *p, cell_job *job)
{
    *job = (cell_job){.cells = 1,
                      .seed = (integer)cells->options.seed,
                      .failure = cells->failure.data,
                      .rtol = cells->options.rtol,
                      .atol = cells->options.atol};
    for (int axis = 0; axis < AXES; axis++) {
        job->extent[axis] = p->axis == EVERY_AXIS || p->axis == axis ? cells->extent[axis] : 1;
        job->cells *= job->extent[axis];
    }
}

/* These three are false if host memory ran out. */
static bool build_code(const stria_cells *cells, const pass *p, ready_pass *r)
{
    const int64_t bytes =
        r->job->cells * p->field_count * (int64_t)stria_type_size(cells->options.type);

    return translate(p, use_of(cells, p), bytes > STREAMED_BYTES, &r->code);
}

static bool build_kernel(const stria_cells *cells, const pass *p, ready_pass *r)
{
    const cell_kernel_request wanted = {p, cells->model, cells->options.type, use_of(cells, p),
                                        r->job->extent};

    r->shape = choose_cell_shape(&wanted);

    char *text = cell_kernel_source(&wanted, r->shape);
    const kernel_request request = {text, CELL_KERNEL_ENTRY, r->shape.threads, 0};
    if (text)
        r->kernel = cells->engine->ops->runtime_kernels->build(cells->engine, &request, &r->traits);
    free(text);
    return request.source != NULL;
}

static bool compile_passes(stria_cells *cells, queue q, schedule *s)
{
    int room = 0;

    s->passes = calloc((size_t)s->plan.count + 1, sizeof *s->passes);
    for (int i = 0; s->passes && i < s->plan.count && !failed(q); i++) {
        const pass *p = &s->plan.passes[i];
        ready_pass *r = &s->passes[i];

        if (p->kind == PASS_LINES)
            continue;
        room = (int)greatest(room, p->uniform_count + p->uniforms.slots);
        r->job = calloc(1, sizeof *r->job + 8 * ((size_t)p->field_count + p->uniform_count + 1));
        if (!r->job)
            return false;
        fill_job(cells, p, r->job);
        if (!(q.backend->device == STRIA_DEVICE_CPU ? build_code : build_kernel)(cells, p, r))
            return false;
    }
    s->slots = calloc((size_t)room + 1, sizeof *s->slots);
    return s->passes && s->slots;
}

void prepare_schedule(stria_cells *cells, queue q, plan_id id)
{
    schedule *s = &cells->schedules[id];

    if (s->passes || failed(q))
        return;

    const stria_status status = plan_for(cells, id, &s->plan);
    if (status != STRIA_OK)
        backend_fail(q.backend, status, "%s", stria_message(cells->context));
    else if (!compile_passes(cells, q, s))
        backend_fail(q.backend, STRIA_OUT_OF_MEMORY, "out of host memory");
    reserve_fields(cells, q, &cells->work, s->plan.work_fields, "the stages of a step");
    if (failed(q))
        forget_schedule(cells, id);
}

/* The lines along an axis: an item for each place on the axes before it, and a column for each on
 * those after it. */
static batch lines_of(const stria_cells *cells, input field, int axis, bool shared)
{
    const int64_t n = cells->extent[axis];
    int64_t after = 1;

    for (int later = axis + 1; later < AXES; later++)
        after *= cells->extent[later];
    return stria_batch_view(address_of(cells, field), cells->options.type,
                            cells->count / (n * after), n, after, shared ? 0 : n * after,
                            shared ? 1 : after, !shared);
}

static void solve_lines(const stria_cells *cells, queue q, const pass *p)
{
    const batch unknowns = lines_of(cells, p->fields[3], p->axis, false);
    const tridiagonal_job job = {.a = {lines_of(cells, p->fields[0], p->axis, p->shared),
                                       lines_of(cells, p->fields[1], p->axis, p->shared),
                                       lines_of(cells, p->fields[2], p->axis, p->shared),
                                       cells->model->equations.axes[p->axis].periodic},
                                 .b = unknowns,
                                 .x = unknowns};

    q.backend->ops->batched->tridiagonal(q, &job);
}

static void run_pass(stria_cells *cells, queue q, const pass *p, ready_pass *r, moment when,
                     double *slots)
{
    void **fields = (void **)(r->job + 1);
    void *uniforms = fields + p->field_count;

    r->job->step = when.steps;
    r->job->ticket = when.ticket;
    r->job->links = cells->connections.links;
    for (int i = 0; i < p->field_count; i++)
        fields[i] = address_of(cells, p->fields[i]);
    work_out(cells, &p->uniforms, when, slots + p->uniform_count, slots);
    for (int i = 0; i < p->uniform_count; i++)
        if (is_single(cells->options.type))
            ((float *)uniforms)[i] = (float)slots[i];
        else
            ((double *)uniforms)[i] = slots[i];

    if (!r->kernel) {
        run_on_cpu(
            cells, q,
            &(cpu_pass){p, &r->code, r->job, fields, uniforms, cells->model->equations.axes});
        return;
    }
    r->job->group = edge_group(cells->connections.count, cells->count);
    q.backend->ops->runtime_kernels->launch(q, r->kernel, cell_blocks(r->shape, r->job), r->job);
}

bool has_halted(const stria_cells *cells)
{
    return cells->engine->device == STRIA_DEVICE_CPU &&
           ((integer *)cells->failure.data)[FAILURE_TICKET];
}

void run_schedule(stria_cells *cells, queue q, plan_id id, moment when)
{
    schedule *s = &cells->schedules[id];

    for (int i = 0; i < s->plan.count && !failed(q) && !has_halted(cells); i++, when.ticket--)
        if (s->plan.passes[i].kind == PASS_LINES)
            solve_lines(cells, q, &s->plan.passes[i]);
        else
            run_pass(cells, q, &s->plan.passes[i], &s->passes[i], when, s->slots);
}

void note_set(stria_cells *cells, span states)
{
    for (int64_t s = states.begin; s < states.end; s++)
        if (!cells->is_set[s]) {
            cells->is_set[s] = true;
            forget_schedule(cells, PLAN_START);
        }
}

void start_cells(stria_cells *cells, queue q)
{
    set_zero(q, packed(cells->failure.data, STRIA_INT64, FAILURE_WORDS, 1));
    if (cells->is_started)
        return;
    if (cells->model->features & STRIA_MODEL_MASK)
        reserve_fields(cells, q, &cells->given[mask_field(cells->model)], 1, "the mask");
    prepare_schedule(cells, q, PLAN_START);
    run_schedule(cells, q, PLAN_START,
                 (moment){.step = cells->options.step, .ticket = FIRST_TICKET});
    cells->is_started = !failed(q);
}
