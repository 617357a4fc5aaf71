/* C <- C - A B for a column-major C of many columns.
 *
 * A is packed into strips of TILE_ROWS rows, which together stay in the second-level cache. B is
 * packed TILE_COLS columns at a time, into the first-level cache, and meets every strip. */
#include "backend/cpu/kernels/gemm_tile.h"

/* With an extra line, the packed columns of B fall in different sets of the cache. */
enum { B_STEP = PRODUCT_DEPTH + LINE_SCALARS };

void KERNEL(pack)(view a, void *workspace)
{
    scalar *strips = workspace;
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
                                     int64_t depth, conjugation conjugate, const scalar *wanted)
{
    prefetch_tile(c, c_step);
    subtract_tile(
        TILE_VECTORS, TILE_COLS,
        (product){a, b, c, TILE_ROWS, TILE_COLS, depth, TILE_ROWS, c_step, 1, B_STEP, conjugate},
        (fetch_plan){wanted, 1, 1});
}

/* A tile that the diagonal crosses is worked out apart, and only its part is added to C. */
static void subtract_from_part(product p, gemm_part part)
{
    _Alignas(VECTOR_BYTES) scalar change[TILE_COLS][TILE_ROWS] = {0};
    product apart = p;

    apart.c = change[0];
    apart.c_step = TILE_ROWS;
    subtract_in_place(apart);
    for (int64_t j = 0; j < p.cols; j++) {
        const span down = rows_in_part(part, between(j, j + 1), p.rows);

        for (int64_t i = down.begin; i < down.end; i++)
            p.c[i + j * p.c_step] += change[j][i];
    }
}

static bool holds_tile(gemm_part part, int64_t height, int64_t width)
{
    return part.side == PART_ALL ||
           (part.side == PART_LOWER ? 1 - width >= part.diagonal : height - 1 <= part.diagonal);
}

/* Updates the columns of C from `j` that make one column of tiles. */
static void subtract_tile_column(const scalar *strips, view b, view c, int64_t j,
                                 conjugation conjugate, gemm_part part)
{
    _Alignas(VECTOR_BYTES) scalar packed_b[TILE_COLS * B_STEP];
    const int64_t width = least(TILE_COLS, c.cols - j);
    const view local = stria_view(packed_b, b.type, b.rows, width, 1, B_STEP);
    const span down = rows_in_part(part, between(j, j + width), c.rows);
    int64_t ahead = j + TILE_COLS;

    if (length(down) == 0)
        return;
    KERNEL(move)(columns(b, between(j, j + width)), local);
    for (int64_t i = down.begin - down.begin % TILE_ROWS; i < down.end; i += TILE_ROWS) {
        const int64_t height = least(TILE_ROWS, c.rows - i);
        const product p = {strips + i * b.rows, packed_b,     at(c, i, j), height, width,    b.rows,
                           TILE_ROWS,           c.col_stride, 1,           B_STEP, conjugate};
        /* The next columns of B arrive meanwhile, one with each tile. */
        const bool has_next = b.row_stride == 1 && ahead < least(j + 2 * width, b.cols);
        const scalar *wanted = has_next ? at(b, 0, ahead++) : packed_b;

        if (!holds_tile(part_from(part, i, j), height, width))
            subtract_from_part(p, part_from(part, i, j));
        else if (height == TILE_ROWS && width == TILE_COLS)
            subtract_whole_tile(p.a, p.b, p.c, p.c_step, p.depth, conjugate, wanted);
        else
            subtract_in_place(p);
    }
}

void KERNEL(gemm_packed)(view a, view b, view c, conjugation conjugate, gemm_part part,
                         void *workspace)
{
    if (length(rows_in_part(part, between(0, c.cols), c.rows)) == 0)
        return;
    for (int64_t k = 0; k < a.cols; k += PRODUCT_DEPTH) {
        const span depth = between(k, least(k + PRODUCT_DEPTH, a.cols));

        if (a.data)
            KERNEL(pack)(columns(a, depth), workspace);
        for (int64_t j = 0; j < c.cols; j += TILE_COLS)
            subtract_tile_column(workspace, rows(b, depth), c, j, conjugate, part);
    }
}

void KERNEL(gemm_small)(view a, view b, view c, conjugation conjugate)
{
    subtract_in_place((product){a.data, b.data, c.data, c.rows, c.cols, a.cols, a.col_stride,
                                c.col_stride, b.row_stride, b.col_stride, conjugate});
}
