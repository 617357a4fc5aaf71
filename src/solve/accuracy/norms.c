#include "solve/accuracy/norms.h"

#include <complex.h>
#include <inttypes.h>

/* Results for column norms: the largest in column `first` of the mirror, and the sums beside it. */
static norm_request request_into(mirror results, int64_t first, view weights)
{
    return (norm_request){.weights = weights,
                          .largest = column(results.shared, first),
                          .sum = column(results.shared, first + 1)};
}

static norms_by_column norms_in(const scaled_system *s, mirror results, int64_t first)
{
    if (failed(s->q))
        return (norms_by_column){0};
    return (norms_by_column){host_column(results, first), host_column(results, first + 1)};
}

norms_by_column measure_columns(scaled_system *s, view a, view weights)
{
    const mirror results = work_mirror(s->q, s->memory, FOR_NORMS, STRIA_DOUBLE, a.cols, 2);

    column_norms(s->q, a, request_into(results, 0, weights));
    fetch_mirror(s->q, results);
    return norms_in(s, results, 0);
}

norms_by_column measure_matrix(scaled_system *s, bool transpose, view weights)
{
    const mirror results = work_mirror(s->q, s->memory, FOR_NORMS, STRIA_DOUBLE, s->a.rows, 2);

    s->matrix.ops->column_norms(s->matrix.owner, s->q, transpose,
                                request_into(results, 0, weights));
    fetch_mirror(s->q, results);
    return norms_in(s, results, 0);
}

double largest_of(const double *values, int64_t count)
{
    double largest = 0;

    if (!values)
        return NAN;
    for (int64_t i = 0; i < count; i++)
        if (!(values[i] <= largest)) /* seldom, so the loop does not wait for `largest` */
            largest = worse(largest, values[i]);
    return largest;
}

long double largest_product(const double *values, const double *factors, int64_t count)
{
    long double largest = 0;

    if (!values || !factors)
        return largest_of(values, count);
    for (int64_t i = 0; i < count && !isnan(largest); i++) {
        const long double product = (long double)values[i] * factors[i];

        largest = product <= largest ? largest : product;
    }
    return largest;
}

double complex *fetch_vector(scaled_system *s, view x)
{
    const mirror wide = work_mirror(s->q, s->memory, FOR_VECTOR, STRIA_COMPLEX_DOUBLE, x.rows, 1);

    copy(s->q, x, wide.shared);
    return fetch_mirror(s->q, wide) ? wide.host.data : NULL;
}

/* `count` if there is none. */
static int64_t first_non_finite(const double *values, int64_t count)
{
    int64_t j = values ? 0 : count;

    while (j < count && isfinite(values[j]))
        j++;
    return j;
}

/* `line` is column j of the named matrix, or of its transpose. */
static void fail_in_line(scaled_system *s, const char *name, view line, int64_t j,
                         bool of_transpose)
{
    const double complex *entries = fetch_vector(s, line);
    int64_t i = 0;

    if (!entries)
        return;
    while (i + 1 < line.rows && isfinite(cabs(entries[i])))
        i++;

    const double re = creal(entries[i]);
    const double im = cimag(entries[i]);
    const char *what = isinf(re) || isinf(im) ? "Inf" : "a number whose modulus overflows";
    backend_fail(s->q.backend, STRIA_NON_FINITE, "%s has %s at row %" PRId64 ", column %" PRId64,
                 name, isnan(re) || isnan(im) ? "NaN" : what, (of_transpose ? j : i) + 1,
                 (of_transpose ? i : j) + 1);
}

void check_finite_columns(scaled_system *s, view b, const double *largest, int64_t first)
{
    const int64_t j = first_non_finite(largest, b.cols);

    if (j < b.cols)
        fail_in_line(s, "b", column(b, j), first + j, false);
}

row_and_column_norms measure_whole_matrix(scaled_system *s, structure_request scan)
{
    const matrix_operator a = s->matrix;
    const int64_t n = s->a.rows;
    const mirror results = work_mirror(s->q, s->memory, FOR_NORMS, STRIA_DOUBLE, n, 4);

    a.ops->measure(a.owner, s->q, request_into(results, 0, no_view()),
                   request_into(results, 2, no_view()), scan);
    fetch_mirror(s->q, results);

    const int64_t j = first_non_finite(norms_in(s, results, 0).largest, n);
    if (j < n) {
        const view line = work_matrix(s->q, s->memory, FOR_Y, s->a.type, n, 1);

        a.ops->copy_columns(a.owner, s->q, between(j, j + 1), line, (copy_mode){0});
        fail_in_line(s, s->name, line, j, s->flipped);
    }
    return (row_and_column_norms){norms_in(s, results, 0), norms_in(s, results, 2)};
}
