/* Memory for a whole matrix that is about to be read or copied. */
#ifndef STRIA_BASE_PAGES_H
#define STRIA_BASE_PAGES_H

#include <stdlib.h>
#include <sys/mman.h>

/* Not zeroed; NULL if there is none. Faulting in small pages takes as long as filling them. */
static inline void *allocate_pages(size_t bytes)
{
    enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };
    const size_t alignment = bytes >= 4 * (size_t)HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    void *memory = NULL;

    if (posix_memalign(&memory, alignment, bytes + 1) != 0)
        return NULL;
    if (alignment == HUGE_PAGE)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

#endif
