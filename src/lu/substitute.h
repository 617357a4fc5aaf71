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

/* The steps of substitution, for a block of columns of the factors. `l` is L11 over L21, `u` is U12
 * over U22, and `b` has the same rows. `chosen` are the exchanges that go before L; none if empty.
 */
void apply_lower(queue q, view l, exchanges chosen, view b, product_kind products);
void apply_upper(queue q, view u, view b);
void apply_upper_transposed(queue q, view u, view b);
void apply_lower_transposed(queue q, view l, exchanges chosen, view b);

/* A^H X = B is A^T conj(X) = conj(B): for that operation, this conjugates `b`. */
void conjugate_for(queue q, stria_operation operation, view b);

/* B <- op(A)^-1 B, from the factors P A = L U. `pivots` may be empty. */
void lu_substitute(queue q, stria_operation operation, view lu, view pivots, view b);

#endif
