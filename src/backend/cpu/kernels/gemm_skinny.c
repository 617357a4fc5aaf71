/* C <- C - A B for a column-major C of so few columns that packing all of A would not repay. B is
 * packed instead, SKINNY_DEPTH rows at a time, and A passes it once. */
#include "backend/cpu/kernels/gemm_tile.h"

/* Each step also fetches `count` vectors from the same column of `wanted`. */
SPECIALIZED void subtract_and_fetch(product p, int count, const scalar *wanted, int64_t step)
{
    subtract_tile(TILE_VECTORS, TILE_COLS, p, (fetch_plan){wanted, step, count});
}

OUT_OF_LINE void subtract_packed_tile(const scalar *a, const scalar *b, scalar *c, int64_t c_step,
                                      int64_t depth, conjugation conjugate, const scalar *wanted,
                                      int64_t step)
{
    prefetch_tile(c, c_step);
    subtract_and_fetch((product){a, b, c, TILE_ROWS, TILE_COLS, depth, TILE_ROWS, c_step, 1,
                                 SKINNY_DEPTH, conjugate},
                       1, wanted, step);
}

/* For too few tiles to repay packing a strip, which is read where it lies. */
OUT_OF_LINE void subtract_unpacked_tile(const scalar *a, int64_t a_step, const scalar *b, scalar *c,
                                        int64_t c_step, int64_t depth, conjugation conjugate,
                                        const scalar *wanted)
{
    prefetch_tile(c, c_step);
    subtract_and_fetch(
        (product){a, b, c, TILE_ROWS, TILE_COLS, depth, a_step, c_step, 1, SKINNY_DEPTH, conjugate},
        TILE_VECTORS, wanted, a_step);
}

/* For a column-major A, strip by strip. A later strip arrives meanwhile, a part with each tile. */
static void by_strips(view a, const scalar *b, view c, conjugation conjugate)
{
    _Alignas(VECTOR_BYTES) scalar strip[SKINNY_DEPTH * TILE_ROWS];
    const int64_t whole_rows = c.rows - c.rows % TILE_ROWS;
    const int64_t tiles = c.cols / TILE_COLS;
    const int64_t whole_cols = tiles * TILE_COLS;

    for (int64_t i = 0; i < whole_rows; i += TILE_ROWS) {
        const scalar *wanted =
            at(a, least(i + (int64_t)SKINNY_AHEAD * TILE_ROWS, a.rows - TILE_ROWS), 0);

        if (tiles < TILE_VECTORS) {
            for (int64_t j = 0; j < whole_cols; j += TILE_COLS)
                subtract_unpacked_tile(at(a, i, 0), a.col_stride, b + j * SKINNY_DEPTH, at(c, i, j),
                                       c.col_stride, a.cols, conjugate, wanted);
            continue;
        }
        for (int64_t k = 0; k < a.cols; k++) {
            UNROLLED
            for (int64_t v = 0; v < TILE_ROWS; v += VECTOR_SCALARS)
                store(strip + k * TILE_ROWS + v, load(at(a, i, k) + v));
        }
        for (int64_t t = 0; t < tiles; t++)
            subtract_packed_tile(strip, b + t * TILE_COLS * SKINNY_DEPTH, at(c, i, t * TILE_COLS),
                                 c.col_stride, a.cols, conjugate,
                                 t < TILE_VECTORS ? wanted + t * VECTOR_SCALARS : strip,
                                 t < TILE_VECTORS ? a.col_stride : 0);
    }
    if (whole_cols < c.cols)
        subtract_in_place((product){a.data, b + whole_cols * SKINNY_DEPTH, at(c, 0, whole_cols),
                                    whole_rows, c.cols - whole_cols, a.cols, a.col_stride,
                                    c.col_stride, 1, SKINNY_DEPTH, conjugate});
    if (whole_rows < c.rows)
        subtract_in_place((product){at(a, whole_rows, 0), b, at(c, whole_rows, 0),
                                    c.rows - whole_rows, c.cols, a.cols, a.col_stride, c.col_stride,
                                    1, SKINNY_DEPTH, conjugate});
}

static void by_columns(view a, view b, view c, conjugation conjugate)
{
    _Alignas(VECTOR_BYTES) scalar packed_b[SKINNY_DEPTH * SKINNY_COLUMNS];

    for (int64_t k = 0; k < a.cols; k += SKINNY_DEPTH) {
        const span depth = between(k, least(k + SKINNY_DEPTH, a.cols));

        KERNEL(move)
        (rows(b, depth), stria_view(packed_b, b.type, length(depth), b.cols, 1, SKINNY_DEPTH));
        by_strips(columns(a, depth), packed_b, c, conjugate);
    }
}

/* For a row-major A: C^T <- C^T - B^T A^T, so that vectors run across the columns of B and C. */
static void by_rows(view a, view b, view c, conjugation conjugate)
{
    enum { BUFFER_SCALARS = NARROW_BUFFER_BYTES / sizeof(scalar) };
    _Alignas(VECTOR_BYTES) scalar turned_b[2 * BUFFER_SCALARS];
    _Alignas(VECTOR_BYTES) scalar turned_c[BUFFER_SCALARS];
    const int64_t width = round_up(c.cols, VECTOR_SCALARS);
    const int64_t run = BUFFER_SCALARS / width;

    for (int64_t i = 0; i < c.rows; i += run) {
        const span down = between(i, least(i + run, c.rows));
        const view local = stria_view(turned_c, c.type, length(down), c.cols, width, 1);

        KERNEL(move)(rows(c, down), local);
        for (int64_t k = 0; k < a.cols; k += 2 * run) {
            const span depth = between(k, least(k + 2 * run, a.cols));

            KERNEL(move)
            (rows(b, depth), stria_view(turned_b, b.type, length(depth), b.cols, width, 1));
            subtract_in_place((product){turned_b, at(a, i, k), turned_c, c.cols, local.rows,
                                        length(depth), width, width, a.col_stride, a.row_stride,
                                        (conjugation){conjugate.of_b, conjugate.of_a}});
        }
        KERNEL(move)(local, rows(c, down));
    }
}

void KERNEL(gemm_skinny)(view a, view b, view c, conjugation conjugate)
{
    (is_column_major(a) ? by_columns : by_rows)(a, b, c, conjugate);
}
