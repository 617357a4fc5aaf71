#include "support/reference.h"

#include "support/matrices.h"
#include "support/rig.h"

#include <cblas.h>
#include <inttypes.h>
#include <lapacke.h>

static int getrf(view a, int *pivots)
{
    const int m = (int)a.rows;
    const int n = (int)a.cols;

    switch (a.type) {
    case STRIA_FLOAT:
        return LAPACKE_sgetrf_work(LAPACK_COL_MAJOR, m, n, a.data, m, pivots);
    case STRIA_DOUBLE:
        return LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, m, n, a.data, m, pivots);
    case STRIA_COMPLEX_FLOAT:
        return LAPACKE_cgetrf_work(LAPACK_COL_MAJOR, m, n, a.data, m, pivots);
    default:
        return LAPACKE_zgetrf_work(LAPACK_COL_MAJOR, m, n, a.data, m, pivots);
    }
}

factored lapack_factor(view a)
{
    const int64_t steps = least(a.rows, a.cols);
    int *pivots = case_memory(steps * (int64_t)sizeof *pivots);
    factored result = {.lu = duplicate(a), .pivots = zeros(STRIA_INT64, steps, 1)};

    if (steps > 0)
        result.zero_pivot = getrf(result.lu, pivots);
    for (int64_t k = 0; k < steps; k++)
        put(result.pivots, k, 0, pivots[k]);
    return result;
}

double largest_entry(view a)
{
    double largest = 0;

    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++)
            largest = worse(largest, modulus(get(a, i, j)));
    return largest;
}

double norm_one(view a)
{
    double largest = 0;

    for (int64_t j = 0; j < a.cols; j++) {
        double sum = 0;
        for (int64_t i = 0; i < a.rows; i++)
            sum += modulus(get(a, i, j));
        largest = worse(largest, sum);
    }
    return largest;
}

view operated(view a, stria_operation operation)
{
    if (operation == STRIA_PLAIN)
        return a;
    return operation == STRIA_TRANSPOSE ? transposed(a) : conjugated(transposed(a));
}

/* C <- C + factor A B, for packed matrices in double precision. */
static void add_product(double factor, view a, view b, view c)
{
    const int m = (int)c.rows;
    const int n = (int)c.cols;
    const int k = (int)a.cols;
    const scalar alpha = factor;
    const scalar one = 1;

    if (is_empty(a) || is_empty(c))
        return;
    if (is_complex(c.type))
        cblas_zgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, &alpha, a.data, m, b.data,
                    k, &one, c.data, m);
    else
        cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, m, n, k, factor, a.data, m, b.data,
                    k, 1, c.data, m);
}

static view widened(view a)
{
    return converted(a, wide_type(a.type));
}

view product(view a, view b)
{
    const view c = zeros(wide_type(a.type), a.rows, b.cols);

    add_product(1, widened(a), widened(b), c);
    return c;
}

view residual(view a, view x, view b)
{
    const view r = widened(b);

    add_product(-1, widened(a), widened(x), r);
    return r;
}

void exchange_rows(view a, int64_t i, int64_t k)
{
    for (int64_t j = 0; j < a.cols; j++) {
        const scalar held = get(a, i, j);

        put(a, i, j, get(a, k, j));
        put(a, k, j, held);
    }
}

bool expect_pivots_in_range(view pivots, int64_t rows)
{
    for (int64_t k = 0; k < pivots.rows; k++) {
        const int64_t row = integer_at(pivots, k);

        if (row <= k || row > rows)
            return expect(false, "pivots[%" PRId64 "] = %" PRId64 " is out of range", k, row);
    }
    return true;
}

void expect_zero_pivot(factored got, int64_t wanted)
{
    expect(got.zero_pivot == wanted, "zero_pivot is %" PRId64 ", not %" PRId64, got.zero_pivot,
           wanted);
}

