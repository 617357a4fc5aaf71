/* A libcuda.so.1 that answers questions about two GPUs, and can run nothing. */
#ifndef STRIA_TESTS_MOCK_DRIVER_H
#define STRIA_TESTS_MOCK_DRIVER_H

#include "core/gpu_card.h"

/* `current` is the GPU of the thread's context, or -1 if it has none. */
STRIA_API void mock_gpus(gpu_card first, gpu_card second, int current);

/* Makes this one address a GPU's. */
STRIA_API void mock_memory(const void *pointer, int gpu, bool managed);

STRIA_API int cuPointerGetAttributes(unsigned count, const int *attributes, void **values,
                                     uintptr_t pointer);
STRIA_API int cuInit(unsigned flags);
STRIA_API int cuDriverGetVersion(int *version);
STRIA_API int cuCtxGetDevice(int *device);
STRIA_API int cuDeviceGet(int *device, int ordinal);
STRIA_API int cuDeviceGetAttribute(int *value, int attribute, int device);

#endif
