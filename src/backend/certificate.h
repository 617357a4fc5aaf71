/* The rules by which the factors of one item of a batch are certified. C and CUDA share this, and
 * every kernel takes these steps right after it has factored, before it stores any answer.
 *
 * 1. Growth. Elimination is exact for a matrix F whose entries are within about eps * growth of
 *    A's. If that is small beside |A|, so is the backward error of every right-hand side.
 * 2. Probe. y = F^-1 w for a seeded random w. A nearly singular F makes y huge unless w all but
 *    misses its left null vector, so a y that is smaller by millions clears the item. Nearly all
 *    items of doubles stop here.
 * 3. Estimate. z = F^-T sign(y), whose largest entry estimates |F^-1| in the 1-norm (Hager).
 * 4. Residual. Close to the limit, rounding may have made a regular F of a singular A. Then a step
 *    of refinement against A itself changes y by its own size: z^T (w - A y) is near |y|.
 *
 * The size of a complex entry is |re| + |im|, and its sign is (sign re, -sign im). */
#ifndef STRIA_BACKEND_CERTIFICATE_H
#define STRIA_BACKEND_CERTIFICATE_H

#include "backend/formulas.h"
#include "backend/numbers.h"

#include <float.h>

typedef struct factored_item {
    stria_type type;
    int64_t n;
    double norm;   /* of A: the largest column sum */
    double growth; /* the largest |l(i, k) u(k, j)| */
} factored_item;

ITEM_CODE double epsilon_for(stria_type type)
{
    return part_bytes(type) == 4 ? FLT_EPSILON : DBL_EPSILON;
}

ITEM_CODE double least_normal(stria_type type)
{
    return part_bytes(type) == 4 ? FLT_MIN : DBL_MIN;
}

ITEM_CODE double at_least_one(double x)
{
    return x > 1 ? x : 1;
}

/* The backward error that elimination with no refinement is expected to stay within, in eps. */
ITEM_CODE double tolerated_roundings(int64_t n)
{
    return (double)(n > 16 ? n : 16);
}

/* Among subnormal numbers, rounding is coarser than eps. */
ITEM_CODE bool is_unstable(factored_item f)
{
    return f.norm > 0 &&
           (2 * f.growth > tolerated_roundings(f.n) * f.norm || f.norm < least_normal(f.type));
}

/* If B has no entry below this but zeros, X is too large to lose digits by underflow. */
ITEM_CODE double underflow_limit(factored_item f)
{
    return least_normal(f.type) * at_least_one(f.norm);
}

/* The size of w's entries and of the signs. It keeps y and z in range however A is scaled. */
ITEM_CODE double probe_scale(factored_item f)
{
    return f.norm < 1 ? f.norm : 1;
}

/* Entry i of w, as the item's type rounds it. */
ITEM_CODE double probe_entry(factored_item f, int64_t i)
{
    return part_bytes(f.type) == 4 ? (float)probe_scale(f) * (float)random_entry(i, 0)
                                   : probe_scale(f) * random_entry(i, 0);
}

/* What a condition number is to be multiplied by, to bound |I - A F^-1| generously. */
ITEM_CODE double factor_error(factored_item f)
{
    return (double)f.n * epsilon_for(f.type) * at_least_one(f.growth / f.norm);
}

/* Step 2, from the 1-norm of y. A singular matrix passes with a chance of about 2^-22. */
ITEM_CODE bool is_cleared(factored_item f, double y_norm)
{
    return y_norm * at_least_one(f.norm) * factor_error(f) < 0x1p-22;
}

/* Step 3, from the largest real or imaginary part in z. */
ITEM_CODE double condition_estimate(factored_item f, double y_norm, double z_largest)
{
    const double sign_modulus = parts_of(f.type) == 2 ? 1.4142135623730951 : 1;
    return isfinite(y_norm) && isfinite(z_largest) ? z_largest * at_least_one(f.norm) / sign_modulus
                                                   : INFINITY;
}

ITEM_CODE bool is_ill_conditioned(factored_item f, double condition)
{
    return !(condition * epsilon_for(f.type) <= 1);
}

ITEM_CODE bool needs_residual(factored_item f, double condition)
{
    return !is_ill_conditioned(f, condition) && 4 * condition * factor_error(f) > 1;
}

/* Step 4, from the real part of z^T (w - A y). */
ITEM_CODE bool is_resolved(factored_item f, double y_norm, double change)
{
    return 2 * fabs(change) < probe_scale(f) * y_norm;
}

/* A sum, and what its roundings have lost. */
typedef struct long_sum {
    double high, low;
} long_sum;

/* Dekker's product and Knuth's sum. Written with fma(), the product cannot be fused into the sum.
 */
ITEM_CODE void subtract_exactly(long_sum *sum, double x, double y)
{
    const double product = fma(-x, y, 0.0);
    const double high = sum->high + product;
    const double taken = high - sum->high;

    sum->low += fma(-x, y, -product) + ((sum->high - (high - taken)) + (product - taken));
    sum->high = high;
}

/* b - A(i, :) x, as if worked in twice the precision of a double. */
ITEM_CODE number residual_entry(view a, int64_t i, view x, number b)
{
    long_sum re = {b.re, 0};
    long_sum im = {b.im, 0};

    for (int64_t k = 0; k < a.cols; k++) {
        const number entry = load_number(a, i, k);
        const number unknown = load_number(x, k, 0);

        subtract_exactly(&re, entry.re, unknown.re);
        if (parts_of(a.type) == 2) {
            subtract_exactly(&re, -entry.im, unknown.im);
            subtract_exactly(&im, entry.re, unknown.im);
            subtract_exactly(&im, entry.im, unknown.re);
        }
    }

    const number r = {re.high + re.low, im.high + im.low};
    return r;
}

/* Row i's term in the sum of step 4, where w(i) is `probe` and z(i) is `weight`. */
ITEM_CODE double change_in_row(view a, int64_t i, view y, double probe, number weight)
{
    const number w = {probe, 0};
    return product_of(weight, residual_entry(a, i, y, w)).re;
}

#endif
