/* The CPU back end's state, and its operations as table.h describes them. */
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

    int cores, stated_threads, blas_limit; /* from the environment, read at the first need */
    int threads;
    struct thread_pool *pool;
    int runners[QUEUE_COUNT]; /* the thread that is running each queue */
    struct command_list *pending;
    struct cpu_backend *workers; /* behind the queues of thread_queues.h */
    int worker_count;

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

/* The same, shared out as at least `bytes` for each of the threads. */
typedef struct thread_scratch {
    char *first;
    int64_t step;
} thread_scratch;

thread_scratch cpu_thread_scratch(queue q, int64_t bytes);

static inline void *scratch_of(thread_scratch all, int thread)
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
void cpu_fill_random(queue q, view a);
void cpu_norm_gradient(queue q, view x, const gradient_request *request);

/* structure.c */
void cpu_mirror_lower(queue q, view a);
void cpu_sum_structure(queue q, view a, int64_t row, int64_t col, view sums);

/* panel.c. The first makes a column-major copy, which has no data if there is no room. */
view copy_to_scratch(queue q, view a);
void cpu_getrf_panel(queue q, view a, interchanges chosen, bool pivoting, view zero_pivot);
void cpu_potrf_panel(queue q, view a, int64_t offset, view bad_pivot);
void cpu_laswp(queue q, view a, interchanges chosen, swap_order order);

/* trsm.c */
int64_t cpu_trsm_width(backend *self, view t, view b);
void cpu_trsm(queue q, triangle t, view b);
void trsm_by_columns(queue q, triangle t, view b); /* for a T that the kernel takes whole */

/* thread_queues.c */
void release_thread_queues(backend *self);

/* gemm.c. A small and a packed product give the same bits, as does a skinny one of SKINNY_DEPTH. */
typedef enum gemm_method {
    METHOD_NARROW,
    METHOD_TRANSPOSED,
    METHOD_SMALL,
    METHOD_BLAS,
    METHOD_SKINNY,
    METHOD_PACKED
} gemm_method;

gemm_method gemm_method_for(queue q, view a, view c);
void cpu_gemm(queue q, view a, view b, view c, conjugation conjugate);
void cpu_herk(queue q, view a, view c);

/* update.c */
void cpu_getrf_update(queue q, view l, interchanges chosen, view b);

/* blas.c: for a column-major C. It declines, and returns false, what is too large for BLAS. */
bool blas_gemm(view a, view b, view c, conjugation conjugate);

#endif
