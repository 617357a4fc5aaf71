/* What the coupled cases are held against on the GPU. All work is on the default stream. */
#ifndef STRIA_BENCH_COUPLED_GPU_PEERS_H
#define STRIA_BENCH_COUPLED_GPU_PEERS_H

#include "coupled/plain.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The step of waves10.model as an assembly kernel, cuBLAS's batched calls and an update kernel, for
 * the cells inside the mask alone. The arrays are in GPU memory. */
typedef struct waves_peer {
    plain_run run;
    int count;
    const int64_t *cells; /* `count` of them */
    double *matrices, *inverses, *sides, *answers;
    double **pointers; /* to each matrix, then each inverse, then each right-hand side */
    int *integers;     /* WAVES pivots for each cell, then a status for each */
    bool inverts;      /* matinvBatched and a product; or else getrfBatched and getrsBatched */
} waves_peer;

bool step_waves_peer(const waves_peer *peer);

/* A multiply and an add in each FP32 lane at every tick of the boost clock. */
double gpu_peak_flops(void);

#ifdef __cplusplus
}
#endif

#endif
