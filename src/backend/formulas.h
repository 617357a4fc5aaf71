/* Values that every back end must work out alike. C and CUDA share this. */
#ifndef STRIA_BACKEND_FORMULAS_H
#define STRIA_BACKEND_FORMULAS_H

#include <math.h>
#include <stdint.h>

#ifdef __CUDACC__
#define FORMULA static __device__ inline
#else
#define FORMULA static inline
#endif

/* The power of two that takes x > 0 into [1, 2), kept well inside the range of a double; else 1. */
FORMULA double unit_scale(double x)
{
    const int limit = 1000;

    if (!(x > 0) || isinf(x))
        return 1;

    const int exponent = ilogb(x) > limit ? limit : ilogb(x);
    return ldexp(1.0, exponent < -limit ? limit : -exponent);
}

/* The step of Steele, Lea and Flood's SplitMix64, and its output function: a bijection in which
 * every bit depends on every other. */
#define GOLDEN_GAMMA UINT64_C(0x9e3779b97f4a7c15)

FORMULA uint64_t mix_bits(uint64_t z)
{
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

/* Uniform, with mean 0 and variance 1, and the same in every run. */
FORMULA double random_entry(int64_t i, int64_t j)
{
    const uint64_t z = mix_bits((((uint64_t)j << 32) + (uint64_t)i + 1) * GOLDEN_GAMMA);

    return (double)(int64_t)z * (1.7320508075688772 * 0x1p-63);
}

#endif
