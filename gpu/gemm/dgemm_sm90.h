// Stria's own product, for large matrices of doubles or complex doubles on Hopper.
#pragma once

#include "gemm/diagonals.h"
#include "runtime/state.h"

namespace gpu
{

// Each of these does nothing, and returns false, where cuBLAS is the faster or the only one that
// can. Given `unless`, the product is not formed if the device then finds that nonzero; cuBLAS has
// no such way out.

// C <- C - A B, for operands that are column-major with every column starting on 16 bytes.
bool dgemm_sm90(queue q, view a, view b, view c, const int *unless = nullptr);

// The table's `herk`, with operands in any order and alignment.
bool dsyrk_sm90(queue q, view a, view c);

// C <- C - A B within `changed`, for a row-major A and a column-major B of doubles that are aligned
// likewise. C is column-major. If it is complex, A has a row for each part of its entries.
bool dgemm_by_vectors_sm90(queue q, view a, view b, view c, diagonals changed, const int *unless);

} // namespace gpu
