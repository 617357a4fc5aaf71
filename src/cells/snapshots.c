/* Snapshots: copied aside on the device, and handed to the caller later. */
#include "cells/stepper.h"

#include "backend/clock.h"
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

static view snapshot_room(cells_call *call, backend *owner, buffer *room)
{
    const stria_cells *cells = call->cells;
    const int64_t elements = cells->count * chosen_count(call);
    const view all =
        owner == cells->engine
            ? reserve(owner, room, cells->options.type, elements, 1, "a snapshot")
            : reserve_on_host(call->q, owner, room, cells->options.type, elements, 1, "a snapshot");

    return packed(all.data, all.type, cells->count, chosen_count(call));
}

void take_snapshot(cells_call *call)
{
    stria_cells *cells = call->cells;
    const int64_t steps = cells->clock.steps;

    if (!call->output.receive || steps % call->output.every || steps == cells->handed_over)
        return;
    call->snapshot = snapshot_room(call, cells->engine, &cells->snapshot);
    for (int64_t j = 0; j < call->snapshot.cols; j++) {
        const input field = {.kind = INPUT_OLD,
                             .index = (int)(call->output.states ? call->output.states[j] : j)};

        copy(call->q, packed(address_of(cells, field), cells->options.type, cells->count, 1),
             column(call->snapshot, j));
    }
    record_event(call->q, EVENT_BLOCK_READY);
}

bool hand_over(cells_call *call)
{
    stria_cells *cells = call->cells;
    const double begun = seconds_now();
    view values = call->snapshot;

    if (!values.data)
        return true;
    call->snapshot.data = NULL;
    if (cells->engine->device != STRIA_DEVICE_CPU) {
        const queue out = queue_of(cells->engine, QUEUE_COPY_OUT);
        const view host = snapshot_room(call, cells->context->cpu, &cells->host_snapshot);

        wait_for_event(out, EVENT_BLOCK_READY);
        download(out, values, host);
        if (failed(out))
            return true;
        values = host;
    }
    cells->handed_over = cells->clock.steps;
    call->report.snapshots++;

    const int refusal =
        call->output.receive(call->output.data, cells->clock.steps, cells->clock.time, values);
    cells->delivery_seconds = seconds_now() - begun;
    return !refusal;
}
