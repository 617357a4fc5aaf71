/* Reading and writing one block of a file while the calling thread does other work. The CPU's
 * threads share the checksums, and copy from the page cache when they have nothing else to do. */
#ifndef STRIA_OUT_OF_CORE_SLOT_H
#define STRIA_OUT_OF_CORE_SLOT_H

#include "backend/buffer.h"
#include "out_of_core/store.h"

#include <pthread.h>
#include <stdatomic.h>

/* A host buffer, and the read or write that may be under way in it. */
typedef struct slot {
    buffer memory;
    filed_block parts[2];
    int part_count;
    span columns;
    void *(*work)(void *slot); /* or NULL; without a thread, it is done when it is waited for */
    bool has_thread;
    pthread_t thread;
    pthread_mutex_t *turn; /* of the file that it reads */

    block_step *shared_step;     /* which any number of threads may take together */
    int64_t share_width, shares; /* columns that a thread takes at once; how many such, in all */
    _Atomic int64_t taken;
    atomic_int error;
} slot;

/* Both start on the slot's parts, which the caller has placed. */
void launch_read(slot *s, bool cores_are_busy);
void launch_write(slot *s, backend *cpu);

/* A copy that has no thread of its own fills the gaps between the CPU's operations. */
void offer_to_idle_threads(slot *s, backend *cpu);

/* Waits for the slot's work. An error fails the call on `q`. */
void finish_slot(slot *s, backend *cpu, queue q);

#endif
