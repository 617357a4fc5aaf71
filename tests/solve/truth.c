#include "solve/truth.h"

#include "support/support.h"

#include <lapacke.h>

typedef long double complex extended;

static long double size_of(extended z)
{
    return cimagl(z) == 0 ? fabsl(creall(z)) : cabsl(z);
}

/* The largest row sum of moduli, which may exceed the range of a double. */
static long double norm_infinity(view a)
{
    long double largest = 0;

    for (int64_t i = 0; i < a.rows; i++) {
        long double sum = 0;
        for (int64_t j = 0; j < a.cols; j++)
            sum += modulus(get(a, i, j));
        largest = fmaxl(largest, sum);
    }
    return largest;
}

double true_backward_error(view a, view x, view b)
{
    const long double norm = norm_infinity(a);
    extended *r = case_memory(a.rows * (int64_t)sizeof *r);
    double worst = 0;

    for (int64_t k = 0; k < b.cols; k++) {
        const long double scale = norm * largest_entry(column(x, k)) + largest_entry(column(b, k));

        for (int64_t i = 0; i < a.rows; i++)
            r[i] = get(b, i, k);
        for (int64_t j = 0; j < a.cols; j++)
            for (int64_t i = 0; i < a.rows; i++)
                if (get(a, i, j) != 0)
                    r[i] -= (extended)get(a, i, j) * get(x, j, k);
        for (int64_t i = 0; i < a.rows; i++)
            worst = worse(worst, r[i] == 0 ? 0 : (double)(size_of(r[i]) / scale));
    }
    return worst;
}

/* [A | B] by rows. */
typedef struct tableau {
    extended *entries;
    int64_t n, width;
} tableau;

static extended *row_of(tableau t, int64_t i)
{
    return t.entries + i * t.width;
}

/* [A | B - A X] for X stored by rows. Each row is scaled by a power of two, so that pivots compare
 * like with like. */
static void fill_tableau(tableau t, view a, view b, const extended *x)
{
    for (int64_t i = 0; i < t.n; i++) {
        const long double scale = ldexpl(1, -ilogb(largest_entry(rows(a, between(i, i + 1)))));
        extended *row = row_of(t, i);

        for (int64_t j = 0; j < t.width; j++)
            row[j] = scale * (j < t.n ? get(a, i, j) : get(b, i, j - t.n));
        for (int64_t k = 0; k < t.n; k++)
            for (int64_t j = 0; j < b.cols; j++)
                row[t.n + j] -= row[k] * x[k * b.cols + j];
    }
}

/* One step of elimination with partial pivoting. */
static void eliminate_column(tableau t, int64_t k)
{
    extended *top = row_of(t, k);
    extended *best = top;

    for (int64_t i = k + 1; i < t.n; i++)
        if (size_of(row_of(t, i)[k]) > size_of(best[k]))
            best = row_of(t, i);
    for (int64_t j = k; j < t.width; j++) {
        const extended held = top[j];
        top[j] = best[j];
        best[j] = held;
    }
    for (int64_t i = k + 1; i < t.n; i++) {
        extended *row = row_of(t, i);
        const extended multiplier = row[k] / top[k];

        for (int64_t j = k + 1; j < t.width; j++)
            row[j] -= multiplier * top[j];
    }
}

/* Solves the tableau's system and adds the solution to X. */
static void add_solution(tableau t, extended *x)
{
    for (int64_t k = 0; k < t.n; k++)
        eliminate_column(t, k);
    for (int64_t j = t.n; j < t.width; j++)
        for (int64_t i = t.n - 1; i >= 0; i--) {
            extended *row = row_of(t, i);

            for (int64_t k = i + 1; k < t.n; k++)
                row[j] -= row[k] * row_of(t, k)[j];
            row[j] /= row[i];
            x[i * (t.width - t.n) + j - t.n] += row[j];
        }
}

/* The second pass is a step of refinement, which a badly scaled solution needs. */
view exact_solution(view a, view b)
{
    const int64_t width = a.cols + b.cols;
    const tableau t = {case_memory(a.rows * width * (int64_t)sizeof(extended)), a.rows, width};
    extended *x = case_memory(b.rows * b.cols * (int64_t)sizeof *x);
    const view rounded = zeros(wide_type(a.type), b.rows, b.cols);

    memset(x, 0, (size_t)(b.rows * b.cols) * sizeof *x);
    for (int pass = 0; pass < 2; pass++) {
        fill_tableau(t, a, b, x);
        add_solution(t, x);
    }
    for (int64_t j = 0; j < b.cols; j++)
        for (int64_t i = 0; i < b.rows; i++)
            put(rounded, i, j, (scalar)x[i * b.cols + j]);
    return rounded;
}

double true_forward_error(view x, view exact)
{
    double worst = 0;

    for (int64_t j = 0; j < x.cols; j++) {
        const double norm = largest_entry(column(x, j));

        for (int64_t i = 0; i < x.rows; i++) {
            const double error = modulus(get(x, i, j) - get(exact, i, j));
            worst = worse(worst, error == 0 ? 0 : error / norm);
        }
    }
    return worst;
}

lapack_figures figures_of(view a)
{
    const factored f = lapack_factor(converted(a, wide_type(a.type)));
    const int n = (int)a.rows;
    lapack_figures figures = {.det_sign = 1};

    if (is_complex(a.type))
        LAPACKE_zgecon(LAPACK_COL_MAJOR, '1', n, f.lu.data, n, norm_one(a), &figures.rcond);
    else
        LAPACKE_dgecon(LAPACK_COL_MAJOR, '1', n, f.lu.data, n, norm_one(a), &figures.rcond);
    for (int64_t k = 0; k < n; k++) {
        const scalar u = get(f.lu, k, k);
        const view above = block(f.lu, between(0, k + 1), between(k, k + 1));

        figures.det_sign *= (integer_at(f.pivots, k) == k + 1 ? u : -u) / modulus(u);
        figures.log_abs_det += log(modulus(u));
        figures.pivot_growth = fmax(figures.pivot_growth, largest_entry(above));
    }
    figures.pivot_growth /= largest_entry(a);
    return figures;
}
