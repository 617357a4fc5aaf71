/* The CPU back end's state, and its operations as backend.h describes them. */
#ifndef STRIA_BACKEND_CPU_CPU_H
#define STRIA_BACKEND_CPU_CPU_H

#include "backend/cpu/kernels.h"
#include "backend/cpu/simd.h"

/* Memory that an operation needs for itself. It only grows, until the back end is trimmed. */
typedef struct scratch {
    void *data;
    int64_t bytes;
} scratch;

typedef struct cpu_backend {
    backend base;
    simd_level level;
    const cpu_kernels *const *kernels; /* by scalar_index() */
    int64_t block_bytes;               /* of A that a thread packs at once */
    scratch work[QUEUE_COUNT];

    int cores, threads;
    struct team *team;
    int runners[QUEUE_COUNT]; /* the thread that is running each queue */
    struct stretch *stretch;

    double *stamps;
    int64_t stamp_capacity;
} cpu_backend;

static inline cpu_backend *cpu_of(backend *self)
{
    return (cpu_backend *)self;
}

static inline const cpu_kernels *kernels_for(queue q, view a)
{
    return cpu_of(q.backend)->kernels[scalar_index(a.type)];
}

/* The time that C <- C - A B takes, in multiply-adds of floats. */
static inline int64_t product_cost(view c, int64_t depth)
{
    return c.rows * c.cols * least(depth, 1 << 16) * element_size(c) / (is_complex(c.type) ? 2 : 4);
}

/* queues.c: finishes whatever was put off. An operation that is never put off calls it first. */
void cpu_catch_up(backend *self);

/* memory.c */
void *cpu_allocate(backend *self, int64_t bytes);
void cpu_release(backend *self, void *memory);
void cpu_trim(backend *self);

/* A queue's scratch memory, of at least `bytes`; NULL if there is no room, which is no error. */
void *cpu_scratch(queue q, int64_t bytes);

/* The same, shared out as a room of at least `bytes` for each of the team's threads. */
typedef struct rooms {
    char *first;
    int64_t step;
} rooms;

rooms cpu_rooms(queue q, int64_t bytes);

static inline void *room_of(rooms all, int thread)
{
    return all.first + thread * all.step;
}

/* For a column-major copy of `a`; it has no data yet. A column takes an odd number of cache lines,
 * so that neighbours fall in different sets of the cache. */
static inline view scratch_layout(view a)
{
    const int64_t line = CACHE_LINE_BYTES / element_size(a);

    return stria_view(NULL, a.type, a.rows, a.cols, 1, (pieces(a.rows, line) | 1) * line);
}

/* free_memory.c */
int64_t cpu_free_bytes(backend *self);

/* copy.c */
void cpu_copy(queue q, view from, view to, const copy_mode *mode);
void cpu_fill(queue q, view a, double on_diagonal);

/* norms.c */
void cpu_column_norms(queue q, view a, const norm_request *request);

/* eliminate.c */
void cpu_factor_panel(queue q, view a, exchanges chosen, bool pivoting, view zero_pivot);
void cpu_swap_rows(queue q, view a, exchanges chosen, swap_order order);
void cpu_solve_triangle(queue q, triangle t, view b);

/* product.c. A small and a packed product give the same bits. */
typedef enum product_method {
    METHOD_NARROW,
    METHOD_TRANSPOSED,
    METHOD_SMALL,
    METHOD_BLAS,
    METHOD_PACKED
} product_method;

product_method product_method_for(queue q, view a, view c);
void cpu_subtract_product(queue q, view a, view b, view c);

/* Rows are exchanged in B, which is B1 over B2; then B1 <- L11^-1 B1 and B2 <- B2 - L21 B1. */
typedef struct update {
    exchanges chosen;
    triangle l11;
    view l21, b;
} update;

/* update.c: gives the bits that the three operations would. It declines, and returns false, where
 * they would be faster. L11 and L21 lie outside B. */
bool cpu_update(queue q, const update *steps);

/* blas.c: for a column-major C. It declines, and returns false, what is too large for BLAS. */
bool blas_subtract_product(view a, view b, view c);

#endif
