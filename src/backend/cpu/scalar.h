/* The element type of a source that stria_add_variants() compiles, and its arithmetic. */
#ifndef STRIA_BACKEND_CPU_SCALAR_H
#define STRIA_BACKEND_CPU_SCALAR_H

#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

/* KERNEL(name) is name_d_avx2 and the like: a symbol of this variant's own. */
#define KERNEL(name) KERNEL_EXPAND(name, VARIANT)
#define KERNEL_EXPAND(name, variant) KERNEL_PASTE(name, variant)
#define KERNEL_PASTE(name, variant) name##_##variant

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

/* `real_bits` is the integer as wide as a real. Between SAFE_MIN and its reciprocal, a number's
 * reciprocal is a normal number. */
#if defined(SCALAR_S) || defined(SCALAR_C)
typedef float real;
typedef float _Complex real_pair;
typedef int32_t real_bits;
#define SAFE_MIN (4 * FLT_MIN)
#define REAL_MATH(function) function##f
#else
typedef double real;
typedef double _Complex real_pair;
typedef int64_t real_bits;
#define SAFE_MIN (4 * DBL_MIN)
#define REAL_MATH(function) function
#endif

/* PARTS is the number of reals in a scalar. */
#if defined(SCALAR_S) || defined(SCALAR_D)
#define IS_COMPLEX 0
#define PARTS 1
typedef real scalar;
#else
#define IS_COMPLEX 1
#define PARTS 2
typedef real_pair scalar;
#endif

static inline real absolute(real x)
{
    return REAL_MATH(fabs)(x);
}

#if IS_COMPLEX

static inline real real_part(scalar x)
{
    return REAL_MATH(creal)(x);
}

static inline real imaginary_part(scalar x)
{
    return REAL_MATH(cimag)(x);
}

static inline scalar from_parts(real re, real im)
{
    const union {
        real parts[2];
        scalar whole;
    } value = {{re, im}};
    return value.whole;
}

/* What pivots are ranked by. */
static inline real magnitude(scalar x)
{
    return absolute(real_part(x)) + absolute(imaginary_part(x));
}

/* C's own product calls a library routine to sort infinities from NaNs. */
static inline scalar times(scalar x, scalar y)
{
    return from_parts(real_part(x) * real_part(y) - imaginary_part(x) * imaginary_part(y),
                      real_part(x) * imaginary_part(y) + imaginary_part(x) * real_part(y));
}

/* x / y by Smith's rule, which squares nothing. A divisor near either end of the range is first
 * moved from it, with x, by a power of two. */
static inline scalar quotient(scalar x, scalar y)
{
    const real size = magnitude(y);
    real scale = 1;

    if (size < SAFE_MIN * 0x1p60F)
        scale = 0x1p60F;
    if (size > 1 / SAFE_MIN || magnitude(x) > 1 / SAFE_MIN)
        scale = 0.25F;

    const real a = real_part(x) * scale;
    const real b = imaginary_part(x) * scale;
    const real c = real_part(y) * scale;
    const real d = imaginary_part(y) * scale;
    if (absolute(c) >= absolute(d)) {
        const real ratio = d / c;
        const real divisor = c + d * ratio;
        return from_parts((a + b * ratio) / divisor, (b - a * ratio) / divisor);
    }
    const real ratio = c / d;
    const real divisor = c * ratio + d;
    return from_parts((a * ratio + b) / divisor, (b * ratio - a) / divisor);
}

#else

static inline real real_part(scalar x)
{
    return x;
}

static inline real imaginary_part(scalar x)
{
    (void)x;
    return 0;
}

static inline real magnitude(scalar x)
{
    return absolute(x);
}

static inline scalar times(scalar x, scalar y)
{
    return x * y;
}

static inline scalar quotient(scalar x, scalar y)
{
    return x / y;
}

#endif

/* Whether multiplying by 1 / x is as good as dividing by x. */
static inline bool has_safe_reciprocal(scalar x)
{
    return magnitude(x) >= SAFE_MIN && magnitude(x) <= 1 / SAFE_MIN;
}

#endif
