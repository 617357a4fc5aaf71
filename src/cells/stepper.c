/* Making a stepper: its options, its device and its clock. */
#include "cells/stepper.h"

#include "cells/tuning.h"
#include "core/arguments.h"
#include "core/context.h"
#include "core/placement.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define LONGEST_AXIS (INT64_C(1) << 30)
#define MOST_CELLS (INT64_C(1) << 40)

/* Of 8 bytes, within the 32 KiB that a kernel's argument may have. */
enum { MOST_KERNEL_WORDS = 4000 };

const char *stria_cells_method_name(stria_cells_method method)
{
    static const char *const names[] = {
        [STRIA_CELLS_RULES] = "rules",  [STRIA_CELLS_EULER] = "euler",
        [STRIA_CELLS_HEUN] = "heun",    [STRIA_CELLS_RK4] = "rk4",
        [STRIA_CELLS_IMEX1] = "imex1",  [STRIA_CELLS_IMEX2] = "imex2",
        [STRIA_CELLS_ADI1] = "adi1",    [STRIA_CELLS_ADI2] = "adi2",
        [STRIA_CELLS_VERLET] = "verlet"};

    return (unsigned)method < sizeof names / sizeof *names ? names[method] : NULL;
}

static bool check_model(stria_context *context, const stria_model *model)
{
    if (has_callbacks(model))
        return reject(context, "coupled cells need a model that is made from text");
    if (model->has_stop)
        return reject(context, "coupled cells have no stop condition");
    return state_count(model) <= MOST_CELL_STATES ||
           reject(context, "a cell may have %d states at most, not %d", MOST_CELL_STATES,
                  state_count(model));
}

static bool check_shape(stria_context *context, const stria_model *model, const int64_t *shape)
{
    static const char *const grids[AXES] = {"no grid", "one axis", "two axes"};
    const int axes = axis_count(model);
    const int sides = (int)greatest(axes, 1);
    double cells = 1;

    for (int a = sides; a < AXES; a++)
        if (shape[a])
            return reject(context, "the shape has %d sides, but the model has %s", a + 1,
                          grids[axes]);
    for (int a = 0; a < sides; a++) {
        if (shape[a] < 1 || shape[a] > LONGEST_AXIS)
            return reject(context, "the shape gives %s%s %" PRId64 " cells, not from 1 to 2^30",
                          axes ? "the axis " : "the network",
                          axes ? stria_model_name(model, STRIA_SYMBOL_AXIS, a) : "", shape[a]);
        cells *= (double)shape[a];
    }
    return cells < (double)MOST_CELLS || reject(context, "the grid has 2^40 cells or more");
}

static bool choose_method(stria_context *context, const stria_model *model,
                          stria_cells_method *method)
{
    const bool has_rules = model->features & STRIA_MODEL_RULES;
    const stria_cells_method usual =
        model->features & STRIA_MODEL_NOISE ? STRIA_CELLS_IMEX1 : STRIA_CELLS_IMEX2;

    if (*method == STRIA_CELLS_DEFAULT)
        *method = has_rules ? STRIA_CELLS_RULES : usual;
    if (!stria_cells_method_name(*method))
        return reject(context, "method cannot be %d", (int)*method);
    if (has_rules != (*method == STRIA_CELLS_RULES))
        return reject(context, "the method '%s' does not suit a model with %s",
                      stria_cells_method_name(*method), has_rules ? "update rules" : "rates");
    return true;
}

static bool choose_tolerance(stria_context *context, const char *name, double *tolerance,
                             double usual)
{
    if (!(*tolerance >= 0) || isinf(*tolerance))
        return reject(context, "%s cannot be %g", name, *tolerance);
    *tolerance = *tolerance > 0 ? *tolerance : usual;
    return true;
}

