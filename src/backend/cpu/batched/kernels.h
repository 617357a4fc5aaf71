/* The CPU's kernels for batches. Each SIMD lane has a system of its own. */
#ifndef STRIA_BACKEND_CPU_BATCHED_KERNELS_H
#define STRIA_BACKEND_CPU_BATCHED_KERNELS_H

#include "backend/batched.h"

enum {
    LARGEST_ITEM = 256, /* beyond it the items of one vector overflow the caches */
    MOST_LANES = 16,
    CACHE_LINE = 64,
    PREFETCHED_BYTES = 128 << 10,
    BATCH_THREAD_PRODUCTS = 1 << 16 /* the least work that repays one more thread */
};

/* A kernel does the items or lines in `range`, with `room` of the size that it asks for. */
typedef struct dense_kernel {
    int64_t (*room_bytes)(const batched_job *job);
    void (*run)(const batched_job *job, span range, void *room);
} dense_kernel;

typedef struct tridiagonal_kernel {
    int64_t (*room_bytes)(const tridiagonal_job *job);
    void (*run)(const tridiagonal_job *job, span range, void *room);
} tridiagonal_kernel;

/* chores.c */
void cpu_do_chore(queue q, const chore *task);
void cpu_copy_items(queue q, const batch *from, const batch *to, bool square);

#endif
