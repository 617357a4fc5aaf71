/* Substitution. With many right-hand sides, TILE_ROWS of them at a time are copied so that vectors
 * run across them; all but the blocks on the diagonal is then a product. */
#include "backend/cpu/kernels/gemm_tile.h"

#include <string.h>

/* A lower triangle. An upper one is the same, walked from its last entry with negative steps. */
typedef struct lower {
    const scalar *first;
    int64_t down, across;
    bool unit;
} lower;

static lower as_lower(triangle t)
{
    const view m = t.matrix;

    if (t.upper)
        return (lower){at(m, m.rows - 1, m.rows - 1), -m.row_stride, -m.col_stride, t.unit};
    return (lower){m.data, m.row_stride, m.col_stride, t.unit};
}

static inline const scalar *entry(lower l, int64_t i, int64_t k)
{
    return l.first + i * l.down + k * l.across;
}

void KERNEL(trsv)(triangle t, view b)
{
    const lower l = as_lower(t);
    const int64_t step = t.upper ? -b.row_stride : b.row_stride;
    scalar *x = at(b, t.upper ? b.rows - 1 : 0, 0);

    for (int64_t i = 0; i < b.rows; i++) {
        scalar rest = x[i * step];

        for (int64_t k = 0; k < i; k++)
            rest -= times(*entry(l, i, k), x[k * step]);
        x[i * step] = l.unit ? rest : quotient(rest, *entry(l, i, i));
    }
}

static void divide_row(scalar *x, int64_t count, scalar divisor)
{
    if (IS_COMPLEX && has_safe_reciprocal(divisor)) {
        const multiplier reciprocal = multiplier_of(quotient(1, divisor));
        for (int64_t j = 0; j < count; j += VECTOR_SCALARS)
            store(x + j, multiply(load(x + j), reciprocal));
    } else {
        for (int64_t j = 0; j < count; j++)
            x[j] = quotient(x[j], divisor);
    }
}

/* Row i of X is that many vectors at x + i * step. */
SPECIALIZED void solve_diagonal_block(lower l, span range, scalar *x, int64_t step, int64_t vectors)
{
    for (int64_t i = range.begin; i < range.end; i++) {
        vector row[TILE_VECTORS];

        UNROLLED
        for (int64_t v = 0; v < vectors; v++)
            row[v] = load(x + i * step + v * VECTOR_SCALARS);
        for (int64_t k = range.begin; k < i; k++) {
            const multiplier factor = multiplier_of(*entry(l, i, k));
            UNROLLED
            for (int64_t v = 0; v < vectors; v++)
                row[v] = subtract_multiple(row[v], load(x + k * step + v * VECTOR_SCALARS), factor);
        }
        UNROLLED
        for (int64_t v = 0; v < vectors; v++)
            store(x + i * step + v * VECTOR_SCALARS, row[v]);
        if (!l.unit)
            divide_row(x + i * step, vectors * VECTOR_SCALARS, *entry(l, i, i));
    }
}

void KERNEL(solve_group)(triangle t, view b, scalar *buffer)
{
    const view local = stria_view(buffer, b.type, b.rows, b.cols, TILE_ROWS, 1);
    const int64_t width = round_up(b.cols, VECTOR_SCALARS);
    const lower l = as_lower(t);
    const int64_t step = t.upper ? -TILE_ROWS : TILE_ROWS;
    scalar *x = at(local, t.upper ? b.rows - 1 : 0, 0);

    if (b.cols < TILE_ROWS && b.cols != VECTOR_SCALARS)
        memset(buffer, 0, (size_t)b.rows * TILE_ROWS * sizeof *buffer);
    KERNEL(move)(b, local);
    for (int64_t i = 0; i < b.rows; i += TILE_COLS) {
        const span range = between(i, least(i + TILE_COLS, b.rows));

        /* X(range)^T <- X(range)^T - X(above)^T L(range, above)^T */
        if (i > 0)
            subtract_in_place((product){x, entry(l, i, 0), x + i * step, width, length(range), i,
                                        step, step, l.across, .b_across = l.down});
        if (width == VECTOR_SCALARS)
            solve_diagonal_block(l, range, x, step, 1);
        else
            solve_diagonal_block(l, range, x, step, TILE_VECTORS);
    }
    KERNEL(move)(local, b);
}

void KERNEL(trsm)(triangle t, view b)
{
    _Alignas(VECTOR_BYTES) scalar buffer[TRSM_WIDTH * TILE_ROWS];

    for (int64_t j = 0; j < b.cols; j += TILE_ROWS)
        KERNEL(solve_group)(t, columns(b, between(j, least(j + TILE_ROWS, b.cols))), buffer);
}
