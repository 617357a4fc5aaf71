/* Finding the CUDA driver and the GPU module, neither of which the library links. */
#ifndef STRIA_CORE_GPU_LOADER_H
#define STRIA_CORE_GPU_LOADER_H

#include "backend/backend.h"

enum { CURRENT_GPU = -1, HOST_MEMORY = -2 };

/* All zeros at first. */
typedef struct gpu_loader {
    unsigned long long libraries_seen; /* the loader's count when the driver was last looked for */
    int (*pointer_attributes)(unsigned count, const int *attributes, void **values,
                              uintptr_t pointer);
    char failure[MESSAGE_SIZE]; /* why loading failed; it is not tried again */
} gpu_loader;

/* Makes context->gpu the back end of the given GPU, unless there is one already. */
stria_status load_gpu(stria_context *context, int ordinal);

/* The GPU that holds `pointer`, or HOST_MEMORY. It loads nothing. */
int gpu_holding(stria_context *context, const void *pointer);

#endif
