/* A stable factorization of one item by a group of threads: see item_groups.h.
 *
 * Rows and then columns are scaled by powers of two, and the result is factored in double with
 * complete pivoting, P (R A C) Q = L U, under which entries hardly grow. Vectors are in the order
 * of the pivots. */
#ifndef STRIA_BACKEND_COMPLETE_PIVOTING_H
#define STRIA_BACKEND_COMPLETE_PIVOTING_H

#include "backend/item_groups.h"

/* Rows that a thread loads before it stores any, so that their loads overlap. */
enum { ROWS_IN_FLIGHT = 8 };

/* Lower than any sum of a few exponents. */
enum { NO_EXPONENT = -(1 << 20) };

/* The row or column of A that is at some position, and the power of two that scales it. */
typedef struct scaled_line {
    int32_t index, power;
} scaled_line;

typedef struct scaled_factors {
    view lu;
    scaled_line *rows, *cols;
} scaled_factors;

ITEM_CODE int exponent_of(number z)
{
    const double size = largest_part_of(z);
    return size > 0 ? ilogb(size) : NO_EXPONENT;
}

/* The power of two that takes a number with this exponent into [1, 2). Zero needs none. */
ITEM_CODE int unit_power(double exponent)
{
    return 2 * exponent < NO_EXPONENT ? 0 : -(int)exponent;
}

ITEM_CODE number times_power(number z, int power)
{
    const number scaled = {ldexp(z.re, power), z.im == 0 ? 0 : ldexp(z.im, power)};
    return scaled;
}

/* Chooses R and C for a finite A. False if they hardly change it: they are within a factor of 4 of
 * a multiple of the identity, which is far from the ends of any type's range. */
ITEM_CODE bool equilibrate_item(thread_group all, view a, scaled_factors f)
{
    double lowest = INFINITY;
    double highest = -INFINITY;
    double of_columns = 0;

    for (int64_t i = all.rank; i < a.rows; i += all.size) {
        const number largest = {row_size(a, i), 0};
        const scaled_line row = {(int32_t)i, unit_power(exponent_of(largest))};

        f.rows[i] = row;
        lowest = fmin(lowest, (double)row.power);
        highest = worse_of(highest, row.power);
    }
    group_sync(all);
    for (int64_t j = all.rank; j < a.cols; j += all.size) {
        double exponent = NO_EXPONENT;
        for (int64_t i = 0; i < a.rows; i++)
            exponent = worse_of(exponent, exponent_of(load_number(a, i, j)) + f.rows[i].power);

        const scaled_line col = {(int32_t)j, unit_power(exponent)};
        f.cols[j] = col;
        of_columns = worse_of(of_columns, col.power);
    }
    group_sync(all);
    lowest = -group_max(all, -lowest);
    highest = group_max(all, highest);
    return group_max(all, of_columns) > 2 || highest - lowest > 2 || fabs(highest) > 32;
}

/* to <- P (R A C) Q, for the interchanges so far. */
ITEM_CODE void copy_scaled(thread_group all, view a, scaled_factors f, view to)
{
    for (int64_t j = all.rank; j < a.cols; j += all.size)
        for (int64_t i = 0; i < a.rows; i++)
            store_number(to, i, j,
                         times_power(load_number(a, f.rows[i].index, f.cols[j].index),
                                     f.rows[i].power + f.cols[j].power));
    group_sync(all);
}

ITEM_CODE void interchange_rows(thread_group all, view a, scaled_line *rows, int64_t k, int64_t i)
{
    for (int64_t j = all.rank; j < a.cols; j += all.size) {
        const number top = load_number(a, k, j);
        store_number(a, k, j, load_number(a, i, j));
        store_number(a, i, j, top);
    }
    if (all.rank == 0) {
        const scaled_line top = rows[k];
        rows[k] = rows[i];
        rows[i] = top;
    }
    group_sync(all);
}

/* The largest entry that a thread has seen, and the first place j n + i where it stands. */
typedef struct largest_entry {
    double size;
    int64_t place;
} largest_entry;

