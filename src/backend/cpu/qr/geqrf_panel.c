/* Householder QR of a narrow column-major panel (GEQR2), a column at a time.
 *
 * Each column is first scaled by a power of two, so that no sum of squares leaves the range. */
#include "backend/cpu/kernels/variant.h"
#include "backend/cpu/qr/qr.h"
#include "backend/formulas.h"
#include "backend/squares.h"

enum { SUMS = 4 }; /* that are in flight */

geqrf_panel_fn KERNEL(geqrf_panel);

static scalar scalar_from(real re, real im)
{
#if IS_COMPLEX
    return from_parts(re, im);
#else
    (void)im;
    return re;
#endif
}

static scalar conjugate(scalar x)
{
    return scalar_from(real_part(x), -imaginary_part(x));
}

/* x^H y */
static scalar dot(const scalar *x, const scalar *y, int64_t count)
{
    vector straight[SUMS] = {0};
    vector crossed[SUMS] = {0};
    real re = 0;
    real im = 0;

    for (int64_t i = 0; i < count;) {
        UNROLLED
        for (int s = 0; s < SUMS; s++, i += VECTOR_SCALARS)
            if (i < count) {
                const vector left = load_some(x + i, count - i);
                const vector right = load_some(y + i, count - i);

                straight[s] += left * right;
                crossed[s] += left * flip(right, 1);
            }
    }
    for (int s = 1; s < SUMS; s++) {
        straight[0] += straight[s];
        crossed[0] += crossed[s];
    }
    crossed[0] *= cross_signs();
    for (int lane = 0; lane < LANES; lane++) {
        re += straight[0][lane];
        im -= crossed[0][lane];
    }
    return scalar_from(re, im);
}

/* y <- y - x factor */
static void subtract_scaled(scalar *y, const scalar *x, scalar factor, int64_t count)
{
    const multiplier by = multiplier_of(factor);

    for (int64_t i = 0; i < count; i += VECTOR_SCALARS)
        store_some(y + i, count - i,
                   subtract_multiple(load_some(y + i, count - i), load_some(x + i, count - i), by));
}

static void scale(scalar *x, scalar factor, int64_t count)
{
    const multiplier by = multiplier_of(factor);

    for (int64_t i = 0; i < count; i += VECTOR_SCALARS)
        store_some(x + i, count - i, multiply(load_some(x + i, count - i), by));
}

/* The power of two that takes the largest part of a column near 1. */
static real normalizer(const scalar *x, int64_t count)
{
    const real *parts = (const real *)x;
    real largest = SAFE_MIN;

#pragma omp simd reduction(max : largest)
    for (int64_t i = 0; i < count * PARTS; i++)
        largest = absolute(parts[i]) > largest ? absolute(parts[i]) : largest;
    return (real)unit_scale(largest);
}

/* Turns x into the v, with v(0) = 1, whose reflection takes x to (beta, 0, ..., 0). It leaves beta
 * in x(0), and returns 2 / (v^H v). */
static real make_reflector(scalar *x, int64_t count)
{
    const scalar alpha = x[0];
    const real squares = real_part(dot(x + 1, x + 1, count - 1));

    if (squares < NEGLIGIBLE_SQUARES(real)) {
        scale(x + 1, 0, count - 1);
        x[0] = -alpha;
        return 2;
    }

    const real modulus = REAL_MATH(hypot)(real_part(alpha), imaginary_part(alpha));
    const real norm = REAL_MATH(sqrt)(modulus * modulus + squares);
    const scalar phase = modulus >= SAFE_MIN ? alpha / modulus : 1;

    scale(x + 1, conjugate(phase) / (modulus + norm), count - 1);
    x[0] = -phase * norm;
    return (modulus + norm) / norm;
}

void KERNEL(geqrf_panel)(view a, view t)
{
    real scales[GEQRF_WIDTH];

    for (int64_t j = 0; j < a.cols; j++) {
        scales[j] = normalizer(at(a, 0, j), a.rows);
        scale(at(a, 0, j), scales[j], a.rows);
    }
    for (int64_t j = 0; j < a.cols; j++) {
        const int64_t below = a.rows - j - 1;
        const real tau = make_reflector(at(a, j, j), below + 1);
        const scalar *v = at(a, j, j) + 1;

        *at(t, j, j) = -1 / tau;
        for (int64_t c = 0; c < j; c++)
            *at(t, j, c) = -(*at(a, j, c) + dot(v, at(a, j, c) + 1, below));
        for (int64_t c = j + 1; c < a.cols; c++) {
            scalar *x = at(a, j, c);
            const scalar weight = tau * (x[0] + dot(v, x + 1, below));

            x[0] -= weight;
            subtract_scaled(x + 1, v, weight, below);
        }
        scale(at(a, 0, j), 1 / scales[j], j + 1);
    }
}
