/* The chores of batched.h for one item, as C for the CPU and as CUDA for the GPU.
 *
 * A crew of threads shares the item, and each runs all of this. The file that includes it defines
 * `crew`, with the members `rank` and `size`, and crew_worst(crew, x): the largest x in the crew,
 * or NaN if any is. Arithmetic is in double. */
#ifndef STRIA_BACKEND_CHORES_H
#define STRIA_BACKEND_CHORES_H

#include "backend/numbers.h"

#include <float.h>

CHORE view typed_item(const batch *a, stria_type type, int64_t t, bool square)
{
    view item = item_of(a, t, size_of(a, t), (int64_t)parts_of(type) * part_bytes(type));

    item.type = type;
    item.cols = square ? item.rows : item.cols;
    return item;
}

CHORE double worse_of(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

CHORE double epsilon_for(stria_type type)
{
    return part_bytes(type) == 4 ? 0x1p-23 : 0x1p-52;
}

/* The info that the diagonal of U gives. */
CHORE int32_t judge_factors(crew all, view lu)
{
    double worst = 0; /* the earlier a zero, the larger */

    for (int64_t k = all.rank; k < lu.rows; k += all.size) {
        const number pivot = load_number(lu, k, k);
        if (!is_finite_number(pivot))
            worst = NAN;
        else if (pivot.re == 0 && pivot.im == 0)
            worst = worse_of(worst, (double)(lu.rows - k));
    }
    worst = crew_worst(all, worst);
    if (isnan(worst))
        return STRIA_ITEM_NON_FINITE;
    return worst > 0 ? (int32_t)(lu.rows + 1 - (int64_t)worst) : 0;
}

CHORE int32_t judge_item(crew all, view lu, view x)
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
    return crew_worst(all, overflowed) > 0 ? STRIA_ITEM_NON_FINITE : info;
}

CHORE int32_t find_determinant(const chore *task, view lu, int64_t t, int32_t info)
{
    long_product det = {{1, 0}, 0};

    for (int64_t k = 0; k < lu.rows; k++)
        multiply_by_pivot(&det, load_number(lu, k, k), task->pivots[t * task->a.rows + k] != k + 1);
    return store_determinant(task->det, lu.type, t, det, info);
}

/* The largest column sum of moduli. */
CHORE double norm_of(crew all, view a)
{
    double norm = 0;

    for (int64_t j = all.rank; j < a.cols; j += all.size) {
        double sum = 0;
        for (int64_t i = 0; i < a.rows; i++)
            sum += modulus_of(load_number(a, i, j));
        norm = worse_of(norm, sum);
    }
    return crew_worst(all, norm);
}

CHORE double reciprocal_condition(crew all, view a, view inverse)
{
    const double norm = norm_of(all, a);
    const double inverse_norm = norm_of(all, inverse);

    if (a.rows == 0)
        return 1;
    if (!isfinite(norm))
        return NAN;
    return isfinite(inverse_norm) ? 1 / (norm * inverse_norm) : 0;
}

/* The largest modulus in column j. */
CHORE double column_size(crew all, view a, int64_t j)
{
    double size = 0;

    for (int64_t i = all.rank; i < a.rows; i += all.size)
        size = worse_of(size, modulus_of(load_number(a, i, j)));
    return crew_worst(all, size);
}

CHORE number scaled_by(number z, double scale)
{
    const number scaled = {z.re * scale, z.im * scale};
    return scaled;
}

