/* Sharing an operation among threads. No result depends on how it is shared. */
#ifndef STRIA_BACKEND_CPU_TEAM_H
#define STRIA_BACKEND_CPU_TEAM_H

#include "backend/view.h"

/* Does the part `range` of a job. `thread` counts from 0 within the team. */
typedef void task_fn(const void *job, span range, int thread);

/* How many threads `work` can keep busy, if each needs `share` of it. */
int team_size(int64_t work, int64_t share);

/* Runs `task` on ranges that cover 0 <= i < count and begin at multiples of `grain`. */
void team_run(int threads, int64_t count, int64_t grain, task_fn *task, const void *job);

#endif
