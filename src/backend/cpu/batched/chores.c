/* The chores of backend/chores.h, and copies. A crew is one thread. */
#include "backend/cpu/batched/kernels.h"
#include "backend/cpu/cpu.h"
#include "backend/cpu/team.h"
#include "backend/cpu/tuning.h"

#include <string.h>

typedef struct crew {
    int rank, size;
} crew;

static double crew_worst(crew all, double x)
{
    (void)all;
    return x;
}

#include "backend/chores.h"

static void share_items(queue q, const batch *a, task_fn *task, const void *job)
{
    const int64_t elements = least(a->count, 1 << 24) * least(a->rows * a->cols, 1 << 24);

    cpu_catch_up(q.backend);
    team_run(q, team_size(q, elements, THREAD_ELEMENTS), a->count, 1, task, job);
}

static void do_chores(const void *job, span range, int thread)
{
    const chore *task = job;
    const crew alone = {0, 1};

    (void)thread;
    for (int64_t t = range.begin; t < range.end; t++) {
        if (task->a.type == STRIA_FLOAT)
            do_chore_for_item(alone, task, STRIA_FLOAT, t);
        else if (task->a.type == STRIA_DOUBLE)
            do_chore_for_item(alone, task, STRIA_DOUBLE, t);
        else if (task->a.type == STRIA_COMPLEX_FLOAT)
            do_chore_for_item(alone, task, STRIA_COMPLEX_FLOAT, t);
        else
            do_chore_for_item(alone, task, STRIA_COMPLEX_DOUBLE, t);
    }
}

void cpu_do_chore(queue q, const chore *task)
{
    share_items(q, &task->a, do_chores, task);
}

typedef struct copy_job {
    const batch *from, *to;
    bool square;
} copy_job;

static inline void copy_elements(view from, view to, int64_t bytes)
{
    for (int64_t j = 0; j < from.cols; j++)
        for (int64_t i = 0; i < from.rows; i++)
            memcpy((char *)to.data + (i * to.row_stride + j * to.col_stride) * bytes,
                   (char *)from.data + (i * from.row_stride + j * from.col_stride) * bytes,
                   (size_t)bytes);
}

static void copy_range(const void *shared, span range, int thread)
{
    const copy_job *job = shared;
    const int64_t bytes = (int64_t)stria_type_size(job->from->type);

    (void)thread;
    for (int64_t t = range.begin; t < range.end; t++) {
        const int64_t n = size_of(job->from, t);
        const view to = item_of(job->to, t, n, bytes);
        view from = item_of(job->from, t, n, bytes);

        from.cols = job->square ? n : from.cols;
        if (bytes == 4)
            copy_elements(from, to, 4);
        else if (bytes == 8)
            copy_elements(from, to, 8);
        else
            copy_elements(from, to, 16);
    }
}

void cpu_copy_items(queue q, const batch *from, const batch *to, bool square)
{
    share_items(q, from, copy_range, &(copy_job){from, to, square});
}
