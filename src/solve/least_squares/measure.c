#include "solve/least_squares/measure.h"

#include <complex.h>
#include <inttypes.h>
#include <math.h>

/* The power of two that is nearest to 1 / x, kept inside the range; 1 for zero. */
static double reciprocal_power(double x)
{
    const double limit = 1000;

    return x > 0 ? exp2(-fmax(fmin(round(log2(x)), limit), -limit)) : 1;
}

static void report_entry(queue q, const row_blocks *a, view entries, int64_t first, int64_t j)
{
    const double complex *values = entries.data;

    for (int64_t i = 0; i < entries.rows && !failed(q); i++) {
        const double re = creal(values[i]);
        const double im = cimag(values[i]);

        if (!isfinite(re) || !isfinite(im))
            backend_fail(
                q.backend, STRIA_NON_FINITE, "%s has %s at row %" PRId64 ", column %" PRId64,
                a->name, isnan(re) || isnan(im) ? "NaN" : "Inf",
                (a->of_transpose ? j : first + i) + 1, (a->of_transpose ? first + i : j) + 1);
    }
}

/* Fails the call for column j, whose norm is not finite. */
static void report_column(lstsq_problem *ls, row_blocks *a, int64_t j)
{
    const queue q = ls->q;

    for (span range = {0}; next_block(q, a, least(ls->block_rows, ENTRY_ROWS), NULL, &range);)
        report_entry(q, a, entries_on_host(q, &ls->m, column(block_of(q, a, range), j)),
                     range.begin, j);
    backend_fail(q.backend, STRIA_NON_FINITE, "the norm of %s %" PRId64 " of %s overflows",
                 a->of_transpose ? "row" : "column", j + 1, a->name);
}

/* NULL after a failure. */
static double *finite_norms(lstsq_problem *ls, row_blocks *a, lstsq_vector id)
{
    double *norms = download_vector(ls, id);

    for (int64_t j = 0; norms && j < a->shape.cols; j++)
        if (!isfinite(norms[j])) {
            report_column(ls, a, j);
            return NULL;
        }
    return norms;
}

void scale_right_hand_sides(lstsq_problem *ls)
{
    for (span range = {0}; next_block(ls->q, &ls->b, ls->block_rows, NULL, &range);)
        nrm2(ls->q, block_of(ls->q, &ls->b, range), device_vector(ls, VECTOR_B_NORMS, ls->k));

    double *norms = finite_norms(ls, &ls->b, VECTOR_B_NORMS);
    double *scales = host_vector(ls, VECTOR_B_SCALES);
    for (int64_t j = 0; norms && j < ls->k; j++) {
        scales[j] = reciprocal_power(norms[j]);
        norms[j] *= scales[j];
    }
    upload_vector(ls, VECTOR_B_SCALES);
    ls->b.scales = device_vector(ls, VECTOR_B_SCALES, ls->k);
}

void measure_block(const lstsq_problem *ls, view block)
{
    nrm2(ls->q, block, device_vector(ls, VECTOR_M_NORMS, ls->n));
}

/* Of the columns that are not zero; both are 1 if there are none. */
static spectrum range_of(const double *norms, int64_t count)
{
    spectrum range = {.largest = 0, .smallest = INFINITY};

    for (int64_t j = 0; j < count; j++)
        if (norms[j] > 0)
            range = (spectrum){fmax(range.largest, norms[j]), fmin(range.smallest, norms[j])};
    return range.largest > 0 ? range : (spectrum){1, 1};
}

/* The squares of such norms leave room for that of a condition number. */
static bool is_safe(const lstsq_problem *ls, spectrum range, double scale)
{
    const double limit = is_single(ls->m.shape.type) ? 0x1p30 : 0x1p300;

    return range.largest * scale < limit && range.smallest * scale > 1 / limit;
}

/* The factor that centres the range, as far as the longest column allows. */
static double centring_scale(const lstsq_problem *ls, spectrum range)
{
    const double ceiling = is_single(ls->m.shape.type) ? 0x1p100 : 0x1p950;

    return reciprocal_power(
        fmax(sqrt(range.largest) * sqrt(range.smallest), range.largest / ceiling));
}

static void set_scale(const lstsq_problem *ls, int64_t j, double norm)
{
    host_vector(ls, VECTOR_SCALES)[j] = reciprocal_power(norm);
    host_vector(ls, VECTOR_INVERSE_SCALES)[j] = 1 / reciprocal_power(norm);
}

static void upload_scales(const lstsq_problem *ls)
{
    upload_vector(ls, VECTOR_SCALES);
    upload_vector(ls, VECTOR_INVERSE_SCALES);
}

bool choose_scales(lstsq_problem *ls)
{
    double *norms = finite_norms(ls, &ls->m, VECTOR_M_NORMS);

    if (!norms)
        return false;

    const spectrum range = range_of(norms, ls->n);
    const double scale = is_safe(ls, range, 1) ? 1 : centring_scale(ls, range);
    for (int64_t j = 0; j < ls->n; j++) {
        host_vector(ls, VECTOR_M_SCALE)[j] = scale;
        norms[j] *= scale;
        set_scale(ls, j, norms[j]);
    }
    upload_scales(ls);
    if (scale != 1) {
        upload_vector(ls, VECTOR_M_SCALE);
        ls->m.scales = device_vector(ls, VECTOR_M_SCALE, ls->n);
    }
    return is_safe(ls, range, scale);
}

static void scale_columns(const lstsq_problem *ls, view r, lstsq_vector by)
{
    copy_as(ls->q, r, r, (copy_mode){.col_scale = device_vector(ls, by, ls->n)});
}

void adopt_triangle(lstsq_problem *ls, view r)
{
    keep_triangle(ls->q, (triangle){r, .upper = true});
    scale_columns(ls, r, VECTOR_SCALES);
    ls->factor = (triangular_factor){r, .rank = ls->n};
}

void scale_uniformly(lstsq_problem *ls)
{
    const double longest = range_of(host_vector(ls, VECTOR_M_NORMS), ls->n).largest;

    scale_columns(ls, ls->factor.r, VECTOR_INVERSE_SCALES);
    for (int64_t j = 0; j < ls->n; j++)
        set_scale(ls, j, longest);
    upload_scales(ls);
    scale_columns(ls, ls->factor.r, VECTOR_SCALES);
}
