/* Sizes and thresholds of coupled cells. Those of the GPU were measured on an H100. */
#ifndef STRIA_CELLS_TUNING_H
#define STRIA_CELLS_TUNING_H

/* `auto` knows no end time. It reckons with so many steps, and with an operation of a model costing
 * the CPU as much as so many of a matrix product. */
#define USUAL_CELL_STEPS 1000.0
#define CELL_OPERATION_FLOPS 10.0
#define FEWEST_GPU_CELLS 2048

/* Alternating directions on three axes need D h/dy^2 times the square of D's relative drop to a
 * neighbour to be at most this, where y is the middle axis. A search over masks and two-valued D on
 * 4^3 cells, with any spacing along x and z, found no growing mode below 1.25. */
#define MOST_ROUGH_DIFFUSION 1.0

/* Of a coordinate in float. Up to here, 1/r^3 between two points in space is a normal number. */
#define FARTHEST_FLOAT 1e12

/* Steps are taken for about this long before the host looks for a failure and reports progress. */
#define BATCH_SECONDS 0.05
#define FIRST_GPU_BATCH 8

/* Instructions times cells that repay another CPU thread, and bytes of a snapshot that repay one to
 * go on stepping while it is handed over. */
#define THREAD_CELL_WORK (1 << 17)
#define OVERLAPPED_SNAPSHOT_BYTES (1 << 16)

/* A pass on the CPU streams its fields if they are larger than this. */
#define STREAMED_BYTES (32 << 20)

/* Elements that go to or from the device at once, where they need converting. */
#define STAGED_ELEMENTS (1 << 23)

/* A GPU thread takes as many cells as have about so many bytes of results, to keep loads in flight,
 * unless their programs are long. */
#define THREAD_RESULT_BYTES 32
#define MOST_THREAD_CELLS 4
#define LIGHT_INSTRUCTIONS 150
#define CELL_BLOCK_THREADS 256
#define CELL_BLOCK_WIDTH 64
#define SOLVING_BLOCK_THREADS 128

/* The most unknowns of a system in a GPU thread's registers, and in its local memory. */
#define REGISTER_UNKNOWNS 14
#define MOST_GPU_UNKNOWNS 64

/* A thread of a sum over all pairs takes up to so many receivers, while that leaves enough blocks.
 */
#define MOST_THREAD_RECEIVERS 4
#define FEWEST_PAIR_BLOCKS 500

/* Edges for each GPU thread of a sum over a sparse matrix. */
#define THREAD_EDGES 4

#endif
