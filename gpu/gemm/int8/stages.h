// The stages of an int8 product, in the order in which they run.
//
// The rows of A and the columns of B are its *vectors*, and the inner dimension counts its *terms*.
#pragma once

#include "gemm/int8/int8_gemm.h"
#include "gemm/int8/moduli.h"

#ifdef __CUDACC__
#include "scalar.cuh"
#endif

namespace gpu::int8
{

// Planes are padded with zeros to whole tiles of vectors and whole steps of terms.
constexpr int TILE = 256, STEP = 128;

// What the guard leaves on the device.
struct verdict {
    int has_passed;
    unsigned widest_angle[2]; // of A and of B, as the bits of a float
    double profile_norm;
};

// A, or the transpose of B, with what scales it to integers: entry (v, t) is multiplied by
// balance[t], and then stretched to the longest norm that the moduli allow.
struct operand {
    view vectors;
    bool conjugate;
    double *balance;
    double *norms; // of the balanced vectors
};

struct scaled_operands {
    operand a, b;
    verdict *guard;
};

// Bytes that scale_operands() lays out.
int64_t scaling_bytes(int64_t vectors, int64_t terms);

// Finds the scales and the verdict. If `is_forced`, only an extreme operand fails.
scaled_operands scale_operands(queue q, operand a, operand b, bool is_forced, void *memory);

// The next three do nothing unless the guard has passed the operands.

// Some vectors' planes, one after another, in each of which a vector's terms lie together.
struct residue_planes {
    int8_t *data;
    int64_t vectors, terms; // padded
};

void take_residues(queue q, const operand &x, span range, residue_planes to, const verdict *guard);

// The planes of a block of A B, column-major. They hold either sums of 32 bits, or their residues
// as bytes in the order of row_at().
struct product_planes {
    void *data;
    int64_t rows, cols; // padded
    bool is_reduced;
};

// Reduces the planes, and forms only the tiles that meet `changed`.
void multiply_planes_sm90(queue q, residue_planes a, residue_planes b, product_planes to,
                          diagonals changed, const basis &moduli, const verdict *guard);

// C <- C - A B within `changed`, by the Chinese remainder theorem. The norms start at C's corner.
void subtract_recombined(queue q, product_planes from, const double *row_norms,
                         const double *col_norms, view c, diagonals changed, const verdict *guard);

// If the guard refuses the operands, these two form the product natively instead. The first leaves
// the entries where the planes would be, as doubles, and returns them with a row for each vector. A
// complex a of A becomes two, conj(a) and i conj(a), whose real inner products with b are the parts
// of a b.
view pack_refused(queue q, view vectors, bool conjugate, bool is_a, residue_planes to,
                  const verdict *guard);
void subtract_refused(queue q, view a, view b, view c, diagonals changed, const verdict *guard);

// Bytes for each entry of an operand, as planes or packed.
inline int64_t entry_bytes(stria_type type)
{
    return is_complex(type) ? 4 * sizeof(double) : REAL_PLANES;
}

#ifdef __CUDACC__

// As with_type(), for the two types that these products have.
template <class Call>
void with_double_type(stria_type type, Call call)
{
    if (is_complex(type))
        call(complex<double>{});
    else
        call(double{});
}

// A tensor core gives a lane pairs of rows that lie eight apart. It stores eight pairs together.
__device__ inline int row_at(int position)
{
    return position / 64 * 64 + position % 16 / 2 * 8 + position % 64 / 16 * 2 + position % 2;
}

// The lowest bytes of four integers.
__device__ inline uint32_t pack_bytes(int32_t x0, int32_t x1, int32_t x2, int32_t x3)
{
    return __byte_perm(__byte_perm(x0, x1, 0x40), __byte_perm(x2, x3, 0x40), 0x5410);
}

#endif

} // namespace gpu::int8
