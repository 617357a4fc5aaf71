/* The pivot growth, and  det A = det P  det U / (det R  det C)  as a sign and a logarithm. */
#include "backend/queue.h"
#include "solve/measure.h"

#include <complex.h>

/* For U above the diagonal block and for U within it. */
enum { ABOVE_LARGEST, ABOVE_SUM, WITHIN_LARGEST, WITHIN_SUM, NORM_COLUMNS };

static mirror upper_norms(linear_system *s)
{
    return mirror_for(s->q, &s->memory, MIRROR_UPPER_NORMS, STRIA_DOUBLE, s->a.rows, NORM_COLUMNS);
}

static mirror pivot_values(linear_system *s)
{
    return mirror_for(s->q, &s->memory, MIRROR_DIAGONAL, STRIA_COMPLEX_DOUBLE, s->a.rows, 1);
}

static mirror mirror_rows(mirror m, span range)
{
    return (mirror){rows(m.shared, range), rows(m.host, range)};
}

void start_factor_figures(linear_system *s)
{
    stria_report *report = &s->report;

    set_zero(s->q, upper_norms(s).shared);
    pivot_values(s);
    report->zero_pivot = 0;
    report->pivot_growth = report->log_abs_det = report->det_sign[1] = 0;
    report->det_sign[0] = 1;
}

void inspect_factors(linear_system *s, view whole, span range)
{
    const view norms = rows(upper_norms(s).shared, range);
    const view within = rows(whole, range);

    column_norms(
        s->q, rows(whole, between(0, range.begin)),
        (norm_request){.largest = column(norms, ABOVE_LARGEST), .sum = column(norms, ABOVE_SUM)});
    column_norms(s->q, within,
                 (norm_request){.upper_only = true,
                                .largest = column(norms, WITHIN_LARGEST),
                                .sum = column(norms, WITHIN_SUM)});
    copy(s->q, diagonal(within), rows(pivot_values(s).shared, range));
}

static void add_growth(linear_system *s, mirror norms)
{
    const int64_t count = norms.host.rows;
    const double largest = worse(largest_of(host_column(norms, ABOVE_LARGEST), count),
                                 largest_of(host_column(norms, WITHIN_LARGEST), count));
    const long double of_matrix = s->scaled_norms.largest;

    s->report.pivot_growth =
        worse(s->report.pivot_growth, of_matrix > 0 ? (double)(largest / of_matrix) : 1);
}

static void add_determinant(linear_system *s, const double complex *u, span range)
{
    stria_report *report = &s->report;
    const int64_t *pivots = s->pivots.host.data;
    double complex sign = report->det_sign[0] + report->det_sign[1] * I;
    long double log_abs = report->log_abs_det;
    int64_t exponent = 0; /* of det R det C */

    for (int64_t k = range.begin; k < range.end; k++) {
        const double size = cabs(u[k]);

        sign *= (pivots[k] == k + 1 ? u[k] : -u[k]) / size;
        log_abs += log(size);
        if (report->equilibrated)
            exponent += ilogb(s->row_scaling.host[k]) + ilogb(s->col_scaling.host[k]);
    }
    sign /= cabs(sign);
    report->det_sign[0] = creal(sign);
    report->det_sign[1] = is_complex(s->a.type) ? cimag(sign) : 0;
    report->log_abs_det = (double)(log_abs - (long double)exponent * logl(2));
}

void report_factor_figures(linear_system *s, span range)
{
    stria_report *report = &s->report;
    const mirror norms = mirror_rows(upper_norms(s), range);
    const mirror u = pivot_values(s);

    fetch_mirror(s->q, s->zero_pivot);
    fetch_mirror(s->q, mirror_rows(s->pivots, range));
    fetch_mirror(s->q, mirror_rows(u, range));
    if (!fetch_mirror(s->q, norms))
        return;
    report->zero_pivot = *(const int64_t *)s->zero_pivot.host.data;
    add_growth(s, norms);
    if (report->zero_pivot) { /* which proves nothing if pivoting is off */
        report->det_sign[0] = report->det_sign[1] = s->lu.pivoting ? 0 : NAN;
        report->log_abs_det = s->lu.pivoting ? -INFINITY : NAN;
    } else {
        add_determinant(s, u.host.data, range);
    }
}

void factor_externally(linear_system *s)
{
    const external_factors found = {s->pivots.host, pivot_values(s).host,
                                    column(upper_norms(s).host, WITHIN_LARGEST)};
    const double complex *u = found.diagonal.data;
    int64_t k = 0;

    s->external->factor(s->external->holder, s->row_scaling.forward, s->col_scaling.forward, found);
    if (failed(s->q))
        return;
    while (k < s->a.rows && u[k] != 0)
        k++;
    *(int64_t *)s->zero_pivot.host.data = k < s->a.rows ? k + 1 : 0;
    report_factor_figures(s, between(0, s->a.rows));
}
