/* Forward and back substitution with factors that are in a store. */
#ifndef STRIA_OUT_OF_CORE_SUBSTITUTE_STORED_H
#define STRIA_OUT_OF_CORE_SUBSTITUTE_STORED_H

#include "out_of_core/pipeline.h"

/* B <- L^-1 P B for the present block of a sweep over L. `pivots` may be empty. */
void apply_stored_lower(const sweep *it, view pivots, view b, gemm_kind gemm);

/* B <- op(A)^-1 B, from LU factors, in one pass over each triangle. */
void substitute_stored(pipeline *pipe, stria_operation operation, const store *factors, view pivots,
                       view b);

/* A triangle of a store, and the part of its columns that is read for it. */
typedef struct stored_triangle {
    const store *from;
    part which;
    bool upper, unit;
} stored_triangle;

/* B <- op(T)^-1 B, in one pass. `q` is the pipeline's, unless the store is resident. */
void solve_stored_triangle(pipeline *pipe, queue q, stria_operation operation, stored_triangle t,
                           view b);

/* B <- op(A)^-1 B, where A = L L^H, in two passes over L. */
void cholesky_substitute_stored(pipeline *pipe, stria_operation operation, const store *l, view b);

#endif
