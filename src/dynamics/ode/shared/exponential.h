/* exp of several numbers at once, with no branch. Chemistry is mostly exp, and the C library's
 * vector form, where there is one, does not have the bits of its scalar form. */
#ifndef STRIA_DYNAMICS_ODE_SHARED_EXPONENTIAL_H
#define STRIA_DYNAMICS_ODE_SHARED_EXPONENTIAL_H

#include "dynamics/common/shared/portable.h"

#ifdef __CUDACC__
#define SIDE_BY_SIDE _Pragma("unroll")
#else
#include <string.h>
#define SIDE_BY_SIDE _Pragma("omp simd")
#endif

#define LOG2_E 0x1.71547652b82fep0

/* Adding this rounds a number to a whole one, which is then the lowest bits of the sum. */
#define ROUNDER 0x1.8p52

/* log 2 in two parts. Multiples of the first are exact. */
#define LOG_2_HIGH 0x1.62e42feep-1
#define LOG_2_LOW 0x1.a39ef35793c76p-33

/* 2^k, given k + ROUNDER. */
SHARED double power_of_two(double rounded)
{
    unsigned long long bits = 0;

    memcpy(&bits, &rounded, sizeof bits);
    bits = (bits + 1023) << 52;
    memcpy(&rounded, &bits, sizeof bits);
    return rounded;
}

/* Taylor's series by Estrin's scheme, for |r| <= log(2) / 2. */
SHARED double exp_near_zero(double r)
{
    const double r2 = r * r;
    const double r4 = r2 * r2;
    const double low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
    const double middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
    const double high =
        (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600 + r * (1.0 / 6227020800));

    return 1 + (r + r2 * (low + r4 * (middle + r4 * high)));
}

/* x <- e^x = 2^k e^r, within a unit in the last place. `k` is workspace. The power has two halves,
 * so that it can overflow and be subnormal. One loop would wait for its own long chain of
 * operations, and take twice as long as these three. */
SHARED void exponentiate(double *x, double *k, int count)
{
    SIDE_BY_SIDE
    for (int i = 0; i < count; i++) {
        const double bounded = fabs(x[i]) > 800 ? copysign(800.0, x[i]) : x[i];

        k[i] = (bounded * LOG2_E + ROUNDER) - ROUNDER;
        x[i] = (bounded - k[i] * LOG_2_HIGH) - k[i] * LOG_2_LOW;
    }
    SIDE_BY_SIDE
    for (int i = 0; i < count; i++)
        x[i] = exp_near_zero(x[i]);
    SIDE_BY_SIDE
    for (int i = 0; i < count; i++) {
        const double half = k[i] / 2 + ROUNDER;

        x[i] = x[i] * power_of_two(half) * power_of_two(k[i] - (half - ROUNDER) + ROUNDER);
    }
}

#endif
