/* Making a stepper, and the frame of a call: its arguments in, and its states and report out. */
#include "stepper/ode.h"

#include "core/arguments.h"
#include "core/context.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_MOST_TRIES = 100000, FEWEST_FORCED_STEPS = 64 };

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

    ode_rooms *rooms = &ode->rooms;
    buffer *buffers[] = {&rooms->states,    &rooms->parameters,   &rooms->times,
                         &rooms->samples,   &rooms->sample_times, &rooms->tally,
                         &rooms->workspace, &ode->constants_room, &ode->records_room,
                         &ode->window,      &ode->window_times};
    for (size_t i = 0; i < sizeof buffers / sizeof(buffer *); i++)
        release(buffers[i]);
    release_blocked(&ode->blocked);
    if (ode->kernel)
        ode->looper->ops->runtime_kernels->release(ode->looper, ode->kernel);
    free(ode->tolerances);
    free(ode);
}

static void place_constants(stria_ode *ode, queue q)
{
    const int tolerances = 2 * state_count(ode->model);
    const int count = tolerances + parameter_count(ode->model);
    void *values = malloc((size_t)count * sizeof(double));

    if (!values) {
        backend_fail(q.backend, STRIA_OUT_OF_MEMORY, "out of host memory");
        return;
    }
    for (int i = 0; i < count; i++) {
        const double x = i < tolerances ? tolerance_at(ode, ode->type, i)
                                        : stria_model_default(ode->model, STRIA_SYMBOL_PARAMETER,
                                                              i - tolerances);
        if (is_single(ode->type))
            ((float *)values)[i] = (float)x;
        else
            ((double *)values)[i] = x;
    }

    const view constants =
        reserve(q.backend, &ode->constants_room, ode->type, count, 1, "tolerances");
    upload(q, packed(values, ode->type, count, 1), constants);
    ode->constants = failed(q) ? no_view() : constants;
    free(values);
}

/* One row serves every system through a stride of zero. */
static strided place_parameters(ode_call *call)
{
    stria_ode *ode = call->ode;
    const span defaults = between(2 * (int64_t)state_count(ode->model), ode->constants.rows);
    const view local = is_empty(call->parameters.matrix)
                           ? transposed(rows(ode->constants, defaults))
                           : bring_in(call->q, &call->parameters, &ode->rooms.parameters);

    return (strided){local.data, local.rows > 1 ? local.row_stride : 0, local.col_stride};
}

/* Steps grow quickly while nothing happens, and would pass over a pulse that the text holds for
 * later. The limit is a part of the whole run, so that many short calls do not each pay for it. */
static double longest_step(const stria_ode *ode, double to)
{
    if (ode->options.max_step > 0)
        return ode->options.max_step;
    if (ode->model->autonomous || has_callbacks(ode->model))
        return INFINITY;

    const double limit = (to - fmin(ode->options.start, ode->earliest)) / FEWEST_FORCED_STEPS;
    return limit > 1e-12 * fmax(fabs(to), 1e-12) ? limit : INFINITY;
}

static void fill_job(ode_call *call, view states)
{
    stria_ode *ode = call->ode;
    const stria_ode_options *options = &ode->options;
    const operand times = {.name = "output.at",
                           .matrix = packed(call->output.at, STRIA_DOUBLE, call->output.count, 1)};
    const int64_t most_tries = is_fixed_step(ode) ? INT64_MAX : DEFAULT_MOST_TRIES;

    call->job = (ode_job){
        .systems = ode->systems,
        .states = strides_of(states),
        .parameters = place_parameters(call),
        .records = strides_of(ode->records),
        .tolerances = ode->constants.data,
        .to = call->job.to,
        .first_step = is_fixed_step(ode) ? options->step : options->first_step,
        .max_step = longest_step(ode, call->job.to),
        .most_tries = options->max_steps ? options->max_steps : most_tries,
        .slice = ode->context->options.progress ? 1 : INT64_MAX,
        .times = bring_in(call->q, &times, &ode->rooms.times).data,
        .time_count = call->output.count,
        .every = least(call->output.every, INT64_MAX / 4),
    };
}

static void run_call(ode_call *call)
{
    stria_ode *ode = call->ode;
    backend *looper = ode->looper;

    if (!ode->constants.data)
        place_constants(ode, call->q);
    place_records(ode, call->q);
    if (uses_blocked_lu(ode))
        prepare_blocked(&ode->blocked, looper, queue_of(ode->factorer, QUEUE_UPDATE),
                        &ode->context->options, ode->type, state_count(ode->model));
    if (ode->factorer->status != STRIA_OK)
        backend_fail(looper, ode->factorer->status, "%s", ode->factorer->message);

    const view states = bring_in(call->q, &call->states, &ode->rooms.states);
    fill_job(call, states);
    if (!failed(call->q))
        run_windows(call);

    /* The records have moved on, so the states must follow them even after a cancellation. */
    const bool is_cancelled = looper->status == STRIA_CANCELLED;
    if (is_cancelled)
        looper->status = STRIA_OK;
    send_back(call->q, states, &call->states);
    if (is_cancelled && !failed(call->q))
        looper->status = STRIA_CANCELLED;
}

/* The CPU takes part in every call, if only with its memory. */
static stria_status perform(ode_call *call)
{
    stria_ode *ode = call->ode;
    stria_context *context = ode->context;
    backend *other = ode->looper == context->cpu ? ode->factorer : context->cpu;
    stria_status status = STRIA_OK;

    if (other != ode->looper)
        begin_call(context, other);
    call->q = begin_call(context, ode->looper);
    run_call(call);
    if (!failed(call->q) && call->report.unfinished)
        status = report_unfinished(call);
    if (other != ode->looper)
        end_call(context, other);
    if (end_call(context, ode->looper) != STRIA_OK)
        return ode->looper->status;
    if (status == STRIA_OK && !call->report.stopped)
        ode->earliest = call->job.to;
    return status;
}

static void describe_run(const stria_ode *ode, stria_ode_report *report)
{
    char mapping[64] = "SIMD across systems";

    if (uses_blocked_lu(ode))
        (void)snprintf(mapping, sizeof mapping, "on the blocked LU");
    else if (!suits_kernel(ode))
        (void)snprintf(mapping, sizeof mapping, "a system at a time");
    else if (ode->kernel && ode->shape.group == 1)
        (void)snprintf(mapping, sizeof mapping, "a thread a system");
    else if (ode->kernel)
        (void)snprintf(mapping, sizeof mapping, "%d threads a system", ode->shape.group);
    (void)snprintf(report->method, sizeof report->method, "%s in %s, %s", ode->method->name,
                   type_name(ode->type), mapping);
    (void)snprintf(report->fallback, sizeof report->fallback, "%s", ode->fallback);
    report->device = ode->factorer->device;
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

    stria_status status = check_none_past(ode, call->job.to);
    if (status == STRIA_OK)
        status = settle(call);
    if (status != STRIA_OK)
        return status;
    ode->latest = call->job.to;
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
        .job.to = to,
        .report = {.size = sizeof call.report, .systems = ode->systems, .first_unfinished = -1}};
    call.report.status = advance(&call, output);
    if (report)
        store_sized(report, &call.report);
    return call.report.status;
}
