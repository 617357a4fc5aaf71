/* Forward and back substitution. */
#ifndef STRIA_LU_SUBSTITUTE_H
#define STRIA_LU_SUBSTITUTE_H

#include "backend/backend.h"

/* Where to halve `size` so that the first part is a whole number of units. */
static inline int64_t first_half(int64_t size, int64_t unit)
{
    return pieces(pieces(size, unit), 2) * unit;
}

/* B <- T^-1 B, for a triangle of any size. */
void solve_triangle(queue q, triangle t, view b, product_kind products);

/* B <- op(A)^-1 B, from the factors P A = L U. `pivots` may be empty. */
void lu_substitute(queue q, stria_operation operation, view lu, view pivots, view b);

#endif
