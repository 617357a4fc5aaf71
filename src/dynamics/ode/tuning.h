/* The steppers' crossovers. Those for the GPU were measured on an H100 and an H200. */
#ifndef STRIA_DYNAMICS_ODE_TUNING_H
#define STRIA_DYNAMICS_ODE_TUNING_H

enum {
    /* Beyond this many states, systems step one at a time and their matrices go to the blocked LU.
     * Callbacks, which take one system at a time anyway, go to it sooner. */
    SMALL_STATES = 128,
    SMALL_CALLBACK_STATES = 48,

    /* On the CPU, fewer systems than the first step one at a time. From the second on, Euler steps
     * take the widest packs. Measured on an AMD EPYC with AVX2. */
    FEWEST_PACKED_SYSTEMS = 4,
    FEWEST_EULER_SYSTEMS = 64,

    /* From this many states, the GPU repays a copy of the Jacobian for each factorization. */
    GPU_LU_STATES = 1024,

    /* A GPU thread factors the smallest matrices as dense ones, whose pivoting costs next to
     * nothing. The other limits keep a kernel quick to compile: on the operations of rates that are
     * inlined at every stage, and on the states, and the LU's entries and terms, that are unrolled.
     */
    DENSE_STATES = 2,
    INLINED_OPERATIONS = 600,
    UNROLLED_STATES = 32,
    UNROLLED_LU_STEPS = 1500,
    ROWS_AT_ONCE = 4, /* in a long loop over vectors that are in memory */

    /* Of a model that is written as PTX: the operations in one function, those whose operands are
     * loaded together, and the entries of the rows that are eliminated together. */
    PIECE_LENGTH = 400,
    RECALL_AHEAD = 100,
    ENTRIES_AT_ONCE = 160,
    ASSEMBLY_SPEEDUP = 4, /* it compiles so many times as fast as C++ */

    /* A step whose matrix and vectors have more bytes than this takes as much shared memory as
     * leaves room for NEAR_BLOCKS warps on a multiprocessor: one for each of its schedulers. */
    SPILLING_BYTES = 2000,
    NEAR_BLOCKS = 4,

    /* A GPU thread has a system to itself while a dense matrix is no larger than this. Beyond that,
     * the fewest threads share one that leave each no more than SHARED_ROWS. */
    THREAD_STATES = 15,
    SHARED_ROWS = 3,
    FEW_STATES = 20, /* up to this many, shared memory has room for smaller groups */
    FEW_STATES_ROWS = 5,
    WARP_STATES = 37, /* from this many, a whole warp */
    BLOCK_THREADS = 64,
    MOST_WAVES = 16, /* a launch has at most so many times the blocks that can run at once */

    /* A group waits most of the time, so speed is the number of them on a multiprocessor. If fewer
     * than FEWEST_WHOLE_BLOCKS would fit, columns move to global memory until SPLIT_BLOCKS do. */
    FEWEST_WHOLE_BLOCKS = 4,
    SPLIT_BLOCKS = 6,

    WINDOW_BYTES = 256 << 20, /* of samples on their way out */

    /* The CPU needs less: only enough samples to repay loading and storing the systems. */
    CPU_WINDOW_BYTES = 16 << 20,
    CPU_WINDOW_SAMPLES = 16
};

/* A launch between two reports of progress is made about this long. */
#define SLICE_SECONDS 0.1

/* The operations of a model that Euler steps on tiles do in about that time. */
#define EULER_SLICE_OPERATIONS 4e9

/* A T4 needs 0.15 s for these in double, or some times that if they are divisions and exponentials.
 */
#define WATCHDOG_OPERATIONS 2e10

/* An H200 needs about 0.02 s for these. Shorter launches would mostly load and store systems. */
#define GPU_SLICE_OPERATIONS 3e11

/* CPU work, in operations of the model and its matrix, that repays compiling a kernel: the least,
 * and more for each operation that is compiled, which takes about half a millisecond. */
#define KERNEL_WORTH 2e9
#define OPERATION_WORTH 1e6

#endif
