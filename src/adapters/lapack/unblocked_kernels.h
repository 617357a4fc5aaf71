/* What the unblocked routines of one type and SIMD level share. */
#ifndef STRIA_ADAPTERS_LAPACK_UNBLOCKED_KERNELS_H
#define STRIA_ADAPTERS_LAPACK_UNBLOCKED_KERNELS_H

#include "adapters/lapack/unblocked.h"
#include "backend/cpu/kernels/vector.h"

enum { GROUP = 4 }; /* columns that are read side by side */

unblocked_getrs_fn KERNEL(unblocked_getrs);
unblocked_potrs_fn KERNEL(unblocked_potrs);

SPECIALIZED scalar conjugated(scalar x, bool wanted)
{
#if IS_COMPLEX
    return wanted ? from_parts(real_part(x), -imaginary_part(x)) : x;
#else
    (void)wanted;
    return x;
#endif
}

SPECIALIZED void exchange(scalar *x, scalar *y)
{
    const scalar kept = *x;

    *x = *y;
    *y = kept;
}

/* y <- y - A x, for `width` columns of A and the given rows of A and y (GEMV) */
SPECIALIZED void subtract_columns(const scalar *a, int64_t lda, int width, span range,
                                  const scalar *x, scalar *y)
{
    scalar weights[GROUP];
    int64_t i = range.begin;

    for (int j = 0; j < width; j++)
        weights[j] = x[j];
    for (; i + VECTOR_SCALARS <= range.end; i += VECTOR_SCALARS) {
        vector rest = load(y + i);
        for (int j = 0; j < width; j++)
            rest = subtract_multiple(rest, load(a + j * lda + i), multiplier_of(weights[j]));
        store(y + i, rest);
    }
    for (; i < range.end; i++) {
        scalar rest = y[i];
        for (int j = 0; j < width; j++)
            rest -= times(a[j * lda + i], weights[j]);
        y[i] = rest;
    }
}

static inline void divide_column(scalar *x, span range, scalar divisor)
{
    const bool multiplies = has_safe_reciprocal(divisor);
    const scalar reciprocal = multiplies ? quotient(1, divisor) : 0;

    for (int64_t i = range.begin; i < range.end; i++)
        x[i] = multiplies ? times(x[i], reciprocal) : quotient(x[i], divisor);
}

#endif
