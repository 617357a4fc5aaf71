/* The CPU back end's block sizes and thresholds. */
#ifndef STRIA_BACKEND_CPU_TUNING_H
#define STRIA_BACKEND_CPU_TUNING_H

enum {
    STRIPE_WIDTH = 256,
    PANEL_WIDTH = 8,
    TRIANGLE_WIDTH = 16,

    /* Elements that a thread must have to read or write before it repays waking. */
    THREAD_ELEMENTS = 1 << 15,

    COPY_TILE_SIDE = 32, /* a copy passes through a buffer of this many elements squared */
    NORM_COLUMNS = 512   /* columns of a row-major matrix that are summed in one pass */
};

#endif
