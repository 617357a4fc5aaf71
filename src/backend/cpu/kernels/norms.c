/* The largest and the sum of each column's weighted moduli.
 *
 * Totals are kept side by side in arrays, a vector's worth at a time: one for each of several
 * columns of a row-major matrix, or for each of several interleaved parts of one column. */
#include "backend/cpu/kernels/variant.h"
#include "backend/formulas.h"

enum { COLUMN_PARTS = 16 };

static inline double modulus(const real *x)
{
    if (!IS_COMPLEX)
        return fabs((double)x[0]);

    const double re = x[0];
    const double im = x[PARTS - 1];
    if (sizeof(real) < sizeof(double))
        return sqrt(re * re + im * im);

    /* Powers of two keep the squares in range. */
    const double size = fabs(re) + fabs(im);
    double scale = size > 0x1p500 ? 0x1p-600 : 1;
    double unscale = size > 0x1p500 ? 0x1p600 : 1;
    scale = size < 0x1p-500 ? 0x1p600 : scale;
    unscale = size < 0x1p-500 ? 0x1p-600 : unscale;
    return sqrt((re * scale) * (re * scale) + (im * scale) * (im * scale)) * unscale;
}

/* Takes weights[i * weight_step] * |x[i * step]| into the totals at i. */
static inline void accumulate(const scalar *x, int64_t step, const double *weights,
                              int64_t weight_step, int64_t count, double *restrict largest,
                              double *restrict sum)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        const double term = weights[i * weight_step] * modulus((const real *)(x + i * step));

        largest[i] = term > largest[i] ? term : largest[i];
        sum[i] += term;
    }
}

static double *result_at(view results, int64_t j)
{
    return (double *)results.data + j * results.row_stride;
}

/* A comparison drops a NaN, but the sum keeps it. */
static void report(const norm_request *request, int64_t j, double largest, double sum)
{
    largest = isnan(sum) ? sum : largest;
    if (request->largest.data) {
        double *kept = result_at(request->largest, j);
        *kept = request->accumulate && (*kept > largest || isnan(*kept)) ? *kept : largest;
    }
    if (request->sum.data)
        *result_at(request->sum, j) = request->accumulate ? *result_at(request->sum, j) + sum : sum;
    if (request->unit_scales.data) {
        *result_at(request->unit_scales, j) = unit_scale(largest);
        *result_at(column(request->unit_scales, 1), j) = 1 / unit_scale(largest);
    }
}

static void down_column(view a, int64_t j, const norm_request *request)
{
    static const double one = 1;
    const int64_t height = request->upper_only ? least(a.rows, j + 1) : a.rows;
    const double *weights = request->weights.data;
    double largest[COLUMN_PARTS] = {0};
    double sum[COLUMN_PARTS] = {0};
    int64_t i = 0;

    if (a.row_stride == 1 && weights)
        for (; i + COLUMN_PARTS <= height; i += COLUMN_PARTS)
            accumulate(at(a, i, j), 1, weights + i, 1, COLUMN_PARTS, largest, sum);
    else if (a.row_stride == 1)
        for (; i + COLUMN_PARTS <= height; i += COLUMN_PARTS)
            accumulate(at(a, i, j), 1, &one, 0, COLUMN_PARTS, largest, sum);
    for (; i < height; i++)
        accumulate(at(a, i, j), 0, weights ? weights + i : &one, 0, 1, largest, sum);

    for (int part = 1; part < COLUMN_PARTS; part++) {
        largest[0] = largest[part] > largest[0] ? largest[part] : largest[0];
        sum[0] += sum[part];
    }
    report(request, j, largest[0], sum[0]);
}

static void along_rows(view a, span range, const norm_request *request)
{
    const int64_t height = request->upper_only ? least(a.rows, range.end) : a.rows;
    const double *weights = request->weights.data;
    double largest[NORM_COLUMNS] = {0};
    double sum[NORM_COLUMNS] = {0};

    for (int64_t i = 0; i < height; i++) {
        const int64_t skipped = request->upper_only ? greatest(i - range.begin, 0) : 0;
        const double weight = weights ? weights[i] : 1;

        accumulate(at(a, i, range.begin + skipped), 1, &weight, 0, length(range) - skipped,
                   largest + skipped, sum + skipped);
    }
    for (int64_t j = 0; j < length(range); j++)
        report(request, range.begin + j, largest[j], sum[j]);
}

void KERNEL(column_norms)(view a, span range, const norm_request *request)
{
    if (a.row_stride != 1 && a.col_stride == 1 && a.cols > 1)
        for (int64_t j = range.begin; j < range.end; j += NORM_COLUMNS)
            along_rows(a, between(j, least(j + NORM_COLUMNS, range.end)), request);
    else
        for (int64_t j = range.begin; j < range.end; j++)
            down_column(a, j, request);
}
