#include "batched/workspace.h"

#include "core/context.h"

enum { ARENA_BLOCKS = sizeof(graph_arena) / sizeof(buffer) };

static void clear_memory(void *state)
{
    batch_memory *memory = state;

    for (int i = 0; i < ARENA_BLOCKS; i++) {
        release(&memory->diagnostics.blocks[i]);
        release(&memory->large_items.blocks[i]);
    }
    for (int i = 0; i < ROLE_COUNT; i++)
        release(&memory->staged[i]);
    release(&memory->packing);
    release(&memory->info);
    release(&memory->failure_keys);
    release(&memory->kept_b);
    release(&memory->failed);
    release(&memory->retry);
}

batch_memory *batch_memory_of(stria_context *context)
{
    return cached_state(context, CACHE_BATCHED, sizeof(batch_memory), clear_memory);
}

void *take_bytes(backend *owner, buffer *workspace, int64_t bytes, const char *purpose)
{
    return reserve(owner, workspace, STRIA_FLOAT, pieces(greatest(bytes, 1), 4), 1, purpose).data;
}

char *take_from_arena(backend *owner, graph_arena *workspace, int64_t bytes, const char *purpose)
{
    buffer *next = workspace->blocks;
    int64_t last_bytes = 0;

    for (; next->data && next < workspace->blocks + ARENA_BLOCKS - 1; next++) {
        if (next->owner != owner)
            continue;
        if (next->bytes >= bytes)
            return take_bytes(owner, next, bytes, purpose);
        last_bytes = next->bytes;
    }

    const bool can_double = 2 * last_bytes <= available_bytes(owner);
    return take_bytes(owner, next, can_double ? greatest(bytes, 2 * last_bytes) : bytes, purpose);
}

int64_t largest_block(const graph_arena *workspace, const backend *owner)
{
    int64_t bytes = 0;

    for (int i = 0; i < ARENA_BLOCKS; i++)
        bytes = greatest(bytes, held_on(&workspace->blocks[i], owner));
    return bytes;
}

/* On a GPU a few items would leave most multiprocessors idle. */
int64_t most_workspace_bytes(const backend *engine)
{
    const int64_t usual = engine->device == STRIA_DEVICE_GPU ? 256 << 20 : 32 << 20;

    return engine->budget ? least(engine->budget / 8, usual) : usual;
}
