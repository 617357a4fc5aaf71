/* Products whose operands stay where they are, one row of tiles at a time. */
#include "backend/cpu/kernels/gemm_tile.h"

SPECIALIZED void subtract_tile_row(int vectors, product p)
{
    if (p.cols == 1) {
        subtract_tile(vectors, 1, p, (fetch_plan){0});
        return;
    }
    for (int64_t j = 0; j < p.cols; j += TILE_COLS) {
        product tile = p;

        tile.b += j * p.b_across;
        tile.c += j * p.c_step;
        tile.cols = p.cols - j;
        if (vectors == 1 && tile.b_across == 1 && tile.cols >= TILE_COLS) {
            tile.b_across = 1; /* As constants, these save an index in each load of B. */
            tile.cols = TILE_COLS;
            subtract_tile(1, TILE_COLS, tile, (fetch_plan){0});
        } else {
            subtract_tile(vectors, TILE_COLS, tile, (fetch_plan){0});
        }
    }
}

static product some_rows(const product *p, int64_t begin, int64_t count)
{
    product part = *p;

    part.a += begin;
    part.c += begin;
    part.rows = count;
    return part;
}

void KERNEL(subtract_tiles)(const product *p)
{
    const int64_t pair = 2 * (int64_t)VECTOR_SCALARS;
    int64_t i = 0;

    /* A tile of one vector has too few sums to hide their latency, so four vectors go as 2 + 2. */
    for (; p->rows - i >= TILE_ROWS && (p->rows - i) / VECTOR_SCALARS != 4; i += TILE_ROWS)
        subtract_tile_row(TILE_VECTORS, some_rows(p, i, TILE_ROWS));
    for (; p->rows - i >= pair; i += pair)
        subtract_tile_row(2, some_rows(p, i, pair));
    for (; i < p->rows; i += VECTOR_SCALARS)
        subtract_tile_row(1, some_rows(p, i, least(p->rows - i, VECTOR_SCALARS)));
}
