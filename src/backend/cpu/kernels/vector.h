/* A SIMD register of scalars, in the vector extension that GCC and Clang share. Complex numbers lie
 * in it as they do in memory, each in two lanes. */
#ifndef STRIA_BACKEND_CPU_KERNELS_VECTOR_H
#define STRIA_BACKEND_CPU_KERNELS_VECTOR_H

#include "backend/cpu/scalar.h"

/* For a function whose constant arguments must fold, so that its arrays stay in registers. */
#define SPECIALIZED static inline __attribute__((always_inline))
/* For a loop that needs every register. */
#define OUT_OF_LINE static __attribute__((noinline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef real vector __attribute__((vector_size(VECTOR_BYTES)));
typedef real_bits lane_bits __attribute__((vector_size(VECTOR_BYTES)));
typedef int words __attribute__((vector_size(VECTOR_BYTES)));
typedef real unaligned_vector __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));

enum { LANES = VECTOR_BYTES / sizeof(real), VECTOR_SCALARS = LANES / PARTS };

SPECIALIZED vector broadcast(real x)
{
    return x - (vector){0};
}

SPECIALIZED lane_bits lane_numbers(void)
{
    static const union {
        real_bits each[16];
        lane_bits first;
    } numbers = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
    return numbers.first;
}

/* All ones in the lanes of the first `count` scalars. */
SPECIALIZED lane_bits first_scalars(int64_t count)
{
    return lane_numbers() < (real_bits)(count * PARTS);
}

SPECIALIZED lane_bits choose_bits(lane_bits condition, lane_bits yes, lane_bits no)
{
    return (condition & yes) | (~condition & no);
}

SPECIALIZED vector choose(lane_bits condition, vector yes, vector no)
{
    return (vector)choose_bits(condition, (lane_bits)yes, (lane_bits)no);
}

/* Clang finds the instruction for itself. */
SPECIALIZED words greater_words(words x, words y)
{
#if defined(__AVX512F__) && !defined(__clang__)
    return __builtin_ia32_pmaxsd512_mask(x, y, x, -1);
#elif defined(__AVX2__) && !defined(__clang__)
    return __builtin_ia32_pmaxsd256(x, y);
#else
    return (x & (x > y)) | (y & ~(x > y));
#endif
}

/* Lane i is lane from[i] of x followed by y. */
SPECIALIZED vector shuffle(vector x, vector y, lane_bits from)
{
#ifdef __clang__
    vector result = x;
    UNROLLED
    for (int i = 0; i < LANES; i++)
        result[i] = from[i] < LANES ? x[from[i] % LANES] : y[from[i] % LANES];
    return result;
#else
    return __builtin_shuffle(x, y, from);
#endif
}

/* Lanes i and i ^ distance change places. */
SPECIALIZED vector flip(vector x, int distance)
{
    return shuffle(x, x, lane_numbers() ^ distance);
}

/* A bit for each 32-bit word of the first `count` scalars. */
SPECIALIZED unsigned short word_mask(int64_t count)
{
    return (1U << (count * sizeof(scalar) / 4)) - 1;
}

/* The first `count` scalars at `from`, and zeros. No memory past them is touched. The builtins
 * stand for <immintrin.h>, which would take longer to compile than the kernels themselves. */
SPECIALIZED vector load_some(const scalar *from, int64_t count)
{
    if (count >= VECTOR_SCALARS)
        return *(const unaligned_vector *)from;
#if defined(__AVX512F__)
    return (vector)__builtin_ia32_loaddqusi512_mask((const int *)from, (words){0},
                                                    word_mask(count));
#elif defined(__AVX2__)
    return (vector)__builtin_ia32_maskloadd256((const words *)from, (words)first_scalars(count));
#else
    vector x = {0};
    for (int i = 0; i < count * PARTS; i++)
        x[i] = ((const real *)from)[i];
    return x;
#endif
}

SPECIALIZED void store_some(scalar *to, int64_t count, vector x)
{
    if (count >= VECTOR_SCALARS) {
        *(unaligned_vector *)to = x;
        return;
    }
#ifdef __AVX512F__
    __builtin_ia32_storedqusi512_mask((int *)to, (words)x, word_mask(count));
#else /* AVX2's masked store is slower than this on AMD's processors. */
    UNROLLED
    for (int i = 0; i < LANES - PARTS; i++)
        if (i < count * PARTS)
            ((real *)to)[i] = x[i];
#endif
}

SPECIALIZED vector load(const scalar *from)
{
    return load_some(from, VECTOR_SCALARS);
}

SPECIALIZED void store(scalar *to, vector x)
{
    store_some(to, VECTOR_SCALARS, x);
}

/* -1 in the lanes of real parts, and 1 in those of imaginary parts. */
SPECIALIZED vector cross_signs(void)
{
    return choose((lane_numbers() & 1) == 0, broadcast(-1), broadcast(1));
}

/* A scalar, laid out to multiply vectors: x (re + i im) = x re + flip(x) (-im, im). */
typedef struct multiplier {
    vector straight, crossed;
} multiplier;

SPECIALIZED multiplier multiplier_of(scalar x)
{
    return (multiplier){broadcast(real_part(x)), cross_signs() * imaginary_part(x)};
}

SPECIALIZED vector multiply(vector x, multiplier y)
{
    return IS_COMPLEX ? x * y.straight + flip(x, 1) * y.crossed : x * y.straight;
}

/* from - x y */
SPECIALIZED vector subtract_multiple(vector from, vector x, multiplier y)
{
    from -= x * y.straight;
    return IS_COMPLEX ? from - flip(x, 1) * y.crossed : from;
}

/* |re| + |im| of each scalar, in all of its lanes. */
SPECIALIZED vector magnitudes(vector x)
{
    const vector parts = (vector)((lane_bits)x & ~(lane_bits)broadcast((real)-0.0));
    return IS_COMPLEX ? parts + flip(parts, 1) : parts;
}

#endif
