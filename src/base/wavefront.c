#include "base/wavefront.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { PATIENCE = 100 /* turns of waiting, after which a thread looks at the others' blocks */ };

typedef struct counter {
    _Alignas(APART_BYTES) _Atomic int64_t value;
} counter;

typedef struct wavefront_run {
    wavefront w;
    bool has_whole_pool;
    counter *finished; /* how many blocks are; they finish in order */
    counter *progress; /* for each block: twice its steps so far, plus 1 during a step */
    counter *at_work;  /* for each owner: whether it is busy, and so will come back to its blocks */
} wavefront_run;

/* Takes the block's next step, if that can begin. A block that is revisited counts as in a step. */
static bool try_step(const wavefront_run *run, int64_t block, int owner, int thread)
{
    _Atomic int64_t *progress = &run->progress[block].value;
    int64_t seen = *progress;
    const int64_t step = seen / 2;

    if (seen % 2 || step > block || (step < block && step >= run->finished->value) ||
        !atomic_compare_exchange_strong(progress, &seen, seen + 1))
        return false;
    run->at_work[owner].value = true;
    run->w.take_step(run->w.job, block, step, thread);
    *progress = seen + 2;
    if (step == block)
        run->finished->value = block + 1;
    return true;
}

static bool step_own_block(const wavefront_run *run, int64_t front, int owner, int thread)
{
    const int threads = run->w.threads;

    for (int64_t j = owner + round_up(greatest(front - owner, 0), threads); j < run->w.blocks;
         j += threads)
        if (try_step(run, j, owner, thread))
            return true;
    return false;
}

static bool step_neglected_block(const wavefront_run *run, int64_t front, int owner, int thread)
{
    for (int64_t j = front; j < least(front + run->w.threads, run->w.blocks); j++)
        if (!run->at_work[j % run->w.threads].value && run->finished->value == front &&
            try_step(run, j, owner, thread))
            return true;
    return false;
}

/* Its own blocks come first, and then any that are left. */
static void revisit_blocks(const wavefront_run *run, int owner, int thread)
{
    for (int turn = 0; turn < run->w.threads; turn++)
        for (int64_t j = (owner + turn) % run->w.threads; j < run->w.blocks; j += run->w.threads) {
            int64_t finished = 2 * (j + 1);

            if (run->progress[j].value == finished &&
                atomic_compare_exchange_strong(&run->progress[j].value, &finished, finished + 1))
                run->w.revisit(run->w.job, j, thread);
        }
}

/* Where the whole pool takes part, a thread has the same blocks in one run as in the last. */
static void take_part(const void *shared, span range, int thread)
{
    const wavefront_run *run = shared;
    const int owner = run->has_whole_pool ? thread : (int)range.begin;
    int64_t last_front = 0;
    int64_t waited = 0; /* turns since it last had work of its own, or a block was finished */

    for (int64_t front; (front = run->finished->value) < run->w.blocks; last_front = front) {
        if (front != last_front)
            waited = 0;
        if (step_own_block(run, front, owner, thread)) {
            waited = 0;
            continue;
        }
        if (run->at_work[owner].value)
            run->at_work[owner].value = false;
        if (waited % PATIENCE < PATIENCE - 1 || !step_neglected_block(run, front, owner, thread))
            relax(waited++);
    }
    if (run->w.revisit)
        revisit_blocks(run, owner, thread);
}

void run_wavefront(thread_pool *pool, wavefront w)
{
    const int64_t count = 1 + w.blocks + w.threads;
    counter *counters = pool ? aligned_alloc(APART_BYTES, (size_t)count * sizeof *counters) : NULL;

    if (!counters) {
        for (int64_t block = 0; block < w.blocks; block++)
            for (int64_t step = 0; step <= block; step++)
                w.take_step(w.job, block, step, w.caller);
        for (int64_t block = 0; w.revisit && block < w.blocks; block++)
            w.revisit(w.job, block, w.caller);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        atomic_init(&counters[i].value, 0);

    const wavefront_run run = {w, w.threads == pool_size(pool), counters, counters + 1,
                               counters + 1 + w.blocks};
    pool_run(pool, (parallel_loop){take_part, &run, w.threads, 1, w.threads, w.priority, w.caller});
    free(counters);
}
