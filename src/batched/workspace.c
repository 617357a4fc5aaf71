#include "batched/workspace.h"

#include "core/context.h"

enum { ARENA_BLOCKS = sizeof(arena) / sizeof(buffer) };

static void clear_memory(void *state)
{
    batch_memory *memory = state;

    for (int i = 0; i < ARENA_BLOCKS; i++) {
        release(&memory->figures.blocks[i]);
        release(&memory->large_item.blocks[i]);
    }
    for (int i = 0; i < ROLE_COUNT; i++) {
        release(&memory->staged[i]);
        release(&memory->lent[i]);
        release(&memory->fetched[i]);
    }
    release(&memory->packing);
    release(&memory->host_info);
}

batch_memory *batch_memory_of(stria_context *context)
{
    return cached_state(context, CACHE_BATCHED, sizeof(batch_memory), clear_memory);
}

void *take_bytes(backend *owner, buffer *room, int64_t bytes, const char *purpose)
{
    return reserve(owner, room, STRIA_FLOAT, pieces(greatest(bytes, 1), 4), 1, purpose).data;
}

char *take_from_arena(backend *owner, arena *room, int64_t bytes, const char *purpose)
{
    buffer *next = room->blocks;
    int64_t last_bytes = 0;

    for (; next->data && next < room->blocks + ARENA_BLOCKS - 1; next++) {
        if (next->owner != owner)
            continue;
        if (next->bytes >= bytes)
            return take_bytes(owner, next, bytes, purpose);
        last_bytes = next->bytes;
    }

    const bool can_double = 2 * last_bytes <= available_bytes(owner);
    return take_bytes(owner, next, can_double ? greatest(bytes, 2 * last_bytes) : bytes, purpose);
}
