/* What a run holds, so that it can end at any point and leave nothing behind. */
#include "cli/command.h"

#include <stdlib.h>

struct resource {
    void *thing;
    void (*destroy)(void *thing);
    resource *older;
};

void *own(run *self, void *thing, void (*destroy)(void *thing))
{
    resource *newest = thing ? malloc(sizeof *newest) : NULL;

    if (thing && !newest)
        destroy(thing);
    if (!newest)
        fail_run(self, STRIA_OUT_OF_MEMORY, "out of memory");
    *newest = (resource){thing, destroy, self->owned};
    self->owned = newest;
    return thing;
}

void release(run *self, const void *thing)
{
    resource **link = &self->owned;

    while (*link && (*link)->thing != thing)
        link = &(*link)->older;

    resource *found = *link;
    if (!found)
        return;
    *link = found->older;
    found->destroy(found->thing);
    free(found);
}

void release_all(run *self)
{
    while (self->owned)
        release(self, self->owned->thing);
}
