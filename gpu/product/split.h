// A single-precision product as one FP16 product, which tensor cores run ten times as fast.
#pragma once

#include "state.h"

namespace gpu
{

// -A B = *alpha a b, for column-major FP16 matrices a and b that have `depth` as their inner size.
// All pointers are to the queue's scratch memory; *beta is 1.
struct split_product {
    void *a, *b;
    int64_t a_ld, b_ld, depth;
    float *alpha, *beta;
};

// False if the back end failed.
bool split_operands(queue q, view a, view b, split_product *halves);

} // namespace gpu
