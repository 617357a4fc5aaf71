// What the kernels of all passes share. Generated source has defined the pass's constants.
#pragma once

#define LANES 1
#define UNROLLED _Pragma("unroll")
#define EACH_LANE(l) for (int l = 0; l < 1; l++)
#define REAL_MATH(function) function

#include "dynamics/cells/shared/cell.h"
#include "dynamics/model/shared/functions.h"

constexpr int WARP = 32;

// The kernel's argument, which the device keeps in constant memory.
struct kernel_arguments : pass_arguments {
    real *fields[FIELDS];
    real uniforms[UNIFORMS + 1];

    // A pass writes no value before its last use of it, and none that another cell uses.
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

// The sum moves on to the next float if what it lost, times the dither, is half the way there.
SHARED real add_unbiased(real x, real increment, real dither)
{
    const real sum = x + increment;
    const real lost = increment - (sum - x);
    const real spacing = ONE_FLOAT_SPACING * fabs(sum);

    return sum + fmin(fmax(lost * dither, -spacing), spacing);
}

// Adds the results of a pair to a receiver's totals.
struct pair_totals {
    real *values;
    bool counts;

    SHARED void vector(int i, real x) const
    {
        values[i] = counts ? values[i] + x : values[i];
    }
};
