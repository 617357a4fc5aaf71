#include "io/base/threads.h"

#include "io/base/job.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_THREADS = 16, TASKS_A_THREAD = 4 };

typedef struct tasks {
    void (*task)(void *data, int k);
    void *data;
    int count;
    atomic_int next;
} tasks;

static void *take_tasks(void *shared)
{
    tasks *all = shared;

    for (int k = all->next++; k < all->count; k = all->next++)
        all->task(all->data, k);
    return NULL;
}

static int64_t allowed_threads(void)
{
    const char *setting = getenv("OMP_NUM_THREADS");
    const int64_t wished = setting ? strtol(setting, NULL, 10) : 0;
    cpu_set_t usable;
    const int64_t count =
        sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : MOST_THREADS;

    return smaller(wished > 0 ? smaller(wished, count) : count, MOST_THREADS);
}

void run_tasks(int count, void (*task)(void *data, int k), void *data)
{
    const int64_t useful = count / TASKS_A_THREAD;
    const int64_t wanted = useful > 1 ? smaller(useful, allowed_threads()) - 1 : 0;
    tasks all = {task, data, count, 0};
    pthread_t helpers[MOST_THREADS];
    int started = 0;

    while (started < wanted && pthread_create(&helpers[started], NULL, take_tasks, &all) == 0)
        started++;
    take_tasks(&all);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
