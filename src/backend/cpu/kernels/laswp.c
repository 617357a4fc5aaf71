/* Row interchanges. The rows that pivots name lie anywhere, so each is fetched ahead of its turn.
 */
#include "backend/cpu/kernels/variant.h"

enum { COLUMNS_AT_ONCE = 4, FRACTION_BITS = 8 };

/* Exchange number i is of row first + i * step, with row pivots[that row] - base. */
typedef struct sequence {
    const int64_t *pivots;
    int64_t base, first, step, count;
} sequence;

/* In `width` columns from j, fetching the columns that lie `ahead` scalars further on. */
SPECIALIZED void swap_in_columns(int width, view a, int64_t j, sequence s, int64_t ahead)
{
    for (int64_t i = 0; i < s.count; i++) {
        const int64_t k = s.first + i * s.step;
        scalar *upper = at(a, k, j);
        scalar *lower = at(a, s.pivots[k] - s.base, j);

        UNROLLED
        for (int c = 0; c < width; c++) {
            if (ahead)
                __builtin_prefetch(lower + c * a.col_stride + ahead, 1, 2);
            exchange(upper + c * a.col_stride, lower + c * a.col_stride);
        }
    }
}

/* For so many exchanges that most lines of a column take part. The next column is fetched whole,
 * at an even pace. */
static void swap_densely(view a, sequence s)
{
    const int64_t pace = (a.rows << FRACTION_BITS) / s.count; /* rows for each exchange */

    for (int64_t j = 0; j < a.cols; j++) {
        scalar *x = at(a, 0, j);
        const scalar *next = j + 1 < a.cols ? x + a.col_stride : x;

#pragma GCC unroll 4
        for (int64_t i = 0; i < s.count; i++) {
            const int64_t k = s.first + i * s.step;

            __builtin_prefetch(next + (i * pace >> FRACTION_BITS), 1, 2);
            exchange(x + k, x + (s.pivots[k] - s.base));
        }
    }
}

static void swap_whole_rows(view a, sequence s)
{
    for (int64_t i = 0; i < s.count; i++) {
        const int64_t k = s.first + i * s.step;
        scalar *upper = at(a, k, 0);
        scalar *lower = at(a, s.pivots[k] - s.base, 0);
        const scalar *next = at(a, s.pivots[i + 1 < s.count ? k + s.step : k] - s.base, 0);

        for (int64_t j = 0; j < a.cols && upper != lower; j += VECTOR_SCALARS) {
            const vector kept = load_some(upper + j, a.cols - j);

            __builtin_prefetch(next + j, 1, 2);
            store_some(upper + j, a.cols - j, load_some(lower + j, a.cols - j));
            store_some(lower + j, a.cols - j, kept);
        }
    }
}

void KERNEL(laswp)(view a, interchanges chosen, swap_order order)
{
    const int64_t count = chosen.pivots.rows;
    const bool forward = order == SWAP_FORWARD;
    const sequence s = {chosen.pivots.data, chosen.offset + 1, forward ? 0 : count - 1,
                        forward ? 1 : -1, count};
    const bool in_cache = a.rows * a.cols * (int64_t)sizeof(scalar) <= CACHED_BYTES;
    int64_t j = 0;

    if (a.col_stride == 1 && a.cols > 1) {
        swap_whole_rows(a, s);
        return;
    }
    if (a.row_stride == 1 && a.rows > SHORT_COLUMN && count * LINE_SCALARS >= a.rows) {
        swap_densely(a, s);
        return;
    }
    for (; in_cache && j + COLUMNS_AT_ONCE <= a.cols; j += COLUMNS_AT_ONCE)
        swap_in_columns(COLUMNS_AT_ONCE, a, j, s, 0);
    for (; j < a.cols; j++)
        swap_in_columns(1, a, j, s, j + 1 < a.cols ? a.col_stride : 0);
}
