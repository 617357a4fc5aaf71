/* Cutting a thread's workspace into arrays, each on cache lines of its own. */
#ifndef STRIA_DYNAMICS_COMMON_CPU_ARENA_H
#define STRIA_DYNAMICS_COMMON_CPU_ARENA_H

#include "base/view.h"

enum { CACHE_LINE = 64 };

typedef struct arena {
    char *base; /* NULL while it is only being measured */
    int64_t used;
} arena;

static inline void *carve(arena *from, int64_t count, size_t size)
{
    void *part = from->base ? from->base + from->used : NULL;

    from->used += round_up(count * (int64_t)size, CACHE_LINE);
    return part;
}

#endif
