/* Sharing an operation among the CPU back end's threads. No result depends on how it is shared.
 *
 * The caller works too, and waits only for ranges that another thread has begun. A thread that is
 * asleep, or has lost its core to OpenBLAS's pool or another process, therefore delays nothing,
 * where an OpenMP barrier would wait a time slice for it. */
#ifndef STRIA_BACKEND_CPU_TEAM_H
#define STRIA_BACKEND_CPU_TEAM_H

#include "backend/backend.h"

typedef struct team team;

/* Does the part `range` of a job. `thread` is below team_capacity(). */
typedef void task_fn(const void *job, span range, int thread);

/* As many threads as OpenBLAS is set to use, within the caller's affinity; one inside an OpenMP
 * parallel region. It holds for the length of a call. */
int team_capacity(queue q);

/* How many threads `work` can keep busy, if each needs `share` of it. */
int team_size(queue q, int64_t work, int64_t share);

/* Runs `task` on ranges that cover 0 <= i < count and begin at multiples of `grain`. There are
 * enough of them for `threads` threads. */
void team_run(queue q, int threads, int64_t count, int64_t grain, task_fn *task, const void *job);

/* Runs `task` on the ranges 0 to 1 and 1 to 2 side by side. Each may call team_run(), on a queue of
 * its own; free threads help QUEUE_PANEL first. */
void team_run_pair(backend *self, task_fn *task, const void *job);

/* Looks again at how many threads are wanted. They start when there is work for them. */
void team_review(backend *self);

void team_dismiss(backend *self);

#endif
