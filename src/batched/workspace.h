/* What the calls on batches keep in a context. */
#ifndef STRIA_BATCHED_WORKSPACE_H
#define STRIA_BATCHED_WORKSPACE_H

#include "backend/buffer.h"
#include "batched/request.h"

/* Memory that a captured graph may point to. It never moves: a larger request gets another block,
 * at least twice the size of the last. */
typedef struct graph_arena {
    buffer blocks[48];
} graph_arena;

typedef struct batch_memory {
    graph_arena diagnostics, large_items; /* for dense.c and large.c */
    buffer staged[ROLE_COUNT];            /* on the back end, for arguments that live elsewhere */
    buffer packing;                       /* on the host */
    buffer info, failure_keys;            /* on the back end, for a call that waits */
    buffer kept_b, failed, retry;         /* and for a checked one */
} batch_memory;

/* What the parts of an open call share. */
typedef struct batch_work {
    queue q;
    stria_context *context;
    batch_memory *memory;
    const stria_options *options;
    double fraction_done;
} batch_work;

/* NULL, with the message set, if memory ran out. */
batch_memory *batch_memory_of(stria_context *context);

/* At least `bytes` in an arena, or in a buffer. Both are NULL once the back end has failed. */
char *take_from_arena(backend *owner, graph_arena *workspace, int64_t bytes, const char *purpose);
void *take_bytes(backend *owner, buffer *workspace, int64_t bytes, const char *purpose);

/* The most bytes that the arena can give without allocating. */
int64_t largest_block(const graph_arena *workspace, const backend *owner);

/* The bound on a workspace that takes as many items as fit. */
int64_t most_workspace_bytes(const backend *engine);

#endif
