/* Where `auto` changes device and precision, as a function of the machine alone. */
#ifndef STRIA_CORE_CROSSOVERS_H
#define STRIA_CORE_CROSSOVERS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct hardware {
    double gpu_fp64_rate; /* peak operations a second, without tensor cores; 0 if not yet known */
    bool gpu_is_started;
    int cpu_threads;
} hardware;

typedef struct crossovers {
    double gpu_flops;       /* from which work in host memory goes to the GPU */
    double gpu_fp64_flops;  /* the same for matrix products in double; it may be infinite */
    int64_t gpu_mixed_rows; /* from which float factors pay there */
    int64_t gpu_split_rows; /* from which FP16 products pay for a matrix of floats */
} crossovers;

/* A GPU of unknown rate is taken to be a fast one. */
crossovers crossovers_of(hardware m);

#endif
