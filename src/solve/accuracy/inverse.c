/* The residual I - S Y would cost more than Y did, so it is applied to random vectors (Freivalds).
 * With D = diag(1 / |y_j|), which gives every column the same say,
 *
 *     D W - S (Y D W) = (I - S Y) D W
 *
 * has entries of the size of the 2-norms of the rows of (I - S Y) D. */
#include "solve/accuracy/inverse.h"

#include "core/tuning.h"
#include "solve/accuracy/certificate.h"
#include "solve/accuracy/norms.h"

/* A sharper bound costs a twentieth of the inverse, and seldom gains much for a balanced matrix. */
static const double coarsest_bound = 0.01;

typedef struct inverse_check {
    double residual; /* about the most that any column has, relative to that column */
    double backward;
    view weights, r;          /* D, and the residuals of the probes */
    double smallest, largest; /* of the columns' norms */
} inverse_check;

static inverse_check check_inverse(const scaled_matrix *m, view y)
{
    scaled_system *s = m->system;
    const int64_t n = y.rows;
    const mirror d = work_mirror(s->q, s->memory, FOR_WEIGHTS, STRIA_DOUBLE, n, 2);
    const view r = work_matrix(s->q, s->memory, FOR_PROBES, y.type, n, PROBES);
    const view image = work_matrix(s->q, s->memory, FOR_IMAGES, y.type, n, PROBES);
    const double *norms = measure_columns(s, y, no_view()).largest;
    inverse_check found = {.weights = column(d.shared, 0),
                           .r = r,
                           .smallest = INFINITY,
                           .largest = largest_of(norms, n)};

    for (int64_t j = 0; norms && j < n; j++) {
        found.smallest = fmin(found.smallest, norms[j]);
        host_column(d, 0)[j] = 1 / norms[j];
        host_column(d, 1)[j] = -1;
    }
    publish_mirror(s->q, d);
    fill_random(s->q, r);
    copy_as(s->q, r, r, (copy_mode){.row_scale = found.weights});

    set_zero(s->q, image);
    subtract_product(s->q, y, r, image, GEMM_NATIVE);
    copy_as(s->q, image, image, (copy_mode){.row_scale = column(d.shared, 1)});
    subtract_scaled_product(m, s->q, image, r);

    found.residual = largest_of(measure_columns(s, r, no_view()).largest, PROBES);
    found.backward = (double)(found.residual / m->scaled_norm) / sqrt((double)n);
    return found;
}

/* The least |C y| / |y| of any column. */
static double least_scaled_size(scaled_system *s, view y)
{
    const mirror norms = work_mirror(s->q, s->memory, FOR_NORMS, STRIA_DOUBLE, y.cols, 2);
    double size = s->col_scaling.largest;

    if (!is_equilibrated(s))
        return 1;
    column_norms(s->q, y, (norm_request){.largest = column(norms.shared, 0)});
    column_norms(
        s->q, y,
        (norm_request){.weights = s->col_scaling.forward, .largest = column(norms.shared, 1)});
    fetch_mirror(s->q, norms);
    for (int64_t j = 0; j < y.cols && !failed(s->q); j++)
        size = fmin(size, host_column(norms, 1)[j] / host_column(norms, 0)[j]);
    return size;
}

static bool is_in_range(inverse_check found, stria_type type)
{
    return found.smallest >= (is_single(type) ? FLT_MIN : DBL_MIN) && isfinite(found.largest);
}

bool checked_inverse(scaled_system *s, view x, double *backward, forward_error *forward)
{
    const scaled_matrix m = scaled_matrix_of(s, false);
    const scaled_matrix given = {s, false, no_scaling(), no_scaling(), m.norm, m.norm};

    if (x.rows < PROBED_INVERSE_ROWS || !s->factors.ops->invert || is_mixed(s) ||
        !are_factors_stable(s))
        return false;
    s->factors.ops->invert(s, x);

    inverse_check found = check_inverse(&m, x);
    const double size = least_scaled_size(s, x);
    const double typical = found.residual / sqrt((double)x.rows);
    *forward = (forward_error){normwise_error(&m, found.residual, m.scaled_norm, size).bound,
                               normwise_error(&m, typical, m.scaled_norm, size).likely};
    if (s->options->skip_condition)
        *forward = (forward_error){0, 0};
    if (!(found.backward <= tolerated_error(s->a)) || !(forward->likely < 1))
        return false;
    if (size < sqrt(epsilon_of(x.type)) * m.right.largest) /* only refinement saves those digits */
        return false;
    if (is_equilibrated(s) ? !is_sharp_enough(&m, *forward) : forward->bound > coarsest_bound)
        forward->bound = fmin(forward->bound, componentwise_bound(&m, x, found.weights, found.r) *
                                                  (m.right.largest / size));

    if (is_equilibrated(s)) { /* A^-1 = C S^-1 R */
        copy_as(s->q, x, x, (copy_mode){.row_scale = m.right.forward, .col_scale = m.left.forward});
        found = check_inverse(&given, x);
    }
    *backward = found.backward;
    return found.backward <= tolerated_error(s->a) && is_in_range(found, x.type);
}
