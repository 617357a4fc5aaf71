/* Making a stepper, and the frame of a call: its arguments in, and its states and report out. */
#include "dynamics/ode/ode.h"

#include "core/arguments.h"
#include "core/context.h"
#include "dynamics/common/host.h"
#include "dynamics/ode/tuning.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_MOST_TRIES = 100000, TRIES_PER_LANDING = 8 };

static bool keep_tolerances(stria_ode *ode)
{
    stria_ode_options *options = &ode->options;
    const int n = state_count(ode->model);

    ode->tolerances = malloc(2 * (size_t)n * sizeof *ode->tolerances);
    for (int i = 0; ode->tolerances && i < n; i++) {
        const double rtol = options->rtols ? options->rtols[i] : 0;
        const double atol = options->atols ? options->atols[i] : 0;

        ode->tolerances[i] = rtol > 0 ? rtol : options->rtol;
        ode->tolerances[n + i] = atol > 0 ? atol : options->atol;
    }
    options->rtols = options->atols = NULL;
    return ode->tolerances != NULL;
}

stria_status stria_ode_create(stria_context *context, const stria_model *model, int64_t systems,
                              const stria_ode_options *options, stria_ode **ode)
{
    stria_ode_options chosen = {.size = sizeof chosen};

    if (ode)
        *ode = NULL;
    if (!context || !ode || !model)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "%s is NULL", ode ? "model" : "ode");
    if (systems < 0 || systems > INT64_C(1) << 40)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "systems cannot be %" PRId64, systems);
    if (options && !take_sized(context, "options", &chosen, options))
        return STRIA_BAD_ARGUMENT;
    if (!check_ode_options(context, model, &chosen))
        return STRIA_BAD_ARGUMENT;

    stria_ode *made = malloc(sizeof *made);
    if (made)
        *made = (stria_ode){.context = context,
                            .model = model,
                            .method = method_for(chosen.method),
                            .options = chosen,
                            .systems = systems,
                            .earliest = chosen.start,
                            .latest = chosen.start};
    if (!made || !keep_tolerances(made)) {
        free(made);
        return stria_fail(context, STRIA_OUT_OF_MEMORY, "out of host memory");
    }
    *ode = made;
    return STRIA_OK;
}

void stria_ode_destroy(stria_ode *ode)
{
    if (!ode)
        return;

    ode_buffers *own = &ode->buffers;
    buffer *buffers[] = {&own->states,         &own->parameters, &own->tables,
                         &own->times,          &own->samples,    &own->sample_times,
                         &own->tally,          &own->workspace,  &ode->defaults_buffer,
                         &ode->records_buffer, &ode->window,     &ode->window_times};
    for (size_t i = 0; i < sizeof buffers / sizeof(buffer *); i++)
        release(buffers[i]);
    release_blocked(&ode->blocked);
    if (ode->kernel)
        ode->integration_device->ops->runtime_kernels->release(ode->integration_device,
                                                               ode->kernel);
    cpu_code_free(&ode->euler_step);
    free(ode->settings);
    free(ode->tolerances);
    free(ode);
}

/* The c_i of shared/tolerances.h. The text shows the scale of a state that it gives a value. Others
 * are mostly traces that follow the rest, and holding each as tightly would double the steps. */
static double share_of(const stria_ode *ode, int i)
{
    const symbol *state = &ode->model->symbols[STRIA_SYMBOL_STATE][i];

    if (ode->tolerances[state_count(ode->model) + i] > 0)
        return -1;
    if (state->is_relative)
        return 0;
    if (has_callbacks(ode->model))
        return fmin(tolerance_at(ode, ode->type, i), default_rtol(ode->type));
    if (state->value != 0)
        return 100 * default_atol(ode->type);
    return fmin(100 * tolerance_at(ode, ode->type, i), is_single(ode->type) ? 1e-3 : 1e-4);
}

static double setting_at(const stria_ode *ode, int index)
{
    const int n = state_count(ode->model);

    return index / n == SETTING_SHARE ? share_of(ode, index % n)
                                      : tolerance_at(ode, ode->type, index);
}

static double default_at(const stria_ode *ode, int index)
{
    return stria_model_default(ode->model, STRIA_SYMBOL_PARAMETER, index);
}

