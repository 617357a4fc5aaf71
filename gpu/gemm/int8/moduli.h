// The moduli, and the constants that take integers to their residues and back.
//
// A *plane* holds every entry of a matrix modulo one number. For a complex matrix each modulus p
// has two square roots s of -1, and a plane for each: x + i y becomes x + s y. Either map respects
// products, and the two together tell x and y. So a complex product takes two int8 products for
// each modulus, where the usual way takes three.
#pragma once

#include "backend/backend.h"

#include <cstdint>

namespace gpu::int8
{

constexpr int REAL_PLANES = 14, COMPLEX_PLANES = 30;

// Reduces any integer below 2^29 in size, exactly.
struct modulus {
    static constexpr int SHIFT = 37;
    int32_t value;
    int32_t reciprocal; // times 2^SHIFT

#ifdef __CUDACC__
    // The residue of least size, which fits in a signed byte.
    __device__ int32_t reduce(int32_t x) const
    {
        const int64_t scaled = int64_t{x} * reciprocal + (int64_t{1} << (SHIFT - 1));

        return x - static_cast<int32_t>(scaled >> SHIFT) * value;
    }
#endif
};

// A fraction modulo 1, in units of 2^-64: high 2^32 + low.
struct fraction {
    int32_t low;
    uint32_t high;
};

// Arrays of two are for the real and the imaginary part.
struct plane {
    modulus p;
    uint32_t byte_weights[2][2]; // the residues of the eight powers of 256, one in each byte
    uint32_t offset;             // makes up for the 2^63 that is added to a part, to unsign it
    fraction weights[2];         // of this plane's residue in a part, over the moduli's product
};

struct basis {
    int count;
    double longest; // vectors of this 2-norm have inner products that the residues still tell
    double unit;    // the inner product of two unit vectors, for each 2^-64 of the moduli's product
    plane planes[COMPLEX_PLANES];
};

// For doubles or complex doubles.
const basis &basis_for(stria_type type);

} // namespace gpu::int8
