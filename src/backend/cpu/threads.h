/* Sharing an operation among the CPU back end's threads. No result depends on how it is shared. */
#ifndef STRIA_BACKEND_CPU_THREADS_H
#define STRIA_BACKEND_CPU_THREADS_H

#include "backend/backend.h"
#include "base/thread_pool.h"
#include "base/wavefront.h"

enum { MOST_THREADS = 1024 };

/* What stria_thread_count() documents. The threads start when there is work for them. */
int wanted_threads(backend *self, const stria_options *options);

/* That count, as it was when the present call began. */
int thread_count(queue q);

/* How many threads `work` can keep busy, if each needs `share` of it. */
int threads_for(queue q, int64_t work, int64_t share);

/* Runs a parallel_loop of base/thread_pool.h. */
void parallel_for(queue q, int threads, int64_t count, int64_t grain, task_fn *task,
                  const void *job);

/* Runs a wavefront of base/wavefront.h. */
void parallel_wavefront(queue q, int threads, int64_t blocks, step_fn *take_step, block_fn *revisit,
                        const void *job);

/* Runs `task` on the ranges 0 to 1 and 1 to 2 side by side. Each may call parallel_for(), on a
 * queue of its own; free threads help QUEUE_PANEL first. */
void parallel_pair(backend *self, task_fn *task, const void *job);

/* Offers a loop to the threads for when they have nothing else to do, and returns at once. Without
 * other threads it is not run at all. An earlier one must have been finished. */
void start_idle_loop(backend *self, int64_t count, task_fn *task, const void *job);
void finish_idle_loop(backend *self);

void stop_threads(backend *self);

#endif
