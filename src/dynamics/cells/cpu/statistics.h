/* A pass of statistics. The results of a strip stay in the workspace, and are gathered from there.
 */
#ifndef STRIA_DYNAMICS_CELLS_CPU_STATISTICS_H
#define STRIA_DYNAMICS_CELLS_CPU_STATISTICS_H

#include "dynamics/cells/cpu/strips.h"

enum { VECTOR_LANES = VECTOR_BYTES / sizeof(real) };

static inline cell_statistics statistics_of(const simd *values, int64_t vectors)
{
    const simd zero = {0};
    simd lowest = zero + (real)INFINITY;
    simd highest = -lowest;
    simd sum = zero;
    simd squares = zero;
    simd_bits count = {0};
    cell_statistics all = {0};

    for (int64_t k = 0; k < vectors; k++) {
        const simd_bits is_number = (simd_bits)(values[k] >= -(real)INFINITY);
        const simd x = (simd)(is_number & (simd_bits)values[k]);

        lowest = lower_of(values[k], lowest);
        highest = higher_of(values[k], highest);
        sum += x;
        squares += x * x;
        count -= is_number;
    }
    for (int l = 0; l < VECTOR_LANES; l++)
        merge_statistics(
            &all, (cell_statistics){(double)count[l], lowest[l], highest[l], sum[l], squares[l]});
    return all;
}

/* A pass's first entries are its results. */
static inline void gather_strip(worker *w, span cells, cell_statistics *partials)
{
    const int results = w->work->pass->result_count;
    const int64_t vectors = pieces(length(cells), VECTOR_LANES);

    bind_strip(w, cells);
    for (int i = 0; i < results; i++)
        w->machine.table[i] = w->strips[i];
    run_results(w, length(cells));
    for (int i = 0; i < results; i++) {
        fill_with(w->strips[i], between(length(cells), vectors * VECTOR_LANES), (real)NAN);
        merge_statistics(&partials[i], statistics_of((const simd *)w->strips[i], vectors));
    }
}

#endif
