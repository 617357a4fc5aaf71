/* LU with partial pivoting and substitution, for a system in each lane. Matrices are row-major. */
#ifndef STRIA_BACKEND_CPU_BATCHED_ELIMINATION_H
#define STRIA_BACKEND_CPU_BATCHED_ELIMINATION_H

#include "backend/cpu/batched/lanes.h"

/* Columns in a panel, whose multipliers for one or two rows fit in registers. */
enum { PANEL = 4, ROWS_AT_ONCE = IS_COMPLEX ? 1 : 2 };

enum { LARGEST_UNROLLED = IS_COMPLEX ? 3 : 8 };

/* A right-hand side may ride along as column n. Elimination then leaves L^-1 P b there, and as
 * nothing needs L afterwards, does not exchange its rows. */
typedef struct factors {
    int64_t n, width;
    pack *restrict lu;
    reals *restrict pivots; /* rows, counting from 0 */
    divisor *restrict diagonal;
    const char *upcoming; /* the matrices of the next group, if they lie together */
} factors;

INLINE pack *entry(factors f, int64_t i, int64_t j)
{
    return f.lu + i * f.width + j;
}

/* Lanes read their items side by side, which the processor does not foresee. So each step asks for
 * a share of the next group: all at once, the requests would only wait for each other. */
INLINE void prefetch_share(factors f, int64_t k)
{
    const int64_t share = LANES * f.n * (int64_t)sizeof(scalar);

    for (int64_t offset = 0; f.upcoming && offset < share; offset += CACHE_LINE)
        __builtin_prefetch(f.upcoming + k * share + offset);
}

/* The row, from k on, of the first largest of the n entries that lie `pitch` apart. */
INLINE reals pivot_rows(const pack *column, int64_t pitch, int64_t k, int64_t n)
{
    reals largest = magnitudes(column[k * pitch]);
    reals row = all_lanes((real)k);
    reals candidate = row;

    for (int64_t i = k + 1; i < n; i++) {
        const reals size = magnitudes(column[i * pitch]);
        const mask larger = (mask)(size > largest);

        candidate += 1;
        largest = either(larger, size, largest);
        row = either(larger, candidate, row);
    }
    return row;
}

/* Exchanges `count` entries of row k with those of each lane's `row`, one lane at a time. */
static void exchange_by_lanes(pack *a, int64_t pitch, int64_t count, int64_t k, reals row)
{
    pack *others[LANES];

    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        others[lane] = a + (int64_t)row[lane] * pitch;
    for (int64_t j = 0; j < count; j++) {
        pack top = a[k * pitch + j];
        UNROLLED
        for (int lane = 0; lane < LANES; lane++) {
            mask alone = {0};
            alone[lane] = -1;
            exchange_where(alone, &top, &others[lane][j]);
        }
        a[k * pitch + j] = top;
    }
}

/* The same for a matrix of n rows. It visits those below k instead if they are few. */
INLINE void exchange_rows(pack *a, int64_t n, int64_t pitch, int64_t count, int64_t k, reals row)
{
    if (n - k > greatest(LANES / 2, PANEL)) {
        exchange_by_lanes(a, pitch, count, k, row);
        return;
    }
    for (int64_t i = k + 1; i < n; i++) {
        const mask wanted = (mask)(row == (real)i);
        for (int64_t j = 0; j < count; j++)
            exchange_where(wanted, &a[k * pitch + j], &a[i * pitch + j]);
    }
}

/* Step k of the panel at `first`, which updates the columns before `end` only. */
INLINE void eliminate_column(factors f, int64_t first, int64_t k, int64_t end, bool pivoting)
{
    const int64_t left = f.width > f.n ? first : 0;

    prefetch_share(f, k);
    f.pivots[k] = pivoting ? pivot_rows(entry(f, 0, k), f.width, k, f.n) : all_lanes((real)k);
    if (pivoting)
        exchange_rows(f.lu + left, f.n, f.width, f.width - left, k, f.pivots[k]);

    const divisor by = f.diagonal[k] = divisor_of(*entry(f, k, k));
    for (int64_t i = k + 1; i < f.n; i++) {
        const pack l = *entry(f, i, k) = divided(*entry(f, i, k), by);
        for (int64_t j = k + 1; j < end; j++)
            *entry(f, i, j) = minus_product(*entry(f, i, j), l, *entry(f, k, j));
    }
}

