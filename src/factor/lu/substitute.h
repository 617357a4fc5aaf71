/* Forward and back substitution. */
#ifndef STRIA_FACTOR_LU_SUBSTITUTE_H
#define STRIA_FACTOR_LU_SUBSTITUTE_H

#include "factor/trsm.h"

/* The steps of substitution, for a block of columns of the factors. `l` is L11 over L21, `u` is U12
 * over U22, and `b` has the same rows. `chosen` are the exchanges that go before L; none if empty.
 */
void apply_lower(queue q, view l, interchanges chosen, view b, gemm_kind products);
void apply_upper(queue q, view u, view b);
void apply_upper_transposed(queue q, view u, view b);
void apply_lower_transposed(queue q, view l, interchanges chosen, view b);

/* A^H X = B is A^T conj(X) = conj(B): for that operation, this conjugates `b`. */
void conjugate_for(queue q, stria_operation operation, view b);

/* B <- op(A)^-1 B, from the factors P A = L U. `pivots` may be empty. */
void lu_substitute(queue q, stria_operation operation, view lu, view pivots, view b);

#endif
