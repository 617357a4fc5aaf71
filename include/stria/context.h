/* The context: options, working memory and the last error message.
 *
 * The library has no global state. One thread uses a context at a time; separate contexts may be
 * used from separate threads. The library never prints, exits or aborts. */
#ifndef STRIA_CONTEXT_H
#define STRIA_CONTEXT_H

#include "stria/status.h"

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stria_context stria_context;

typedef enum stria_device {
    STRIA_DEVICE_AUTO = 0, /* the GPU for GPU memory and for large problems, else the CPU */
    STRIA_DEVICE_CPU = 1,  /* an argument in GPU memory is an error */
    STRIA_DEVICE_GPU = 2   /* a missing GPU is an error */
} stria_device;

typedef enum stria_pivoting {
    STRIA_PIVOT_PARTIAL = 0,
    STRIA_PIVOT_NONE = 1 /* safe only for such matrices as diagonally dominant ones */
} stria_pivoting;

/* The precision of the factors in <stria/solve.h>. The answer has the input's precision. */
typedef enum stria_precision {
    STRIA_PRECISION_AUTO = 0, /* mixed where it is faster: see docs/accuracy.md */
    STRIA_PRECISION_FULL = 1,
    STRIA_PRECISION_MIXED = 2 /* rougher factors, refined; falls back to full if it must */
} stria_precision;

/* What <stria/solve.h> takes A to be. With the last three it reads only one triangle of A. */
typedef enum stria_structure {
    STRIA_STRUCTURE_AUTO = 0,     /* whichever of the others the entries show, exactly */
    STRIA_STRUCTURE_GENERAL = 1,  /* LU */
    STRIA_STRUCTURE_DEFINITE = 2, /* Hermitian positive definite, as its lower triangle: Cholesky */
    STRIA_STRUCTURE_UPPER = 3,    /* triangular: substitution */
    STRIA_STRUCTURE_LOWER = 4
} stria_structure;

/* How a GPU forms the large matrix products of a factorization or a solve: see docs/products.md. */
typedef enum stria_products {
    STRIA_PRODUCTS_AUTO = 0,   /* on tensor cores of less precision, where the answer is as good */
    STRIA_PRODUCTS_NATIVE = 1, /* in the arithmetic of the factors' type */
    STRIA_PRODUCTS_INT8 = 2    /* doubles from int8 residues, even if slower or less accurate */
} stria_products;

/* Called on the calling thread during long work. `stage` names the work and `fraction` grows from
 * 0 to 1 within it. Returning nonzero ends the call with STRIA_CANCELLED. */
typedef int (*stria_progress_fn)(void *data, const char *stage, double fraction);

/* Start from `{.size = sizeof(stria_options)}`: zero is the default of every other field. */
typedef struct stria_options {
    size_t size;
    stria_device device;
    stria_pivoting pivoting;
    stria_precision precision;
    int skip_condition;   /* nonzero: no condition estimate and no forward error bound */
    int portable_kernels; /* nonzero: only the GPU kernels that every supported GPU has */
    int profile;          /* nonzero: time each operation, for stria_get_profile() */
    int64_t stripe_width; /* columns eliminated per step; 0 picks by size and device */
    int64_t memory;       /* most bytes of host working memory; 0 is what is free */
    int64_t gpu_memory;   /* likewise on the GPU */
    void *stream;         /* the cudaStream_t that GPU work is ordered on */
    stria_progress_fn progress;
    void *progress_data;

    /* Folders for factors that do not fit in memory, ending with NULL; slabs are spread over them.
     * The list, of at most 16, is copied; the copy lasts until options are set again.
     * The default is $TMPDIR, or else /var/tmp. */
    const char *const *scratch;
    int direct_io; /* nonzero: bypass the page cache even where it has room for the files */
    int padding;   /* ignored */

    stria_structure structure;
    stria_products products;
    int64_t threads; /* on the CPU, at most 1,024; see stria_thread_count() for the default */
} stria_options;

/* Seconds that one queue of the last call spent on each kind of work. */
typedef struct stria_queue_profile {
    double panels, swaps, triangles, products;
    double other; /* copies and norms */
    double idle;
} stria_queue_profile;

/* Set `size` before asking. On a GPU the two queues run side by side. */
typedef struct stria_profile {
    size_t size;
    double seconds;
    stria_queue_profile look_ahead; /* the next stripe: its update and its factorization */
    stria_queue_profile update;     /* everything else */
} stria_profile;

/* A context with default options, or NULL if memory ran out. The GPU is not touched until a call
 * needs it; the context then stays with the GPU that holds that call's memory, or else with the
 * thread's current one. */
STRIA_API stria_context *stria_create(void);

/* Frees a context. Destroy its factorizations first. NULL is allowed. */
STRIA_API void stria_destroy(stria_context *context);

/* Replaces all options; NULL restores the defaults. On an error nothing changes. */
STRIA_API stria_status stria_set_options(stria_context *context, const stria_options *options);

/* Copies the context's options to `options`, whose `size` the caller has set. */
STRIA_API stria_status stria_get_options(stria_context *context, stria_options *options);

/* Why the last call did not return STRIA_OK; valid until the next call on this context. Rows and
 * columns in messages count from 1. */
STRIA_API const char *stria_message(const stria_context *context);

/* Sets the message, as printf would format it, and returns `status`. For callbacks and for
 * libraries built on Stria. The arguments may include the present message. */
STRIA_API stria_status stria_fail(stria_context *context, stria_status status, const char *format,
                                  ...) __attribute__((format(printf, 3, 4)));

/* The name of the GPU that this context uses, loading the GPU module if need be. Without a usable
 * GPU it is NULL, and stria_message() says why. */
STRIA_API const char *stria_gpu_name(stria_context *context);

/* Bytes that may still be allocated on the CPU or the GPU: what is free there, within the cgroup's
 * limit and the options' budget. It is 0 for a GPU that is absent. */
STRIA_API int64_t stria_available_memory(stria_context *context, stria_device device);

/* How many threads a call from this thread would use on the CPU. Unless `options.threads` says, it
 * is 1 inside an OpenMP parallel region. Elsewhere it is STRIA_NUM_THREADS, or else the cores that
 * affinity and the cgroup allow, but no more than OPENBLAS_NUM_THREADS or OMP_NUM_THREADS. */
STRIA_API int stria_thread_count(stria_context *context);

/* A context keeps its working memory, so that repeated calls allocate nothing. This frees it. */
STRIA_API void stria_trim(stria_context *context);

/* Bytes of working memory that the context holds on the CPU or the GPU, with those of its
 * factorizations and steppers. */
STRIA_API int64_t stria_held_memory(const stria_context *context, stria_device device);

/* Where the time of the last call went. It needs the `profile` option. */
STRIA_API stria_status stria_get_profile(stria_context *context, stria_profile *profile);

#ifdef __cplusplus
}
#endif

#endif
