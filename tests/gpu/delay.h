/* A slow producer or consumer. */
#ifndef STRIA_TESTS_DELAY_H
#define STRIA_TESTS_DELAY_H

#include <cuda_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Queues a kernel that waits about `milliseconds` and then copies `count` doubles. */
cudaError_t copy_late(double *to, const double *from, int64_t count, int milliseconds,
                      cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
