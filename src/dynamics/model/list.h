/* Growing an array by one item at a time. */
#ifndef STRIA_DYNAMICS_MODEL_LIST_H
#define STRIA_DYNAMICS_MODEL_LIST_H

#include <stdlib.h>

/* `items`, which holds `count` items and came from here, with room for one more. If memory runs
 * out it is NULL, and `items` stays as it was. The capacity is the next power of two. */
static inline void *grown_by_one(void *items, int count, size_t size)
{
    const size_t held = (size_t)count;

    return held & (held - 1) ? items : realloc(items, (held ? 2 * held : 1) * size);
}

#endif
