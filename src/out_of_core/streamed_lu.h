/* The calls of <stria/lu.h> for a matrix in host memory that the GPU cannot hold. */
#ifndef STRIA_OUT_OF_CORE_STREAMED_LU_H
#define STRIA_OUT_OF_CORE_STREAMED_LU_H

#include "factor/lu/factor.h"
#include "out_of_core/plan.h"

/* As lu_factor(), with `lu->a` in host memory. */
void factor_streamed(stria_context *context, queue q, const memory_plan *plan, const lu_work *lu);

/* As lu_substitute(), with `lu->a` in host memory. */
void substitute_streamed(stria_context *context, queue q, const memory_plan *plan,
                         stria_operation operation, const lu_work *lu, view b);

#endif