static bool complete_options(stria_context *context, const stria_model *model,
                             stria_cells_options *o)
{
    o->type = (int)o->type ? o->type : STRIA_DOUBLE;
    if (o->type != STRIA_FLOAT && o->type != STRIA_DOUBLE)
        return reject(context, "type is %s, but cells are float or double", type_name(o->type));
    if (!(o->step > 0) || isinf(o->step))
        return reject(context, "step is %g, but must be positive and finite", o->step);
    if (!isfinite(o->start))
        return reject(context, "start is %g", o->start);
    return check_shape(context, model, o->shape) && choose_method(context, model, &o->method) &&
           choose_tolerance(context, "rtol", &o->rtol, is_single(o->type) ? 1e-4 : 1e-6) &&
           choose_tolerance(context, "atol", &o->atol, is_single(o->type) ? 1e-7 : 1e-10);
}

static void lay_out_cells(stria_cells *cells)
{
    const int axes = (int)greatest(axis_count(cells->model), 1);

    cells->count = 1;
    for (int axis = 0; axis < AXES; axis++) {
        cells->extent[axis] =
            axis < AXES - axes ? 1 : (int)cells->options.shape[axis - (AXES - axes)];
        cells->count *= cells->extent[axis];
    }

    /* An odd number of tiles keeps the fields of a cell out of each other's cache sets. */
    cells->stride = ((pieces(cells->count, WIDEST_TILE) + 1) | 1) * WIDEST_TILE;
}

static bool allocate_tables(stria_cells *cells)
{
    const stria_model *model = cells->model;
    const size_t parameters = (size_t)parameter_count(model);
    output ends[2 * AXES];

    for (int i = 0; i < 2 * AXES; i++)
        ends[i] = (output){model->equations.axes[i / 2].ends[i % 2], OUTPUT_VECTOR, i, 0};
    cells->is_set = calloc((size_t)state_count(model), sizeof *cells->is_set);
    cells->parameters = calloc(parameters + 1, sizeof *cells->parameters);
    cells->varies = calloc(parameters + 1, sizeof *cells->varies);
    cells->given = calloc(parameters + 1, sizeof *cells->given);
    for (size_t i = 0; cells->parameters && i < parameters; i++)
        cells->parameters[i] = model->symbols[STRIA_SYMBOL_PARAMETER][i].value;
    return cells->is_set && cells->parameters && cells->varies && cells->given &&
           build_program(&model->equations.graph, ends, 2 * AXES, &cells->intervals);
}

static job job_of(const stria_cells *cells, const plan *step)
{
    const double count = (double)cells->count;
    const int64_t fields = 2 * (int64_t)state_count(cells->model) + step->work_fields;
    double operations = 0;

    for (const pass *p = step->passes; p < step->passes + step->count; p++)
        operations += count * instruction_count(p) * (p->kind == PASS_PAIRS ? count : 1);
    return (job){.flops = cells->count < FEWEST_GPU_CELLS
                              ? 0
                              : operations * USUAL_CELL_STEPS * CELL_OPERATION_FLOPS,
                 .gpu_bytes =
                     fields * cells->stride * (int64_t)stria_type_size(cells->options.type)};
}

/* Fails with STRIA_UNSUPPORTED if the GPU cannot run the plan. The kernels themselves wait for the
 * parameters, but the states need a home before that. */
static stria_status try_gpu(stria_context *context, const plan *step)
{
    const kernel_request probe = {"extern \"C\" __global__ void probe(int) {}", "probe", 1, 0};
    backend *gpu = context->gpu;
    const runtime_kernel_ops *ops = gpu->ops->runtime_kernels;
    kernel_traits traits;

    if (!ops)
        return stria_fail(context, STRIA_UNSUPPORTED, "%s cannot compile kernels", gpu->name);
    for (const pass *p = step->passes; p < step->passes + step->count; p++) {
        if (largest_system(p) > MOST_GPU_UNKNOWNS)
            return stria_fail(context, STRIA_UNSUPPORTED,
                              "a cell solves for %d unknowns together, and a GPU thread takes %d",
                              largest_system(p), MOST_GPU_UNKNOWNS);
        if (p->field_count + p->uniform_count > MOST_KERNEL_WORDS)
            return stria_fail(context, STRIA_UNSUPPORTED,
                              "a stage has %d fields and shared values, and a GPU kernel takes %d",
                              p->field_count + p->uniform_count, MOST_KERNEL_WORDS);
    }
    if (context->options.device == STRIA_DEVICE_GPU)
        return STRIA_OK;
    begin_call(context, gpu);

    runtime_kernel *kernel = ops->build(gpu, &probe, &traits);
    if (kernel)
        ops->release(gpu, kernel);
    return end_call(context, gpu);
}

