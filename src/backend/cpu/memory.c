/* Allocation, and the scratch memory of operations. */
#include "backend/cpu/cpu.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { LINE_BYTES = 128, HUGE_PAGE_BYTES = 2 << 20 };

void *cpu_allocate(backend *self, int64_t bytes)
{
    const bool huge = bytes >= HUGE_PAGE_BYTES;
    void *memory = NULL;

    (void)self;
    if (posix_memalign(&memory, huge ? HUGE_PAGE_BYTES : LINE_BYTES, (size_t)greatest(bytes, 1)))
        return NULL;
    if (huge) /* Only advice: without it the memory works too. */
        (void)madvise(memory, (size_t)(bytes - bytes % HUGE_PAGE_BYTES), MADV_HUGEPAGE);
    return memory;
}

void cpu_release(backend *self, void *memory)
{
    (void)self;
    free(memory);
}

void cpu_trim(backend *self)
{
    scratch *work = &cpu_of(self)->work;

    cpu_release(self, work->data);
    *work = (scratch){0};
}

void *cpu_scratch(backend *self, int64_t bytes)
{
    scratch *work = &cpu_of(self)->work;

    if (work->bytes >= bytes)
        return work->data;
    cpu_trim(self);
    work->data = cpu_allocate(self, bytes);
    if (work->data)
        work->bytes = bytes;
    else
        backend_fail(self, STRIA_OUT_OF_MEMORY, "out of host memory for scratch: %.4g MiB needed",
                     (double)bytes / (1 << 20));
    return work->data;
}
