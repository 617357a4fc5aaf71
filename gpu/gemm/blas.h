// What the products share: cuBLAS's handle, and operands as it takes them.
#pragma once

#include "runtime/state.h"

namespace gpu
{

// The handle, set to the queue's stream and workspace, or null on failure.
cublasHandle_t blas_of(queue q);

// A column-major matrix, and what BLAS is to do with it.
struct blas_operand {
    cublasOperation_t op;
    view stored;
    int64_t ld;
};

// BLAS conjugates only what it also transposes, so a conjugated `a` must not be column-major.
inline blas_operand for_blas(view a, bool conjugate = false)
{
    if (is_column_major(a))
        return {CUBLAS_OP_N, a, leading_dimension(a)};
    return {conjugate ? CUBLAS_OP_C : CUBLAS_OP_T, transposed(a), leading_dimension(transposed(a))};
}

inline bool starts_aligned(view a)
{
    return reinterpret_cast<uintptr_t>(a.data) % 16 == 0;
}

// Whether every column, or every row of a row-major matrix, starts on 16 bytes.
inline bool is_aligned(view a)
{
    return starts_aligned(a) && for_blas(a).ld * element_size(a) % 16 == 0;
}

// A column-major copy of `a` in the queue's scratch memory, with aligned columns. It has no data if
// the back end failed.
view copy_to_scratch(queue q, scratch_id id, view a, bool conjugate);

} // namespace gpu
