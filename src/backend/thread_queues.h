/* For a driver that shares its own tasks among the CPU back end's threads. A task gets a queue that
 * runs each operation at once, on the task's thread alone, so its operands stay in one cache. */
#ifndef STRIA_BACKEND_THREAD_QUEUES_H
#define STRIA_BACKEND_THREAD_QUEUES_H

#include "backend/backend.h"

/* The steps of base/wavefront.h, whose blocks are here one or more stripes of columns. */
typedef struct column_tasks {
    void (*take_step)(const void *job, queue own, span block, span used);
    void (*revisit)(const void *job, queue own, span block);
    const void *job;
} column_tasks;

/* The width of the stripes in which a wavefront best factors all of `a`. It is 0 if `a` does not
 * suit one, and on any back end but the CPU's. It does not depend on the threads. */
int64_t wavefront_width(const backend *engine, view a);

/* Runs the tasks on the columns of such a matrix, in stripes of that width, after all that has been
 * queued. */
void wavefront_over_columns(queue q, view a, int64_t width, column_tasks tasks);

#endif