/* An array in the states' type, which the caller frees; or NULL. */
static void *tabulate(const stria_ode *ode, int count, double (*value_at)(const stria_ode *, int))
{
    void *values = malloc(((size_t)count + 1) * sizeof(double));

    for (int i = 0; values && i < count; i++) {
        if (is_single(ode->type))
            ((float *)values)[i] = (float)value_at(ode, i);
        else
            ((double *)values)[i] = value_at(ode, i);
    }
    return values;
}

/* `settings` stays NULL if this fails. */
static void place_constants(stria_ode *ode, queue q)
{
    const operand tables = {.name = "the tables", .matrix = ode->model->tables};
    const int count = parameter_count(ode->model);
    void *defaults = tabulate(ode, count, default_at);

    if (defaults && count) {
        ode->defaults =
            reserve(q.backend, &ode->defaults_buffer, ode->type, 1, count, "parameters");
        upload(q, packed(defaults, ode->type, 1, count), ode->defaults);
    }
    if (table_count(ode->model))
        ode->tables = stage_in(q, &tables, &ode->buffers.tables).data;
    if (defaults && !failed(q))
        ode->settings = tabulate(ode, SETTING_COUNT * state_count(ode->model), setting_at);
    if (!ode->settings && !failed(q))
        backend_fail(q.backend, STRIA_OUT_OF_MEMORY, "out of host memory");
    free(defaults);
}

/* One row serves every system through a stride of zero. */
static strided place_parameters(ode_call *call)
{
    stria_ode *ode = call->ode;
    const view local = is_empty(call->parameters.matrix)
                           ? ode->defaults
                           : stage_in(call->q, &call->parameters, &ode->buffers.parameters);

    return (strided){local.data, local.rows > 1 ? local.row_stride : 0, local.col_stride};
}

/* Each knot or switch time ends a step, and a few more may follow before they are long again. */
static int64_t default_most_tries(const stria_ode *ode)
{
    int64_t landings = ode->model->callbacks.switch_count;

    for (int k = 0; k < table_count(ode->model); k++)
        landings += knots_of(ode->model, k).rows;
    return is_fixed_step(ode) ? INT64_MAX : DEFAULT_MOST_TRIES + TRIES_PER_LANDING * landings;
}

/* The most tries in a call's first launch. Loading and storing a system costs what hundreds of its
 * fastest Euler steps do. */
static int64_t first_slice(const stria_ode *ode)
{
    if (!ode->context->options.progress)
        return ode->traits.has_watchdog ? tries_within(ode, WATCHDOG_OPERATIONS) : INT64_MAX;
    if (ode->kernel && !ode->traits.has_watchdog && ode->systems >= resident_systems(ode))
        return tries_within(ode, GPU_SLICE_OPERATIONS);
    if (ode->mapping != MAPPING_EULER)
        return 1;
    return 1 + (int64_t)EULER_SLICE_OPERATIONS / ode->systems /
                   ode->model->programs[PROGRAM_RATES].count;
}

static void describe_launch(ode_call *call, view states)
{
    stria_ode *ode = call->ode;
    const stria_ode_options *options = &ode->options;
    const operand times = {.name = "output.at",
                           .matrix = packed(call->output.at, STRIA_DOUBLE, call->output.count, 1)};

    call->launch = (ode_launch){
        .systems = ode->systems,
        .states = strides_of(states),
        .parameters = place_parameters(call),
        .records = strides_of(ode->records),
        .tables = ode->tables,
        .start = options->start,
        .to = call->launch.to,
        .first_step = is_fixed_step(ode) ? options->step : options->first_step,
        .max_step = options->max_step > 0 ? options->max_step : INFINITY,
        .most_tries = options->max_steps ? options->max_steps : default_most_tries(ode),
        .slice = first_slice(ode),
        .times = stage_in(call->q, &times, &ode->buffers.times).data,
        .time_count = call->output.count,
        .every = least(call->output.every, INT64_MAX / 4),
    };
}

