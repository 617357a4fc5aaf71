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

/* A kernel does the items or lines in `range`, with `workspace` of the size that it asks for. */
typedef struct dense_kernel {
    int64_t (*workspace_bytes)(const batched_job *job);
    void (*run)(const batched_job *job, span range, void *workspace);
} dense_kernel;

typedef struct tridiagonal_kernel {
    int64_t (*workspace_bytes)(const tridiagonal_job *job);
    void (*run)(const tridiagonal_job *job, span range, void *workspace);
} tridiagonal_kernel;

/* postprocess.c */
void cpu_postprocess(queue q, const postprocess_job *task);
void cpu_retry(queue q, const retry_job *job);
void cpu_count_failures(queue q, const int32_t *info, int64_t count, failure_keys *found,
                        int32_t *failed);
void cpu_copy_items(queue q, const batch *from, const batch *to, bool square);

#endif
