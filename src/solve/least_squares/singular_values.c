#include "solve/least_squares/singular_values.h"

#include "factor/trsm.h"
#include "solve/least_squares/pseudoinverse.h"

#include <math.h>

enum { POWER_STEPS = 6 }; /* products with a matrix and with its adjoint, in turn */

/* X <- op(T) X, for some T. `spare` has the shape of X. */
typedef void product_fn(const lstsq_problem *ls, stria_operation operation, view x, view spare);

static void times_r(const lstsq_problem *ls, stria_operation operation, view x, view spare)
{
    const queue q = ls->q;
    const bool adjoint = operation != STRIA_PLAIN;

    /* R^H X is conj(R^T conj(X)). The sign of the product changes no norm. */
    copy_as(q, x, spare, (copy_mode){.conjugate = adjoint});
    set_zero(q, x);
    subtract_product(q, adjoint ? transposed(ls->factor.r) : ls->factor.r, spare, x, GEMM_NATIVE);
    if (adjoint)
        conjugate_in_place(q, x);
}

static void times_unscaled_r(const lstsq_problem *ls, stria_operation operation, view x, view spare)
{
    const copy_mode unscale = {.row_scale = device_vector(ls, VECTOR_INVERSE_SCALES, ls->n)};

    if (operation == STRIA_PLAIN)
        copy_as(ls->q, x, x, unscale);
    times_r(ls, operation, x, spare);
    if (operation != STRIA_PLAIN)
        copy_as(ls->q, x, x, unscale);
}

static void times_inverse(const lstsq_problem *ls, stria_operation operation, view x, view spare)
{
    (void)spare;
    solve_triangle_as(ls->q, operation, leading_triangle(ls), x);
}

static void times_pseudoinverse(const lstsq_problem *ls, stria_operation operation, view x,
                                view spare)
{
    (void)spare;
    if (operation == STRIA_PLAIN)
        apply_pseudoinverse(ls, x);
    else
        apply_pseudoinverse_adjoint(ls, x);
}

/* Brings the largest entry of each column near 1. */
static void normalize(const lstsq_problem *ls, view x)
{
    const view scales =
        block(ls->vectors, between(0, x.cols), between(VECTOR_TEMPORARY + 1, VECTOR_TEMPORARY + 3));

    column_norms(ls->q, x, (norm_request){.unit_scales = scales});
    copy_as(ls->q, x, x, (copy_mode){.col_scale = column(scales, 0)});
}

/* The 2-norm of an operator on `size` rows. It is infinite if the products overflow. */
static double estimate_two_norm(lstsq_problem *ls, product_fn *multiply, int64_t size)
{
    const view both = lstsq_matrix(ls, LSTSQ_POWER, size, 2 * (int64_t)POWER_VECTORS);
    const view x = columns(both, between(0, POWER_VECTORS));
    const view previous = columns(both, between(POWER_VECTORS, both.cols));
    const view before = device_vector(ls, VECTOR_TEMPORARY, both.cols);
    double norm = 0;

    fill_random(ls->q, x);
    set_zero(ls->q, before);
    for (int step = 1; step <= POWER_STEPS; step++) {
        normalize(ls, x);
        if (step == POWER_STEPS)
            nrm2(ls->q, x, rows(before, between(0, POWER_VECTORS)));
        multiply(ls, step % 2 ? STRIA_CONJUGATE_TRANSPOSE : STRIA_PLAIN, x, previous);
    }
    nrm2(ls->q, x, rows(before, between(POWER_VECTORS, both.cols)));

    const double *norms = download_vector(ls, VECTOR_TEMPORARY);
    for (int j = 0; norms && j < POWER_VECTORS; j++) {
        const double after = norms[POWER_VECTORS + j];

        if (!isfinite(after))
            return INFINITY;
        if (after > 0)
            norm = fmax(norm, after / norms[j]);
    }
    return norm;
}

double smallest_scaled_value(lstsq_problem *ls)
{
    return 1 / estimate_two_norm(ls, times_inverse, ls->factor.rank);
}

double smallest_unscaled_value(lstsq_problem *ls)
{
    return 1 / estimate_two_norm(ls, times_pseudoinverse, ls->n);
}

spectrum scaled_spectrum(lstsq_problem *ls)
{
    const double largest = estimate_two_norm(ls, times_r, ls->n);

    return (spectrum){largest, smallest_scaled_value(ls)};
}

spectrum unscaled_spectrum(lstsq_problem *ls)
{
    const double largest = estimate_two_norm(ls, times_unscaled_r, ls->n);

    return (spectrum){largest, smallest_unscaled_value(ls)};
}
