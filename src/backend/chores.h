/* The chores of batched.h for one item, as C for the CPU and as CUDA for the GPU.
 *
 * A crew of threads shares the item, and each runs all of this. The file that includes it defines
 * `crew`, with the members `rank` and `size`, and crew_worst(crew, x): the largest x in the crew,
 * or NaN if any is. Arithmetic is in double. */
#ifndef STRIA_BACKEND_CHORES_H
#define STRIA_BACKEND_CHORES_H

#include "backend/batched.h"

#include <math.h>

#ifdef __CUDACC__
#define CHORE static __device__ __forceinline__
#else
#define CHORE static inline __attribute__((always_inline))
#endif

typedef struct number {
    double re, im;
} number;

/* Callers make `type` a constant, so that these tests cost nothing. */
CHORE int parts_of(stria_type type)
{
    return type == STRIA_COMPLEX_FLOAT || type == STRIA_COMPLEX_DOUBLE ? 2 : 1;
}

CHORE int part_bytes(stria_type type)
{
    return type == STRIA_FLOAT || type == STRIA_COMPLEX_FLOAT ? 4 : 8;
}

CHORE view typed_item(const batch *a, stria_type type, int64_t t, bool square)
{
    view item = item_of(a, t, size_of(a, t), (int64_t)parts_of(type) * part_bytes(type));

    item.type = type;
    item.cols = square ? item.rows : item.cols;
    return item;
}

CHORE char *part_at(view a, int64_t i, int64_t j, int part)
{
    const int64_t element = i * a.row_stride + j * a.col_stride;
    return (char *)a.data + (element * parts_of(a.type) + part) * part_bytes(a.type);
}

CHORE double load_part(view a, int64_t i, int64_t j, int part)
{
    const void *from = part_at(a, i, j, part);
    return part_bytes(a.type) == 4 ? *(const float *)from : *(const double *)from;
}

CHORE number load_number(view a, int64_t i, int64_t j)
{
    const number z = {load_part(a, i, j, 0), parts_of(a.type) == 2 ? load_part(a, i, j, 1) : 0};
    return z;
}

CHORE void store_number(view a, int64_t i, int64_t j, number z)
{
    for (int part = 0; part < parts_of(a.type); part++) {
        void *to = part_at(a, i, j, part);
        const double value = part ? z.im : z.re;

        if (part_bytes(a.type) == 4)
            *(float *)to = (float)value;
        else
            *(double *)to = value;
    }
}

/* hypot() is slow, and needed only where the squares leave the normal range. */
CHORE double modulus_of(number z)
{
    const double square = z.re * z.re + z.im * z.im;

    if (z.im == 0)
        return fabs(z.re);
    return square > 1e-290 && square < 1e290 ? sqrt(square) : hypot(z.re, z.im);
}

CHORE number product_of(number x, number y)
{
    const number z = {x.re * y.re - x.im * y.im, x.re * y.im + x.im * y.re};
    return z;
}

CHORE bool is_finite_number(number z)
{
    return isfinite(z.re) && isfinite(z.im);
}

CHORE double worse_of(double a, double b)
{
    return a > b || isnan(a) ? a : b;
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

/* Moves a power of two from z into the exponent, if z is far from 1. */
CHORE number tamed(number z, int *exponent)
{
    const double size = fabs(z.re) > fabs(z.im) ? fabs(z.re) : fabs(z.im);
    int power = 0;

    if ((size > 1e-100 && size < 1e100) || !isfinite(size))
        return z;
    (void)frexp(size, &power);
    *exponent += power;
    z.re = ldexp(z.re, -power);
    z.im = ldexp(z.im, -power);
    return z;
}

/* det A = +- the product of U's diagonal, kept as a number and a power of two. */
CHORE void find_determinant(const chore *task, view lu, int64_t t, int32_t info)
{
    const view values = {task->values, lu.type, task->a.count, 1, 1, 1};
    number det = {info == STRIA_ITEM_NON_FINITE ? NAN : 1, 0};
    int exponent = 0;

    for (int64_t k = 0; k < lu.rows; k++) {
        const number sign = {task->pivots[t * task->a.rows + k] == k + 1 ? 1.0 : -1.0, 0};
        const number pivot = tamed(load_number(lu, k, k), &exponent);
        det = tamed(product_of(product_of(det, sign), pivot), &exponent);
    }

    const double size = modulus_of(det);
    if (task->log_abs) {
        task->log_abs[t] = log(size) + exponent * 0.6931471805599453;
        det.re = size == 0 ? 0 : det.re / size;
        det.im = size == 0 ? 0 : det.im / size;
    } else if (exponent) {
        det.re = ldexp(det.re, exponent);
        det.im = ldexp(det.im, exponent);
    }
    store_number(values, t, 0, det);
    if (task->info && !has_bad_size(&task->a, t))
        task->info[t] =
            info < 0 || !is_finite_number(load_number(values, t, 0)) ? STRIA_ITEM_NON_FINITE : 0;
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

/* The backward error of column j. */
CHORE double column_error(crew all, view a, view b, view x, int64_t j)
{
    double a_norm = 0;
    double b_norm = 0;
    double x_norm = 0;
    double r_norm = 0;

    for (int64_t i = all.rank; i < a.rows; i += all.size) {
        number r = load_number(b, i, j);
        double row_sum = 0;

        b_norm = worse_of(b_norm, modulus_of(r));
        x_norm = worse_of(x_norm, modulus_of(load_number(x, i, j)));
        for (int64_t k = 0; k < a.rows; k++) {
            const number term = product_of(load_number(a, i, k), load_number(x, k, j));
            r.re -= term.re;
            r.im -= parts_of(a.type) == 2 ? term.im : 0;
            row_sum += modulus_of(load_number(a, i, k));
        }
        a_norm = worse_of(a_norm, row_sum);
        r_norm = worse_of(r_norm, modulus_of(r));
    }
    a_norm = crew_worst(all, a_norm);
    b_norm = crew_worst(all, b_norm);
    x_norm = crew_worst(all, x_norm);
    r_norm = crew_worst(all, r_norm);

    /* Dividing first keeps |A| |x| from overflowing, which would hide the error. */
    return r_norm == 0 ? 0 : r_norm / a_norm / (x_norm + b_norm / a_norm);
}

CHORE void give_verdict(crew all, const chore *task, stria_type type, int64_t t)
{
    const double epsilon = part_bytes(type) == 4 ? 0x1p-23 : 0x1p-52;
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
    if (!(error <= task->tolerated_error))
        task->info[t] = STRIA_ITEM_INACCURATE;
    else if (task->rcond && !(task->rcond[t] >= epsilon))
        task->info[t] = STRIA_ITEM_ILL_CONDITIONED;
}

CHORE void do_chore_for_item(crew all, const chore *task, stria_type type, int64_t t)
{
    const view a = typed_item(&task->a, type, t, true);
    const view x = typed_item(&task->x, type, t, task->square);

    if (task->kind == CHORE_JUDGE) {
        const int32_t info = judge_item(all, a, x);
        if (all.rank == 0 && task->info)
            task->info[t] = info;
    } else if (task->kind == CHORE_DETERMINANT) {
        const int32_t info = judge_factors(all, a);
        if (all.rank == 0)
            find_determinant(task, a, t, info);
    } else if (task->kind == CHORE_CONDITION) {
        const double rcond = reciprocal_condition(all, a, x);
        if (all.rank == 0)
            task->rcond[t] = rcond;
    } else {
        give_verdict(all, task, type, t);
    }
}

#endif
