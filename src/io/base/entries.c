#include "io/base/entries.h"

#include <stdlib.h>

static bool grow(entry_list *list)
{
    const int64_t more = larger(list->capacity / 2, 1024);
    const bool fits = more * (int64_t)sizeof(entry) <=
                      stria_available_memory(list->work->context, STRIA_DEVICE_CPU);
    entry *items =
        fits ? realloc(list->items, (size_t)(list->capacity + more) * sizeof(entry)) : NULL;

    if (!items)
        return fail(list->work, STRIA_OUT_OF_MEMORY, "out of memory after %" PRId64 " entries",
                    list->count);
    list->items = items;
    list->capacity += more;
    return true;
}

bool list_entry(entry_list *list, int64_t place, double value)
{
    if (value == 0)
        return true;
    if (list->count == list->capacity && !grow(list))
        return false;
    list->items[list->count++] = (entry){place, value};
    return true;
}
