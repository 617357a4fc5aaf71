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

/* P A = L U by rows. Row i of the factors comes from row order[i] of A. */
typedef struct extended_lu {
    extended *entries;
    int64_t *order;
    int64_t n;
    bool is_real; /* and so are the right-hand sides */
} extended_lu;

static extended *at(extended_lu f, int64_t i, int64_t j)
{
    return f.entries + i * f.n + j;
}

/* Storing a long double is slow, so all the work is in these sums, which stay in registers. */
static extended dot(extended_lu f, const extended *x, const extended *y, int64_t y_stride,
                    int64_t count)
{
    long double real_sum = 0;
    extended sum = 0;

    for (int64_t k = 0; f.is_real && k < count; k++)
        real_sum += creall(x[k]) * creall(y[k * y_stride]);
    for (int64_t k = 0; !f.is_real && k < count; k++)
        sum += x[k] * y[k * y_stride];
    return sum + real_sum;
}

/* Row i of A, scaled by the power of two that it returns, so that pivots compare like with like. */
static long double load_row(view a, int64_t i, extended *row)
{
    const long double scale = ldexpl(1, -ilogb(largest_entry(rows(a, between(i, i + 1)))));

    for (int64_t j = 0; j < a.cols; j++)
        row[j] = scale * get(a, i, j);
    return scale;
}

static void exchange(extended_lu f, int64_t i, int64_t k)
{
    const int64_t origin = f.order[i];

    f.order[i] = f.order[k];
    f.order[k] = origin;
    for (int64_t j = 0; j < f.n; j++) {
        const extended held = *at(f, i, j);

        *at(f, i, j) = *at(f, k, j);
        *at(f, k, j) = held;
    }
}

/* Column k of L and row k of U by Doolittle's method, with partial pivoting. */
static void factor_step(extended_lu f, int64_t k)
{
    int64_t best = k;

    for (int64_t i = k; i < f.n; i++) {
        *at(f, i, k) -= dot(f, at(f, i, 0), at(f, 0, k), f.n, k);
        best = size_of(*at(f, i, k)) > size_of(*at(f, best, k)) ? i : best;
    }
    exchange(f, best, k);
    for (int64_t j = k + 1; j < f.n; j++) {
        *at(f, k, j) -= dot(f, at(f, k, 0), at(f, 0, j), f.n, k);
        *at(f, j, k) /= *at(f, k, k);
    }
}

static void substitute(extended_lu f, extended *x)
{
    for (int64_t i = 0; i < f.n; i++)
        x[i] -= dot(f, at(f, i, 0), x, 1, i);
    for (int64_t i = f.n - 1; i >= 0; i--)
        x[i] = (x[i] - dot(f, at(f, i, i + 1), x + i + 1, 1, f.n - i - 1)) / *at(f, i, i);
}

/* X <- X + A^-1 (B - A X). X and the workspace `r` are by columns. */
static void refine(extended_lu f, view a, view b, extended *x, extended *r)
{
    extended *row = case_memory(f.n * (int64_t)sizeof *row);

    for (int64_t i = 0; i < f.n; i++) {
        const long double scale = load_row(a, f.order[i], row);

        for (int64_t j = 0; j < b.cols; j++)
            r[i + j * f.n] = scale * get(b, f.order[i], j) - dot(f, row, x + j * f.n, 1, f.n);
    }
    for (int64_t j = 0; j < b.cols; j++)
        substitute(f, r + j * f.n);
    for (int64_t k = 0; k < f.n * b.cols; k++)
        x[k] += r[k];
}

/* The second pass is a step of refinement, which a badly scaled solution needs. */
view exact_solution(view a, view b)
{
    const int64_t n = a.rows;
    const int64_t bytes = n * b.cols * (int64_t)sizeof(extended);
    const extended_lu f = {case_memory(n * n * (int64_t)sizeof(extended)),
                           case_memory(n * (int64_t)sizeof(int64_t)), n,
                           !is_complex(a.type) && !is_complex(b.type)};
    extended *x = memset(case_memory(bytes), 0, (size_t)bytes);
    extended *r = case_memory(bytes);
    const view rounded = zeros(wide_type(a.type), n, b.cols);

    for (int64_t i = 0; i < n; i++) {
        f.order[i] = i;
        load_row(a, i, at(f, i, 0));
    }
    for (int64_t k = 0; k < n; k++)
        factor_step(f, k);
    for (int pass = 0; pass < 2; pass++)
        refine(f, a, b, x, r);
    for (int64_t j = 0; j < b.cols; j++)
        for (int64_t i = 0; i < n; i++)
            put(rounded, i, j, (scalar)x[i + j * n]);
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