/* For `count` rows from `top`, right of the panel at `first`: A <- A - L U over `depth` columns. */
INLINE void update_rows(factors f, int64_t first, int64_t top, int count, int depth)
{
    pack l[ROWS_AT_ONCE][PANEL];

    for (int i = 0; i < count; i++)
        for (int k = 0; k < depth; k++)
            l[i][k] = *entry(f, top + i, first + k);
    for (int64_t j = first + PANEL; j < f.width; j++) {
        pack c[ROWS_AT_ONCE];
        for (int i = 0; i < count; i++) {
            c[i] = *entry(f, top + i, j);
            for (int k = 0; k < depth; k++)
                c[i] = minus_product(c[i], l[i][k], *entry(f, first + k, j));
        }
        for (int i = 0; i < count; i++)
            *entry(f, top + i, j) = c[i];
    }
}

INLINE void factor_in_panels(factors f, bool pivoting)
{
    for (int64_t first = 0; first < f.n; first += PANEL) {
        const int64_t end = first + PANEL;
        int64_t top = end;

        if (end > f.n) {
            for (int64_t k = first; k < f.n; k++)
                eliminate_column(f, first, k, f.width, pivoting);
            return;
        }
        UNROLLED
        for (int k = 0; k < PANEL; k++)
            eliminate_column(f, first, first + k, end, pivoting);
        UNROLLED
        for (int k = 1; k < PANEL; k++)
            update_rows(f, first, first + k, 1, k); /* A12 <- L11^-1 A12 */
        for (; top + ROWS_AT_ONCE <= f.n; top += ROWS_AT_ONCE)
            update_rows(f, first, top, ROWS_AT_ONCE, PANEL); /* A22 <- A22 - L21 A12 */
        if (top < f.n)
            update_rows(f, first, top, 1, PANEL);
    }
}

/* What the steps so far have left for the later columns. */
typedef struct past_steps {
    mask chosen[LARGEST_UNROLLED][LARGEST_UNROLLED]; /* [k][i]: step k took its pivot from row i */
    pack l[LARGEST_UNROLLED][LARGEST_UNROLLED];      /* [k][i]: its multiplier for row i */
} past_steps;

INLINE void exchange_in_column(pack *x, int64_t n, const mask *chosen, int64_t k)
{
    const pack top = x[k];

    UNROLLED
    for (int64_t i = k + 1; i < n; i++) {
        x[k] = either_pack(chosen[i], x[i], x[k]);
        x[i] = either_pack(chosen[i], top, x[i]);
    }
}

/* Step j on its own column `x`. */
INLINE void take_step(factors f, past_steps *past, pack *x, int64_t j, bool pivoting)
{
    const reals row = pivoting ? pivot_rows(x, 1, j, f.n) : all_lanes((real)j);

    UNROLLED
    for (int64_t i = j + 1; i < f.n; i++)
        past->chosen[j][i] = (mask)(row == (real)i);
    exchange_in_column(x, f.n, past->chosen[j], j);
    f.diagonal[j] = divisor_of(x[j]);
    UNROLLED
    for (int64_t i = j + 1; i < f.n; i++)
        past->l[j][i] = divided(x[i], f.diagonal[j]);
}

/* Applies the first `steps` steps to x. All n of them give L^-1 P x. */
INLINE void repeat_steps(const past_steps *past, int64_t n, int64_t steps, pack *x)
{
    UNROLLED
    for (int64_t k = 0; k < steps; k++) {
        exchange_in_column(x, n, past->chosen[k], k);
        UNROLLED
        for (int64_t i = k + 1; i < n; i++)
            x[i] = minus_product(x[i], past->l[k][i], x[k]);
    }
}

/* x <- P^T L^-T x */
INLINE void repeat_steps_transposed(const past_steps *past, int64_t n, pack *x)
{
    UNROLLED
    for (int64_t k = n - 1; k >= 0; k--) {
        UNROLLED
        for (int64_t i = k + 1; i < n; i++)
            x[k] = minus_product(x[k], past->l[k][i], x[i]);
        exchange_in_column(x, n, past->chosen[k], k);
    }
}

