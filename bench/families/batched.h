/* The peers of the batched families. */
#ifndef STRIA_BENCH_FAMILIES_BATCHED_H
#define STRIA_BENCH_FAMILIES_BATCHED_H

#include "bench.h"

/* A peer overwrites `a`, and `x`, which starts as b. Dense items are column-major. Tridiagonal ones
 * are three columns, lower first, and are interleaved on a GPU. */
typedef struct batch_system {
    stria_batch a, x;
    int32_t *integers; /* n + 1 for each item */
} batch_system;

/* `open` and `close`, unless NULL, do what stays out of the timing. */
typedef struct batch_peer {
    const char *name;
    bool (*open)(const batch_system *s);
    bool (*run)(const batch_system *s);
    void (*close)(void);
} batch_peer;

extern const batch_peer cpu_dense_peer, cpu_tridiagonal_peer;
extern const batch_peer gpu_dense_peer, gpu_tridiagonal_peer;

/* Where column j of item t starts. */
static inline void *column_at(stria_batch a, int64_t t, int64_t j)
{
    return (char *)a.data +
           (t * a.item_stride + j * a.col_stride) * (int64_t)stria_type_size(a.type);
}

#endif
