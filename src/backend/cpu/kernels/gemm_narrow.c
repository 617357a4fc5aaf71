/* C <- C - A B for a C of very few columns, where the time goes to reading A once. B and C may have
 * any strides: the one that vectors run along goes through a buffer. */
#include "backend/cpu/kernels/gemm_tile.h"

enum { BUFFER_SCALARS = NARROW_BUFFER_BYTES / sizeof(scalar), ROWS_AT_ONCE = 4 };

/* For a column-major A: C loses multiples of a few of its columns at a time. */
static void by_columns(view a, view b, view c, conjugation conjugate, scalar *buffer)
{
    const view local = packed(buffer, c.type, c.rows, c.cols);

    KERNEL(move)(c, local);
    for (int64_t k = 0; k < a.cols; k += NARROW_STREAMS)
        subtract_in_place((product){at(a, 0, k), at(b, k, 0), buffer, c.rows, c.cols,
                                    least(NARROW_STREAMS, a.cols - k), a.col_stride, c.rows,
                                    b.row_stride, b.col_stride, conjugate});
    KERNEL(move)(local, c);
}

/* For complex types, the lanes of `straight` hold re re and im im; of `crossed`, re im and im re.
 */
SPECIALIZED scalar add_lanes(vector straight, vector crossed, conjugation conjugate)
{
    if (IS_COMPLEX) {
        const lane_bits is_real = (lane_numbers() & 1) == 0;

        straight = combine_sums(choose(is_real, straight, crossed),
                                choose(is_real, crossed, straight), conjugate);
    }
    UNROLLED
    for (int distance = PARTS; distance < LANES; distance *= 2)
        straight += flip(straight, distance);

    const union {
        vector all;
        scalar first;
    } sum = {straight};
    return sum.first;
}

/* Column j of C, in the rows from i, loses the dot products of those rows of A with x. Past the
 * edge of A its last row stands in. */
static void subtract_dots(view a, const scalar *x, view c, int64_t i, int64_t j,
                          conjugation conjugate)
{
    vector straight[ROWS_AT_ONCE] = {0};
    vector crossed[ROWS_AT_ONCE] = {0};

    for (int64_t k = 0; k < a.cols; k += VECTOR_SCALARS) {
        const vector y = load_some(x + k, a.cols - k);

        UNROLLED
        for (int r = 0; r < ROWS_AT_ONCE; r++) {
            const vector row = load_some(at(a, least(i + r, a.rows - 1), 0) + k, a.cols - k);
            straight[r] += row * y;
            crossed[r] += row * flip(y, 1);
        }
    }
    UNROLLED
    for (int r = 0; r < ROWS_AT_ONCE; r++)
        if (i + r < a.rows)
            *at(c, i + r, j) -= add_lanes(straight[r], crossed[r], conjugate);
}

/* For a row-major A. */
static void by_rows(view a, view b, view c, conjugation conjugate, scalar *buffer)
{
    KERNEL(move)(b, packed(buffer, b.type, b.rows, b.cols));
    for (int64_t i = 0; i < a.rows; i += ROWS_AT_ONCE)
        for (int64_t j = 0; j < b.cols; j++)
            subtract_dots(a, buffer + j * b.rows, c, i, j, conjugate);
}

void KERNEL(gemm_narrow)(view a, view b, view c, conjugation conjugate)
{
    _Alignas(VECTOR_BYTES) scalar buffer[BUFFER_SCALARS];
    const int64_t run = BUFFER_SCALARS / c.cols;

    if (a.row_stride == 1)
        for (int64_t i = 0; i < c.rows; i += run) {
            const span part = between(i, least(i + run, c.rows));
            by_columns(rows(a, part), b, rows(c, part), conjugate, buffer);
        }
    else
        for (int64_t k = 0; k < a.cols; k += run) {
            const span part = between(k, least(k + run, a.cols));
            by_rows(columns(a, part), rows(b, part), c, conjugate, buffer);
        }
}
