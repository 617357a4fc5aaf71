/* A triangle of tasks, as in elimination or substitution, which threads share with no barrier.
 *
 * Block j takes the steps 0, 1, ..., j in order. Step k < j uses block k, and so follows that
 * block's last step. The blocks are dealt to the threads in turn, so that each stays in one core's
 * cache, and a thread always works on the first of its blocks that can go on. */
#ifndef STRIA_BASE_WAVEFRONT_H
#define STRIA_BASE_WAVEFRONT_H

#include "base/thread_pool.h"

typedef void step_fn(const void *job, int64_t block, int64_t step, int thread);
typedef void block_fn(const void *job, int64_t block, int thread);

typedef struct wavefront {
    step_fn *take_step;
    block_fn *revisit; /* optional: for each block, once all are finished */
    const void *job;
    int64_t blocks;
    int threads;
    loop_priority priority; /* this and the next are as in a parallel_loop */
    int caller;
} wavefront;

/* Returns when every block is finished. Other threads stand in for one that is late or has lost its
 * core, so any one of them could do it all. */
void run_wavefront(thread_pool *pool, wavefront w);

#endif
