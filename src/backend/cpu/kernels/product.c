/* C <- C - A B for a column-major C of many columns.
 *
 * A is packed into strips of TILE_ROWS rows, which together stay in the second-level cache. B is
 * packed TILE_COLS columns at a time, into the first-level cache, and meets every strip. */
#include "backend/cpu/kernels/tile.h"

/* With an extra line, the packed columns of B fall in different sets of the cache. */
enum { B_STEP = PRODUCT_DEPTH + LINE_SCALARS };

void KERNEL(pack)(view a, void *room)
{
    scalar *strips = room;
    const int64_t whole = is_column_major(a) ? a.rows - a.rows % TILE_ROWS : 0;

    /* Down a few columns at a time, so that memory is read and written in long runs. */
    for (int64_t first = 0; first < a.cols; first += PACK_COLUMNS)
        for (int64_t i = 0; i < whole; i += TILE_ROWS)
            for (int64_t k = first; k < least(first + PACK_COLUMNS, a.cols); k++) {
                const scalar *from = at(a, i, k);

                UNROLLED
                for (int64_t v = 0; v < TILE_ROWS; v += VECTOR_SCALARS)
                    store(strips + i * a.cols + k * TILE_ROWS + v, load(from + v));
            }
    for (int64_t i = whole; i < a.rows; i += TILE_ROWS) {
        const view strip = rows(a, between(i, least(i + TILE_ROWS, a.rows)));
        const view to = stria_view(strips + i * a.cols, a.type, strip.rows, a.cols, 1, TILE_ROWS);

        KERNEL(move)(strip, to);
    }
}

OUT_OF_LINE void subtract_whole_tile(const scalar *a, const scalar *b, scalar *c, int64_t c_step,
                                     int64_t depth, const scalar *wanted)
{
    prefetch_tile(c, c_step);
    subtract_tile(TILE_VECTORS, TILE_COLS,
                  (product){a, b, c, TILE_ROWS, TILE_COLS, depth, TILE_ROWS, c_step, 1, B_STEP},
                  true, wanted);
}

/* Updates the columns of C from `j` that make one column of tiles. */
static void subtract_tile_column(const scalar *strips, view b, view c, int64_t j)
{
    _Alignas(VECTOR_BYTES) scalar packed_b[TILE_COLS * B_STEP];
    const int64_t width = least(TILE_COLS, c.cols - j);
    const view local = stria_view(packed_b, b.type, b.rows, width, 1, B_STEP);
    int64_t ahead = j + TILE_COLS;

    KERNEL(move)(columns(b, between(j, j + width)), local);
    for (int64_t i = 0; i < c.rows; i += TILE_ROWS) {
        const int64_t height = least(TILE_ROWS, c.rows - i);
        const scalar *a = strips + i * b.rows;
        /* The next columns of B arrive meanwhile, one with each tile. */
        const bool has_next = b.row_stride == 1 && ahead < least(j + 2 * width, b.cols);
        const scalar *wanted = has_next ? at(b, 0, ahead++) : packed_b;

        if (height == TILE_ROWS && width == TILE_COLS)
            subtract_whole_tile(a, packed_b, at(c, i, j), c.col_stride, b.rows, wanted);
        else
            subtract_in_place((product){a, packed_b, at(c, i, j), height, width, b.rows, TILE_ROWS,
                                        c.col_stride, 1, B_STEP});
    }
}

void KERNEL(subtract_packed)(view a, view b, view c, void *room)
{
    for (int64_t k = 0; k < a.cols; k += PRODUCT_DEPTH) {
        const span depth = between(k, least(k + PRODUCT_DEPTH, a.cols));

        KERNEL(pack)(columns(a, depth), room);
        for (int64_t j = 0; j < c.cols; j += TILE_COLS)
            subtract_tile_column(room, rows(b, depth), c, j);
    }
}

void KERNEL(subtract_small)(view a, view b, view c)
{
    subtract_in_place((product){a.data, b.data, c.data, c.rows, c.cols, a.cols, a.col_stride,
                                c.col_stride, b.row_stride, b.col_stride});
}
