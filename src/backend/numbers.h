/* Elements of any type as complex doubles, and determinants made of them. C and CUDA share this. */
#ifndef STRIA_BACKEND_NUMBERS_H
#define STRIA_BACKEND_NUMBERS_H

#include "backend/batched.h"

#include <math.h>

#ifdef __CUDACC__
#define ITEM_CODE static __device__ __forceinline__
#else
#define ITEM_CODE static inline __attribute__((always_inline))
#endif

typedef struct number {
    double re, im;
} number;

/* Callers make `type` a constant, so that these tests cost nothing. */
ITEM_CODE int parts_of(stria_type type)
{
    return type == STRIA_COMPLEX_FLOAT || type == STRIA_COMPLEX_DOUBLE ? 2 : 1;
}

ITEM_CODE int part_bytes(stria_type type)
{
    return type == STRIA_FLOAT || type == STRIA_COMPLEX_FLOAT ? 4 : 8;
}

ITEM_CODE char *part_at(view a, int64_t i, int64_t j, int part)
{
    const int64_t element = i * a.row_stride + j * a.col_stride;
    return (char *)a.data + (element * parts_of(a.type) + part) * part_bytes(a.type);
}

ITEM_CODE double load_part(view a, int64_t i, int64_t j, int part)
{
    const void *from = part_at(a, i, j, part);
    return part_bytes(a.type) == 4 ? *(const float *)from : *(const double *)from;
}

ITEM_CODE number load_number(view a, int64_t i, int64_t j)
{
    const number z = {load_part(a, i, j, 0), parts_of(a.type) == 2 ? load_part(a, i, j, 1) : 0};
    return z;
}

ITEM_CODE void store_number(view a, int64_t i, int64_t j, number z)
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
ITEM_CODE double modulus_of(number z)
{
    const double square = z.re * z.re + z.im * z.im;

    if (z.im == 0)
        return fabs(z.re);
    return square > 1e-290 && square < 1e290 ? sqrt(square) : hypot(z.re, z.im);
}

ITEM_CODE number product_of(number x, number y)
{
    const number z = {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
    return z;
}

/* c - a b */
ITEM_CODE number minus_product_of(number c, number a, number b)
{
    const number product = product_of(a, b);
    const number z = {c.re - product.re, c.im - product.im};
    return z;
}

ITEM_CODE number sum_of(number x, number y)
{
    const number z = {x.re + y.re, x.im + y.im};
    return z;
}

ITEM_CODE number scaled_by(number z, double scale)
{
    const number scaled = {z.re * scale, z.im * scale};
    return scaled;
}

/* x / d = x conj(d / |d|) / |d|, which squares nothing. */
ITEM_CODE number quotient_of(number x, number d)
{
    const double size = d.im == 0 ? d.re : modulus_of(d);
    const number turn = {d.im == 0 ? 1 : d.re / size, d.im == 0 ? 0 : -d.im / size};
    const number turned = d.im == 0 ? x : product_of(x, turn);
    const number z = {turned.re / size, turned.im / size};
    return z;
}

/* The larger, or NaN if either is. */
ITEM_CODE double worse_of(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

/* |re| + |im| */
ITEM_CODE double magnitude_of(number z)
{
    return fabs(z.re) + fabs(z.im);
}

ITEM_CODE double largest_part_of(number z)
{
    return worse_of(fabs(z.re), fabs(z.im));
}

ITEM_CODE bool is_finite_number(number z)
{
    return isfinite(z.re) && isfinite(z.im);
}

/* Moves a power of two from z into the exponent, if z is far from 1. */
ITEM_CODE number tamed(number z, int *exponent)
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
ITEM_CODE void multiply_by_pivot(long_product *det, number pivot, bool exchanged)
{
    const number factor = {exchanged ? -pivot.re : pivot.re, exchanged ? -pivot.im : pivot.im};

    det->digits = tamed(product_of(det->digits, tamed(factor, &det->exponent)), &det->exponent);
}

/* Takes the info of item t's factors, and returns that of its determinant. */
ITEM_CODE int32_t store_determinant(determinants to, stria_type type, int64_t t, long_product det,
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
