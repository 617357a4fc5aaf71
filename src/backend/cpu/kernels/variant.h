/* What the sources of one variant share: its element type, and the names of its kernels. */
#ifndef STRIA_BACKEND_CPU_KERNELS_VARIANT_H
#define STRIA_BACKEND_CPU_KERNELS_VARIANT_H

#include "backend/cpu/kernels.h"
#include "backend/cpu/scalar.h"
#include "backend/cpu/tuning.h"

widen_fn KERNEL(widen);
narrow_fn KERNEL(narrow);
norms_fn KERNEL(column_norms);
panel_fn KERNEL(factor_panel);
swap_fn KERNEL(swap_rows);
triangle_fn KERNEL(solve_triangle);

static inline scalar *at(view a, int64_t i, int64_t j)
{
    return (scalar *)a.data + i * a.row_stride + j * a.col_stride;
}

static inline void exchange(scalar *x, scalar *y)
{
    const scalar kept = *x;

    *x = *y;
    *y = kept;
}

#endif
