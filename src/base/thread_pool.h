/* Threads, and loops that are shared among them. C and C++ share it.
 *
 * The caller works too, and waits only for ranges that another thread has begun. A thread that is
 * asleep, or has lost its core to OpenBLAS's pool or another process, therefore delays nothing,
 * where an OpenMP barrier would wait a time slice for it. */
#ifndef STRIA_BASE_THREAD_POOL_H
#define STRIA_BASE_THREAD_POOL_H

#include "base/span.h"

#include <pthread.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { APART_BYTES = 128 /* processors fetch cache lines in pairs */ };

/* NULL is a pool of the calling thread alone. */
typedef struct thread_pool thread_pool;

/* Does the part `range` of a job. `thread` is below the pool's size. */
typedef void task_fn(const void *job, span range, int thread);

/* In the order in which free threads help. A pool runs one loop of each priority at a time, and the
 * tasks of an outer loop may start the others. */
typedef enum loop_priority {
    PRIORITY_OUTER,
    PRIORITY_HIGH,
    PRIORITY_NORMAL,
    PRIORITY_IDLE,
    PRIORITY_COUNT
} loop_priority;

/* `task` runs on ranges that cover 0 <= i < count, which is not empty, and that begin at multiples
 * of `grain`. There are enough of them for `threads` threads. */
typedef struct parallel_loop {
    task_fn *task;
    const void *job;
    int64_t count, grain;
    int threads;
    loop_priority priority;
    int caller; /* the thread that starts it: 0, unless it is a task of an outer loop */
} parallel_loop;

/* `size` counts the caller. A thread stays awake for that long after its last work. */
thread_pool *create_pool(int size, double awake_seconds);
void destroy_pool(thread_pool *pool);

/* A child of fork() has the parent's pool but none of its threads, so there it is 1. */
int pool_size(const thread_pool *pool);

/* Returns when the loop is done. */
void pool_run(thread_pool *pool, parallel_loop loop);

/* The same in two steps, between which the caller may run loops of other priorities. */
void pool_start(thread_pool *pool, parallel_loop loop);
void pool_finish(thread_pool *pool, loop_priority priority);

/* One turn of a wait. After the first few, it offers the core to whoever else wants it. */
void relax(int64_t turn);

/* How many processors this thread and those that it starts can keep busy. */
int usable_cores(void);

/* A thread that takes none of the program's signals. False if the system refuses. */
bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

#ifdef __cplusplus
}
#endif

#endif
