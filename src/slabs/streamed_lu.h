/* The calls of <stria/lu.h> for a matrix in host memory that the GPU cannot hold. */
#ifndef STRIA_SLABS_STREAMED_LU_H
#define STRIA_SLABS_STREAMED_LU_H

#include "lu/factor.h"
#include "slabs/plan.h"

/* As lu_factor(), with `lu->a` in host memory. */
void factor_streamed(stria_context *context, queue q, const layout *plan, const lu_work *lu);

/* As lu_substitute(), with `lu->a` in host memory. */
void substitute_streamed(stria_context *context, queue q, const layout *plan,
                         stria_operation operation, const lu_work *lu, view b);

#endif
