// What the products share: cuBLAS's handle, and operands as it takes them.
#pragma once

#include "runtime/state.h"

namespace gpu
{

// The handle, set to the queue's stream and workspace, or null on failure. Its products of
// `operands` have that type's full precision, whatever the environment asks of cuBLAS.
cublasHandle_t blas_of(queue q, stria_type operands);

// The same for operands in FP16.
cublasHandle_t blas_of(queue q);

// The offset that lies one step past the last row.
inline int64_t reach_down(view a)
{
    return a.rows > 1 ? a.rows * a.row_stride : 0;
}

// Even behind its 64-bit interface, cuBLAS has kernels that keep offsets in 32 bits. It refuses
// some such calls, and in others reads out of bounds.
inline bool reaches_too_far(view a)
{
    return reach_down(a) + reach_down(transposed(a)) > INT32_MAX;
}

// Whether such a matrix is to be cut between two rows, rather than two columns.
inline bool reaches_down(view a)
{
    return reach_down(a) > reach_down(transposed(a));
}

// Cuts `count` rows or columns in two. A power of two keeps their alignment.
inline std::array<span, 2> parts_of(int64_t count)
{
    int64_t cut = 1;

    while (2 * cut < count)
        cut *= 2;
    return {between(0, cut), between(cut, count)};
}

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

inline bool has_aligned_columns(view a)
{
    return is_column_major(a) && is_aligned(a);
}

// A column-major copy of `a` in the queue's scratch memory, with aligned columns. It has no data if
// the back end failed.
view copy_to_scratch(queue q, scratch_id id, view a, bool conjugate);

} // namespace gpu
