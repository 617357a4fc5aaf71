// What the kernels of all passes share. Generated source has defined the pass's constants.
#pragma once

#define LANES 1
#define SHARED __device__ __forceinline__
#define UNROLLED _Pragma("unroll")
#define EACH_LANE(l) for (int l = 0; l < 1; l++)
#define REAL_MATH(function) function

#include "cells/shared/cell.h"

constexpr int WARP = 32;

// The kernel's argument, which the device keeps in constant memory.
struct pass_job : cell_job {
    real *fields[FIELDS];
    real uniforms[UNIFORMS + 1];

    // No pass reads a field that it writes.
    SHARED real read(int field, cell_number cell) const
    {
        return __ldg(fields[field] + cell);
    }
    SHARED void write(int result, cell_number cell, real x) const
    {
        fields[FIELDS - RESULTS + result][cell] = x;
    }

    // After a failure later steps are still in the queue, and would overwrite the last good one.
    SHARED bool is_halted() const
    {
        return failure[FAILURE_TICKET] > ticket;
    }
};

// rsqrtf spends three more instructions on subnormal numbers.
SHARED float inverse_root(float x)
{
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

SHARED double inverse_root(double x)
{
    return rsqrt(x);
}

// Adds the results of a pair to a receiver's totals.
struct totals {
    real *values;
    bool counts;

    SHARED void vector(int i, real x) const
    {
        values[i] = counts ? values[i] + x : values[i];
    }
};
