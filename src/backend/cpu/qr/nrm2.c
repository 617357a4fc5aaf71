/* The 2-norm of each column (NRM2). Squares are summed in double, as they are; only a column whose
 * sum leaves the range is read again, with a scale. */
#include "backend/cpu/kernels/variant.h"
#include "backend/cpu/qr/qr.h"
#include "backend/squares.h"

enum { RUN = 32 }; /* reals of a column that are summed side by side */

nrm2_fn KERNEL(nrm2);

static inline void add_squares(const real *x, int64_t count, double scale, double *restrict sums)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        sums[i] += (x[i] * scale) * (x[i] * scale);
}

static double sum_down(view a, int64_t j, double scale)
{
    double sums[RUN] = {0};
    int64_t i = 0;

    for (; a.row_stride == 1 && i + RUN / PARTS <= a.rows; i += RUN / PARTS)
        add_squares((const real *)at(a, i, j), RUN, scale, sums);
    for (; i < a.rows; i++)
        add_squares((const real *)at(a, i, j), PARTS, scale, sums);
    for (int part = 1; part < RUN; part++)
        sums[0] += sums[part];
    return sums[0];
}

static void report(view a, int64_t j, double sum, view norms)
{
    double *norm = (double *)norms.data + j * norms.row_stride;
    double scale = 1;

    if (isinf(sum) || sum < NEGLIGIBLE_SQUARES(double)) {
        scale = isinf(sum) ? 1 / SQUARES_RESCALE : SQUARES_RESCALE;
        sum = sum_down(a, j, scale);
    }
    *norm = hypot(*norm, sqrt(sum) / scale);
}

static void along_rows(view a, span range, view norms)
{
    double sums[NRM2_COLUMNS * PARTS] = {0};

    for (int64_t i = 0; i < a.rows; i++)
        add_squares((const real *)at(a, i, range.begin), length(range) * PARTS, 1, sums);
    for (int64_t j = 0; j < length(range); j++)
        report(a, range.begin + j, IS_COMPLEX ? sums[2 * j] + sums[2 * j + 1] : sums[j], norms);
}

void KERNEL(nrm2)(view a, view norms)
{
    if (a.row_stride != 1 && a.col_stride == 1)
        for (int64_t j = 0; j < a.cols; j += NRM2_COLUMNS)
            along_rows(a, between(j, least(j + NRM2_COLUMNS, a.cols)), norms);
    else
        for (int64_t j = 0; j < a.cols; j++)
            report(a, j, sum_down(a, j, 1), norms);
}
