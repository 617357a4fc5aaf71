/* Where a stepper runs, given that its GPU kernels must first be compiled. */
#ifndef STRIA_DYNAMICS_COMMON_DEVICE_H
#define STRIA_DYNAMICS_COMMON_DEVICE_H

#include "backend/runtime_kernels.h"
#include "core/placement.h"

typedef struct device_choice {
    backend *engine;
    char fallback[256]; /* why work that suits the GPU is on the CPU, or "" */
} device_choice;

/* Readies a GPU that can compile kernels, inside a call. It fails that back end with
 * STRIA_UNSUPPORTED if the work cannot run there. */
typedef void prepare_gpu_fn(void *data, backend *gpu);

/* As place(). If that chooses a GPU which turns out to have no compiler or which `prepare` refuses,
 * the work falls back to the CPU, unless the options or an operand demand the GPU. */
stria_status place_kernels(stria_context *context, workload work, operand *const operands[],
                           int count, prepare_gpu_fn *prepare, void *data, device_choice *chosen);

#endif
