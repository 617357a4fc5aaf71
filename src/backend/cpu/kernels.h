/* The leaf kernels of one element type at one SIMD level. Each runs on the calling thread. */
#ifndef STRIA_BACKEND_CPU_KERNELS_H
#define STRIA_BACKEND_CPU_KERNELS_H

#include "backend/backend.h"

/* The two halves of a copy. `wide` is a packed block of doubles or complex doubles: complex if the
 * source is. */
typedef void widen_fn(view from, view wide);
typedef void narrow_fn(view wide, view to, bool add);

/* column_norms for the columns in `range`. */
typedef void norms_fn(view a, span range, const norm_request *request);

/* factor_panel for a column-major panel. Returns its first zero pivot, counting from 1, or 0. */
typedef int64_t panel_fn(view a, exchanges chosen, bool pivoting);

typedef void swap_fn(view a, exchanges chosen, swap_order order);

/* solve_triangle for at most TRIANGLE_WIDTH rows. */
typedef void triangle_fn(triangle t, view b);

typedef struct cpu_kernels {
    widen_fn *widen;
    narrow_fn *narrow;
    norms_fn *column_norms;
    panel_fn *factor_panel;
    swap_fn *swap_rows;
    triangle_fn *solve_triangle;
} cpu_kernels;

#endif
