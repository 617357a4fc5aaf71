/* The functions of the language that C's library lacks. NVRTC compiles this header too. */
#ifndef STRIA_DYNAMICS_MODEL_SHARED_FUNCTIONS_H
#define STRIA_DYNAMICS_MODEL_SHARED_FUNCTIONS_H

#ifdef __CUDACC__
#define ON_EITHER_DEVICE __device__ inline
#else
#include <math.h>
#define ON_EITHER_DEVICE static inline
#endif

/* (e^x - 1) / x */
ON_EITHER_DEVICE double exprel(double x)
{
    if (x == 0)
        return 1;
    return x > 1e3 ? exp(x) : expm1(x) / x; /* which for an infinite x would be NaN */
}

/* Its derivative, (e^x (x - 1) + 1) / x^2. Near 0 that cancels, so there it is the series
 * sum_k (k + 1) x^k / (k + 2)!. Both functions rise everywhere. */
ON_EITHER_DEVICE double exprel_derivative(double x)
{
    double sum = 1;

    if (fabs(x) > 1e3)
        return exp(x) + 1 / (x * x);
    if (fabs(x) > 1)
        return (exp(x) * (x - 1) + 1) / (x * x);
    for (int k = 18; k > 0; k--)
        sum = 1 + sum * x * (k + 1) / (k * (k + 2));
    return sum / 2;
}

#endif