/* The backward error of column j. A tiny b or x is scaled up, or the residual would underflow. */
CHORE double column_error(crew all, view a, view b, view x, int64_t j)
{
    double b_norm = column_size(all, b, j);
    double x_norm = column_size(all, x, j);
    const double scale = b_norm < 0x1p-900 || x_norm < 0x1p-900 ? 0x1p128 : 1;
    double a_norm = 0;
    double r_norm = 0;

    for (int64_t i = all.rank; i < a.rows; i += all.size) {
        number r = scaled_by(load_number(b, i, j), scale);
        double row_sum = 0;

        for (int64_t k = 0; k < a.rows; k++) {
            const number term =
                product_of(load_number(a, i, k), scaled_by(load_number(x, k, j), scale));
            r.re -= term.re;
            r.im -= parts_of(a.type) == 2 ? term.im : 0;
            row_sum += modulus_of(load_number(a, i, k));
        }
        a_norm = worse_of(a_norm, row_sum);
        r_norm = worse_of(r_norm, modulus_of(r));
    }
    a_norm = fmin(crew_worst(all, a_norm), DBL_MAX);
    r_norm = crew_worst(all, r_norm);
    b_norm *= scale;
    x_norm *= scale;

    /* An infinite |A| or |A| |x| would hide the error: hence the cap, and dividing first. */
    return r_norm == 0 ? 0 : r_norm / a_norm / (x_norm + b_norm / a_norm);
}

CHORE void give_verdict(crew all, const chore *task, stria_type type, int64_t t)
{
    const double epsilon = epsilon_for(type);
    const int64_t n = size_of(&task->a, t);
    /* What elimination with no refinement is expected to stay within. */
    const double tolerated_error = (double)(n > 16 ? n : 16) * epsilon;
    double error = 0;

    for (int64_t j = 0; task->backward_error && j < task->x.cols; j++)
        error = worse_of(error, column_error(all, typed_item(&task->a, type, t, true),
                                             typed_item(&task->b, type, t, false),
                                             typed_item(&task->x, type, t, false), j));
    if (all.rank != 0)
        return;
    if (task->backward_error)
        task->backward_error[t] = error;
    if (!task->info || task->info[t] != 0)
        return;
    if (!(error <= tolerated_error))
        task->info[t] = STRIA_ITEM_INACCURATE;
    else if (task->rcond && !(task->rcond[t] >= epsilon))
        task->info[t] = STRIA_ITEM_ILL_CONDITIONED;
}

/* The largest real or imaginary part in row i. A NaN may be passed over. */
CHORE double row_size(view a, int64_t i)
{
    double size = 0;

    for (int64_t k = 0; k < a.cols; k++)
        for (int part = 0; part < parts_of(a.type); part++) {
            const double entry = fabs(load_part(a, i, k, part));
            size = size > entry ? size : entry;
        }
    return size;
}

/* Whether the sizes of whole lines may have spoilt the pivots: a row lies below the rounding of
 * another, or a row or column so low that it loses digits. Lines of zeros do not count. */
CHORE bool is_out_of_scale(crew all, view a)
{
    const view turned = {a.data, a.type, a.cols, a.rows, a.col_stride, a.row_stride};
    const double epsilon = epsilon_for(a.type);
    const double lowest = (part_bytes(a.type) == 4 ? FLT_MIN : DBL_MIN) / epsilon;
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
    greatest_row = crew_worst(all, greatest_row);

    const bool has_low_row = least_row < lowest || least_row < epsilon * greatest_row;
    return crew_worst(all, has_low_row || has_low_column ? 1 : 0) > 0;
}

CHORE void do_chore_for_item(crew all, const chore *task, stria_type type, int64_t t)
{
    const view a = typed_item(&task->a, type, t, true);
    const view x = typed_item(&task->x, type, t, task->square);

    if (task->kind == CHORE_JUDGE) {
        int32_t info = judge_item(all, a, x);
        if (all.rank == 0 && task->det.values)
            info = find_determinant(task, a, t, info);
        if (all.rank == 0 && task->info)
            task->info[t] = info;
    } else if (task->kind == CHORE_CONDITION) {
        const double rcond = reciprocal_condition(all, a, x);
        if (all.rank == 0)
            task->rcond[t] = rcond;
    } else if (task->kind == CHORE_SCALE) {
        if (is_out_of_scale(all, a) && all.rank == 0 && task->info[t] == 0)
            task->info[t] = STRIA_ITEM_INACCURATE;
    } else {
        give_verdict(all, task, type, t);
    }
}

#endif