static stria_status choose_device(stria_cells *cells, const plan *step)
{
    stria_context *context = cells->context;
    const stria_device device = context->options.device;
    placement where;
    stria_status status = place(context, device, job_of(cells, step), NULL, 0, &where);

    if (status != STRIA_OK)
        return status;
    (void)snprintf(cells->fallback, sizeof cells->fallback, "%s", where.fallback);
    if (where.engine != context->cpu)
        status = try_gpu(context, step);
    if (status == STRIA_UNSUPPORTED && device != STRIA_DEVICE_GPU) {
        (void)snprintf(cells->fallback, sizeof cells->fallback, "ran on the CPU: %.230s",
                       stria_message(context));
        where.engine = context->cpu;
        status = STRIA_OK;
    }
    cells->engine = where.engine;
    return status;
}

static stria_status fill_stepper(stria_cells *cells)
{
    plan step;

    lay_out_cells(cells);
    if (!allocate_tables(cells))
        return stria_fail(cells->context, STRIA_OUT_OF_MEMORY, "out of host memory");

    stria_status status = plan_for(cells, PLAN_STEP, &step);
    if (status == STRIA_OK)
        status = choose_device(cells, &step);
    plan_free(&step);
    if (status != STRIA_OK)
        return status;

    const queue q = begin_call(cells->context, cells->engine);
    for (int i = 0; i < 2; i++)
        reserve_fields(cells, q, &cells->states[i], state_count(cells->model), "the states");
    reserve(cells->engine, &cells->failure, STRIA_INT64, FAILURE_WORDS, 1, "a failure's record");
    sync_queue(q);
    return end_call(cells->context, cells->engine);
}

stria_status stria_cells_create(stria_context *context, const stria_model *model,
                                const stria_cells_options *options, stria_cells **cells)
{
    stria_cells_options chosen = {.size = sizeof chosen};

    if (cells)
        *cells = NULL;
    if (!context || !cells || !model)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "%s is NULL", cells ? "model" : "cells");
    if (!take_sized(context, "options", &chosen, options))
        return STRIA_BAD_ARGUMENT;
    if (!check_model(context, model) || !complete_options(context, model, &chosen))
        return STRIA_BAD_ARGUMENT;

    stria_cells *made = malloc(sizeof *made);
    if (!made)
        return stria_fail(context, STRIA_OUT_OF_MEMORY, "out of host memory");
    *made = (stria_cells){.context = context,
                          .model = model,
                          .options = chosen,
                          .clock = {.time = chosen.start, .origin = chosen.start},
                          .handed_over = -1};

    const stria_status status = fill_stepper(made);
    if (status == STRIA_OK)
        *cells = made;
    else
        stria_cells_destroy(made);
    return status;
}

void stria_cells_destroy(stria_cells *cells)
{
    if (!cells)
        return;

    connections *c = &cells->connections;
    buffer *buffers[] = {&cells->states[0], &cells->states[1],    &c->starts,
                         &c->senders,       &c->weights,          &cells->work,
                         &cells->failure,   &cells->workspace,    &cells->staging,
                         &cells->snapshot,  &cells->host_snapshot};
    for (size_t i = 0; i < sizeof buffers / sizeof(buffer *); i++)
        release(buffers[i]);
    for (int i = 0; cells->given && i <= parameter_count(cells->model); i++)
        release(&cells->given[i]);
    for (int id = 0; id < PLAN_COUNT; id++)
        forget_schedule(cells, id);
    program_free(&cells->intervals);
    free(cells->given);
    free(cells->varies);
    free(cells->parameters);
    free(cells->is_set);
    free(cells);
}

const stria_model *stria_cells_model(const stria_cells *cells)
{
    return cells ? cells->model : NULL;
}

