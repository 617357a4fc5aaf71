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

/* A queue's scratch memory, of at least `bytes`. It is NULL if there is no room, which is no error.
 */
void *cpu_scratch(queue q, int64_t bytes);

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

/* product.c */
void cpu_subtract_product(queue q, view a, view b, view c);

/* blas.c: for a column-major C. It declines, and returns false, what is too large for BLAS. */
bool blas_subtract_product(view a, view b, view c);

#endif
