/* A tile of cells in SIMD registers, and the arithmetic on it that C's operators lack. */
#ifndef STRIA_DYNAMICS_CELLS_CPU_TILE_H
#define STRIA_DYNAMICS_CELLS_CPU_TILE_H

#include "backend/cpu/scalar.h"
#include "dynamics/cells/cpu/engine.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

#define REGISTERS 8
#ifdef SCALAR_S
#define LANES (REGISTERS * VECTOR_BYTES / 4)
#define INTRINSIC(name) name##_ps
#else
#define LANES (REGISTERS * VECTOR_BYTES / 8)
#define INTRINSIC(name) name##_pd
#endif
_Static_assert(LANES <= WIDEST_TILE, "arrays have room for a tile");

#include "dynamics/common/cpu/lanes.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is declared. */
#define EACH_REGISTER(k) _Pragma("GCC unroll 8") for (int k = 0; (k) < REGISTERS; (k)++)

typedef real simd __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real)), may_alias));
typedef real_bits simd_bits __attribute__((vector_size(VECTOR_BYTES)));

static inline simd either(simd condition, simd yes, simd no)
{
    const simd_bits is_false = (simd_bits)(condition == 0);
    return (simd)((is_false & (simd_bits)no) | (~is_false & (simd_bits)yes));
}

/* These two give y if x is NaN. */
static inline simd lower_of(simd x, simd y)
{
#if defined(__AVX512F__)
    return INTRINSIC(_mm512_min)(x, y);
#elif defined(__AVX2__)
    return INTRINSIC(_mm256_min)(x, y);
#else
    const simd_bits is_lower = (simd_bits)(x < y);
    return (simd)((is_lower & (simd_bits)x) | (~is_lower & (simd_bits)y));
#endif
}

static inline simd higher_of(simd x, simd y)
{
#if defined(__AVX512F__)
    return INTRINSIC(_mm512_max)(x, y);
#elif defined(__AVX2__)
    return INTRINSIC(_mm256_max)(x, y);
#else
    return -lower_of(-x, -y);
#endif
}

/* The sum moves on to the next float if what it lost, times the dither, is half the way there. */
static inline simd add_unbiased(simd x, simd increment, real dither)
{
    const simd sum = x + increment;
    const simd lost = increment - (sum - x);
    const simd one_way = ONE_FLOAT_SPACING * sum;
    const simd spacing = higher_of(one_way, -one_way);

    return sum + lower_of(higher_of(lost * dither, -spacing), spacing);
}

/* next <- y + change. In float it is Kahan's sum: what rounding drops is `lost`, and added later.
 */
static inline void add_compensated(simd y, simd change, simd *next, simd *lost)
{
    if (sizeof(real) == sizeof(double)) {
        *next = y + change;
        return;
    }

    const simd whole = change + *lost;
    const simd sum = y + whole;
    *next = sum;
    *lost = whole - (sum - y);
}

/* Zero for a tile that is all finite, unless its sum overflows. */
static inline simd poison_in(const simd x[REGISTERS])
{
    return 0 * (((x[0] + x[1]) + (x[2] + x[3])) + ((x[4] + x[5]) + (x[6] + x[7])));
}

/* It spares reading the line first. `to` is aligned, and other threads see it after a fence. */
static inline void store_past_caches(simd *to, simd x)
{
#if defined(__AVX512F__)
    _mm512_stream_ps((float *)to, (__m512)x);
#elif defined(__AVX2__)
    _mm256_stream_ps((float *)to, (__m256)x);
#else
    *to = x;
#endif
}

/* In float, the processor's estimate and a step of Newton's are within a few roundings, and spare a
 * root and a division. For 0 and Inf that step is NaN, which the minimum passes over. */
static inline simd inverse_root(simd x)
{
#if defined(SCALAR_S) && defined(__AVX512F__)
    const simd y = _mm512_rsqrt14_ps(x);
    return y * _mm512_min_ps(1.5F - 0.5F * y * (x * y), (simd){0} + 2);
#elif defined(SCALAR_S) && defined(__AVX2__)
    const simd y = _mm256_rsqrt_ps(x);
    return y * _mm256_min_ps(1.5F - 0.5F * y * (x * y), (simd){0} + 2);
#elif defined(__AVX512F__)
    return 1 / _mm512_sqrt_pd(x);
#elif defined(__AVX2__)
    return 1 / _mm256_sqrt_pd(x);
#else
    for (size_t l = 0; l < sizeof x / sizeof(real); l++)
        x[l] = 1 / REAL_MATH(sqrt)(x[l]);
    return x;
#endif
}

static __attribute__((noinline)) void apply_function(opcode op, real *x, const real *b)
{
    if (apply_simple(op, x, x, b, b))
        return;

    const operation *f = operation_of(op);
    for (int l = 0; l < LANES; l++)
        x[l] = (real)(f->unary ? f->unary(x[l]) : f->binary(x[l], b[l]));
}

#endif
