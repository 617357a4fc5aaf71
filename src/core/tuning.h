/* The crossovers behind the `auto` options. Each back end keeps its own block sizes. */
#ifndef STRIA_CORE_TUNING_H
#define STRIA_CORE_TUNING_H

/* Operations above which a problem in host memory goes to the GPU: when the context has it open
 * already, and when it must first load cuBLAS and start CUDA. That takes half a second, in which
 * fewer than COLD_THREADS threads do less. Measured on an H100 beside 16 cores. */
#define GPU_FLOPS_WARM 6e7
#define GPU_FLOPS_COLD 2e11
#define COLD_THREADS 16

/* For other machines, in operations a second: the FP64 peak of the slowest H100, from which the
 * GPU's constants here hold, and the rate of one thread in that machine's LU. */
#define TUNED_FP64_RATE 24e12
#define THREAD_FP64_RATE 25e9
#define MOST_USEFUL_THREADS 128

/* Right-hand sides from which solving with factors in host memory repays moving them. */
#define GPU_NRHS 128

/* Mixed precision pays from this many rows (half as many if complex), and for up to one right-hand
 * side in every MIXED_ROWS_PER_SIDE rows. The estimates cost it more, and double the size.
 * A CPU gains from 512 rows, but too few milliseconds to give up the determinant's digits for. */
#define MIXED_ROWS_GPU 8192
#define MIXED_ROWS_CPU 3072
#define MIXED_ROWS_PER_SIDE 256

/* Cards with this FP64 rate multiply FP16 over ten times as fast as floats. On a gaming card it is
 * twice, which does not repay three products for one. */
#define COMPUTE_CARD_FP64_RATE 4e12

/* Up to this many rows a GPU finds the whole inverse sooner than three passes would estimate it. */
#define EXACT_ROWS_GPU 256

/* From this many rows an inverse is checked with random vectors, not column by column. */
#define PROBED_INVERSE_ROWS 128

/* The most workspace that a context keeps from a handle that is destroyed. */
#define KEPT_HANDLE_BYTES (512 << 20)

/* Above this on the host, it keeps no room for an answer. Python would free all the rest with it.
 */
#define KEPT_WITH_ANSWER_BYTES (256 << 20)

/* The first stripe has the width that suits a matrix this many times narrower. */
#define FIRST_STRIPE_DIVISOR 4

/* For int8 products, QR and an inverse take the stripes of a matrix this many times narrower. */
#define NARROWER_STRIPE_DIVISOR 3

/* While this many columns remain, Cholesky on a GPU can look for a bad pivot at no cost. */
#define EARLY_STOP_COLUMNS 8192

/* A matrix that is given by one triangle is read in blocks of this many columns. */
#define COMPLETED_BLOCK_WIDTH 1024

/* Out of core: panels are as wide as products need, within a share of the slab and of the matrix.
 * A disk cannot keep up with a GPU, so there the memory is better spent on the slab. */
#define NARROWEST_PANEL 8
#define WIDEST_CPU_PANEL 512
#define WIDEST_GPU_PANEL 2048
#define WIDEST_INT8_PANEL 4096
#define PANELS_IN_AN_INT8_SLAB 4
#define PANELS_IN_A_SLAB 8
#define PANELS_IN_A_DISK_BOUND_SLAB 16
#define PANELS_IN_A_MATRIX 16
#define FEWEST_SAVED_SLABS 4

/* Right-hand sides are refined in blocks of this width, or of this many entries if that is more. */
#define SIDE_BLOCK_WIDTH 512
#define SIDE_BLOCK_ENTRIES (1 << 22)

/* Int8 products take at most one part in this many of the matrix's size, and of a budget. Out of
 * core they have their part of the memory before the slab takes the rest. They gain nothing from
 * more than the most bytes here, and take the fewest if they are forced. */
#define INT8_SHARE_OF_BUDGET 4
#define INT8_SHARE_OF_MATRIX 7
#define INT8_SHARE_OF_SLABS 6
#define MOST_INT8_BYTES (INT64_C(6) << 30)
#define FORCED_INT8_BYTES (64 << 20)

/* A plan leaves one part in this many of the free memory alone. */
#define FREE_MEMORY_MARGIN 16

#endif
