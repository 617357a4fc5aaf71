/* The retry of batched.h for one item, by a group of threads: see item_groups.h. */
#ifndef STRIA_BACKEND_RETRY_H
#define STRIA_BACKEND_RETRY_H

#include "backend/complete_pivoting.h"

/* One group's workspace, of retry_bytes(). All of it is in double. */
typedef struct retry_workspace {
    scaled_factors factors;
    view a; /* as it was factored */
    view x, r, signs;
} retry_workspace;

ITEM_CODE retry_workspace workspace_at(char *start, stria_type type, int64_t n)
{
    const stria_type wide = parts_of(type) == 2 ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
    const int64_t line = n * parts_of(type) * (int64_t)sizeof(double);
    char *const vectors = start + 2 * n * line;
    scaled_line *const lines = (scaled_line *)(vectors + 3 * line);
    const retry_workspace w = {{{start, wide, n, n, n, 1}, lines, lines + n},
                               {start + n * line, wide, n, n, n, 1},
                               {vectors, wide, n, 1, 1, 1},
                               {vectors + line, wide, n, 1, 1, 1},
                               {vectors + 2 * line, wide, n, 1, 1, 1}};
    return w;
}

ITEM_CODE bool is_finite_item(thread_group all, view a)
{
    double size = 0;

    for (int64_t i = all.rank; i < a.rows; i += all.size)
        size = worse_of(size, row_size(a, i));
    return isfinite(group_max(all, size));
}

/* The certified condition number of the scaled matrix. It leaves the probe's answer in w.x. */
ITEM_CODE double scaled_condition(thread_group all, retry_workspace w, stria_type type)
{
    const factored_item f = {type, w.a.rows, norm_of(all, w.a), 0};

    store_probe(all, f, w.x);
    substitute_item(all, w.factors.lu, w.x);
    store_signs(all, probe_scale(f), w.x, w.r);
    substitute_item_transposed(all, w.factors.lu, w.r);

    const double condition = certified_condition(all, f, w.a, w.x, w.r);
    group_sync(all);
    return is_ill_conditioned(f, condition) ? INFINITY : condition;
}

/* Hager's step again, for A as it was given: z = A^-T sign(y). It returns the estimate of |A^-1|,
 * and leaves the signs of z, which are those of a change in B that moves X the most. */
ITEM_CODE double estimate_inverse_norm(thread_group all, retry_workspace w)
{
    const scaled_factors f = w.factors;
    double top = 0;
    double norm = 0;

    for (int64_t j = all.rank; j < w.a.rows; j += all.size)
        top = worse_of(top, f.cols[j].power);
    top = group_max(all, top);
    store_signs(all, parts_of(w.a.type) == 2 ? sqrt(0.5) : 1, w.x, w.r);
    for (int64_t j = all.rank; j < w.a.rows; j += all.size)
        store_number(w.r, j, 0, times_power(load_number(w.r, j, 0), f.cols[j].power - (int)top));
    substitute_item_transposed(all, f.lu, w.r);
    store_signs(all, 1, w.r, w.signs);
    for (int64_t i = all.rank; i < w.a.rows; i += all.size)
        norm =
            worse_of(norm, ldexp(modulus_of(load_number(w.r, i, 0)), f.rows[i].power + (int)top));
    return group_max(all, norm);
}

/* Solves for column j of B with one step of refinement, and leaves the scaled answer in w.x. */
ITEM_CODE void solve_refined(thread_group all, retry_workspace w, view b, view x, int64_t j)
{
    const scaled_factors f = w.factors;
    double exponent = NO_EXPONENT;

    for (int64_t i = all.rank; i < b.rows; i += all.size)
        exponent =
            worse_of(exponent, exponent_of(load_number(b, f.rows[i].index, j)) + f.rows[i].power);

    const int power = unit_power(group_max(all, exponent));
    for (int64_t i = all.rank; i < b.rows; i += all.size) {
        store_number(w.r, i, 0,
                     times_power(load_number(b, f.rows[i].index, j), f.rows[i].power + power));
        store_number(w.x, i, 0, load_number(w.r, i, 0));
    }
    substitute_item(all, f.lu, w.x);
    for (int64_t i = all.rank; i < b.rows; i += all.size)
        store_number(w.r, i, 0, residual_entry(w.a, i, w.x, load_number(w.r, i, 0)));
    substitute_item(all, f.lu, w.r);
    for (int64_t i = all.rank; i < b.rows; i += all.size) {
        const number refined = sum_of(load_number(w.x, i, 0), load_number(w.r, i, 0));

        store_number(w.x, i, 0, refined);
        store_number(x, f.cols[i].index, j, times_power(refined, f.cols[i].power - power));
    }
    group_sync(all);
}

/* Whether one rounding of the data could change the answer in w.x entirely, once C is applied:
 * | |A^-1| eps |A| |x| | against |x|. */
