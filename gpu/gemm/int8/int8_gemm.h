// Products of doubles, real or complex, on the int8 tensor cores: see docs/products.md.
#pragma once

#include "backend/table.h"
#include "gemm/diagonals.h"
#include "runtime/state.h"

namespace gpu
{

// C <- C - A B within `changed`: from residues if the device finds that the operands suit them, and
// otherwise natively. It does nothing, and returns false, where a native product is the faster.
bool int8_gemm(queue q, view a, view b, view c, gemm_mode mode, diagonals changed = {});

// For backend::int8_from.
int64_t int8_rows(const state &gpu);

// The width of a stripe whose update is deep enough for int8 products, or 0 if too little remains.
int64_t int8_stripe_width(const state &gpu, view remaining);

} // namespace gpu
