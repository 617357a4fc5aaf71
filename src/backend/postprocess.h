/* The post-processing of batched.h for one item, by a group of threads: see item_groups.h. */
#ifndef STRIA_BACKEND_POSTPROCESS_H
#define STRIA_BACKEND_POSTPROCESS_H

#include "backend/item_groups.h"

/* The info that the diagonal of U gives. */
ITEM_CODE int32_t judge_factors(thread_group all, view lu)
{
    double worst = 0; /* the earlier a zero, the larger */

    for (int64_t k = all.rank; k < lu.rows; k += all.size) {
        const number pivot = load_number(lu, k, k);
        if (!is_finite_number(pivot))
            worst = NAN;
        else if (pivot.re == 0 && pivot.im == 0)
            worst = worse_of(worst, (double)(lu.rows - k));
    }
    worst = group_max(all, worst);
    if (isnan(worst))
        return STRIA_ITEM_NON_FINITE;
    return worst > 0 ? (int32_t)(lu.rows + 1 - (int64_t)worst) : 0;
}

ITEM_CODE int32_t judge_item(thread_group all, view lu, view x)
{
    const number no_answer = {NAN, NAN};
    const int32_t info = judge_factors(all, lu);
    double overflowed = 0;

    for (int64_t i = all.rank; i < x.rows; i += all.size)
        for (int64_t j = 0; j < x.cols; j++) {
            if (info)
                store_number(x, i, j, no_answer);
            else if (!is_finite_number(load_number(x, i, j)))
                overflowed = 1;
        }
    return group_max(all, overflowed) > 0 ? STRIA_ITEM_NON_FINITE : info;
}

ITEM_CODE int32_t find_determinant(const postprocess_job *task, view lu, int64_t t, int32_t info)
{
    long_product det = {{1, 0}, 0};

    for (int64_t k = 0; k < lu.rows; k++)
        multiply_by_pivot(&det, load_number(lu, k, k),
                          task->pivots[t * task->lu.rows + k] != k + 1);
    return store_determinant(task->det, lu.type, t, det, info);
}

ITEM_CODE double reciprocal_condition(thread_group all, double norm, view inverse)
{
    const double inverse_norm = norm_of(all, inverse);

    if (inverse.rows == 0)
        return 1;
    if (!isfinite(norm))
        return NAN;
    return isfinite(inverse_norm) ? 1 / (norm * inverse_norm) : 0;
}

ITEM_CODE void judge_error(thread_group all, const postprocess_job *task, view a, int64_t t)
{
    const double error = task->backward_error
                             ? backward_error_of(all, a, typed_item(&task->b, a.type, t, false),
                                                 typed_item(&task->x, a.type, t, false))
                             : 0;

    if (all.rank != 0)
        return;
    if (task->backward_error)
        task->backward_error[t] = error;
    if (!task->info || task->info[t] != 0)
        return;
    if (is_inaccurate(a, error))
        task->info[t] = STRIA_ITEM_INACCURATE;
    else if (task->rcond && !(task->rcond[t] >= epsilon_for(a.type)))
        task->info[t] = STRIA_ITEM_ILL_CONDITIONED;
}

/* The least nonzero entry, or Inf. */
ITEM_CODE double least_entry(thread_group all, view a)
{
    double least = INFINITY;

    for (int64_t i = all.rank; i < a.rows; i += all.size)
        for (int64_t j = 0; j < a.cols; j++) {
            const double size = magnitude_of(load_number(a, i, j));
            least = size > 0 && size < least ? size : least;
        }
    return -group_max(all, -least);
}

/* Whether the sizes of whole lines may have spoilt the pivots: a row lies below the rounding of
 * another, or a row or column so low that it loses digits. Lines of zeros do not count. */
ITEM_CODE bool is_out_of_scale(thread_group all, view a)
{
    const view turned = transpose_of(a);
    const double epsilon = epsilon_for(a.type);
    const double lowest = least_normal(a.type) / epsilon;
    double greatest_row = 0;
    double least_row = INFINITY;
    bool has_low_column = false;

    for (int64_t i = all.rank; i < a.rows; i += all.size) {
        const double row = row_size(a, i);
        const double col = fabs(load_part(a, i, i, 0)) < lowest ? row_size(turned, i) : lowest;

        greatest_row = greatest_row > row ? greatest_row : row;
        if (row > 0)
            least_row = least_row < row ? least_row : row;
        has_low_column = has_low_column || (col > 0 && col < lowest);
    }
    greatest_row = group_max(all, greatest_row);

    const bool has_low_row = least_row < lowest || least_row < epsilon * greatest_row;
    return group_max(all, has_low_row || has_low_column ? 1 : 0) > 0;
}

