/* Allocation, and the scratch memory of operations. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/threads.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { ALIGNMENT = 2 * CACHE_LINE_BYTES, HUGE_PAGE_BYTES = 2 << 20 };

void *cpu_allocate(backend *self, int64_t bytes)
{
    const bool huge = bytes >= HUGE_PAGE_BYTES;
    void *memory = NULL;

    (void)self;
    if (posix_memalign(&memory, huge ? HUGE_PAGE_BYTES : ALIGNMENT, (size_t)greatest(bytes, 1)))
        return NULL;
    if (huge) /* Only advice: without it the memory works too. */
        (void)madvise(memory, (size_t)(bytes - bytes % HUGE_PAGE_BYTES), MADV_HUGEPAGE);
    return memory;
}

void cpu_release(backend *self, void *memory)
{
    cpu_catch_up(self);
    free(memory);
}

void cpu_trim(backend *self)
{
    cpu_catch_up(self);
    release_thread_queues(self);
    for (scratch *work = cpu_of(self)->work; work < cpu_of(self)->work + QUEUE_COUNT; work++) {
        free(work->data);
        *work = (scratch){0};
    }
}

void *cpu_scratch(queue q, int64_t bytes)
{
    scratch *work = &cpu_of(q.backend)->work[q.id];

    if (work->bytes < bytes) {
        void *larger = cpu_allocate(q.backend, bytes);
        if (!larger)
            return NULL;
        free(work->data);
        *work = (scratch){larger, bytes};
    }
    return work->data;
}

/* The thread_scratch share all that the queue has, so that each stays in its place and its core's
 * cache. */
thread_scratch cpu_thread_scratch(queue q, int64_t bytes)
{
    const int64_t count = thread_count(q);
    char *first = cpu_scratch(q, count * round_up(bytes, ALIGNMENT));

    return (thread_scratch){first,
                            cpu_of(q.backend)->work[q.id].bytes / count / ALIGNMENT * ALIGNMENT};
}
