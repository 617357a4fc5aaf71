/* Making a stepper: its memory, its clock and its grid. */
#include "dynamics/cells/stepper.h"

#include "core/arguments.h"
#include "core/context.h"
#include "core/placement.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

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
    cells->measures = calloc((size_t)state_count(model), sizeof *cells->measures);
    cells->scales = calloc((size_t)state_count(model), sizeof *cells->scales);
    cells->leap_limits = calloc((size_t)state_count(model), sizeof(double));
    cells->leap_controls = calloc((size_t)state_count(model), sizeof(double));
    cells->parameters = calloc(parameters + 1, sizeof *cells->parameters);
    cells->varies = calloc(parameters + 1, sizeof *cells->varies);
    cells->given = calloc(parameters + 1, sizeof *cells->given);
    for (size_t i = 0; cells->parameters && i < parameters; i++)
        cells->parameters[i] = model->symbols[STRIA_SYMBOL_PARAMETER][i].value;
    if (build_program(&model->equations.graph, ends, 2 * AXES, &cells->intervals))
        cells->interval_slots = calloc((size_t)cells->intervals.slots, sizeof(double));
    return cells->is_set && cells->measures && cells->scales && cells->leap_limits &&
           cells->leap_controls && cells->parameters && cells->varies && cells->given &&
           cells->interval_slots;
}

/* With no diffusion that alternating directions could take, IMEX_ADI is IMEX2. */
static stria_status simplify_method(stria_cells *cells)
{
    plan diffusion = {0};

    if (cells->options.method != STRIA_CELLS_IMEX_ADI)
        return STRIA_OK;

    const stria_status status = plan_for(cells, PLAN_DIFFUSION, &diffusion);
    cells->options.method = diffusion.count ? STRIA_CELLS_IMEX_ADI : STRIA_CELLS_IMEX2;
    plan_free(&diffusion);
    return status;
}

static stria_status fill_stepper(stria_cells *cells)
{
    plan step = {0};

    lay_out_cells(cells);
    if (!allocate_tables(cells))
        return stria_fail(cells->context, STRIA_OUT_OF_MEMORY, "out of host memory");

    stria_status status = simplify_method(cells);
    if (status == STRIA_OK)
        status = plan_for(cells, PLAN_STEP, &step);
    if (status == STRIA_OK)
        status = choose_device(cells, &step);
    plan_free(&step);
    if (status != STRIA_OK)
        return status;

    const queue q = begin_call(cells->context, cells->engine);
    reserve_fields(cells, q, &cells->states, state_count(cells->model), "the states");
    reserve_fields(cells, q, &cells->scratch, state_count(cells->model), "the states");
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
    if (!complete_options(context, model, &chosen))
        return STRIA_BAD_ARGUMENT;

    stria_cells *made = malloc(sizeof *made);
    if (!made)
        return stria_fail(context, STRIA_OUT_OF_MEMORY, "out of host memory");
    *made = (stria_cells){.context = context,
                          .model = model,
                          .options = chosen,
                          .clock = {.time = chosen.start, .origin = chosen.start},
                          .delivered = -1};

    const stria_status status = fill_stepper(made);
    if (status == STRIA_OK)
        *cells = made;
    else
        stria_cells_destroy(made);
    return status;
}

buffer *device_buffer(stria_cells *cells, int number)
{
    connections *c = &cells->connections;
    buffer *const all[] = {
        &cells->states,    &cells->scratch,   &cells->halves,   &cells->anchor.states,
        &cells->copy,      &cells->reference, &cells->work,     &cells->failure,
        &cells->workspace, &cells->staging,   &cells->snapshot, &cells->partials,
        &c->starts,        &c->senders,       &c->weights,      NULL};

    return all[number];
}

void stria_cells_destroy(stria_cells *cells)
{
    if (!cells)
        return;

    for (int i = 0; device_buffer(cells, i); i++)
        release(device_buffer(cells, i));
    release(&cells->host_snapshot);
    release(&cells->host_partials);
    for (int i = 0; cells->given && i <= parameter_count(cells->model); i++)
        release(&cells->given[i]);
    for (int id = 0; id < PLAN_COUNT; id++)
        forget_plan(cells, id);
    program_free(&cells->intervals);
    free(cells->interval_slots);
    free(cells->given);
    free(cells->varies);
    free(cells->parameters);
    free(cells->scales);
    free(cells->leap_limits);
    free(cells->leap_controls);
    free(cells->measures);
    free(cells->is_set);
    free(cells);
}

const stria_model *stria_cells_model(const stria_cells *cells)
{
    return cells ? cells->model : NULL;
}

stria_status stria_cells_get_options(const stria_cells *cells, stria_cells_options *options)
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

stria_status stria_cells_get_clock(const stria_cells *cells, double *time, int64_t *steps)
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
    cells->delivered = -1;
    cells->watch = (error_watch){0};
    drop_anchor(cells);
    cells->is_consistent &= !cells->model->has_algebraic;
    return STRIA_OK;
}

view reserve_fields(stria_cells *cells, queue q, buffer *storage, int64_t count,
                    const char *purpose)
{
    const int64_t held = storage->bytes;
    int64_t elements = 0;

    if (__builtin_mul_overflow(cells->stride, count, &elements))
        elements = INT64_MAX;

    const view all = reserve(cells->engine, storage, cells->options.type, elements, 1, purpose);
    if (storage->bytes > held)
        set_zero(q, all);
    return stria_view(all.data, all.type, cells->count, count, 1, cells->stride);
}

view fields_in(const stria_cells *cells, const buffer *storage, span which)
{
    return columns(
        stria_view(storage->data, cells->options.type, cells->count, which.end, 1, cells->stride),
        which);
}

void drop_anchor(stria_cells *cells)
{
    cells->anchor.is_behind = false;
    cells->anchor.accepted = 0;
    cells->watch.stretch.is_open = false;
}

bool find_intervals(stria_cells *cells, double ends[AXES][2])
{
    const int first = AXES - axis_count(cells->model);

    evaluate_uniforms(cells, &cells->intervals, (moment){0}, cells->interval_slots, (double *)ends);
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
