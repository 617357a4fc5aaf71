/* Elements of any type as complex doubles, and determinants made of them. C and CUDA share this. */
#ifndef STRIA_BACKEND_NUMBERS_H
#define STRIA_BACKEND_NUMBERS_H

#include "backend/batched.h"

#include <math.h>

#ifdef __CUDACC__
#define CHORE static __device__ __forceinline__
#else
#define CHORE static inline __attribute__((always_inline))
#endif

typedef struct number {
    double re, im;
} number;

/* Callers make `type` a constant, so that these tests cost nothing. */
CHORE int parts_of(stria_type type)
{
    return type == STRIA_COMPLEX_FLOAT || type == STRIA_COMPLEX_DOUBLE ? 2 : 1;
}

CHORE int part_bytes(stria_type type)
{
    return type == STRIA_FLOAT || type == STRIA_COMPLEX_FLOAT ? 4 : 8;
}

CHORE char *part_at(view a, int64_t i, int64_t j, int part)
{
    const int64_t element = i * a.row_stride + j * a.col_stride;
    return (char *)a.data + (element * parts_of(a.type) + part) * part_bytes(a.type);
}

CHORE double load_part(view a, int64_t i, int64_t j, int part)
{
    const void *from = part_at(a, i, j, part);
    return part_bytes(a.type) == 4 ? *(const float *)from : *(const double *)from;
}

CHORE number load_number(view a, int64_t i, int64_t j)
{
    const number z = {load_part(a, i, j, 0), parts_of(a.type) == 2 ? load_part(a, i, j, 1) : 0};
    return z;
}

CHORE void store_number(view a, int64_t i, int64_t j, number z)
{
    for (int part = 0; part < parts_of(a.type); part++) {
        void *to = part_at(a, i, j, part);
        const double value = part ? z.im : z.re;

        if (part_bytes(a.type) == 4)
            *(float *)to = (float)value;
        else
            *(double *)to = value;
    }
}

/* hypot() is slow, and needed only where the squares leave the normal range. */
CHORE double modulus_of(number z)
{
    const double square = z.re * z.re + z.im * z.im;

    if (z.im == 0)
        return fabs(z.re);
    return square > 1e-290 && square < 1e290 ? sqrt(square) : hypot(z.re, z.im);
}

CHORE number product_of(number x, number y)
{
    const number z = {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
    return z;
}

CHORE bool is_finite_number(number z)
{
    return isfinite(z.re) && isfinite(z.im);
}

/* Moves a power of two from z into the exponent, if z is far from 1. */
CHORE number tamed(number z, int *exponent)
{
    const double size = fabs(z.re) > fabs(z.im) ? fabs(z.re) : fabs(z.im);
    int power = 0;

    if ((size > 1e-100 && size < 1e100) || !isfinite(size))
        return z;
    (void)frexp(size, &power);
    *exponent += power;
    z.re = ldexp(z.re, -power);
    z.im = ldexp(z.im, -power);
    return z;
}

/* digits * 2^exponent, which no product of pivots takes out of range. */
typedef struct long_product {
    number digits;
    int exponent;
} long_product;

/* det A is the product of the pivots, negated for each exchange of rows. */
CHORE void multiply_by_pivot(long_product *det, number pivot, bool exchanged)
{
    const number factor = {exchanged ? -pivot.re : pivot.re, exchanged ? -pivot.im : pivot.im};

    det->digits = tamed(product_of(det->digits, tamed(factor, &det->exponent)), &det->exponent);
}

/* Takes the info of item t's factors, and returns that of its determinant. */
CHORE int32_t store_determinant(determinants to, stria_type type, int64_t t, long_product det,
                                int32_t info)
{
    const view values = {to.values, type, t + 1, 1, 1, 1};
    const number unknown = {NAN, NAN};
    number z = info < 0 ? unknown : det.digits;
    const double size = modulus_of(z);

    if (to.log_abs) {
        to.log_abs[t] = log(size) + det.exponent * 0.6931471805599453;
        z.re = size == 0 ? 0 : z.re / size;
        z.im = size == 0 ? 0 : z.im / size;
    } else if (det.exponent) {
        z.re = ldexp(z.re, det.exponent);
        z.im = ldexp(z.im, det.exponent);
    }
    store_number(values, t, 0, z);
    return is_finite_number(load_number(values, t, 0)) ? 0 : STRIA_ITEM_NON_FINITE;
}

#endif
