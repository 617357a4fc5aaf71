/* Column pivoting on a random sketch: the pivots are those of an LU of (Omega R)^T, so that all the
 * work is in the blocked factorizations (Dong and Martinsson, 2023). As in LAPACK's GELSY, the rank
 * is the size of the largest leading triangle that is well enough conditioned.
 *
 * The rank is found for scaled columns, but the norm to be least is that of the unscaled unknowns.
 * The rows of K^H therefore differ widely in size, which its LU with row pivoting takes out before
 * the QR (Peters and Wilkinson, 1970). */
#include "solve/least_squares/rank.h"

#include "core/context.h"
#include "factor/lu/factor.h"
#include "factor/qr/apply.h"
#include "factor/trsm.h"
#include "solve/least_squares/measure.h"
#include "solve/least_squares/pseudoinverse.h"
#include "solve/least_squares/singular_values.h"

#include <complex.h>
#include <math.h>

/* The factorizations here, in order. */
enum { SKETCH_LU, PIVOTED_QR, ROWS_QR, K_LU, L_QR, FACTORIZATIONS };

static progress_part progress_of(const lstsq_problem *ls, int step)
{
    return (progress_part){&ls->context->options, "rank", between(step, step + 1), FACTORIZATIONS};
}

/* What rounding errors may leave of a column that depends on the others. Long sums are taken in
 * blocks, so their errors level off: without the ceiling, a tall fit in single precision would lose
 * columns that it resolves well. */
static double noise_level(const lstsq_problem *ls)
{
    return fmin(4 * sqrt((double)ls->p) * machine_epsilon(ls), 2e-5);
}

static bool tolerance_is_given(const lstsq_problem *ls)
{
    return ls->options.rank_tolerance > 0;
}

static double tolerance_of(const lstsq_problem *ls)
{
    return tolerance_is_given(ls) ? ls->options.rank_tolerance : noise_level(ls);
}

bool has_full_rank(lstsq_problem *ls)
{
    ls->scaled = scaled_spectrum(ls);
    ls->unscaled = unscaled_spectrum(ls);
    return rcond_of(tolerance_is_given(ls) ? ls->unscaled : ls->scaled) > tolerance_of(ls);
}

qr_work factor_in_workspace(lstsq_problem *ls, view a, progress_part part)
{
    const int64_t width =
        qr_stripe_width(ls->q.backend, ls->m.shape, ls->context->options.stripe_width);
    const int64_t elements = qr_workspace_bytes(ls->m.shape, width) / element_size(a);
    const qr_work qr = qr_set_up(a, width, lstsq_matrix(ls, LSTSQ_QR, elements, 1).data);
    const stria_options options = options_for(&part);

    qr_factor(ls->q, &qr, &options);
    return qr;
}

/* Factors `a` in place. */
static view pivots_of_lu(lstsq_problem *ls, view a, pivot_use use)
{
    const lu_work lu = {a, pivot_column(ls, use, a.cols), pivot_column(ls, PIVOTS_FLAG, 1),
                        .pivoting = true};
    progress_part part = progress_of(ls, use == PIVOTS_OF_COLUMNS ? SKETCH_LU : K_LU);
    const stria_options options = options_for(&part);

    lu_factor(ls->q, &lu, &options);
    return lu.pivots;
}

static void pivot_columns(lstsq_problem *ls, view c)
{
    triangular_factor *f = &ls->factor;
    const queue q = ls->q;
    const view omega = lstsq_matrix(ls, LSTSQ_UPPER, ls->n, ls->n);
    const view sketch = lstsq_matrix(ls, LSTSQ_LOWER, ls->n, ls->n);

    fill_random(q, omega);
    set_zero(q, sketch);
    subtract_product(q, transposed(f->r), omega, sketch, GEMM_NATIVE);
    f->column_pivots = pivots_of_lu(ls, sketch, PIVOTS_OF_COLUMNS);
    f->pivoted = true;

    swap_rows(q, transposed(f->r), (interchanges){f->column_pivots, 0}, SWAP_FORWARD);
    const qr_work qr = factor_in_workspace(ls, f->r, progress_of(ls, PIVOTED_QR));
    qr_apply_q(q, STRIA_CONJUGATE_TRANSPOSE, &qr, c);
    keep_triangle(q, (triangle){f->r, .upper = true});
}

/* T with R^T = Q T, whose leading k x k block has the singular values of the first k rows of R
 * (the QLP decomposition of Stewart, 1999). */
static view triangle_of_rows(lstsq_problem *ls)
{
    const view t = lstsq_matrix(ls, LSTSQ_LOWER, ls->n, ls->n);

    copy(ls->q, transposed(ls->factor.r), t);
    factor_in_workspace(ls, t, progress_of(ls, ROWS_QR));
    return t;
}

/* R11 can have singular values far below those of A, and the whole rows [R11 R12] cannot. But they
 * add up the noise of all columns, which is alike if the columns are. */