/* x <- column j after the first j steps. */
INLINE void catch_up(factors f, const past_steps *past, pack *x, int64_t j)
{
    UNROLLED
    for (int64_t i = 0; i < f.n; i++)
        x[i] = *entry(f, i, j);
    repeat_steps(past, f.n, j, x);
}

/* Elimination for a constant n, with b riding along. It looks left: a column stays in registers
 * through all the earlier steps, which also fill the wait for the last pivot's reciprocal. U goes
 * to `f`, and L to `past`. */
INLINE void eliminate_unrolled(factors f, past_steps *past, bool pivoting)
{
    pack x[LARGEST_UNROLLED];

    UNROLLED
    for (int64_t j = 0; j < f.n; j++) {
        prefetch_share(f, j);
        catch_up(f, past, x, j);
        take_step(f, past, x, j, pivoting);
        UNROLLED
        for (int64_t i = 0; i <= j; i++)
            *entry(f, i, j) = x[i];
    }
    catch_up(f, past, x, f.n);
    UNROLLED
    for (int64_t i = 0; i < f.n; i++)
        *entry(f, i, f.n) = x[i];
}

/* Right-hand sides: n rows of `cols` entries, no more than a panel's. */
typedef struct rhs_panel {
    pack *x;
    int64_t pitch;
    int cols;
} rhs_panel;

/* X <- L^-1 P X */
INLINE void substitute_forward(factors f, rhs_panel s, bool pivoting)
{
    for (int64_t k = 0; pivoting && k < f.n; k++)
        exchange_by_lanes(s.x, s.pitch, s.cols, k, f.pivots[k]);
    for (int64_t i = 1; i < f.n; i++) {
        pack sums[PANEL];

        for (int j = 0; j < s.cols; j++)
            sums[j] = s.x[i * s.pitch + j];
        for (int64_t k = 0; k < i; k++)
            for (int j = 0; j < s.cols; j++)
                sums[j] = minus_product(sums[j], *entry(f, i, k), s.x[k * s.pitch + j]);
        for (int j = 0; j < s.cols; j++)
            s.x[i * s.pitch + j] = sums[j];
    }
}

/* X <- U^-1 X */
INLINE void substitute_backward(factors f, rhs_panel s)
{
    for (int64_t i = f.n - 1; i >= 0; i--) {
        pack sums[PANEL];

        for (int j = 0; j < s.cols; j++)
            sums[j] = s.x[i * s.pitch + j];
        for (int64_t k = f.n - 1; k > i; k--)
            for (int j = 0; j < s.cols; j++)
                sums[j] = minus_product(sums[j], *entry(f, i, k), s.x[k * s.pitch + j]);
        for (int j = 0; j < s.cols; j++)
            s.x[i * s.pitch + j] = divided(sums[j], f.diagonal[i]);
    }
}

/* X(i) <- X(i) - the sum of F(k, i) X(k) over the rows k of the factors in `range`. */
INLINE void subtract_column(factors f, rhs_panel s, int64_t i, span range)
{
    pack sums[PANEL];

    for (int j = 0; j < s.cols; j++)
        sums[j] = s.x[i * s.pitch + j];
    for (int64_t k = range.begin; k < range.end; k++)
        for (int j = 0; j < s.cols; j++)
            sums[j] = minus_product(sums[j], *entry(f, k, i), s.x[k * s.pitch + j]);
    for (int j = 0; j < s.cols; j++)
        s.x[i * s.pitch + j] = sums[j];
}

/* X <- U^-T X */
INLINE void substitute_upper_transposed(factors f, rhs_panel s)
{
    for (int64_t i = 0; i < f.n; i++) {
        subtract_column(f, s, i, between(0, i));
        for (int j = 0; j < s.cols; j++)
            s.x[i * s.pitch + j] = divided(s.x[i * s.pitch + j], f.diagonal[i]);
    }
}

/* X <- P^T L^-T U^-T X */
INLINE void substitute_transposed(factors f, rhs_panel s, bool pivoting)
{
    substitute_upper_transposed(f, s);
    for (int64_t i = f.n - 2; i >= 0; i--)
        subtract_column(f, s, i, between(i + 1, f.n));
    for (int64_t k = f.n - 1; pivoting && k >= 0; k--)
        exchange_by_lanes(s.x, s.pitch, s.cols, k, f.pivots[k]);
}

#endif
