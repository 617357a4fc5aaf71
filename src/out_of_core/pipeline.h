/* Moving blocks of columns between a store and the back end, beside the arithmetic.
 *
 *     file  <->  slots in host memory  <->  staging buffers on the GPU  <->  the main queue
 *        helper threads              the copy queues
 *
 * The calling thread queues the work on one block and then moves the next, while helper threads
 * read those after it. A block that the back end can use where it lies is not moved at all.
 */
#ifndef STRIA_OUT_OF_CORE_PIPELINE_H
#define STRIA_OUT_OF_CORE_PIPELINE_H

#include "base/clock.h"
#include "out_of_core/slot.h"

/* The GPU has two buffers for a block that comes in, and one of this many columns for turning round
 * what goes out. */
static inline int64_t outgoing_width(int64_t block_width)
{
    return least(block_width, 256);
}

/* All zeros, with the first five fields set, is ready for use. */
typedef struct pipeline {
    queue q;
    backend *cpu;
    const stria_options *options; /* for the progress callback */
    int64_t width;                /* most columns in a block */
    int depth;                    /* writes under way at once; reads have one more slot */

    slot reads[MOST_SCRATCH_FOLDERS + 1], writes[MOST_SCRATCH_FOLDERS];
    pthread_mutex_t turns[MOST_SCRATCH_FOLDERS];
    buffer incoming[2], outgoing;
    int64_t blocks_in; /* since it was last drained */
    event block_used;
    int64_t panels_out;
    span downloading; /* columns that may be on their way to host memory, beside the uploads */

    stria_traffic traffic;
    int64_t passes;
    double waited; /* seconds, for files */
} pipeline;

/* A walk over some columns of a store. A pipeline serves one at a time:
 *
 *     for (sweep it = sweep_over(...); advance(&it);)
 *         queue work on it.block
 */
typedef struct sweep {
    span columns;
    view block; /* the part's rows of those columns, on the back end until the next advance */
    view host;  /* the same in host memory, or no data if it never was there */
    int64_t first_row; /* may be raised at any time, to leave out the rows above it */
    char stage[32];    /* under which its progress is reported, or "" */

    pipeline *pipe;
    const store *from;
    part which;
    bool backward;
    int64_t width, total; /* columns in a block, and in all */
    span unseen, unread;
    int64_t reads_started, reads_finished;
} sweep;

/* Memory that is resident comes in whole panels, unless `width` is then set. */
sweep sweep_over(pipeline *pipe, const store *from, part which, span range, bool backward);

/* A sweep over every column. One that moves blocks may take long, so it is a stage of its own. */
sweep pass_over(pipeline *pipe, const store *from, part which, bool backward);

/* False at the end, and after a failure. */
bool advance(sweep *it);

/* The rows that the present block has. */
span rows_in(const sweep *it);

/* Copies the present block, which is whole columns, to its place in `cache`, if it has one. */
void cache_block(const sweep *it, view cache);

/* The present block in host memory, even if it has to be fetched; no data after a failure. */
view host_block(sweep *it);

/* The outgoing buffer of a matrix with the rows of `shape`, as a block like `model`. */
view outgoing_like(pipeline *pipe, view shape, view model);

/* Waits until a panel can be put. If the sweep's present block is on a GPU, its slot goes to the
 * next read, so that the disk has that to do while the panel is fetched. */
void make_way_for_panel(sweep *it);

/* Stores a factored panel, given as whole columns on the back end, as they were at `factored`.
 * Work queued afterwards may overwrite them. Memory has the rows above `first_row` already. */
void put_panel(pipeline *pipe, const store *to, span panel, view whole, int64_t first_row,
               event factored);

/* Waits for the panels that were put to reach their places. */
void finish_writing(pipeline *pipe);

/* Reads a matrix's file, if it has one, only so that a column that has changed fails the call,
 * unless its stamp shows that none has. This does not count as traffic. */
void read_again(pipeline *pipe, const store *matrix);

/* Waits for every read and write. A call that used the pipeline must do so before it ends. */
void drain(pipeline *pipe);

/* Bytes that its buffers take on `owner`. */
int64_t pipeline_bytes(const pipeline *pipe, const backend *owner);

/* Frees the buffers of a drained pipeline. */
void clear_pipeline(pipeline *pipe);

#endif
