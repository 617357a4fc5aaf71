/* Scaling by powers of two, which rounds nothing: first the rows, then the columns, so that each
 * has its largest entry near 1. Pivots then compare like with like, and the condition number
 * measures the problem rather than its units. */
#include "backend/queue.h"
#include "solve/measure.h"

/* Lines are scaled apart when their largest entries differ by more than this, as in LAPACK. */
static const double tolerated_spread = 10;

/* Beyond this, or its reciprocal, the matrix is scaled as a whole, to suit single precision too. */
static const double tolerated_size = 0x1p20;

/* Sets the factors that normalize lines with the given largest entries, and tells whether they
 * differ. Lines of zeros are ignored. */
static bool choose_factors(const double *largest, int64_t n, double *factors)
{
    const double top = largest_of(largest, n);
    bool uneven = false;

    for (int64_t i = 0; i < n; i++)
        uneven |= largest[i] > 0 && largest[i] < top / tolerated_spread;
    for (int64_t i = 0; i < n; i++)
        factors[i] = normalizer(uneven && largest[i] > 0 ? largest[i] : top);
    return uneven;
}

/* Products with S go through C y and A C y, which are as large as C and as 1 / R. Trading a power
 * of two between R and C leaves S alone, and centres both in the floating-point range. */
static void centre(double *row_factors, double *col_factors, int64_t n)
{
    int64_t high = INT32_MIN;
    int64_t low = INT32_MAX;

    for (int64_t i = 0; i < n; i++) {
        high = greatest(high, greatest(ilogb(col_factors[i]), -ilogb(row_factors[i])));
        low = least(low, least(ilogb(col_factors[i]), -ilogb(row_factors[i])));
    }

    const double shift = ldexp(1, (int)((high + low) / 2));
    for (int64_t i = 0; i < n; i++) {
        row_factors[i] *= shift;
        col_factors[i] /= shift;
    }
}

static long double largest_product(const double *figures, const double *factors, int64_t n)
{
    long double largest = 0;

    for (int64_t i = 0; figures && i < n; i++)
        largest = fmaxl(largest, (long double)figures[i] * factor_at(factors, i));
    return largest;
}

/* The largest column sum of A or A^T, if entries near the top of the range made `sum` overflow. */
static long double without_overflow(linear_system *s, bool transpose, long double sum)
{
    const double shrink = 0x1p-64;
    const int64_t n = s->a.rows;

    if (isfinite(sum))
        return sum;

    const mirror weights = mirror_for(s->q, &s->memory, MIRROR_WEIGHTS, STRIA_DOUBLE, n, 1);
    for (int64_t i = 0; !failed(s->q) && i < n; i++)
        host_column(weights, 0)[i] = shrink;
    publish_mirror(s->q, weights);
    return largest_product(measure_matrix(s, transpose, weights.shared).sum, NULL, n) / shrink;
}

static scaling scaling_in(mirror scales, int forward, int inverse)
{
    const double *factors = host_column(scales, forward);

    for (int64_t i = 0; i < scales.host.rows; i++)
        host_column(scales, inverse)[i] = 1 / factors[i];
    return (scaling){column(scales.shared, forward), column(scales.shared, inverse), factors};
}

void reserve_scales(linear_system *s)
{
    s->scales = mirror_for(s->q, &s->memory, MIRROR_SCALES, STRIA_DOUBLE, s->a.rows, SCALE_COLUMNS);
    s->row_scaling = s->col_scaling = (scaling){no_view(), no_view(), NULL};
}

void adopt_scales(linear_system *s)
{
    s->row_scaling = scaling_in(s->scales, ROW_FORWARD, ROW_INVERSE);
    s->col_scaling = scaling_in(s->scales, COL_FORWARD, COL_INVERSE);
    publish_mirror(s->q, s->scales);
    s->report.equilibrated = 1;
}

/* Given R, chooses C and measures S. */
static void finish_scaling(linear_system *s)
{
    const int64_t n = s->a.rows;
    double *row_factors = host_column(s->scales, ROW_FORWARD);
    double *col_factors = host_column(s->scales, COL_FORWARD);

    publish_mirror(s->q, mirror_column(s->scales, ROW_FORWARD));
    const column_figures of_columns =
        measure_matrix(s, false, column(s->scales.shared, ROW_FORWARD));
    if (!of_columns.largest)
        return;
    choose_factors(of_columns.largest, n, col_factors);
    s->scaled_norms.one = largest_product(of_columns.sum, col_factors, n);
    s->scaled_norms.largest = largest_product(of_columns.largest, col_factors, n);

    centre(row_factors, col_factors, n);
    adopt_scales(s);
    s->scaled_norms.infinity =
        largest_product(measure_matrix(s, true, s->col_scaling.forward).sum, row_factors, n);
}

void equilibrate(linear_system *s)
{
    const int64_t n = s->a.rows;

    reserve_scales(s);

    const matrix_figures found = survey_matrix(s);
    if (!found.of_columns.largest)
        return;

    double *row_factors = host_column(s->scales, ROW_FORWARD);
    double *col_factors = host_column(s->scales, COL_FORWARD);
    const bool uneven_rows = choose_factors(found.of_rows.largest, n, row_factors);
    const bool uneven_columns = choose_factors(found.of_columns.largest, n, col_factors);
    const double largest = largest_of(found.of_columns.largest, n);
    const double row_sum = largest_of(found.of_rows.sum, n);

    s->norms.largest = largest;
    s->norms.one = without_overflow(s, false, largest_of(found.of_columns.sum, n));
    s->norms.infinity = without_overflow(s, true, row_sum);
    s->scaled_norms = s->norms;
    if (uneven_rows || uneven_columns || largest > tolerated_size ||
        (largest > 0 && largest < 1 / tolerated_size)) {
        finish_scaling(s);
        return;
    }
    for (int64_t i = 0; i < n; i++)
        row_factors[i] = col_factors[i] = 1;
}