/* Whether the sizes of single entries might make a pivot vanish. */
ITEM_CODE bool has_wide_range(thread_group all, view a)
{
    const double least = least_entry(all, a);

    return least < norm_of(all, a) * sqrt(epsilon_for(a.type)) ||
           least < sqrt(least_normal(a.type));
}

ITEM_CODE void judge_scale(thread_group all, const postprocess_job *task, view a, int64_t t)
{
    const view values = {task->det.values, a.type, t + 1, 1, 1, 1};
    const bool is_zero = magnitude_of(load_number(values, t, 0)) == 0;

    if ((is_out_of_scale(all, a) || (is_zero && has_wide_range(all, a))) && all.rank == 0 &&
        task->info[t] == 0)
        task->info[t] = STRIA_ITEM_INACCURATE;
}

/* The largest |l(i, k) u(k, j)|. Row k of U matters only where column k of L exceeds 1. */
ITEM_CODE double growth_of(thread_group all, view lu)
{
    double growth = 0;

    for (int64_t k = all.rank; k < lu.rows; k += all.size) {
        double multiplier = 0;

        for (int64_t i = 0; i <= k; i++)
            growth = fmax(growth, magnitude_of(load_number(lu, i, k)));
        for (int64_t i = k + 1; i < lu.rows; i++)
            multiplier = fmax(multiplier, largest_part_of(load_number(lu, i, k)));
        for (int64_t j = k; multiplier > 1 && j < lu.rows; j++)
            growth = fmax(growth, multiplier * magnitude_of(load_number(lu, k, j)));
    }
    return group_max(all, growth);
}

ITEM_CODE void start_certificate(thread_group all, const postprocess_job *task, view a, int64_t t)
{
    const factored_item f = {a.type, a.rows, norm_of(all, a), 0};

    if (all.rank == 0)
        task->norms[t] = f.norm;
    store_probe(all, f, typed_item(&task->y, a.type, t, false));
}

ITEM_CODE void finish_certificate(thread_group all, const postprocess_job *task, view a, int64_t t)
{
    const factored_item f = {a.type, a.rows, task->norms[t],
                             growth_of(all, typed_item(&task->lu, a.type, t, true))};
    const bool may_underflow =
        task->checks.underflow &&
        least_entry(all, typed_item(&task->b, a.type, t, false)) < underflow_limit(f);
    const double condition =
        task->checks.condition
            ? certified_condition(all, f, a, typed_item(&task->y, a.type, t, false),
                                  typed_item(&task->z, a.type, t, false))
            : 1;

    if (all.rank != 0)
        return;
    if (task->rcond)
        task->rcond[t] = !isfinite(f.norm) ? NAN : task->info[t] > 0 ? 0 : 1 / condition;
    if (task->info[t] != 0)
        return;
    if (is_unstable(f) || may_underflow)
        task->info[t] = STRIA_ITEM_INACCURATE;
    else if (is_ill_conditioned(f, condition))
        task->info[t] = STRIA_ITEM_ILL_CONDITIONED;
}

ITEM_CODE void store_info(thread_group all, const postprocess_job *task, view x, int64_t t)
{
    const view lu = typed_item(&task->lu, x.type, t, true);
    int32_t info = judge_item(all, lu, x);

    if (all.rank == 0 && task->det.values)
        info = find_determinant(task, lu, t, info);
    if (all.rank == 0 && task->info)
        task->info[t] = info;
}

ITEM_CODE void postprocess_item(thread_group all, const postprocess_job *task, stria_type type,
                                int64_t t)
{
    const view a = typed_item(&task->a, type, t, true);
    const view x = typed_item(&task->x, type, t, task->square);

    switch (task->kind) {
    case POST_INFO:
        store_info(all, task, x, t);
        break;
    case POST_NORM:
    case POST_CONDITION: {
        const double figure = task->kind == POST_NORM
                                  ? norm_of(all, a)
                                  : reciprocal_condition(all, task->rcond[t], x);
        if (all.rank == 0)
            task->rcond[t] = figure;
        break;
    }
    case POST_SCALE:
        judge_scale(all, task, a, t);
        break;
    case POST_ERROR:
        judge_error(all, task, a, t);
        break;
    case POST_PROBE:
        start_certificate(all, task, a, t);
        break;
    case POST_SIGNS: {
        const factored_item f = {type, a.rows, task->norms[t], 0};
        store_signs(all, probe_scale(f), typed_item(&task->y, type, t, false),
                    typed_item(&task->z, type, t, false));
        break;
    }
    case POST_CERTIFY:
        finish_certificate(all, task, a, t);
        break;
    }
}

#endif
