/* Compiling a plan for the stepper's device, and running its passes. */
#include "dynamics/cells/stepper.h"

#include "backend/batched.h"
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

void forget_plan(stria_cells *cells, plan_id id)
{
    compiled_plan *s = &cells->plans[id];

    for (compiled_pass *r = s->passes; r && r < s->passes + s->plan.count; r++) {
        if (r->kernel)
            cells->engine->ops->runtime_kernels->release(cells->engine, r->kernel);
        cpu_code_free(&r->code);
        free(r->arguments);
    }
    free(s->passes);
    free(s->slots);
    plan_free(&s->plan);
    *s = (compiled_plan){0};
}

lane_use use_of(const stria_cells *cells, const cell_pass *p)
{
    return lane_use_of(p, cells->connections.links.starts != NULL);
}

bool has_slices(const stria_cells *cells)
{
    const bool is_dense = cells->connections.are_given && !cells->connections.links.starts;

    return (is_dense || cells->model->features & STRIA_MODEL_PAIRS) &&
           cells->count > cells->executor->slice_pairs / cells->count;
}

static void fill_arguments(const stria_cells *cells, const cell_pass *p, pass_arguments *arguments)
{
    *arguments = (pass_arguments){
        .cells = 1, .seed = (integer)cells->options.seed, .failure = cells->failure.data};
    for (int axis = 0; axis < AXES; axis++) {
        arguments->extent[axis] = p->axis == EVERY_AXIS || p->axis == axis || p->kind == PASS_LINES
                                      ? cells->extent[axis]
                                      : 1;
        arguments->cells *= arguments->extent[axis];
    }
}

/* False if host memory ran out. */
static bool compile_passes(stria_cells *cells, queue q, compiled_plan *s)
{
    int slots = s->plan.is_abrupt.slots;

    s->passes = calloc((size_t)s->plan.count + 1, sizeof *s->passes);
    for (int i = 0; s->passes && i < s->plan.count && !failed(q); i++) {
        const cell_pass *p = &s->plan.passes[i];
        compiled_pass *r = &s->passes[i];

        slots = (int)greatest(slots, p->uniform_count + p->uniforms.slots);
        r->arguments =
            calloc(1, sizeof *r->arguments + 8 * ((size_t)p->field_count + p->uniform_count + 1));
        if (!r->arguments)
            return false;
        fill_arguments(cells, p, r->arguments);
        if (!cells->executor->compile(cells, p, r))
            return false;
    }
    s->slots = calloc((size_t)slots + 1, sizeof *s->slots);
    return s->passes && s->slots;
}

void prepare_plan(stria_cells *cells, queue q, plan_id id)
{
    compiled_plan *s = &cells->plans[id];

    if (s->passes || failed(q))
        return;

    const stria_status status = plan_for(cells, id, &s->plan);
    if (status != STRIA_OK)
        backend_fail(q.backend, status, "%s", stria_message(cells->context));
    else if (!compile_passes(cells, q, s))
        backend_fail(q.backend, STRIA_OUT_OF_MEMORY, "out of host memory");
    reserve_fields(cells, q, &cells->work, s->plan.work_fields, "the stages of a step");
    if (failed(q))
        forget_plan(cells, id);
}

static void *address_of(const stria_cells *cells, moment when, input field)
{
    const buffer *states = field.kind == INPUT_NEW ? when.to : when.from;
    const int other = field.index - other_field(cells->model, 0);

    if (field.kind == INPUT_GIVEN && other >= 0)
        return fields_in(cells, when.other, between(other, other + 1)).data;
    if (field.kind == INPUT_GIVEN)
        return cells->given[field.index].data;
    return fields_in(cells, field.kind == INPUT_WORK ? &cells->work : states,
                     between(field.index, field.index + 1))
        .data;
}

/* The lines of a work field along an axis: an item for each place on the axes before it, and a
 * column for each on those after it. */
static batch lines_of(const stria_cells *cells, input field, int axis, bool shared)
{
    const int64_t n = cells->extent[axis];
    int64_t after = 1;

    for (int later = axis + 1; later < AXES; later++)
        after *= cells->extent[later];
    return stria_batch_view(
        fields_in(cells, &cells->work, between(field.index, field.index + 1)).data,
        cells->options.type, cells->count / (n * after), n, after, shared ? 0 : n * after,
        shared ? 1 : after, !shared);
}

void solve_lines(const stria_cells *cells, queue q, const cell_pass *p)
{
    const batch unknowns = lines_of(cells, p->fields[3], p->axis, false);
    const tridiagonal_job lines = {.a = {lines_of(cells, p->fields[0], p->axis, p->shared),
                                         lines_of(cells, p->fields[1], p->axis, p->shared),
                                         lines_of(cells, p->fields[2], p->axis, p->shared),
                                         cells->model->equations.axes[p->axis].periodic},
                                   .b = unknowns,
                                   .x = unknowns};

    q.backend->ops->batched->tridiagonal(q, &lines);
}

static void run_pass(stria_cells *cells, queue q, const cell_pass *p, compiled_pass *r, moment when,
                     double *slots)
{
    void **fields = (void **)(r->arguments + 1);
    void *uniforms = fields + p->field_count;

    r->arguments->step = when.steps;
    r->arguments->ticket = FIRST_TICKET - when.passes;
    r->arguments->rtol = cells->options.rtol;
    r->arguments->atol = atol_of(cells);
    r->arguments->links = cells->connections.links;
    for (int i = 0; i < p->field_count; i++)
        fields[i] = address_of(cells, when, p->fields[i]);
    evaluate_uniforms(cells, &p->uniforms, when, slots + p->uniform_count, slots);
    for (int i = 0; i < p->uniform_count; i++)
        if (is_single(cells->options.type))
            ((float *)uniforms)[i] = (float)slots[i];
        else
            ((double *)uniforms)[i] = slots[i];
    cells->executor->run(cells, q, p, r);
}

void run_plan(stria_cells *cells, queue q, plan_id id, moment when)
{
    compiled_plan *s = &cells->plans[id];

    for (int i = 0; i < s->plan.count && !failed(q); i++, when.passes++)
        run_pass(cells, q, &s->plan.passes[i], &s->passes[i], when, s->slots);
}

void note_set(stria_cells *cells, span states)
{
    for (int64_t s = states.begin; s < states.end; s++)
        if (!cells->is_set[s]) {
            cells->is_set[s] = true;
            forget_plan(cells, PLAN_START);
        }
}

void start_cells(stria_cells *cells, queue q)
{
    set_zero(q, packed(cells->failure.data, STRIA_INT64, FAILURE_WORDS, 1));
    if (cells->is_started)
        return;
    if (cells->model->features & STRIA_MODEL_MASK)
        reserve_fields(cells, q, &cells->given[mask_field(cells->model)], 1, "the mask");
    prepare_plan(cells, q, PLAN_START);
    run_plan(cells, q, PLAN_START, (moment){.step = cells->options.step, .from = &cells->states});
    cells->is_started = !failed(q);
}
