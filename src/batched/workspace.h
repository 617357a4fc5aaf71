/* What the calls on batches keep in a context. */
#ifndef STRIA_BATCHED_WORKSPACE_H
#define STRIA_BATCHED_WORKSPACE_H

#include "backend/buffer.h"
#include "batched/request.h"

/* Memory that a captured graph may point to. It never moves: a larger request gets another block,
 * at least twice the size of the last. */
typedef struct arena {
    buffer blocks[48];
} arena;

typedef struct batch_memory {
    arena figures, large_item; /* for dense.c and large.c */
    buffer staged[ROLE_COUNT]; /* on the back end, for arguments that live elsewhere */
    buffer packing, host_info; /* on the host */
    /* For a checked call: what the caller has not given, on the back end, and the host's copies. */
    buffer lent[ROLE_COUNT], fetched[ROLE_COUNT];
} batch_memory;

/* NULL, with the message set, if memory ran out. */
batch_memory *batch_memory_of(stria_context *context);

/* At least `bytes` in an arena, or in a buffer. Both are NULL once the back end has failed. */
char *take_from_arena(backend *owner, arena *room, int64_t bytes, const char *purpose);
void *take_bytes(backend *owner, buffer *room, int64_t bytes, const char *purpose);

/* `bytes`, rounded up so that what follows them is aligned. */
static inline int64_t padded(int64_t bytes)
{
    return round_up(bytes, 256);
}

#endif
