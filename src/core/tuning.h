/* The crossovers behind the `auto` options. Each back end keeps its own block sizes. */
#ifndef STRIA_CORE_TUNING_H
#define STRIA_CORE_TUNING_H

/* Operations above which a problem in host memory goes to the GPU: when the context has it open
 * already, and when it must first load cuBLAS and start CUDA. */
#define GPU_FLOPS_WARM 1e8
#define GPU_FLOPS_COLD 2e11

/* Right-hand sides from which solving with factors in host memory repays moving them. */
#define GPU_RIGHT_SIDES 128

/* Mixed precision pays from this many rows (half as many if complex), and for up to one right-hand
 * side in every MIXED_ROWS_PER_SIDE rows. */
#define MIXED_ROWS_GPU 16384
#define MIXED_ROWS_CPU 3072
#define MIXED_ROWS_PER_SIDE 256

#endif
