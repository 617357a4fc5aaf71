// Stria's own product, for large matrices of doubles or complex doubles on Hopper.
#pragma once

#include "runtime/state.h"

namespace gpu
{

// C <- C - A B, for operands that are column-major with every column starting on 16 bytes. It does
// nothing, and returns false, where cuBLAS is the faster or the only one that can.
bool dgemm_sm90(queue q, view a, view b, view c);

// The same for the table's `herk`, with operands in any order and alignment.
bool dsyrk_sm90(queue q, view a, view c);

} // namespace gpu