static void run_call(ode_call *call)
{
    stria_ode *ode = call->ode;
    backend *integration_device = ode->integration_device;

    if (!ode->settings)
        place_constants(ode, call->q);
    place_records(ode, call->q);
    if (uses_blocked_lu(ode))
        prepare_blocked(&ode->blocked, integration_device, queue_of(ode->lu_device, QUEUE_UPDATE),
                        &ode->context->options, ode->type, state_count(ode->model));
    if (ode->lu_device->status != STRIA_OK)
        backend_fail(integration_device, ode->lu_device->status, "%s", ode->lu_device->message);

    const view states = stage_in(call->q, &call->states, &ode->buffers.states);
    describe_launch(call, states);
    if (!failed(call->q))
        run_windows(call);

    /* The records have moved on, so the states must follow them even after a cancellation. */
    const bool is_cancelled = integration_device->status == STRIA_CANCELLED;
    if (is_cancelled)
        integration_device->status = STRIA_OK;
    stage_out(call->q, states, &call->states);
    if (is_cancelled && !failed(call->q))
        integration_device->status = STRIA_CANCELLED;
}

/* The CPU takes part in every call, if only with its memory. */
static stria_status perform(ode_call *call)
{
    stria_ode *ode = call->ode;
    stria_context *context = ode->context;
    backend *other = ode->integration_device == context->cpu ? ode->lu_device : context->cpu;
    stria_status status = STRIA_OK;

    if (other != ode->integration_device)
        begin_call(context, other);
    call->q = begin_call(context, ode->integration_device);
    run_call(call);
    if (!failed(call->q) && call->report.unfinished)
        status = report_unfinished(call);
    if (other != ode->integration_device)
        end_call(context, other);
    if (end_call(context, ode->integration_device) != STRIA_OK)
        return ode->integration_device->status;
    if (status == STRIA_OK && !call->report.stopped)
        ode->earliest = call->launch.to;
    return status;
}

static void describe_run(const stria_ode *ode, stria_ode_report *report)
{
    char mapping[64] = "SIMD across systems";

    if (uses_blocked_lu(ode))
        (void)snprintf(mapping, sizeof mapping, "on the blocked LU");
    else if (!ode->kernel && ode->mapping == MAPPING_SINGLE)
        (void)snprintf(mapping, sizeof mapping, "a system at a time");
    else if (ode->kernel && ode->shape.group == 1)
        (void)snprintf(mapping, sizeof mapping, "a thread a system");
    else if (ode->kernel)
        (void)snprintf(mapping, sizeof mapping, "%d threads a system", ode->shape.group);
    (void)snprintf(report->method, sizeof report->method, "%s in %s, %s", ode->method->name,
                   type_name(ode->type), mapping);
    (void)snprintf(report->fallback, sizeof report->fallback, "%s", ode->fallback);
    report->device = ode->lu_device->device;
    if (ode->kernel) {
        report->threads_per_system = ode->shape.group;
        report->registers = ode->traits.registers;
        report->local_bytes = ode->traits.local_bytes;
    }
}

static stria_status advance(ode_call *call, const stria_ode_output *output)
{
    stria_ode *ode = call->ode;

    if (output && !take_sized(ode->context, "output", &call->output, output))
        return STRIA_BAD_ARGUMENT;
    if (call->output.values.data)
        call->samples.matrix = call->output.values;
    if (call->output.times.data)
        call->sample_times.matrix = call->output.times;
    if (!check_ode_call(call))
        return STRIA_BAD_ARGUMENT;

    stria_status status = check_none_past(ode, call->launch.to);
    if (status == STRIA_OK)
        status = choose_ode_device(call);
    if (status != STRIA_OK)
        return status;
    ode->latest = call->launch.to;
    describe_run(ode, &call->report);
    return ode->systems ? perform(call) : STRIA_OK;
}

stria_status stria_ode_advance(stria_ode *ode, stria_matrix states, stria_matrix parameters,
                               double to, const stria_ode_output *output, stria_ode_report *report)
{
    if (!ode || (report && !check_sized(ode->context, "report", report)))
        return STRIA_BAD_ARGUMENT;

    ode_call call = {
        .ode = ode,
        .states = {.name = "states", .matrix = states},
        .parameters = {.name = "parameters",
                       .matrix = parameters.data || !is_empty(parameters) ? parameters : no_view()},
        .samples = {.name = "output.values", .matrix = no_view()},
        .sample_times = {.name = "output.times", .matrix = no_view()},
        .output.size = sizeof call.output,
        .launch.to = to,
        .report = {.size = sizeof call.report, .systems = ode->systems, .first_unfinished = -1}};
    call.report.status = advance(&call, output);
    if (report)
        store_sized(report, &call.report);
    return call.report.status;
}
