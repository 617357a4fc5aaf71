#include "backend/profiler.h"

#include "backend/table.h"

#include <math.h>
#include <stdlib.h>

typedef struct timed_operation {
    queue_id queue;
    work_kind kind;
} timed_operation;

/* Operation i lies between stamps 2 i and 2 i + 1. */
struct profiler {
    timed_operation *operations;
    int64_t count, capacity;
};

void profiler_attach(backend *owner)
{
    owner->profiler = calloc(1, sizeof *owner->profiler);
    if (!owner->profiler)
        backend_fail(owner, STRIA_OUT_OF_MEMORY, "no memory for the profile");
}

void profiler_start(queue q, work_kind kind)
{
    struct profiler *p = q.backend->profiler;

    if (p->count == p->capacity) {
        const int64_t capacity = 2 * p->capacity + 256;
        timed_operation *grown = realloc(p->operations, (size_t)capacity * sizeof *grown);
        if (!grown) {
            backend_fail(q.backend, STRIA_OUT_OF_MEMORY, "no memory for the profile");
            return;
        }
        p->operations = grown;
        p->capacity = capacity;
    }
    p->operations[p->count] = (timed_operation){q.id, kind};
    q.backend->ops->stamp(q, 2 * p->count);
}

void profiler_finish(queue q)
{
    if (q.backend->status == STRIA_OK)
        q.backend->ops->stamp(q, 2 * q.backend->profiler->count++ + 1);
}

static void add_time(stria_queue_profile *times, work_kind kind, double seconds)
{
    double *const totals[] = {
        [WORK_PANEL] = &times->panels,       [WORK_SWAP] = &times->swaps,
        [WORK_TRIANGLE] = &times->triangles, [WORK_PRODUCT] = &times->products,
        [WORK_OTHER] = &times->other,
    };
    *totals[kind] += seconds;
    times->idle -= seconds;
}

void profiler_detach(backend *owner, stria_profile *profile)
{
    struct profiler *p = owner->profiler;

    *profile = (stria_profile){.size = sizeof *profile};
    if (!p)
        return;
    for (int64_t i = 0; i < p->count && owner->status == STRIA_OK; i++) {
        const timed_operation done = p->operations[i];
        const double begin = owner->ops->stamp_seconds(owner, 2 * i);
        const double end = owner->ops->stamp_seconds(owner, 2 * i + 1);

        add_time(done.queue == QUEUE_PANEL ? &profile->look_ahead : &profile->update, done.kind,
                 end - begin);
        profile->seconds = fmax(profile->seconds, end);
    }
    profile->look_ahead.idle += profile->seconds;
    profile->update.idle += profile->seconds;
    free(p->operations);
    free(p);
    owner->profiler = NULL;
}
