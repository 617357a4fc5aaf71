/* Both methods give the answer of a problem in which each column of M and B is changed by a few
 * rounding errors. The bounds are the first-order effects of such changes (Wedin, 1973). */
#include "solve/least_squares/error_bound.h"

#include "solve/least_squares/singular_values.h"

#include <float.h>
#include <math.h>

/* The norms that belong to one right-hand side, in the scaled problem. */
typedef struct column_sizes {
    double b, x, residual;
    double weighted_x; /* |S^-1 x|, for a tall A */
} column_sizes;

/* |x - exact|, for each unit of relative change in the data. */
static double sensitivity(const lstsq_problem *ls, column_sizes size)
{
    const double inverse = 1 / ls->unscaled.smallest;
    const double condition = ls->scaled.largest / ls->scaled.smallest;
    const double null_space = ls->factor.dependent_norm * inverse;

    if (ls->wide)
        return 3 * condition * size.x +
               (ls->factor.pivoted ? null_space * (size.x + inverse * size.residual) : 0);
    return inverse * (size.b + ls->scaled.largest * size.weighted_x + condition * size.residual) +
           null_space * size.x;
}

/* The relative change in the data that the reported bound allows for. */
static double backward_error_bound(const lstsq_problem *ls)
{
    return machine_epsilon(ls) * (2 + sqrt((double)ls->p) / 8) + ls->factor.dropped;
}

static bool measure_answer(lstsq_problem *ls)
{
    const view weights = device_vector(ls, VECTOR_INVERSE_SCALES, ls->n);

    if (!ls->wide)
        copy_as(ls->q, ls->x, ls->correction, (copy_mode){.row_scale = weights});
    return norms_of(ls, ls->correction, VECTOR_WEIGHTED_X_NORMS) &&
           norms_of(ls, ls->x, VECTOR_X_NORMS) && download_vector(ls, VECTOR_RESIDUAL_NORMS);
}

/* Returns the likely error. Where b is nearly orthogonal to the range of A, an x near zero is right
 * though it has no right digit; so x counts as no smaller than |b| / |A|. */
static double bound_column(lstsq_problem *ls, int64_t j)
{
    const bool single = is_single(ls->x.type);
    const column_sizes size = {
        host_vector(ls, VECTOR_B_NORMS)[j], host_vector(ls, VECTOR_X_NORMS)[j],
        host_vector(ls, VECTOR_RESIDUAL_NORMS)[j], host_vector(ls, VECTOR_WEIGHTED_X_NORMS)[j]};
    const double b_scale = host_vector(ls, VECTOR_B_SCALES)[j];
    const double unscale = size.x == 0 ? 1 : host_vector(ls, VECTOR_M_SCALE)[0] / b_scale;
    stria_lstsq_report *report = &ls->report;

    host_vector(ls, VECTOR_TEMPORARY)[j] = unscale;
    if (!(size.x * unscale <= (single ? FLT_MAX : DBL_MAX)) || !isfinite(size.residual))
        backend_fail(ls->q.backend, STRIA_NON_FINITE, "the answer overflows");
    report->residual_norm = fmax(report->residual_norm, size.residual / b_scale);
    if (size.b == 0 || ls->factor.rank == 0)
        return 0;

    const double underflow =
        sqrt((double)ls->x.rows) * ((single ? FLT_TRUE_MIN : DBL_TRUE_MIN) / unscale);
    const double change = sensitivity(ls, size);
    const double bound = (backward_error_bound(ls) * change + underflow) / size.x;
    const double likely =
        (machine_epsilon(ls) * change + underflow) / fmax(size.x, size.b / ls->unscaled.largest);

    report->forward_error = isnan(bound) ? INFINITY : fmax(report->forward_error, bound);
    return isnan(likely) ? INFINITY : likely;
}

double bound_errors(lstsq_problem *ls)
{
    stria_lstsq_report *report = &ls->report;
    double likely = 0;

    if (!measure_answer(ls))
        return NAN;
    report->rank = ls->factor.rank;
    report->rcond = report->rank ? rcond_of(ls->unscaled) : 0;
    report->rcond_equilibrated = report->rank ? rcond_of(ls->scaled) : 0;
    report->residual_norm = report->forward_error = 0;
    for (int64_t j = 0; j < ls->k; j++)
        likely = fmax(likely, bound_column(ls, j));
    upload_vector(ls, VECTOR_TEMPORARY);
    return likely;
}
