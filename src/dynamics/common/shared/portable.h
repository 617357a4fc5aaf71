/* The folders called shared/ are written in the subset that C and CUDA have in common. NVRTC
 * compiles them too, and has no system header.
 *
 * Code that works on LANES systems or cells side by side needs these from whoever includes it:
 *
 *     real, LANES, lanes    the type of the states, and an array of LANES of them
 *     UNROLLED, EACH_LANE   a loop over stages or rows; the head of a SIMD loop over lanes
 *     REAL_MATH(function)   the function of <math.h> for `real` */
#ifndef STRIA_DYNAMICS_COMMON_SHARED_PORTABLE_H
#define STRIA_DYNAMICS_COMMON_SHARED_PORTABLE_H

/* SHARED declares a function, and TABLE a constant. */
#ifdef __CUDACC__
#define SHARED __device__ __forceinline__
#define TABLE static __device__ constexpr
#else
#include <math.h>
#include <stdbool.h>
#include <string.h>
#define SHARED static inline __attribute__((always_inline))
#define TABLE static const
#endif

typedef long long integer;

/* For measuring errors and choosing steps, where five digits are plenty. A GPU has an instruction
 * for each, and takes ten to thirty for the exact ones. Tiny operands count as zero there. */
#ifdef __CUDACC__
#define APPROXIMATION(name, instruction, type, constraint)                                         \
    SHARED type name(type x)                                                                       \
    {                                                                                              \
        asm(instruction " %0, %0;" : constraint(x));                                               \
        return x;                                                                                  \
    }
APPROXIMATION(rough_reciprocal, "rcp.approx.ftz.f32", float, "+f")
APPROXIMATION(rough_reciprocal, "rcp.approx.ftz.f64", double, "+d")
APPROXIMATION(rough_log2, "lg2.approx.ftz.f32", float, "+f")
APPROXIMATION(rough_exp2, "ex2.approx.ftz.f32", float, "+f")
APPROXIMATION(rough_sqrt, "sqrt.approx.ftz.f32", float, "+f")
#define rough_quotient(x, y) ((x)*rough_reciprocal(y))
#define clamped(x, least, most) fminf(fmaxf(x, least), most)
#else
/* The bits of a float are nearly its logarithm, and a polynomial in their fraction does the rest.
 * Inf and NaN give 128 or more. */
SHARED float rough_log2(float x)
{
    int bits = 0;

    memcpy(&bits, &x, sizeof bits);

    const float f = (float)(bits & 0x7FFFFF) * 0x1p-23F;
    const float rest = (0.441740F - 0.266030F * f) + f * f * (0.146314F - 0.044005F * f);
    return (float)((bits & 0x7FFFFFFF) - 0x3F800000) * 0x1p-23F + f * (1 - f) * rest;
}

/* For |x| below 126. */
SHARED float rough_exp2(float x)
{
    const int scaled = (int)(x * 0x1p23F) + 0x3F800000;
    const float f = (float)(scaled & 0x7FFFFF) * 0x1p-23F;
    const float rest = 0.307004F + f * (0.065439F + 0.013686F * f);
    const int bits = scaled - (int)(0x1p23F * f * (1 - f) * rest);

    memcpy(&x, &bits, sizeof x);
    return x;
}

/* NaN gives the least. */
SHARED float clamped(float x, float least, float most)
{
    const float raised = x > least ? x : least;

    return raised < most ? raised : most;
}

#define rough_sqrt sqrtf
#define rough_quotient(x, y) ((x) / (y))
#endif

#endif
