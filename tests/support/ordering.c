#include "support/ordering.h"

#include "core/arguments.h"

#include <stdlib.h>

void merge_clocks(vector_clock *clock, vector_clock other)
{
    for (int id = 0; id < QUEUE_COUNT; id++)
        clock->done[id] = greatest(clock->done[id], other.done[id]);
}

bool covers(vector_clock clock, vector_clock other)
{
    for (int id = 0; id < QUEUE_COUNT; id++)
        if (clock.done[id] < other.done[id])
            return false;
    return true;
}

vector_clock *clock_of(ordering *order, queue_id id)
{
    merge_clocks(&order->queues[id], order->host);
    return &order->queues[id];
}

bool precedes(const logged_operation *first, const logged_operation *second)
{
    return first->clock.done[first->queue] <= second->clock.done[first->queue];
}

void start_call(ordering *order)
{
    for (int id = 0; id < QUEUE_COUNT; id++)
        order->logs[id].count = 0;
    order->call_start = ++order->queues[QUEUE_UPDATE].done[QUEUE_UPDATE];
}

/* A strided vector as one row, whose stride check_apart() then takes as a leading dimension. */
static view as_lines(view a)
{
    return a.cols == 1 && a.row_stride != 1 ? transposed(a) : a;
}

static bool conflict(const logged_operation *a, const logged_operation *b)
{
    for (const memory_access *x = a->accesses; x < a->accesses + MOST_ACCESSES; x++)
        for (const memory_access *y = b->accesses;
             !is_empty(x->region) && y < b->accesses + MOST_ACCESSES; y++)
            if ((x->writes || y->writes) && !is_empty(y->region) &&
                !check_apart(NULL, "", as_lines(x->region), "", as_lines(y->region)))
                return true;
    return false;
}

static void append(operation_log *log, const logged_operation *next)
{
    if (log->count == log->capacity) {
        const int64_t capacity = 2 * log->capacity + 64;
        logged_operation *grown = realloc(log->operations, (size_t)capacity * sizeof *grown);

        if (!grown)
            abort();
        *log = (operation_log){grown, log->count, capacity};
    }
    log->operations[log->count++] = *next;
}

const logged_operation *log_operation(ordering *order, logged_operation *next)
{
    static const logged_operation caller = {.name = "the caller's own work"};
    vector_clock *clock = clock_of(order, next->queue);

    clock->done[next->queue]++;
    next->clock = *clock;
    append(&order->logs[next->queue], next);
    if (clock->done[QUEUE_UPDATE] < order->call_start)
        return &caller;

    for (const operation_log *log = order->logs; log < order->logs + QUEUE_COUNT; log++)
        for (int64_t i = log->count - 1; i >= 0 && !precedes(&log->operations[i], next); i--)
            if (conflict(&log->operations[i], next))
                return &log->operations[i];
    return NULL;
}

void forget_memory(ordering *order, const char *begin, const char *end)
{
    for (operation_log *log = order->logs; log < order->logs + QUEUE_COUNT; log++)
        for (int64_t i = 0; i < log->count; i++)
            for (int k = 0; k < MOST_ACCESSES; k++) {
                view *region = &log->operations[i].accesses[k].region;

                if ((uintptr_t)region->data >= (uintptr_t)begin &&
                    (uintptr_t)region->data < (uintptr_t)end)
                    *region = no_view();
            }
}

void free_ordering(ordering *order)
{
    for (int id = 0; id < QUEUE_COUNT; id++)
        free(order->logs[id].operations);
}
