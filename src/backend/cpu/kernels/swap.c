/* Row exchanges. */
#include "backend/cpu/kernels/variant.h"

void KERNEL(swap_rows)(view a, exchanges chosen, swap_order order)
{
    const int64_t *pivots = chosen.pivots.data;
    const int64_t count = chosen.pivots.rows;
    const int64_t width = a.col_stride == 1 ? a.cols : 1;

    for (int64_t j = 0; j < a.cols; j += width)
        for (int64_t step = 0; step < count; step++) {
            const int64_t k = order == SWAP_FORWARD ? step : count - 1 - step;
            scalar *upper = at(a, k, j);
            scalar *lower = at(a, pivots[k] - 1 - chosen.offset, j);

            for (int64_t i = 0; i < width; i++)
                exchange(upper + i, lower + i);
        }
}
