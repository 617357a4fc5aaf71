/* Kernels that a back end compiles from source text while the program runs. C and C++ share it. */
#ifndef STRIA_BACKEND_RUNTIME_KERNELS_H
#define STRIA_BACKEND_RUNTIME_KERNELS_H

#include "backend/backend.h"

/* A source that starts with this gives up some optimization for the time that it takes. */
#define QUICK_COMPILATION "#define QUICK_COMPILATION\n"

typedef struct runtime_kernel runtime_kernel;

typedef struct kernel_traits {
    int registers, local_bytes; /* of a thread */
    int64_t resident_blocks;    /* that the device can run at once */
    bool has_watchdog;          /* the device ends a launch after a few seconds, as for a display */
} kernel_traits;

typedef struct kernel_request {
    const char *source;           /* may include the headers that gpu/jit/CMakeLists.txt lists */
    const char *entry;            /* an extern "C" kernel with one argument */
    int threads, shared_bytes;    /* of a block */
    const stria_options *options; /* whose `progress` hears of a long compilation; or NULL */
} kernel_request;

/* All but `release` are called inside a call. */
typedef struct runtime_kernel_ops {
    /* The most shared memory that a block can have. */
    int (*shared_limit)(backend *self);

    /* Compiles a kernel, or finds it in the cache on disk. After a failure it is NULL; the status
     * is STRIA_UNSUPPORTED if there is no compiler. */
    runtime_kernel *(*build)(backend *self, const kernel_request *request, kernel_traits *traits);

    void (*launch)(queue q, runtime_kernel *kernel, int64_t blocks, const void *argument);
    void (*release)(backend *self, runtime_kernel *kernel);
} runtime_kernel_ops;

#endif