static bool can_judge_by_rows(const lstsq_problem *ls)
{
    return tolerance_of(ls) > sqrt((double)ls->n) * noise_level(ls);
}

/* By bisection, as the smallest singular value of R11 falls with its size. A column that is far
 * from those before it is always kept: it is better to be ill-conditioned than to ignore it. */
static void find_rank(lstsq_problem *ls)
{
    triangular_factor *f = &ls->factor;
    const double threshold = tolerance_of(ls) * ls->scaled.largest;
    const view r = f->r;
    const double *distances = norms_of(ls, transposed(diagonal(r)), VECTOR_X_NORMS);
    int64_t enough = 0;

    if (!distances)
        return;
    for (int64_t j = 0; j < ls->n; j++)
        if (distances[j] > 4 * sqrt((double)ls->n) * threshold)
            enough = j + 1;
    if (can_judge_by_rows(ls) && enough + 1 < ls->n)
        f->r = triangle_of_rows(ls);
    for (int64_t too_many = ls->n; enough + 1 < too_many;) {
        f->rank = (enough + too_many) / 2;
        *(smallest_scaled_value(ls) > threshold ? &enough : &too_many) = f->rank;
    }
    f->r = r;
    f->rank = enough;
    for (int64_t j = f->rank; j < ls->n; j++)
        f->dropped = fmax(f->dropped, distances[j]);
}

/* Sets to zero the entries of W = R11^-1 R12 that are mere rounding errors, which S could magnify.
 * The pivot columns that still have an entry, and all others, are marked with a 1. */
static void drop_noise(lstsq_problem *ls, view w, double *involved)
{
    for (int64_t i = 0; i < ls->n; i++)
        involved[i] = i >= w.rows;
    for (int64_t j = 0; j < w.cols && w.rows > 0; j += ENTRY_COLUMNS) {
        const view part = columns(w, between(j, least(j + ENTRY_COLUMNS, w.cols)));
        const view entries = entries_on_host(ls->q, &ls->m, part);
        double complex *values = entries.data;

        if (!values)
            return;
        for (int64_t e = 0; e < entries.rows * entries.cols; e++)
            if (fabs(creal(values[e])) + fabs(cimag(values[e])) > noise_level(ls))
                involved[e % w.rows] = 1;
            else
                values[e] = 0;
        store_entries(ls->q, &ls->m, entries, part);
    }
}

/* The longest column of M among those marked, in pivot order, in the temporary vector. */
static double longest_marked(const lstsq_problem *ls)
{
    double longest = 0;

    upload_vector(ls, VECTOR_TEMPORARY);
    swap_rows(ls->q, device_vector(ls, VECTOR_TEMPORARY, ls->n),
              (interchanges){ls->factor.column_pivots, 0}, SWAP_BACKWARD);

    const double *marks = download_vector(ls, VECTOR_TEMPORARY);
    for (int64_t j = 0; marks && j < ls->n; j++)
        longest = fmax(longest, marks[j] * host_vector(ls, VECTOR_M_NORMS)[j]);
    return longest;
}

/* K^H = S^-1 P [I; W^H] */
static view adjoint_of_k(lstsq_problem *ls)
{
    triangular_factor *f = &ls->factor;
    const queue q = ls->q;
    const span rest = between(f->rank, ls->n);
    const view w = block(f->r, between(0, f->rank), rest);
    const view k = lstsq_matrix(ls, LSTSQ_LOWER, ls->n, f->rank);

    solve_triangle(q, leading_triangle(ls), w, GEMM_NATIVE);
    drop_noise(ls, w, host_vector(ls, VECTOR_TEMPORARY));
    f->dependent_norm = longest_marked(ls);

    set_identity(q, k);
    copy_as(q, transposed(w), rows(k, rest), (copy_mode){.conjugate = true});
    swap_rows(q, k, (interchanges){f->column_pivots, 0}, SWAP_BACKWARD);
    copy_as(q, k, k, (copy_mode){.row_scale = device_vector(ls, VECTOR_INVERSE_SCALES, ls->n)});
    return k;
}

static void factor_k(lstsq_problem *ls)
{
    triangular_factor *f = &ls->factor;
    const view k = adjoint_of_k(ls);

    f->row_pivots = pivots_of_lu(ls, k, PIVOTS_OF_ROWS);
    f->u = lstsq_matrix(ls, LSTSQ_UPPER, f->rank, f->rank);
    copy(ls->q, rows(k, between(0, f->rank)), f->u);
    keep_triangle(ls->q, (triangle){k, .unit = true});
    f->l = factor_in_workspace(ls, k, progress_of(ls, L_QR));
}

void reveal_rank(lstsq_problem *ls, view c)
{
    if (tolerance_is_given(ls)) {
        scale_uniformly(ls);
        ls->scaled = scaled_spectrum(ls);
    }
    pivot_columns(ls, c);
    find_rank(ls);
    factor_k(ls);
    ls->scaled.smallest = smallest_scaled_value(ls);
    ls->unscaled.smallest = smallest_unscaled_value(ls);
}
