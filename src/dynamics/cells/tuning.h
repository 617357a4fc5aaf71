/* Sizes and thresholds of coupled cells. Those of the GPU were measured on an H100. */
#ifndef STRIA_DYNAMICS_CELLS_TUNING_H
#define STRIA_DYNAMICS_CELLS_TUNING_H

/* `auto` knows no end time. It reckons with so many steps, and with an operation of a model costing
 * the CPU as much as so many of a matrix product. */
#define USUAL_CELL_STEPS 1000.0
#define CELL_OPERATION_FLOPS 10.0
#define FEWEST_GPU_CELLS 2048

/* The watch checks one step in so many. Its errors are shares of a state's range: the local error
 * and the sum of them that start an audit, and the error that leaves no right digit. */
#define CHECK_INTERVAL INT64_C(128)
#define SUSPECT_ERROR 0.01
#define SUSPECT_DEBT 0.02
#define WRONG_ERROR 0.1

/* A given step may be so many times as long as an adaptive one where a mode grows. */
#define SUSPECT_DAMPING 1.5

/* Checks are rarer where they would pass this share of the steps' operations. */
#define CHECK_SHARE 0.03
#define LONGEST_CHECK_INTERVAL 2048

/* A small model has each of its first steps checked: at most so many, and so many operations of
 * the checks, which come to a few milliseconds. */
#define MOST_DENSE_CHECKS 256
#define DENSE_CHECK_OPERATIONS 4e6

/* Beside one step in CHECK_INTERVAL, the watch may take so many stretches again to find an event;
 * and in a small model up to so many more steps, within so many operations. */
#define SPARE_REPLAYS 2
#define MOST_REPLAYED_STEPS 65536
#define REPLAY_OPERATIONS 1e8

/* A cell's error relative to its own size may be so many times rtol. Then a cell that passes
 * through zero asks for no shorter steps than the largest does. */
#define SMALL_CELL_SLACK 100.0

/* A step resolves a forcing that strays from a line by less than this share of its variation. */
#define RESOLVED_SHARE 0.25

/* Of the step times the fastest decay by diffusion. An extrapolated explicit step is stable up to
 * 5.1, so the controller can reach this and go over to alternating directions. */
#define MOST_EXPLICIT_DIFFUSION 4.0

/* Of a coordinate in float. Up to here, 1/r^3 between two points in space is a normal number. */
#define FARTHEST_FLOAT 1e12

/* Steps are taken for about this long before the host looks for a failure and reports progress. */
#define BATCH_SECONDS 0.05
#define FIRST_GPU_BATCH 8

/* Pairs in a slice of a sum over all pairs, which takes well under a second: for each CPU thread,
 * and for the GPU, where a slice also has enough blocks to fill it. */
#define CPU_SLICE_PAIRS (INT64_C(1) << 23)
#define GPU_SLICE_PAIRS (INT64_C(1) << 35)
#define FEWEST_SLICE_BLOCKS 1056

/* From here on the CPU may be stopped between the sums of one step, which may have dozens. */
#define FEWEST_CPU_SLICED_PAIRS (INT64_C(1) << 21)

/* Blocks times results of a pass of statistics, all of which go to the host; and its fewest blocks
 * if the cells are many. */
#define MOST_PARTIALS 2112
#define FEWEST_STATISTICS_BLOCKS 264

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

/* A line of alternating directions is cut into parts of about so many cells, a GPU thread for each.
 * A block has at most so many threads, and a part so many cells: a longer line has one thread. */
#define LINE_PART_CELLS 8
#define LINE_BLOCK_THREADS 512
#define MOST_PART_CELLS 64

/* Edges for each GPU thread of a sum over a sparse matrix. */
#define THREAD_EDGES 4

#endif
