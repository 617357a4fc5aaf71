#include "solve/measure.h"

#include "backend/queue.h"

#include <complex.h>
#include <inttypes.h>

static column_figures measure(linear_system *s, view a, norm_request request)
{
    const mirror results = mirror_for(s->q, &s->memory, MIRROR_NORMS, STRIA_DOUBLE, a.cols, 2);

    request.largest = column(results.shared, 0);
    request.sum = column(results.shared, 1);
    column_norms(s->q, a, request);
    if (!fetch_mirror(s->q, results))
        return (column_figures){0};
    return (column_figures){host_column(results, 0), host_column(results, 1)};
}

column_figures measure_columns(linear_system *s, view a, view weights)
{
    return measure(s, a, (norm_request){.weights = weights});
}

double largest_of(const double *figures, int64_t count)
{
    double largest = figures ? 0 : NAN;

    for (int64_t i = 0; figures && i < count; i++)
        largest = worse(largest, figures[i]);
    return largest;
}

double largest_modulus(linear_system *s, view a, bool upper_only)
{
    return largest_of(measure(s, a, (norm_request){.upper_only = upper_only}).largest, a.cols);
}

double complex *fetch_vector(linear_system *s, view x)
{
    const mirror wide =
        mirror_for(s->q, &s->memory, MIRROR_VECTOR, STRIA_COMPLEX_DOUBLE, x.rows, 1);

    copy(s->q, x, wide.shared);
    return fetch_mirror(s->q, wide) ? wide.host.data : NULL;
}

static void fail_at_first_non_finite(linear_system *s, const char *name, view a, int64_t j)
{
    const double complex *entries = fetch_vector(s, column(a, j));
    int64_t i = 0;

    if (!entries)
        return;
    while (i + 1 < a.rows && isfinite(cabs(entries[i])))
        i++;

    const double re = creal(entries[i]);
    const double im = cimag(entries[i]);
    const char *what = isinf(re) || isinf(im) ? "Inf" : "a number whose modulus overflows";
    backend_fail(s->q.backend, STRIA_NON_FINITE, "%s has %s at row %" PRId64 ", column %" PRId64,
                 name, isnan(re) || isnan(im) ? "NaN" : what, i + 1, j + 1);
}

column_figures measure_finite(linear_system *s, const char *name, view a)
{
    const column_figures figures = measure_columns(s, a, no_view());

    for (int64_t j = 0; figures.largest && j < a.cols; j++) {
        if (!isfinite(figures.largest[j])) {
            fail_at_first_non_finite(s, name, a, j);
            return (column_figures){0};
        }
    }
    return figures;
}
