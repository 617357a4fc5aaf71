/* What the sources of one variant share: its element type, and the names of its kernels. */
#ifndef STRIA_BACKEND_CPU_KERNELS_VARIANT_H
#define STRIA_BACKEND_CPU_KERNELS_VARIANT_H

#include "backend/cpu/kernels.h"
#include "backend/cpu/kernels/vector.h"
#include "backend/cpu/tuning.h"

#include <string.h>

move_fn KERNEL(move);
widen_fn KERNEL(widen);
narrow_fn KERNEL(narrow);
norms_fn KERNEL(column_norms);
random_fn KERNEL(fill_random);
gradient_fn KERNEL(norm_gradient);
panel_fn KERNEL(getrf_panel);
potrf_fn KERNEL(potrf);
laswp_fn KERNEL(laswp);
trsm_fn KERNEL(trsm), KERNEL(trsv);
gemm_fn KERNEL(gemm_small), KERNEL(gemm_narrow), KERNEL(gemm_skinny);
packed_gemm_fn KERNEL(gemm_packed);
pack_fn KERNEL(pack);
update_fn KERNEL(update_columns);

/* Factors a column-major panel, or returns false if it is not short enough. */
bool KERNEL(factor_short_panel)(view a, interchanges chosen, bool pivoting);

static inline scalar *at(view a, int64_t i, int64_t j)
{
    return (scalar *)a.data + i * a.row_stride + j * a.col_stride;
}

enum { LINE_SCALARS = CACHE_LINE_BYTES / sizeof(scalar) };

/* Starts to bring `count` scalars into the second-level cache. */
SPECIALIZED void prefetch(const scalar *x, int64_t count)
{
    for (int64_t i = 0; i < count; i += LINE_SCALARS)
        __builtin_prefetch(x + i, 0, 2);
    __builtin_prefetch(x + count - 1, 0, 2);
}

/* Begins to divide `count` scalars by a pivot, and returns what they must still be multiplied by.
 */
static inline scalar start_division(scalar pivot, scalar *x, int64_t count)
{
    if (__builtin_expect(has_safe_reciprocal(pivot), true))
        return quotient(1, pivot);
    for (int64_t i = 0; i < count && pivot != 0; i++)
        x[i] = quotient(x[i], pivot);
    return 1;
}

/* As bytes, which go through the integer registers: those have more ports to store from. */
static inline void exchange(scalar *x, scalar *y)
{
    unsigned char kept[2][sizeof(scalar)];

    memcpy(kept[0], x, sizeof *x);
    memcpy(kept[1], y, sizeof *y);
    memcpy(x, kept[1], sizeof *x);
    memcpy(y, kept[0], sizeof *y);
}

#endif