ITEM_CODE bool is_undetermined(thread_group all, retry_workspace w, double epsilon)
{
    const scaled_line *cols = w.factors.cols;
    double exponent = NO_EXPONENT;
    double size = 0;
    double change = 0;

    for (int64_t i = all.rank; i < w.a.rows; i += all.size) {
        double sum = 0;
        for (int64_t k = 0; k < w.a.rows; k++)
            sum += modulus_of(load_number(w.a, i, k)) * modulus_of(load_number(w.x, k, 0));
        store_number(w.r, i, 0, scaled_by(load_number(w.signs, i, 0), epsilon * sum));
        exponent = worse_of(exponent, exponent_of(load_number(w.x, i, 0)) + cols[i].power);
    }
    substitute_item(all, w.factors.lu, w.r);

    const int power = unit_power(group_max(all, exponent));
    for (int64_t i = all.rank; i < w.a.rows; i += all.size) {
        size = worse_of(size, ldexp(modulus_of(load_number(w.x, i, 0)), cols[i].power + power));
        change = worse_of(change, ldexp(modulus_of(load_number(w.r, i, 0)), cols[i].power + power));
    }
    return !(group_max(all, change) <= group_max(all, size));
}

/* From regular factors: stores X and the diagnostics of item t, and returns its info. */
ITEM_CODE int32_t solve_again(thread_group all, const retry_job *job, retry_workspace w, view a,
                              int64_t t, bool is_scaled)
{
    const view b = typed_item(&job->b, a.type, t, false);
    const view x = typed_item(&job->x, a.type, t, false);

    copy_scaled(all, a, w.factors, w.a);

    const bool is_singular = isinf(scaled_condition(all, w, a.type));
    if (is_singular && job->info[t] > 0 && !is_scaled)
        return job->info[t];

    const double rcond = 1 / (estimate_inverse_norm(all, w) * norm_of(all, a));
    bool is_ill = is_singular;
    for (int64_t j = 0; j < x.cols; j++) {
        solve_refined(all, w, b, x, j);
        if (job->condition && is_scaled && !is_ill)
            is_ill = is_undetermined(all, w, epsilon_for(a.type));
    }

    const double error = backward_error_of(all, a, b, x);
    if (all.rank == 0 && job->backward_error)
        job->backward_error[t] = error;
    if (all.rank == 0 && job->rcond)
        job->rcond[t] = rcond;
    if (!is_finite_item(all, x))
        return STRIA_ITEM_NON_FINITE;
    if (is_inaccurate(a, error))
        return STRIA_ITEM_INACCURATE;
    return is_ill && (job->condition || job->info[t] > 0) ? STRIA_ITEM_ILL_CONDITIONED : 0;
}

/* det A = det(P R A C Q) / det(P R C Q), and the sign is in `det` already. */
ITEM_CODE int32_t unscale_determinant(const retry_job *job, scaled_factors f, stria_type type,
                                      int64_t t, long_product det)
{
    for (int64_t k = 0; k < f.lu.rows; k++)
        det.exponent -= f.rows[k].power + f.cols[k].power;
    return store_determinant(job->det, type, t, det, 0);
}

/* Of singular factors, the first column of A that gave no pivot, counting from 1. A zero pivot that
 * was met without scaling may have been an accident. */
ITEM_CODE int32_t column_left_over(scaled_factors f)
{
    int32_t first = INT32_MAX;

    for (int64_t k = 0; k < f.lu.rows; k++)
        if (magnitude_of(load_number(f.lu, k, k)) == 0 && f.cols[k].index < first)
            first = f.cols[k].index;
    return first + 1;
}

/* The new info of item t, in the thread of rank 0. Nothing mends NaN or Inf in the input, and only
 * scaling a condition number, or a zero pivot where the caller wants no interchanges. */
ITEM_CODE int32_t retried_info(thread_group all, const retry_job *job, retry_workspace w, view a,
                               int64_t t)
{
    const int32_t before = job->info[t];

    if (!is_finite_item(all, a) ||
        (job->b.cols > 0 && !is_finite_item(all, typed_item(&job->b, a.type, t, false))))
        return before;

    const bool is_scaled = equilibrate_item(all, a, w.factors);
    if (!is_scaled && (before == STRIA_ITEM_ILL_CONDITIONED || (before > 0 && !job->pivoting)))
        return before;
    copy_scaled(all, a, w.factors, w.factors.lu);

    const long_product det = factor_completely(all, w.factors);
    if (job->det.values)
        return all.rank == 0 ? unscale_determinant(job, w.factors, a.type, t, det) : 0;
    if (magnitude_of(det.digits) == 0)
        return before > 0 && is_scaled ? column_left_over(w.factors) : info_if_singular(before);
    return solve_again(all, job, w, a, t, is_scaled);
}

/* The share of the items that falls to one group. */
ITEM_CODE void retry_share(thread_group all, const retry_job *job, stria_type type, int64_t group)
{
    char *const workspace = (char *)job->workspace + group * retry_bytes(type, job->largest);

    for (int64_t k = group; k < job->failures; k += job->groups) {
        const int64_t t = job->failed[k];
        const view a = typed_item(&job->a, type, t, true);

        if (a.rows == 0 || a.rows > job->largest)
            continue;

        const int32_t info = retried_info(all, job, workspace_at(workspace, type, a.rows), a, t);
        group_sync(all); /* the old info and the workspace have been read */
        if (all.rank == 0)
            job->info[t] = info;
    }
}

#endif
