/* Snapshots: copied aside on the device, and handed to the caller later. */
#include "dynamics/cells/stepper.h"

#include "base/clock.h"
#include "core/arguments.h"
#include "core/context.h"

#include <inttypes.h>

bool check_output(const stria_cells *cells, const stria_cells_output *output)
{
    if (!output->receive)
        return reject(cells->context, "output.receive is NULL");
    if (output->every < 1)
        return reject(cells->context, "output.every is %" PRId64 ", but must be at least 1",
                      output->every);
    if (output->states && (output->count < 1 || output->count > MOST_CELL_STATES))
        return reject(cells->context, "output.count cannot be %" PRId64, output->count);
    for (int64_t j = 0; output->states && j < output->count; j++)
        if (output->states[j] < 0 || output->states[j] >= state_count(cells->model))
            return reject(cells->context,
                          "output.states[%" PRId64 "] is %" PRId64 ", but the model has %d states",
                          j, output->states[j], state_count(cells->model));
    return true;
}

static int64_t chosen_count(const cells_call *call)
{
    return call->output.states ? call->output.count : state_count(call->cells->model);
}

void take_snapshot(cells_call *call)
{
    stria_cells *cells = call->cells;
    const int64_t steps = cells->clock.steps;

    if (!call->output.receive || steps % call->output.every || steps == cells->delivered)
        return;

    const view all = reserve(cells->engine, &cells->snapshot, cells->options.type,
                             cells->count * chosen_count(call), 1, "a snapshot");
    call->snapshot = packed(all.data, all.type, cells->count, chosen_count(call));
    for (int64_t j = 0; j < call->snapshot.cols; j++) {
        const int64_t state = call->output.states ? call->output.states[j] : j;

        copy(call->q, fields_in(cells, &cells->states, between(state, state + 1)),
             column(call->snapshot, j));
    }
    call->snapshot_taken = record_event(call->q);
}

bool deliver_snapshot(cells_call *call)
{
    stria_cells *cells = call->cells;
    const double begun = seconds_now();
    const view values =
        call->snapshot.data ? cells->executor->fetch_snapshot(call) : call->snapshot;

    call->snapshot.data = NULL;
    if (!values.data)
        return true;
    cells->delivered = cells->clock.steps;
    call->report.snapshots++;

    const int refusal =
        call->output.receive(call->output.data, cells->clock.steps, cells->clock.time, values);
    cells->delivery_seconds = seconds_now() - begun;
    return !refusal;
}

void cancel_by_snapshot(const cells_call *call)
{
    backend_fail(call->cells->engine, STRIA_CANCELLED, "cancelled by the snapshot callback");
}
