/* The CPU back end's state, and its operations as backend.h describes them.
 *
 * An operation is finished when its call returns, so the queues need no ordering. */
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
    const cpu_kernels *const *kernels; /* by scalar_index() */
    scratch work;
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

/* memory.c */
void *cpu_allocate(backend *self, int64_t bytes);
void cpu_release(backend *self, void *memory);
void cpu_trim(backend *self);

/* The scratch memory, of at least `bytes`. If there is no room the call fails, and it is NULL. */
void *cpu_scratch(backend *self, int64_t bytes);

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

/* blas.c */
void cpu_subtract_product(queue q, view a, view b, view c, product_kind kind);

#endif
