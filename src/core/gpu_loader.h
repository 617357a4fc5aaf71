/* Finding the CUDA driver and the GPU module, neither of which the library links. */
#ifndef STRIA_CORE_GPU_LOADER_H
#define STRIA_CORE_GPU_LOADER_H

#include "core/gpu_card.h"

enum { CURRENT_GPU = -1, HOST_MEMORY = -2 };

/* All zeros at first. */
typedef struct gpu_loader {
    unsigned long long libraries_seen; /* the loader's count when the driver was last looked for */
    int (*pointer_attributes)(unsigned count, const int *attributes, void **values,
                              uintptr_t pointer);
    gpu_card card;              /* all zeros until the driver has been asked */
    char failure[MESSAGE_SIZE]; /* why loading failed; it is not tried again */
} gpu_loader;

/* Asks the driver alone about the given GPU, as loading the module brings in cuBLAS, which takes
 * seconds when cold. It starts nothing on the GPU. False if there is none that can be used. */
bool find_gpu(gpu_loader *loader, int ordinal);

/* Makes context->gpu the back end of the given GPU, unless there is one already. */
stria_status load_gpu(stria_context *context, int ordinal);

/* The GPU that holds `pointer`, or HOST_MEMORY. It loads nothing. */
int gpu_holding(stria_context *context, const void *pointer);

/* For memory that a GPU holds: whether it is managed, so that the CPU can use it as well. If so,
 * this waits for what is queued on options.stream, which may still write it. */
bool claim_for_cpu(stria_context *context, const void *pointer);

#endif
