/* What the code for one item of a batch is built from, as C for the CPU and as CUDA for the GPU.
 *
 * A group of threads shares the item, and each thread runs all of the code. Arithmetic is in
 * double. The file that includes this defines `thread_group`, with the members `rank` and `size`,
 * and three functions:
 *
 *     group_max(all, x)    the largest x in the group, or NaN if any is
 *     group_sum(all, x)    the sum of all x
 *     group_sync(all)      a barrier, after which each thread sees what the others have stored */
#ifndef STRIA_BACKEND_ITEM_GROUPS_H
#define STRIA_BACKEND_ITEM_GROUPS_H

#include "backend/certificate.h"

ITEM_CODE view typed_item(const batch *a, stria_type type, int64_t t, bool square)
{
    view item = item_of(a, t, size_of(a, t), (int64_t)parts_of(type) * part_bytes(type));

    item.type = type;
    item.cols = square ? item.rows : item.cols;
    return item;
}

ITEM_CODE view transpose_of(view a)
{
    const view turned = {a.data, a.type, a.cols, a.rows, a.col_stride, a.row_stride};
    return turned;
}

/* The largest column sum of moduli. */
ITEM_CODE double norm_of(thread_group all, view a)
{
    double norm = 0;

    for (int64_t j = all.rank; j < a.cols; j += all.size) {
        double sum = 0;
        for (int64_t i = 0; i < a.rows; i++)
            sum += modulus_of(load_number(a, i, j));
        norm = worse_of(norm, sum);
    }
    return group_max(all, norm);
}

/* The largest modulus in column j. */
ITEM_CODE double column_size(thread_group all, view a, int64_t j)
{
    double size = 0;

    for (int64_t i = all.rank; i < a.rows; i += all.size)
        size = worse_of(size, modulus_of(load_number(a, i, j)));
    return group_max(all, size);
}

/* The largest real or imaginary part in row i, or NaN if any is. */
ITEM_CODE double row_size(view a, int64_t i)
{
    double size = 0;

    for (int64_t k = 0; k < a.cols; k++)
        size = worse_of(size, largest_part_of(load_number(a, i, k)));
    return size;
}

/* The backward error of column j. A tiny b or x is scaled up, or the residual would underflow. */
ITEM_CODE double column_error(thread_group all, view a, view b, view x, int64_t j)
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
    a_norm = fmin(group_max(all, a_norm), DBL_MAX);
    r_norm = group_max(all, r_norm);
    b_norm *= scale;
    x_norm *= scale;

    /* An infinite |A| or |A| |x| would hide the error: hence the cap, and dividing first. */
    return r_norm == 0 ? 0 : r_norm / a_norm / (x_norm + b_norm / a_norm);
}

/* That of the worst column. */
ITEM_CODE double backward_error_of(thread_group all, view a, view b, view x)
{
    double error = 0;

    for (int64_t j = 0; j < x.cols; j++)
        error = worse_of(error, column_error(all, a, b, x, j));
    return error;
}

ITEM_CODE bool is_inaccurate(view a, double backward_error)
{
    return !(backward_error <= tolerated_roundings(a.rows) * epsilon_for(a.type));
}

/* The steps of certificate.h that lie round its two solves. */

ITEM_CODE void store_probe(thread_group all, factored_item f, view w)
{
    for (int64_t i = all.rank; i < f.n; i += all.size) {
        const number entry = {probe_entry(f, i), 0};
        store_number(w, i, 0, entry);
    }
}

ITEM_CODE void store_signs(thread_group all, double scale, view y, view signs)
{
    for (int64_t i = all.rank; i < y.rows; i += all.size) {
        const number entry = load_number(y, i, 0);
        const number sign = {copysign(scale, entry.re), -copysign(scale, entry.im)};
        store_number(signs, i, 0, sign);
    }
}

/* The estimate of step 3, or Inf if the factors do not resolve A. */
ITEM_CODE double certified_condition(thread_group all, factored_item f, view a, view y, view z)
{
    double y_norm = 0;
    double z_largest = 0;
    double change = 0;

    for (int64_t i = all.rank; i < f.n; i += all.size) {
        y_norm += magnitude_of(load_number(y, i, 0));
        z_largest = worse_of(z_largest, largest_part_of(load_number(z, i, 0)));
    }
    y_norm = group_sum(all, y_norm);

    const double condition = condition_estimate(f, y_norm, group_max(all, z_largest));
    if (!needs_residual(f, condition))
        return condition;
    for (int64_t i = all.rank; i < f.n; i += all.size)
        change += change_in_row(a, i, y, probe_entry(f, i), load_number(z, i, 0));
    return is_resolved(f, y_norm, group_sum(all, change)) ? condition : INFINITY;
}

#endif
