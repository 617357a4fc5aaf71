/* The CPU back end's block sizes and thresholds, measured on 2 cores of an AMD EPYC (Zen 3, AVX2)
 * and on 16 of an Intel Xeon (AVX-512, 2 MiB of second-level cache each). */
#ifndef STRIA_BACKEND_CPU_TUNING_H
#define STRIA_BACKEND_CPU_TUNING_H

enum {
    /* What the drivers cut their work into. None depends on the threads, and so no result does. */
    STRIPE_WIDTH = 128,
    WIDE_STRIPE = 256,
    WIDE_STRIPE_FROM = 2560, /* rows and columns that remain */
    PANEL_WIDTH = 16,
    WIDE_PANEL = 32,       /* one that is short, or row-major and so copied there and back */
    SHORT_PANEL_ROWS = 32, /* a power of two */
    TRSM_WIDTH = 128,
    TRSV_WIDTH = 16, /* for one right-hand side */

    /* The least work that repays one more thread. */
    THREAD_ELEMENTS = 1 << 14, /* read or written in order */
    THREAD_SWAPS = 1 << 12,
    THREAD_PRODUCTS = 1 << 19, /* in the units of product_cost() */
    THREAD_LOOK_AHEAD = 8,     /* times as much there, as its stripe is best left in one cache */

    AWAKE_MICROSECONDS = 2000, /* before an idle thread sleeps */
    LIST_COMMANDS = 512,       /* operations that a queue can put off */

    /* Products. A packed block of A takes half of the second-level cache, within these bounds. */
    LEAST_BLOCK_BYTES = 128 << 10,
    MOST_BLOCK_BYTES = 512 << 10,
    PRODUCT_DEPTH = 256,            /* columns of A in a block */
    PACK_COLUMNS = 8,               /* that are read side by side */
    SHARED_BLOCK_COLUMNS = 128,     /* columns of C that repay packing a block again */
    SMALL_PRODUCT_BYTES = 32 << 10, /* operands that are not worth packing */
    BLAS_PRODUCTS = 1 << 20,        /* from this cost, BLAS takes the portable kernel's place */
    BLAS_HERK_COLUMNS = 32,         /* and it takes most of a wider HERK */
    NARROW_COLUMNS = 4,             /* a C whose product is bound by reading A */
    NARROW_ROWS = 16,               /* the unit in which threads share it */
    NARROW_STREAMS = 8,             /* columns of its A that are read side by side */
    NARROW_BUFFER_BYTES = 16 << 10,
    UNPACKED_TRIANGLE = 64, /* the largest that is not worth packing */

    /* An update in one pass, where each thread has its own copy of the panel. */
    UPDATE_COLUMNS = 60,           /* that repay a copy */
    UPDATE_COPIES_BYTES = 8 << 20, /* of all the threads together */

    /* Prefetching. */
    SHORT_COLUMN = 128,        /* rows that need none for their exchanges */
    CACHED_BYTES = 256 << 10,  /* a block that needs none */
    SHORT_RUN_BYTES = 2 << 10, /* a longer run the processor foresees for itself */
    TURN_AHEAD = 32,           /* lines of a block that is being transposed */

    SWAP_COLUMNS = 8,    /* the fewest that a thread exchanges rows in, if they are column-major */
    SWAP_ROW_RUN = 128,  /* and if they are row-major */
    COPY_TILE_SIDE = 32, /* a copy passes through a buffer of this many elements squared */
    NORM_COLUMNS = 2048  /* columns of a row-major matrix that are summed in one pass */
};

#endif
