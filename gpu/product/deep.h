// Stria's own product, for large matrices of doubles or complex doubles on Hopper.
#pragma once

#include "state.h"

namespace gpu
{

// C <- C - A B, for operands that are column-major with every column starting on 16 bytes. It does
// nothing, and returns false, where cuBLAS is the faster or the only one that can.
bool multiply_deep(queue q, view a, view b, view c);

} // namespace gpu
