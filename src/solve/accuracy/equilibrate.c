/* Scaling by powers of two, which rounds nothing: first the rows, then the columns, so that each
 * has its largest entry near 1. Pivots then compare like with like, and the condition number
 * measures the problem rather than its units. */
#include "solve/accuracy/equilibrate.h"

#include "backend/formulas.h"
#include "backend/numbers.h"

#include <string.h>

/* Lines are scaled apart when their largest entries differ by more than this, as in LAPACK. */
static const double tolerated_spread = 10;

/* Beyond this, or its reciprocal, the matrix is scaled as a whole, to suit single precision too. */
static const double tolerated_size = 0x1p20;

/* Whether the positive ones among the sizes differ by more than a factor of `spread`. */
static bool are_spread(const double *sizes, int64_t n, double spread)
{
    const double limit = largest_of(sizes, n) / spread;

    for (int64_t i = 0; i < n; i++)
        if (sizes[i] < limit && sizes[i] > 0)
            return true;
    return false;
}

/* Whether lines with the given largest entries differ in size. Lines of zeros are ignored. */
static bool are_uneven(const double *largest, int64_t n)
{
    return are_spread(largest, n, tolerated_spread);
}

/* Sets the factors that normalize those lines. */
static void choose_scales(const double *largest, int64_t n, double *factors)
{
    const double top = largest_of(largest, n);
    const bool uneven = are_uneven(largest, n);

    for (int64_t i = 0; i < n; i++)
        factors[i] = unit_scale(uneven && largest[i] > 0 ? largest[i] : top);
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

/* The largest column sum of A or A^T, if entries near the top of the range made `sum` overflow. */
static long double without_overflow(scaled_system *s, bool transpose, long double sum)
{
    const double shrink = 0x1p-64;
    const int64_t n = s->a.rows;

    if (isfinite(sum))
        return sum;

    const mirror weights = work_mirror(s->q, s->memory, FOR_WEIGHTS, STRIA_DOUBLE, n, 1);
    for (int64_t i = 0; !failed(s->q) && i < n; i++)
        host_column(weights, 0)[i] = shrink;
    publish_mirror(s->q, weights);
    return largest_product(measure_matrix(s, transpose, weights.shared).sum, NULL, n) / shrink;
}

static scaling scaling_in(mirror scales, int forward, int inverse)
{
    const double *factors = host_column(scales, forward);
    scaling found = {column(scales.shared, forward), column(scales.shared, inverse), factors,
                     .largest = 0, .smallest = INFINITY};

    for (int64_t i = 0; i < scales.host.rows; i++) {
        host_column(scales, inverse)[i] = 1 / factors[i];
        found.largest = fmax(found.largest, factors[i]);
        found.smallest = fmin(found.smallest, factors[i]);
    }
    return found;
}

void reset_scales(scaled_system *s)
{
    s->scales = work_mirror(s->q, s->memory, FOR_SCALES, STRIA_DOUBLE, s->a.rows, SCALE_COLUMNS);
    s->row_scaling = s->col_scaling = no_scaling();
    for (int which = ROW_FORWARD; which <= COL_FORWARD && !failed(s->q); which++) {
        double *factors = host_column(s->scales, which);

        for (int64_t i = 0; i < s->a.rows; i++)
            factors[i] = 1;
    }
}

void adopt_scales(scaled_system *s)
{
    s->row_scaling = scaling_in(s->scales, ROW_FORWARD, ROW_INVERSE);
    s->col_scaling = scaling_in(s->scales, COL_FORWARD, COL_INVERSE);
    publish_mirror(s->q, s->scales);
}

/* The norms of the columns of R A, or of the rows of A C. */
static norms_by_column measure_scaled(scaled_system *s, int by)
{
    publish_mirror(s->q, mirror_column(s->scales, by));
    return measure_matrix(s, by == COL_FORWARD, column(s->scales.shared, by));
}

static bool has_vanishing_line(norms_by_column lines, int64_t n)
{
    bool vanishes = false;

    for (int64_t i = 0; lines.largest && i < n; i++)
        vanishes |= lines.largest[i] < 0x1p-960;
    return vanishes;
}

/* Given the R and the C that would each do alone, chooses the pair and measures S. R comes first,
 * unless it would make a column underflow. */
static void finish_scaling(scaled_system *s)
{
    const int64_t n = s->a.rows;
    double *row_factors = host_column(s->scales, ROW_FORWARD);
    double *col_factors = host_column(s->scales, COL_FORWARD);
    norms_by_column of_columns = measure_scaled(s, ROW_FORWARD);

    if (has_vanishing_line(of_columns, n)) {
        const double *of_rows = measure_scaled(s, COL_FORWARD).largest;

        if (of_rows)
            choose_scales(of_rows, n, row_factors);
        of_columns = measure_scaled(s, ROW_FORWARD);
    }
    if (!of_columns.largest)
        return;
    choose_scales(of_columns.largest, n, col_factors);
    s->scaled_norms.one = largest_product(of_columns.sum, col_factors, n);
    s->scaled_norms.largest = largest_product(of_columns.largest, col_factors, n);

    centre(row_factors, col_factors, n);
    adopt_scales(s);
    s->scaled_norms.infinity =
        largest_product(measure_matrix(s, true, s->col_scaling.forward).sum, row_factors, n);
}

static bool is_extreme(double largest)
{
    return largest > tolerated_size || (largest > 0 && largest < 1 / tolerated_size);
}

bool is_badly_balanced(row_and_column_norms found, int64_t n)
{
    return are_uneven(found.of_rows.largest, n) || are_uneven(found.of_columns.largest, n) ||
           is_extreme(largest_of(found.of_columns.largest, n));
}

/* R = C takes the diagonal to about 1, and with it the largest entry of each line. */
static void scale_symmetrically(scaled_system *s)
{
    const int64_t n = s->a.rows;
    const number *entries = s->diagonal.host.data;
    double *row_factors = host_column(s->scales, ROW_FORWARD);
    double *col_factors = host_column(s->scales, COL_FORWARD);
    double *roots = host_column(s->scales, ROW_INVERSE);

    for (int64_t i = 0; i < n; i++)
        roots[i] = entries[i].re;
    if (!are_spread(roots, n, tolerated_spread * tolerated_spread) &&
        !is_extreme((double)s->norms.largest))
        return;
    for (int64_t i = 0; i < n; i++)
        roots[i] = roots[i] > 0 ? sqrt(roots[i]) : 0;
    choose_scales(roots, n, row_factors);
    memcpy(col_factors, row_factors, (size_t)n * sizeof *col_factors);
    adopt_scales(s);

    const norms_by_column of_columns = measure_matrix(s, false, s->row_scaling.forward);
    s->scaled_norms.one = s->scaled_norms.infinity =
        largest_product(of_columns.sum, col_factors, n);
    s->scaled_norms.largest = largest_product(of_columns.largest, col_factors, n);
}

void equilibrate(scaled_system *s, row_and_column_norms found)
{
    const int64_t n = s->a.rows;
    const bool is_symmetric = s->structure == STRIA_STRUCTURE_DEFINITE;

    reset_scales(s);
    if (!found.of_columns.largest || failed(s->q))
        return;

    const double largest = largest_of(found.of_columns.largest, n);
    const double row_sum = largest_of(found.of_rows.sum, n);
    const bool is_needed = !is_symmetric && is_badly_balanced(found, n);

    if (is_needed) {
        choose_scales(found.of_rows.largest, n, host_column(s->scales, ROW_FORWARD));
        choose_scales(found.of_columns.largest, n, host_column(s->scales, COL_FORWARD));
    }
    s->norms.largest = largest;
    s->norms.one = without_overflow(s, false, largest_of(found.of_columns.sum, n));
    s->norms.infinity = without_overflow(s, true, row_sum);
    s->scaled_norms = s->norms;
    if (is_needed)
        finish_scaling(s);
    if (is_symmetric)
        scale_symmetrically(s);
}
