/* The inside of a context, and the bracket round every call that computes. */
#ifndef STRIA_CORE_CONTEXT_H
#define STRIA_CORE_CONTEXT_H

#include "backend/backend.h"
#include "core/gpu_loader.h"

enum { MOST_SCRATCH_FOLDERS = 16 };

/* Each family of calls keeps its working memory in one slot of the context. */
typedef enum cache_id {
    CACHE_IN_PLACE,
    CACHE_SOLVE,
    CACHE_BATCHED,
    CACHE_LEAST_SQUARES,
    CACHE_COUNT
} cache_id;

typedef struct cache {
    void *state;
    void (*clear)(void *state);
} cache;

struct stria_context {
    stria_options options;
    char *scratch[MOST_SCRATCH_FOLDERS + 1]; /* the copy that options.scratch points to */
    backend *cpu;
    backend *gpu; /* NULL until a call needs it */
    gpu_loader loader;
    cache caches[CACHE_COUNT];
    stria_profile profile;
    char message[MESSAGE_SIZE];
};

/* The state in a slot: `size` zero bytes at first, or NULL with the message set. `clear` releases
 * what the state holds when the context is trimmed. */
void *cached_state(stria_context *context, cache_id id, size_t size, void (*clear)(void *state));

/* Opens a call on `engine` and returns its main queue. */
queue begin_call(stria_context *context, backend *engine);

/* Closes the call, and returns the back end's first error with its message. */
stria_status end_call(stria_context *context, backend *engine);

/* Brackets work on host memory within a call that may run on the GPU, whose queue is `q`. */
queue begin_host_work(stria_context *context, queue q);
void end_host_work(queue host, queue q);

/* The scratch folders: at least one. */
int scratch_folder_count(const stria_context *context);
const char *scratch_folder(const stria_context *context, int index);

/* Reports progress once `q` has got this far. If the caller cancels, the back end fails. */
void report_progress(const stria_options *options, queue q, const char *stage, double fraction);

#endif