/* Says where a residual is large, which tells a faulty step from a faulty block of rows. */
static void locate_errors(view errors, double limit)
{
    span down = {errors.rows, 0};
    span across = {errors.cols, 0};

    for (int64_t j = 0; j < errors.cols; j++)
        for (int64_t i = 0; i < errors.rows; i++)
            if (!(modulus(get(errors, i, j)) < limit)) {
                down = (span){least(down.begin, i), greatest(down.end, i + 1)};
                across = (span){least(across.begin, j), j + 1};
            }
    print_error("     large in rows [%" PRId64 ", %" PRId64 ") and columns [%" PRId64 ", %" PRId64
                ")\n",
                down.begin, down.end, across.begin, across.end);
}

bool expect_factors_of(view a, factored got)
{
    const span steps = between(0, got.pivots.rows);

    if (!expect_pivots_in_range(got.pivots, a.rows))
        return false;

    const view l = widened(columns(got.lu, steps));
    const view u = widened(rows(got.lu, steps));
    const view errors = widened(a);
    for (int64_t k = 0; k < steps.end; k++) {
        exchange_rows(errors, k, integer_at(got.pivots, k) - 1);
        put(l, k, k, 1);
        for (int64_t i = 0; i < k; i++) {
            put(l, i, k, 0);
            put(u, k, i, 0);
        }
    }
    add_product(-1, l, u, errors);

    const double error = norm_one(errors);
    const double unit = (double)a.cols * roundoff(a.type);
    if (error == 0 ||
        expect_below("|PA - LU|, scaled,", error / norm_one(a) / unit, RESIDUAL_LIMIT))
        return true;
    locate_errors(errors, RESIDUAL_LIMIT * unit * largest_entry(a));
    return false;
}

void expect_bounded_multipliers(view lu)
{
    /* Ranking by |re| + |im| lets a complex multiplier reach sqrt 2. */
    const double limit = (is_complex(lu.type) ? 2 : 1) * (1 + 32 * roundoff(lu.type));

    for (int64_t j = 0; j < lu.cols; j++)
        for (int64_t i = j + 1; i < lu.rows; i++) {
            const scalar l = get(lu, i, j);

            if (!(creal(l) * creal(l) + cimag(l) * cimag(l) < limit)) {
                expect(false, "|L(%" PRId64 ", %" PRId64 ")| is %g", i, j, modulus(l));
                return;
            }
        }
}

static double rank_of(scalar z)
{
    return fabs(creal(z)) + fabs(cimag(z));
}

void expect_lapack_pivots(factored got, factored wanted)
{
    int64_t k = 0;

    while (k < got.pivots.rows && integer_at(got.pivots, k) == integer_at(wanted.pivots, k))
        k++;
    if (k == got.pivots.rows)
        return;

    const double ours = rank_of(get(got.lu, k, k));
    const double theirs = rank_of(get(wanted.lu, k, k));
    const double noise = RESIDUAL_LIMIT * (double)k * roundoff(got.lu.type) *
                         largest_entry(rows(wanted.lu, between(0, k + 1)));
    expect(fabs(ours - theirs) < noise,
           "pivots[%" PRId64 "] is %" PRId64 " (size %.9g), but LAPACK's is %" PRId64 " (%.9g)", k,
           integer_at(got.pivots, k), ours, integer_at(wanted.pivots, k), theirs);
}

void expect_solution_of(view a, view x, view b)
{
    const view r = residual(a, x, b);
    const double norm = norm_one(a);
    const double limit = RESIDUAL_LIMIT * fmax(1, (double)a.rows / 100);

    for (int64_t j = 0; j < b.cols; j++) {
        const double error = norm_one(column(r, j));
        const double scaled =
            error == 0 ? 0 : error / norm / norm_one(column(x, j)) / roundoff(a.type);

        if (!(scaled < limit)) {
            expect(false, "|b - Ax|, scaled, is %.4g in column %" PRId64, scaled, j);
            return;
        }
    }
}
