/* Unblocked substitution. The vectors run down one right-hand side, or across several short ones.
 * Compiled for each type and SIMD level. */
#include "adapters/lapack/unblocked_kernels.h"

/* A complex division is slow, and a reciprocal need not wait for x. */
SPECIALIZED scalar divided(scalar x, scalar y)
{
    return IS_COMPLEX && has_safe_reciprocal(y) ? times(x, quotient(1, y)) : quotient(x, y);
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
SPECIALIZED void solve_column(substitution s, int64_t n, const scalar *t, int64_t ld, scalar *x)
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

/* op(T) X = B with the unknowns in the order of substitution, in which op(T) is lower. A row of X
 * is one vector. */
typedef struct lower_system {
    const scalar *t;
    int64_t down, across; /* steps in op(T) */
    int64_t step;         /* between rows of X */
    bool unit, conjugate;
} lower_system;

SPECIALIZED scalar entry_of(const lower_system *s, int64_t i, int64_t k)
{
    return conjugated(s->t[i * s->down + k * s->across], s->conjugate);
}

SPECIALIZED vector divided_row(vector x, scalar y)
{
    scalar row[VECTOR_SCALARS];

    if (__builtin_expect(has_safe_reciprocal(y), true))
        return multiply(x, multiplier_of(quotient(1, y)));
    store(row, x);
    divide_column(row, between(0, VECTOR_SCALARS), y);
    return load(row);
}

/* Finds the `height` rows of X from `first` on. */
SPECIALIZED void solve_rows(const lower_system *s, int64_t first, int height, scalar *x)
{
    const vector signs = s->conjugate ? -cross_signs() : cross_signs();
    vector straight[GROUP] = {0};
    vector crossed[GROUP] = {0};
    vector found[GROUP];

    for (int64_t k = 0; k < first; k++)
        for (int i = 0; i < height; i++) {
            const real *parts = (const real *)&s->t[(first + i) * s->down + k * s->across];

            straight[i] += load(x + k * s->step) * parts[0];
            crossed[i] += load(x + k * s->step) * parts[PARTS - 1];
        }
    UNROLLED
    for (int i = 0; i < height; i++) {
        found[i] = load(x + (first + i) * s->step) - straight[i];
        if (IS_COMPLEX)
            found[i] -= flip(crossed[i], 1) * signs;
        for (int k = 0; k < i; k++)
            found[i] = subtract_multiple(found[i], found[k],
                                         multiplier_of(entry_of(s, first + i, first + k)));
        if (!s->unit)
            found[i] = divided_row(found[i], entry_of(s, first + i, first + i));
        store(x + (first + i) * s->step, found[i]);
    }
}

/* X <- op(T)^-1 X (TRSM) */
SPECIALIZED void solve_across(substitution s, int64_t n, const scalar *t, int64_t ld, scalar *x)
{
    const int64_t way = s.upper != s.transpose ? -1 : 1;
    const int64_t start = way > 0 ? 0 : n - 1;
    const lower_system lower = {t + start * (ld + 1),
                                way * (s.transpose ? ld : 1),
                                way * (s.transpose ? 1 : ld),
                                way * VECTOR_SCALARS,
                                s.unit,
                                s.conjugate};

    for (int64_t i = 0; i < n % GROUP; i++)
        solve_rows(&lower, i, 1, x + start * VECTOR_SCALARS);
    for (int64_t i = n % GROUP; i < n; i += GROUP)
        solve_rows(&lower, i, GROUP, x + start * VECTOR_SCALARS);
}

/* Of LU, or of Cholesky if there are no pivots. */
typedef struct factors {
    const scalar *a;
    int64_t n, ld;
    const int *ipiv;
    stria_operation operation;
    bool upper;
} factors;

/* In this and the next two, X is by rows, and has one column or a vector of them. */
SPECIALIZED void solve_triangle(substitution s, const factors *f, int width, scalar *x)
{
    if (width == 1)
        solve_column(s, f->n, f->a, f->ld, x);
    else
        solve_across(s, f->n, f->a, f->ld, x);
}

SPECIALIZED void interchange(const factors *f, int64_t k, int width, scalar *x)
{
    scalar *upper = x + k * width;
    scalar *lower = x + (int64_t)(f->ipiv[k] - 1) * width;

    if (width == 1) {
        exchange(upper, lower);
        return;
    }

    const vector kept = load(upper);
    store(upper, load(lower));
    store(lower, kept);
}

SPECIALIZED void substitute(const factors *f, int width, scalar *x)
{
    const bool conjugate = f->operation == STRIA_CONJUGATE_TRANSPOSE;

    if (!f->ipiv && f->upper) { /* U^H U X = B */
        solve_triangle((substitution){.upper = true, .transpose = true, true}, f, width, x);
        solve_triangle((substitution){.upper = true}, f, width, x);
    } else if (!f->ipiv) { /* L L^H X = B */
        solve_triangle((substitution){0}, f, width, x);
        solve_triangle((substitution){.transpose = true, true}, f, width, x);
    } else if (f->operation == STRIA_PLAIN) { /* L U X = P B */
        for (int64_t k = 0; k < f->n; k++)
            interchange(f, k, width, x);
        solve_triangle((substitution){.unit = true}, f, width, x);
        solve_triangle((substitution){.upper = true}, f, width, x);
    } else { /* U^T L^T P X = B */
        solve_triangle((substitution){.upper = true, .transpose = true, conjugate}, f, width, x);
        solve_triangle((substitution){.unit = true, .transpose = true, conjugate}, f, width, x);
        for (int64_t k = f->n - 1; k >= 0; k--)
            interchange(f, k, width, x);
    }
}

/* Up to a vector of columns. Spare lanes repeat the last. */
static void solve_together(const factors *f, int64_t count, scalar *b, int64_t ldb)
{
    _Alignas(VECTOR_BYTES) scalar x[UNBLOCKED_SOLVE_ROWS * VECTOR_SCALARS];

    for (int64_t i = 0; i < f->n; i++)
        for (int j = 0; j < VECTOR_SCALARS; j++)
            x[i * VECTOR_SCALARS + j] = b[least(j, count - 1) * ldb + i];
    substitute(f, VECTOR_SCALARS, x);
    for (int64_t i = 0; i < f->n; i++)
        for (int j = 0; j < VECTOR_SCALARS; j++)
            b[least(j, count - 1) * ldb + i] = x[i * VECTOR_SCALARS + j];
}

SPECIALIZED void solve(const factors *f, int64_t nrhs, scalar *b, int64_t ldb)
{
    int64_t j = 0;

    for (; nrhs - j > 1; j += VECTOR_SCALARS)
        solve_together(f, nrhs - j, b + j * ldb, ldb);
    if (j < nrhs)
        substitute(f, 1, b + j * ldb);
}

void KERNEL(unblocked_getrs)(stria_operation operation, int n, int nrhs, const void *a, int lda,
                             const int *ipiv, void *b, int ldb)
{
    solve(&(factors){a, n, lda, ipiv, .operation = operation}, nrhs, b, ldb);
}

void KERNEL(unblocked_potrs)(bool upper, int n, int nrhs, const void *a, int lda, void *b, int ldb)
{
    solve(&(factors){a, n, lda, .upper = upper}, nrhs, b, ldb);
}
