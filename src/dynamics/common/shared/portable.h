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
#define SHARED static inline __attribute__((always_inline))
#define TABLE static const
#endif

typedef long long integer;

/* For measuring errors and choosing steps, where six digits are plenty. A GPU has an instruction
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
#else
#define rough_log2 log2f
#define rough_exp2 exp2f
#define rough_sqrt sqrtf
#define rough_quotient(x, y) ((x) / (y))
#endif

#endif
