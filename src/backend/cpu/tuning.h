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

    /* A wavefront factors a matrix, or what remains of one, that the cores' caches can hold. */
    WAVEFRONT_LEAST_ELEMENTS = 208 * 208,
    WAVEFRONT_LEAST_COLUMNS = 96,
    WAVEFRONT_MOST_BYTES = 40 << 20,
    WAVEFRONT_STRIPE = 32,
    WIDE_WAVEFRONT_STRIPE = 64,
    WIDE_WAVEFRONT_FROM = 1792, /* columns */
    TALL_WAVEFRONT_STRIPE = 16, /* for a panel, which would have too few stripes to share */
    TALL_WAVEFRONT_FROM = 4,    /* rows for each column, of at most WIDE_STRIPE */

    /* Another substitutes for a few right-hand sides. */
    FEW_COLUMNS = 16,
    WIDEST_TRIANGLE = 1 << 13,
    TRIANGLE_BLOCK = 64,

    /* The least work that repays one more thread. */
    THREAD_ELEMENTS = 1 << 14,          /* read or written in order */
    THREAD_STRIPE_ELEMENTS = 1 << 14,   /* of a matrix that a wavefront factors */
    THREAD_TRIANGLE_ELEMENTS = 1 << 16, /* of the square round a triangle */
    THREAD_SWAPS = 1 << 12,
    THREAD_PRODUCTS = 1 << 19, /* in the units of product_cost() */
    THREAD_LOOK_AHEAD = 8,     /* times as much there, as its stripe is best left in one cache */

    AWAKE_MICROSECONDS = 2000, /* before an idle thread sleeps */
    BLOCKS_PER_THREAD = 4,     /* of a wavefront, which keep the threads evenly busy */
    STRIPES_PER_BLOCK = 8,     /* the most that share one reading of each panel */
    LIST_COMMANDS = 512,       /* operations that a queue can put off */

    /* Products. A packed block of A takes half of the second-level cache, within these bounds. */
    LEAST_BLOCK_BYTES = 128 << 10,
    MOST_BLOCK_BYTES = 512 << 10,
    PRODUCT_DEPTH = 256,            /* columns of A in a block */
    PACK_COLUMNS = 8,               /* that are read side by side */
    SHARED_BLOCK_COLUMNS = 64,      /* columns of C that repay packing a block again */
    SHARED_DEEP_COLUMNS = 256,      /* the same if A has more than PRODUCT_DEPTH */
    DEEP_BLOCKS_PER_THREAD = 3,     /* of such an A, which keep the threads evenly busy */
    LEAST_DEEP_ROWS = 64,           /* in each, that repay packing B again */
    HELD_BLOCK_COLUMNS = 32,        /* the unit of work for a block that stays packed */
    SMALL_PRODUCT_BYTES = 32 << 10, /* operands that are not worth packing */
    BLAS_PRODUCTS = 1 << 20,        /* from this cost, BLAS takes the portable kernel's place */
    BLAS_HERK_COLUMNS = 32,         /* and it takes most of a wider HERK */
    NARROW_COLUMNS = 4,             /* a C whose product is bound by reading A */
    NARROW_ROWS = 16,               /* the unit in which threads share it */
    NARROW_STREAMS = 8,             /* columns of its A that are read side by side */
    NARROW_BUFFER_BYTES = 16 << 10,
    SKINNY_COLUMNS = 64,    /* a C for which B is packed whole, and A only strip by strip */
    SKINNY_DEPTH = 64,      /* the rows of that B; only a C of FEW_COLUMNS may have more */
    SKINNY_AHEAD = 2,       /* strips of its A that are fetched early */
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
    TURN_TILE_SIDE = 64, /* one that only transposes needs none */
    NORM_COLUMNS = 2048  /* columns of a row-major matrix that are summed in one pass */
};

#endif
