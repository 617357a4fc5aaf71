/* A factored panel is applied to TILE_ROWS columns at a time, which stay in the cache from their
 * row interchanges to the end of their product. U12 stays in the buffer where it was solved, and
 * meets every strip of the packed L21 from there. */
#include "backend/cpu/kernels/gemm_tile.h"

OUT_OF_LINE void subtract_whole_tile(const scalar *a, const scalar *b, scalar *c, int64_t c_step,
                                     int64_t depth)
{
    prefetch_tile(c, c_step);
    subtract_tile(TILE_VECTORS, TILE_COLS,
                  (product){a, b, c, TILE_ROWS, TILE_COLS, depth, TILE_ROWS, c_step, TILE_ROWS,
                            .b_across = 1},
                  (fetch_plan){0});
}

/* C <- C - L21 U12. If `has_next`, the group to the right of C arrives meanwhile, tile by tile. */
static void subtract_from_group(const scalar *strips, const scalar *u12, int64_t depth, view c,
                                bool has_next)
{
    for (int64_t i = 0; i < c.rows; i += TILE_ROWS)
        for (int64_t j = 0; j < c.cols; j += TILE_COLS) {
            const int64_t height = least(TILE_ROWS, c.rows - i);
            const int64_t width = least(TILE_COLS, c.cols - j);
            const scalar *a = strips + i * depth;

            if (height < TILE_ROWS || width < TILE_COLS) {
                subtract_in_place((product){a, u12 + j, at(c, i, j), height, width, depth,
                                            TILE_ROWS, c.col_stride, TILE_ROWS, .b_across = 1});
                continue;
            }
            if (has_next)
                prefetch_tile(at(c, i, j + TILE_ROWS), c.col_stride);
            subtract_whole_tile(a, u12 + j, at(c, i, j), c.col_stride, depth);
        }
}

void KERNEL(update_columns)(triangle l11, const void *l21, interchanges chosen, view b)
{
    _Alignas(VECTOR_BYTES) scalar u12[TRSM_WIDTH * TILE_ROWS];
    const span top = between(0, l11.matrix.rows);
    const span below = between(top.end, b.rows);

    for (int64_t j = 0; j < b.cols; j += TILE_ROWS) {
        const span group = between(j, least(j + TILE_ROWS, b.cols));

        KERNEL(laswp)(columns(b, group), chosen, SWAP_FORWARD);
        KERNEL(solve_group)(l11, block(b, top, group), u12);
        subtract_from_group(l21, u12, top.end, block(b, below, group),
                            group.end + TILE_ROWS <= b.cols);
    }
}
