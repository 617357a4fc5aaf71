/* Sums over the entries of a square matrix that tell its structure. They are taken modulo 2^64, so
 * the blocks may come in any order and from any rank. C and CUDA share this. */
#ifndef STRIA_BACKEND_STRUCTURE_H
#define STRIA_BACKEND_STRUCTURE_H

#include "backend/formulas.h"

#include <stdbool.h>
#include <string.h>

typedef enum structure_sum {
    SUM_OF_ASYMMETRY, /* 0 for a Hermitian matrix, and for one other in 2^64 */
    NONZEROS_BELOW,   /* the diagonal */
    NONZEROS_ABOVE,
    STRUCTURE_SUMS
} structure_sum;

/* Those of -0 are those of 0. */
FORMULA uint64_t bits_of_part(double x)
{
    uint64_t bits = 0;

    x += 0.0;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* An entry below the diagonal adds a hash of its value and its place, and its mirror image takes
 * the same away. */
FORMULA void add_to_structure(uint64_t sums[STRUCTURE_SUMS], double re, double im,
                              bool has_two_parts, int64_t i, int64_t j)
{
    const bool below = i > j;
    const uint64_t place = ((uint64_t)(below ? i : j) << 32) + (uint64_t)(below ? j : i);
    uint64_t hash = mix_bits(bits_of_part(re) + place * GOLDEN_GAMMA);

    if (has_two_parts)
        hash = mix_bits(hash + bits_of_part(below ? im : -im));
    if (i == j) {
        sums[SUM_OF_ASYMMETRY] += im != 0;
        return;
    }
    sums[SUM_OF_ASYMMETRY] += below ? hash : -hash;
    sums[NONZEROS_BELOW] += below && (re != 0 || im != 0);
    sums[NONZEROS_ABOVE] += !below && (re != 0 || im != 0);
}

#endif
