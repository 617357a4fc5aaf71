// How an int8 product is cut up to fit its scratch memory, and whether it then beats a native one.
#pragma once

#include "gemm/int8/stages.h"

namespace gpu::int8
{

// Rows and columns of C, and terms.
struct extent {
    int64_t rows, cols, terms;
};

// The part of the allowance that a queue has.
span scratch_of(queue q);

// Whether Stria's own kernel multiplies the planes, rather than cuBLAS.
bool has_own_kernels(const state &gpu);

// The blocks that take the least time, for which the scratch memory is then allocated. They have no
// terms if there is no room, or if a native product is the faster.
extent choose_blocks(queue q, stria_type type, extent whole, diagonals changed);

// Where the planes start, after the scales.
int64_t planes_offset(extent whole);

} // namespace gpu::int8
