/* Forward and back substitution with factors that are in a store. */
#ifndef STRIA_SLABS_SUBSTITUTE_STORED_H
#define STRIA_SLABS_SUBSTITUTE_STORED_H

#include "slabs/pipeline.h"

/* B <- L^-1 P B for the present block of a sweep over L. `pivots` may be empty. */
void apply_stored_lower(const sweep *it, view pivots, view b);

/* B <- op(A)^-1 B, in one pass over each triangle. */
void substitute_stored(pipeline *pipe, stria_operation operation, const store *factors, view pivots,
                       view b);

#endif
