// A single-precision product as one FP16 product, which tensor cores run ten times as fast.
#pragma once

#include "runtime/state.h"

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

// Blocks of a product that lie along a diagonal.
struct diagonal_blocks {
    int64_t row = 0, col = 0;    // of the first, in A B
    int64_t count = 1, step = 0; // rows, and columns, from one to the next
    int64_t c_step = 0;          // elements from one to the next in C
};

// C <- C - A B for those blocks, of which the column-major `c` is the first.
void multiply_halves(queue q, const split_product &halves, view c, diagonal_blocks blocks = {});

bool is_worth_splitting(view a, view c);

// The table's `herk` as such a product.
void herk_fp16x3(queue q, view a, view c);

} // namespace gpu
