// For the functions that the PTX of src/dynamics/ode/assembly.c calls.
#pragma once

#include "dynamics/ode/shared/exponential.h"

// The compiler cannot see those calls, and so must be told that the function is used.
#define CALLEE extern "C" __device__ __noinline__ __attribute__((used))

CALLEE float4 exponentials_f32(float a, float b, float c, float d)
{
    return {expf(a), expf(b), expf(c), expf(d)};
}

struct alignas(4 * sizeof(double)) four_doubles {
    double values[4];
};

// CUDA's exp has a branch, which would keep the four from overlapping.
CALLEE four_doubles exponentials_f64(double a, double b, double c, double d)
{
    four_doubles x = {a, b, c, d};
    double workspace[4];

    exponentiate(x.values, workspace, 4);
    return x;
}
