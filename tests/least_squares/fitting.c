#include "least_squares/fitting.h"

#include <lapacke.h>
#include <stdio.h>

typedef long double complex extended;

fit fit_with(view a, view b, stria_lstsq_options options)
{
    const array a_array = make_array("a", a, random_layout());
    const array b_array = make_array("b", b, random_layout());
    const array x = make_array("x", zeros(a.type, a.cols, b.cols), random_layout());
    fit f = {.report.size = sizeof f.report};

    options.size = sizeof options;
    f.status = stria_lstsq(rig.context, a_array.given, b_array.given, x.given, &options, &f.report);
    (void)snprintf(f.message, sizeof f.message, "%s", stria_message(rig.context));
    f.x = read_back(&x);
    expect_holds(&a_array, a);
    expect_holds(&b_array, b);
    return f;
}

fit fit_by(view a, view b, stria_lstsq_method method)
{
    return fit_with(a, b, (stria_lstsq_options){.method = method});
}

double two_norm(view column)
{
    double norm = 0;

    for (int64_t i = 0; i < column.rows; i++)
        norm = hypot(norm, modulus(get(column, i, 0)));
    return norm;
}

double relative_error(view x, view wanted)
{
    double worst = 0;

    for (int64_t j = 0; j < x.cols; j++) {
        double error = 0;

        for (int64_t i = 0; i < x.rows; i++)
            error = hypot(error, modulus(get(x, i, j) - get(wanted, i, j)));
        worst = worse(worst, error == 0 ? 0 : error / two_norm(column(wanted, j)));
    }
    return worst;
}

view svd_answer(view a, view b, double tolerance, double *values)
{
    const int longer = (int)greatest(a.rows, a.cols);
    const view lost = converted(a, STRIA_COMPLEX_DOUBLE);
    const view x = zeros(STRIA_COMPLEX_DOUBLE, longer, b.cols);
    const double scale = values || largest_entry(a) == 0 ? 1 : ldexp(1, -ilogb(largest_entry(a)));
    int rank = 0;

    assign(rows(x, between(0, b.rows)), b);
    scale_by(lost, scale); /* LAPACK loses digits near underflow */
    scale_by(x, scale);
    assert_int_equal(LAPACKE_zgelss(LAPACK_COL_MAJOR, (int)a.rows, (int)a.cols, (int)b.cols,
                                    lost.data, (int)a.rows, x.data, longer,
                                    values ? values : zeros(STRIA_DOUBLE, longer, 1).data,
                                    tolerance, &rank),
                     0);
    return rows(x, between(0, a.cols));
}

/* Takes from `v` its parts along the first `count` columns of Q, twice, and adds them to `parts`.
 */
static void orthogonalize(const extended *q, int64_t height, int64_t count, extended *v,
                          extended *parts)
{
    for (int64_t c = 0; c < 2 * count; c++) {
        const extended *along = q + c % count * height;
        extended part = 0;

        for (int64_t i = 0; i < height; i++)
            part += conjl(along[i]) * v[i];
        for (int64_t i = 0; i < height; i++)
            v[i] -= part * along[i];
        parts[c % count] += part;
    }
}

static extended *extended_zeros(int64_t count)
{
    const int64_t bytes = count * (int64_t)sizeof(extended);

    return memset(case_memory(bytes), 0, (size_t)bytes);
}

/* M = Q R by Gram-Schmidt. */
typedef struct extended_qr {
    int64_t p, n;
    extended *q, *r;
} extended_qr;

static extended_qr gram_schmidt(view m)
{
    const extended_qr f = {m.rows, m.cols, extended_zeros(m.rows * m.cols),
                           extended_zeros(m.cols * m.cols)};

    for (int64_t j = 0; j < f.n; j++) {
        extended *v = f.q + j * f.p;
        long double norm = 0;

        for (int64_t i = 0; i < f.p; i++)
            v[i] = get(m, i, j);
        orthogonalize(f.q, f.p, j, v, f.r + j * f.n);
        for (int64_t i = 0; i < f.p; i++)
            norm = hypotl(norm, cabsl(v[i]));
        for (int64_t i = 0; i < f.p; i++)
            v[i] /= norm;
        f.r[j * f.n + j] = norm;
    }
    return f;
}

/* x = R^-1 Q^H b */
static void solve_tall(extended_qr f, view b, view x)
{
    extended *v = extended_zeros(f.p);
    extended *y = extended_zeros(f.n);

    for (int64_t i = 0; i < f.p; i++)
        v[i] = get(b, i, 0);
    orthogonalize(f.q, f.p, f.n, v, y);
    for (int64_t j = f.n - 1; j >= 0; j--) {
        y[j] /= f.r[j * f.n + j];
        for (int64_t i = 0; i < j; i++)
            y[i] -= f.r[j * f.n + i] * y[j];
        put(x, j, 0, (scalar)y[j]);
    }
}

/* x = Q R^-H b */
static void solve_wide(extended_qr f, view b, view x)
{
    extended *v = extended_zeros(f.p);
    extended *y = extended_zeros(f.n);

    for (int64_t j = 0; j < f.n; j++) {
        y[j] = get(b, j, 0);
        for (int64_t i = 0; i < j; i++)
            y[j] -= conjl(f.r[j * f.n + i]) * y[i];
        y[j] /= f.r[j * f.n + j];
        for (int64_t i = 0; i < f.p; i++)
            v[i] += f.q[j * f.p + i] * y[j];
    }
    for (int64_t i = 0; i < f.p; i++)
        put(x, i, 0, (scalar)v[i]);
}

view exact_answer(view a, view b)
{
    const bool wide = a.rows < a.cols;
    const extended_qr f = gram_schmidt(wide ? operated(a, STRIA_CONJUGATE_TRANSPOSE) : a);
    const view x = zeros(STRIA_COMPLEX_DOUBLE, a.cols, b.cols);

    for (int64_t j = 0; j < b.cols; j++)
        (wide ? solve_wide : solve_tall)(f, column(b, j), column(x, j));
    return x;
}
