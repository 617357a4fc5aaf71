/* Substitution. With many right-hand sides, TILE_ROWS of them at a time are copied so that vectors
 * run across them; all but the blocks on the diagonal is then a product. */
#include "backend/cpu/kernels/gemm_tile.h"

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

static void substitute_scalars(triangle t, view b)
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

/* By halves, so that most of the work is in vectors. */
void KERNEL(trsv)(triangle t, view b)
{
    if (b.rows <= TRSV_WIDTH) {
        substitute_scalars(t, b);
        return;
    }

    const span top = between(0, round_up(b.rows / 2, TRSV_WIDTH));
    const span first = t.upper ? between(top.end, b.rows) : top;
    const span second = t.upper ? top : between(top.end, b.rows);
    const view m = t.matrix;

    KERNEL(trsv)((triangle){block(m, first, first), t.upper, t.unit}, rows(b, first));
    KERNEL(gemm_narrow)(block(m, second, first), rows(b, first), rows(b, second), (conjugation){0});
    KERNEL(trsv)((triangle){block(m, second, second), t.upper, t.unit}, rows(b, second));
}

static vector divide_each(vector x, scalar divisor)
{
    union {
        vector all;
        scalar each[VECTOR_SCALARS];
    } row = {x};

    for (int j = 0; j < VECTOR_SCALARS; j++)
        row.each[j] = quotient(row.each[j], divisor);
    return row.all;
}

SPECIALIZED void divide_row(vector *row, int vectors, scalar divisor)
{
    if (IS_COMPLEX && has_safe_reciprocal(divisor)) {
        const multiplier reciprocal = multiplier_of(quotient(1, divisor));

        UNROLLED
        for (int v = 0; v < vectors; v++)
            row[v] = multiply(row[v], reciprocal);
        return;
    }
    UNROLLED
    for (int v = 0; v < vectors; v++)
        row[v] = IS_COMPLEX ? divide_each(row[v], divisor) : row[v] / real_part(divisor);
}

/* For a triangle of at most TILE_COLS rows, whose X stays in registers. Row i of X is that many
 * vectors at x + i * step. */
SPECIALIZED void solve_tile(int vectors, lower l, int64_t size, scalar *x, int64_t step)
{
    vector row[TILE_COLS][TILE_VECTORS];

    UNROLLED
    for (int i = 0; i < TILE_COLS; i++) {
        if (i == size)
            break;
        UNROLLED
        for (int64_t v = 0; v < vectors; v++)
            row[i][v] = load(x + i * step + v * VECTOR_SCALARS);
        UNROLLED
        for (int k = 0; k < i; k++) {
            const multiplier factor = multiplier_of(*entry(l, i, k));

            UNROLLED
            for (int v = 0; v < vectors; v++)
                row[i][v] = subtract_multiple(row[i][v], row[k][v], factor);
        }
        if (!l.unit)
            divide_row(row[i], vectors, *entry(l, i, i));
        UNROLLED
        for (int64_t v = 0; v < vectors; v++)
            store(x + i * step + v * VECTOR_SCALARS, row[i][v]);
    }
}

void KERNEL(solve_group)(triangle t, view b, scalar *buffer)
{
    const view local = stria_view(buffer, b.type, b.rows, b.cols, TILE_ROWS, 1);
    const int64_t width = round_up(b.cols, VECTOR_SCALARS);
    const lower l = as_lower(t);
    const int64_t step = t.upper ? -TILE_ROWS : TILE_ROWS;
    scalar *x = at(local, t.upper ? b.rows - 1 : 0, 0);

    for (int64_t i = 0; b.cols < width && i < b.rows; i++)
        store(at(local, i, width - VECTOR_SCALARS), (vector){0});
    KERNEL(move)(b, local);
    for (int64_t i = 0; i < b.rows; i += TILE_COLS) {
        const int64_t size = least(TILE_COLS, b.rows - i);
        const lower corner = {entry(l, i, i), l.down, l.across, l.unit};

        /* X(i:i+size)^T <- X(i:i+size)^T - X(above)^T L(i:i+size, above)^T */
        if (i > 0)
            subtract_in_place((product){x, entry(l, i, 0), x + i * step, width, size, i, step, step,
                                        l.across, .b_across = l.down});
        if (width == TILE_ROWS)
            solve_tile(TILE_VECTORS, corner, size, x + i * step, step);
        else
            for (int64_t j = 0; j < width; j += VECTOR_SCALARS)
                solve_tile(1, corner, size, x + i * step + j, step);
    }
    KERNEL(move)(local, b);
}

void KERNEL(trsm)(triangle t, view b)
{
    _Alignas(VECTOR_BYTES) scalar buffer[TRSM_WIDTH * TILE_ROWS];

    for (int64_t j = 0; j < b.cols; j += TILE_ROWS)
        KERNEL(solve_group)(t, columns(b, between(j, least(j + TILE_ROWS, b.cols))), buffer);
}
