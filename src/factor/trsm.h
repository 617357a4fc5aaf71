/* Triangular solves of any size. */
#ifndef STRIA_FACTOR_TRSM_H
#define STRIA_FACTOR_TRSM_H

#include "backend/backend.h"

/* Where to halve `size` so that the first part is a whole number of units. */
static inline int64_t first_half(int64_t size, int64_t unit)
{
    return pieces(pieces(size, unit), 2) * unit;
}

/* B <- T^-1 B, for a triangle of any size. */
void solve_triangle(queue q, triangle t, view b, gemm_kind products);

/* B <- op(T)^-1 B */
void solve_triangle_as(queue q, stria_operation operation, triangle t, view b);

#endif
