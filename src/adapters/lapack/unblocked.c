/* The unblocked factorizations and the inverse. Compiled for each type and SIMD level. */
#include "adapters/lapack/unblocked_kernels.h"

/* y <- y - A x, for any number of columns of A. */
static void subtract_product(const scalar *a, int64_t lda, int64_t width, span range,
                             const scalar *x, scalar *y)
{
    int64_t j = 0;

    for (; j + GROUP <= width; j += GROUP)
        subtract_columns(a + j * lda, lda, GROUP, range, x + j, y);
    for (; j < width; j++)
        subtract_columns(a + j * lda, lda, 1, range, x + j, y);
}

/* GETF2 */
static int getrf(int m, int n, void *matrix, int lda, int *ipiv)
{
    scalar *a = matrix;
    int info = 0;

    for (int64_t k = 0; k < least(m, n); k++) {
        scalar *l = a + k * lda;
        real largest = magnitude(l[k]);
        int64_t row = k;

        for (int64_t i = k + 1; i < m; i++) {
            row = magnitude(l[i]) > largest ? i : row;
            largest = magnitude(l[i]) > largest ? magnitude(l[i]) : largest;
        }
        ipiv[k] = (int)row + 1;
        for (int64_t j = 0; j < n; j++)
            exchange(&a[j * lda + k], &a[j * lda + row]);
        if (largest != 0)
            divide_column(l, between(k + 1, m), l[k]);
        else if (!info)
            info = (int)k + 1;
        for (int64_t j = k + 1; j < n; j++)
            subtract_columns(l, lda, 1, between(k + 1, m), &a[j * lda + k], a + j * lda);
    }
    return info;
}

/* POTF2. Each column is summed in registers and stored once, as the next one waits for it. */
static int factor_lower(int n, scalar *a, int64_t lda)
{
    for (int64_t j = 0; j < n; j++) {
        scalar *l = a + j * lda;
        real pivot = real_part(l[j]);

        for (int64_t k = 0; k < j; k++)
            pivot -= real_part(times(a[k * lda + j], conjugated(a[k * lda + j], true)));
        if (!(pivot > 0))
            return (int)j + 1;

        const real root = REAL_MATH(sqrt)(pivot);
        const real reciprocal = has_safe_reciprocal(pivot) ? root * (1 / pivot) : 1 / root;
        l[j] = root;
        for (int64_t i = j + 1; i < n; i += VECTOR_SCALARS) {
            vector rest = load_some(l + i, n - i);
            for (int64_t k = 0; k < j; k++)
                rest = subtract_multiple(rest, load_some(a + k * lda + i, n - i),
                                         multiplier_of(conjugated(a[k * lda + j], true)));
            store_some(l + i, n - i, rest * reciprocal);
        }
    }
    return 0;
}

/* U^T is the factor of A^T. */
static int potrf(bool upper, int n, void *matrix, int lda)
{
    scalar lower[UNBLOCKED_CHOLESKY_ROWS * UNBLOCKED_CHOLESKY_ROWS];
    scalar *a = matrix;

    if (!upper)
        return factor_lower(n, a, lda);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = j; i < n; i++)
            lower[j * n + i] = a[i * lda + j];

    const int info = factor_lower(n, lower, n);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = j; i < n; i++)
            a[i * lda + j] = lower[j * n + i];
    return info;
}

/* X U = I, then X L = U^-1, a column at a time. The exchanges come back as those of columns. */
static void getri(int n, void *matrix, int lda, const int *ipiv)
{
    scalar x[UNBLOCKED_INVERSE_ROWS * UNBLOCKED_INVERSE_ROWS];
    scalar *a = matrix;

    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < n; i++)
            x[j * n + i] = i == j;
        subtract_product(x, n, j, between(0, j), a + j * lda, x + j * n);
        divide_column(x + j * n, between(0, j + 1), a[j * lda + j]);
    }
    for (int64_t j = n - 2; j >= 0; j--)
        subtract_product(x + (j + 1) * n, n, n - j - 1, between(0, n), a + j * lda + j + 1,
                         x + j * n);

    int source[UNBLOCKED_INVERSE_ROWS];
    for (int j = 0; j < n; j++)
        source[j] = j;
    for (int j = n - 1; j >= 0; j--) {
        const int kept = source[j];
        source[j] = source[ipiv[j] - 1];
        source[ipiv[j] - 1] = kept;
    }
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++)
            a[j * lda + i] = x[(int64_t)source[j] * n + i];
}

const unblocked_routines KERNEL(unblocked) = {getrf, potrf, getri, KERNEL(unblocked_getrs),
                                              KERNEL(unblocked_potrs)};
