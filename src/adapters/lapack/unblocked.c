/* Compiled for each type and SIMD level. */
#include "adapters/lapack/unblocked.h"

#include "backend/cpu/kernels/vector.h"

enum { GROUP = 4 }; /* columns that are read side by side */

SPECIALIZED scalar conjugated(scalar x, bool wanted)
{
#if IS_COMPLEX
    return wanted ? from_parts(real_part(x), -imaginary_part(x)) : x;
#else
    (void)wanted;
    return x;
#endif
}

/* A complex division is slow, and a reciprocal need not wait for x. */
SPECIALIZED scalar divided(scalar x, scalar y)
{
    return IS_COMPLEX && has_safe_reciprocal(y) ? times(x, quotient(1, y)) : quotient(x, y);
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

/* The same for any number of columns. */
static void subtract_product(const scalar *a, int64_t lda, int64_t width, span range,
                             const scalar *x, scalar *y)
{
    int64_t j = 0;

    for (; j + GROUP <= width; j += GROUP)
        subtract_columns(a + j * lda, lda, GROUP, range, x + j, y);
    for (; j < width; j++)
        subtract_columns(a + j * lda, lda, 1, range, x + j, y);
}

/* The sum of a x, or of conj(a) x, from the lanes of a * x and a * flip(x). */
SPECIALIZED scalar add_lanes(vector straight, vector crossed, bool conjugate)
{
    if (IS_COMPLEX) {
        straight *= conjugate ? broadcast(1) : -cross_signs();
        crossed *= conjugate ? -cross_signs() : broadcast(1);
        straight = choose((lane_numbers() & 1) == 0, straight + flip(straight, 1),
                          crossed + flip(crossed, 1));
    }
    UNROLLED
    for (int distance = PARTS; distance < LANES; distance *= 2)
        straight += flip(straight, distance);

    scalar sum = 0;
    store_some(&sum, 1, straight);
    return sum;
}

/* y <- y - A^T x or y - A^H x, for `width` columns of A and the given rows of A and x */
SPECIALIZED void subtract_dots(const scalar *a, int64_t lda, int width, span range, bool conjugate,
                               const scalar *x, scalar *y)
{
    vector straight[GROUP] = {0};
    vector crossed[GROUP] = {0};
    scalar sums[GROUP] = {0};
    int64_t i = range.begin;

    for (; i + VECTOR_SCALARS <= range.end; i += VECTOR_SCALARS)
        for (int j = 0; j < width; j++) {
            straight[j] += load(a + j * lda + i) * load(x + i);
            crossed[j] += load(a + j * lda + i) * flip(load(x + i), 1);
        }
    for (int j = 0; j < width && i > range.begin; j++)
        sums[j] = add_lanes(straight[j], crossed[j], conjugate);
    for (; i < range.end; i++)
        for (int j = 0; j < width; j++)
            sums[j] += times(conjugated(a[j * lda + i], conjugate), x[i]);
    for (int j = 0; j < width; j++)
        y[j] -= sums[j];
}

typedef struct substitution {
    bool upper, unit, transpose, conjugate;
} substitution;

/* Finds the `width` unknowns from `first` on. The rest of their columns is applied before, if
 * they stand for rows, or else after. */
SPECIALIZED void solve_group(substitution s, int64_t n, const scalar *t, int64_t ld, int64_t first,
                             int width, scalar *x)
{
    const span rest = s.upper ? between(0, first) : between(first + width, n);
    const scalar *corner = t + first * ld + first;
    const bool backward = s.upper != s.transpose;
    scalar found[GROUP];

    for (int i = 0; i < width; i++)
        found[i] = x[first + i];
    if (s.transpose)
        subtract_dots(t + first * ld, ld, width, rest, s.conjugate, x, found);
    UNROLLED
    for (int step = 0; step < width; step++) {
        const int i = backward ? width - 1 - step : step;

        for (int earlier = 0; earlier < step; earlier++) {
            const int k = backward ? width - 1 - earlier : earlier;
            const scalar entry = corner[s.transpose ? i * ld + k : k * ld + i];
            found[i] -= times(conjugated(entry, s.conjugate), found[k]);
        }
        if (!s.unit)
            found[i] = divided(found[i], conjugated(corner[i * ld + i], s.conjugate));
        x[first + i] = found[i];
    }
    if (!s.transpose)
        subtract_columns(t + first * ld, ld, width, rest, found, x);
}

/* x <- op(T)^-1 x (TRSV). The columns that fill no group are the shortest. */
SPECIALIZED void solve_triangle(substitution s, int64_t n, const scalar *t, int64_t ld, scalar *x)
{
    const bool backward = s.upper != s.transpose;
    const int64_t alone_first = s.transpose ? n % GROUP : 0;

    for (int64_t done = 0; done < n;)
        if (done >= alone_first && done + GROUP <= n) {
            solve_group(s, n, t, ld, backward ? n - done - GROUP : done, GROUP, x);
            done += GROUP;
        } else {
            solve_group(s, n, t, ld, backward ? n - done - 1 : done, 1, x);
            done++;
        }
}

static void getrs(stria_operation operation, int n, const void *a, int lda, const int *ipiv,
                  void *b)
{
    const bool conjugate = operation == STRIA_CONJUGATE_TRANSPOSE;
    scalar *x = b;

    if (operation == STRIA_PLAIN) { /* L U x = P b */
        for (int k = 0; k < n; k++)
            exchange(&x[k], &x[ipiv[k] - 1]);
        solve_triangle((substitution){.unit = true}, n, a, lda, x);
        solve_triangle((substitution){.upper = true}, n, a, lda, x);
    } else { /* U^T L^T P x = b */
        solve_triangle((substitution){.upper = true, .transpose = true, conjugate}, n, a, lda, x);
        solve_triangle((substitution){.unit = true, .transpose = true, conjugate}, n, a, lda, x);
        for (int k = n - 1; k >= 0; k--)
            exchange(&x[k], &x[ipiv[k] - 1]);
    }
}

static void potrs(bool upper, int n, const void *a, int lda, void *b)
{
    if (upper) { /* U^H U x = b */
        solve_triangle((substitution){.upper = true, .transpose = true, true}, n, a, lda, b);
        solve_triangle((substitution){.upper = true}, n, a, lda, b);
    } else { /* L L^H x = b */
        solve_triangle((substitution){0}, n, a, lda, b);
        solve_triangle((substitution){.transpose = true, true}, n, a, lda, b);
    }
}

static void divide_column(scalar *x, span range, scalar divisor)
{
    const bool multiplies = has_safe_reciprocal(divisor);
    const scalar reciprocal = multiplies ? quotient(1, divisor) : 0;

    for (int64_t i = range.begin; i < range.end; i++)
        x[i] = multiplies ? times(x[i], reciprocal) : quotient(x[i], divisor);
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

const unblocked_routines KERNEL(unblocked) = {getrf, potrf, getri, getrs, potrs};
