/* Left-looking Cholesky of a diagonal block that fits in the cache, TILE_COLS columns at a time. */
#include "backend/cpu/kernels/gemm_tile.h"

/* Takes the terms of the finished columns `known` from the columns in `range`, from its first row
 * down. What this writes above the diagonal is not used. */
static void subtract_columns(view l, span known, span range)
{
    const scalar *beside = at(l, range.begin, known.begin);

    if (length(known) > 0)
        subtract_in_place((product){beside,
                                    beside,
                                    at(l, range.begin, range.begin),
                                    l.rows - range.begin,
                                    length(range),
                                    length(known),
                                    l.col_stride,
                                    l.col_stride,
                                    l.col_stride,
                                    1,
                                    {.of_b = true}});
}

/* False if the pivot is not positive. */
static bool scale_column(view l, int64_t j)
{
    scalar *x = at(l, j, j);
    const real pivot = real_part(*x);

    if (!(pivot > 0))
        return false;

    const real root = REAL_MATH(sqrt)(pivot);
    const real reciprocal = 1 / root;
    const int64_t count = l.rows - j;
    for (int64_t i = 0; i < count; i += VECTOR_SCALARS)
        store_some(x + i, count - i, load_some(x + i, count - i) * reciprocal);
    *x = root;
    return true;
}

static int64_t factor(view l)
{
    for (int64_t first = 0; first < l.cols; first += TILE_COLS) {
        const span group = between(first, least(first + TILE_COLS, l.cols));

        subtract_columns(l, between(0, first), group);
        for (int64_t j = first; j < group.end; j++) {
            subtract_columns(l, between(first, j), between(j, j + 1));
            if (!scale_column(l, j))
                return j + 1;
        }
    }
    return 0;
}

static void move_lower(view from, view to)
{
    for (int64_t first = 0; first < to.cols; first += LINE_SCALARS) {
        const span across = between(first, least(first + LINE_SCALARS, to.cols));
        const span below = between(across.end, to.rows);

        for (int64_t j = first; j < across.end; j++)
            for (int64_t i = j; i < across.end; i++)
                *at(to, i, j) = *at(from, i, j);
        if (length(below) > 0)
            KERNEL(move)(block(from, below, across), block(to, below, across));
    }
}

int64_t KERNEL(potrf)(view a, view local)
{
    /* Stale values above the diagonal could be subnormal, and so slow. */
    memset(local.data, 0, (size_t)(local.col_stride * local.cols) * sizeof(scalar));
    move_lower(a, local);

    const int64_t bad_column = factor(local);
    move_lower(local, a);
    move_lower(local, transposed(local));
    for (int64_t j = 0; IS_COMPLEX && j < local.cols; j++)
        for (int64_t i = 0; i < j; i++)
            ((real *)at(local, i, j))[1] *= -1;
    return bad_column;
}