stria_status stria_cells_get_options(stria_cells *cells, stria_cells_options *options)
{
    if (!cells || !check_sized(cells->context, "options", options))
        return STRIA_BAD_ARGUMENT;
    store_sized(options, &cells->options);
    return STRIA_OK;
}

double time_after(const stria_cells *cells, int64_t steps)
{
    return cells->clock.origin + (double)(steps - cells->clock.origin_steps) * cells->options.step;
}

double time_slack(const stria_cells *cells, double time)
{
    return 1e-9 * cells->options.step +
           4 * DBL_EPSILON * fmax(fabs(time), fabs(cells->clock.origin));
}

stria_status stria_cells_get_clock(stria_cells *cells, double *time, int64_t *steps)
{
    if (cells && time)
        *time = cells->clock.time;
    if (cells && steps)
        *steps = cells->clock.steps;
    return cells ? STRIA_OK : STRIA_BAD_ARGUMENT;
}

stria_status stria_cells_set_clock(stria_cells *cells, double time, int64_t steps)
{
    if (!cells)
        return STRIA_BAD_ARGUMENT;
    if (!isfinite(time) || steps < 0 || steps > INT64_MAX / 4)
        return stria_fail(cells->context, STRIA_BAD_ARGUMENT,
                          "the clock cannot be at time %g after %" PRId64 " steps", time, steps);
    cells->clock = (cell_clock){.time = time, .origin = cells->options.start, .steps = steps};
    if (!(fabs(time_after(cells, steps) - time) <= time_slack(cells, time)))
        cells->clock = (cell_clock){time, time, steps, steps};
    cells->handed_over = -1;
    cells->is_settled &= !cells->model->has_algebraic;
    return STRIA_OK;
}

view reserve_fields(stria_cells *cells, queue q, buffer *room, int64_t count, const char *purpose)
{
    const int64_t held = room->bytes;
    int64_t elements = 0;

    if (__builtin_mul_overflow(cells->stride, count, &elements))
        elements = INT64_MAX;

    const view all = reserve(cells->engine, room, cells->options.type, elements, 1, purpose);
    if (room->bytes > held)
        set_zero(q, all);
    return stria_view(all.data, all.type, cells->count, count, 1, cells->stride);
}

void *address_of(const stria_cells *cells, input field)
{
    const int64_t bytes = cells->stride * (int64_t)stria_type_size(cells->options.type);
    const buffer *states = &cells->states[cells->present ^ (field.kind == INPUT_NEW)];

    if (field.kind == INPUT_GIVEN)
        return cells->given[field.index].data;
    return (char *)(field.kind == INPUT_WORK ? &cells->work : states)->data + field.index * bytes;
}

bool find_intervals(stria_cells *cells, double ends[AXES][2])
{
    const int first = AXES - axis_count(cells->model);
    double *slots = calloc((size_t)cells->intervals.slots, sizeof *slots);

    if (!slots)
        return reject(cells->context, "out of host memory");
    work_out(cells, &cells->intervals, (moment){0}, slots, (double *)ends);
    free(slots);
    for (int axis = first; axis < AXES; axis++)
        if (!(ends[axis][0] < ends[axis][1]) || !isfinite(ends[axis][1] - ends[axis][0]))
            return reject(cells->context, "the axis %s cannot run from %g to %g",
                          stria_model_name(cells->model, STRIA_SYMBOL_AXIS, axis - first),
                          ends[axis][0], ends[axis][1]);
    return true;
}

stria_status stria_cells_get_interval(stria_cells *cells, int64_t axis, double *lower,
                                      double *upper)
{
    double ends[AXES][2];

    if (!cells || !find_intervals(cells, ends))
        return STRIA_BAD_ARGUMENT;
    if (axis < 0 || axis >= axis_count(cells->model))
        return stria_fail(cells->context, STRIA_BAD_ARGUMENT, "the model has no axis %" PRId64,
                          axis);
    if (lower)
        *lower = ends[AXES - axis_count(cells->model) + axis][0];
    if (upper)
        *upper = ends[AXES - axis_count(cells->model) + axis][1];
    return STRIA_OK;
}