/* A22 <- A22 - L21 A12 in column j, where A22 starts at `top`; at the start it only searches. */
ITEM_CODE void update_and_search(view lu, int64_t top, int64_t j, largest_entry *found)
{
    const int64_t n = lu.rows;
    const int64_t k = top > 0 ? top - 1 : 0;
    const number u = scaled_by(load_number(lu, k, j), top > 0 ? 1 : 0);

    for (int64_t first = top; first < n; first += ROWS_IN_FLIGHT) {
        number updated[ROWS_IN_FLIGHT];

        for (int s = 0; s < ROWS_IN_FLIGHT; s++) {
            const int64_t i = first + s < n ? first + s : n - 1;
            updated[s] = minus_product_of(load_number(lu, i, j), load_number(lu, i, k), u);
        }
        for (int s = 0; s < ROWS_IN_FLIGHT; s++) {
            const double size =
                parts_of(lu.type) == 2 ? magnitude_of(updated[s]) : fabs(updated[s].re);

            if (first + s < n && top > 0)
                store_number(lu, first + s, j, updated[s]);
            if (first + s < n && size > found->size) {
                found->size = size;
                found->place = j * n + first + s;
            }
        }
    }
}

/* Factors f.lu in place, and returns the product of its pivots, negated for each interchange. It
 * stops with 0 if the rest of the matrix is zero. */
ITEM_CODE long_product factor_completely(thread_group all, scaled_factors f)
{
    const int64_t n = f.lu.rows;
    long_product det = {{1, 0}, 0};

    for (int64_t k = 0; k < n; k++) {
        largest_entry mine = {0, k * n + k};

        for (int64_t j = k + all.rank; j < n; j += all.size)
            update_and_search(f.lu, k, j, &mine);
        group_sync(all);

        const bool is_largest = group_max(all, mine.size) == mine.size;
        const int64_t place =
            (int64_t)-group_max(all, is_largest ? (double)-mine.place : -INFINITY);
        interchange_rows(all, f.lu, f.rows, k, place % n);
        interchange_rows(all, transpose_of(f.lu), f.cols, k, place / n);

        const number pivot = load_number(f.lu, k, k);
        multiply_by_pivot(&det, pivot, (place % n == k) != (place / n == k));
        if (magnitude_of(pivot) == 0)
            break;
        for (int64_t i = k + 1 + all.rank; i < n; i += all.size)
            store_number(f.lu, i, k, quotient_of(load_number(f.lu, i, k), pivot));
        group_sync(all);
    }
    return det;
}

/* x <- T^-1 x, for the upper or the lower triangle of `t`, whose diagonal may count as ones. */
ITEM_CODE void substitute_triangle(thread_group all, view t, bool upper, bool unit, view x)
{
    const int64_t n = t.rows;

    for (int64_t step = 0; step < n; step++) {
        const int64_t k = upper ? n - 1 - step : step;

        group_sync(all);

        const number known =
            unit ? load_number(x, k, 0) : quotient_of(load_number(x, k, 0), load_number(t, k, k));
        for (int64_t i = (upper ? 0 : k + 1) + all.rank; i < (upper ? k : n); i += all.size)
            store_number(x, i, 0,
                         minus_product_of(load_number(x, i, 0), load_number(t, i, k), known));
    }
    group_sync(all);
    for (int64_t i = all.rank; !unit && i < n; i += all.size)
        store_number(x, i, 0, quotient_of(load_number(x, i, 0), load_number(t, i, i)));
    group_sync(all);
}

/* x <- (L U)^-1 x */
ITEM_CODE void substitute_item(thread_group all, view lu, view x)
{
    substitute_triangle(all, lu, false, true, x);
    substitute_triangle(all, lu, true, false, x);
}

/* x <- (L U)^-T x */
ITEM_CODE void substitute_item_transposed(thread_group all, view lu, view x)
{
    substitute_triangle(all, transpose_of(lu), false, false, x);
    substitute_triangle(all, transpose_of(lu), true, true, x);
}

#endif
