// The steps of backend/certificate.h, inside the kernel that has just factored an item.
#pragma once

#include "backend/certificate.h"
#include "batched/items.cuh"

namespace gpu::batched
{

// The larger of two sizes, or NaN if either is.
struct larger {
    template <class R>
    __device__ R operator()(R a, R b) const
    {
        return a > b || a != a ? a : b;
    }
};

struct plus {
    template <class R>
    __device__ R operator()(R a, R b) const
    {
        return a + b;
    }
};

template <class T>
__device__ bool is_below(T x, real<T> limit)
{
    return magnitude(x) < limit && !is_zero(x);
}

template <class T>
__device__ real<T> column_sum(item<T> a, int j, int n)
{
    real<T> sum = 0;

#pragma unroll 8
    for (int i = 0; i < n; i++)
        sum += magnitude(a(i, j));
    return sum;
}

// The largest of these over all k is the largest |l(i, k) u(k, j)|. With pivoting no entry of L
// exceeds 1, so it is enough to read U, and by columns.
template <class T, class Factors>
__device__ real<T> growth_at(const Factors &lu, int k, int n, bool pivoting)
{
    real<T> largest = 0;
    real<T> multiplier = 1;

    if (pivoting) {
#pragma unroll 8
        for (int i = 0; i <= k; i++)
            largest = fmax(largest, magnitude(lu(i, k)));
        return largest;
    }
    for (int i = k + 1; i < n; i++)
        multiplier = fmax(multiplier, largest_part(lu(i, k)));
    for (int j = k; j < n; j++)
        largest = fmax(largest, magnitude(lu(k, j)));
    return multiplier * largest;
}

// change_in_row(), which few items need. One copy serves all kernels.
template <class T>
__device__ __attribute__((noinline)) real<T> change_at(item<T> a, int n, int i, item<T> y,
                                                       real<T> probe, T z)
{
    return change_in_row({a.data, TYPE_OF<T>, n, n, a.row_stride, a.col_stride}, i,
                         {y.data, TYPE_OF<T>, n, 1, y.row_stride, 1}, probe,
                         {real_part(z), imaginary_part(z)});
}

// Steps 2 to 4. A thread has R entries of each vector, and `factors` gives:
//
//     has_row(r), origin_of(r)   whether entry r exists, and the row of A that it belongs to
//     solve(x)                   x <- F^-1 x, from those rows to the unknowns
//     solve_transposed(x)        x <- F^-T x, the other way
//     reduce(x, combine)         over the item's threads
//     anywhere(condition)        over the threads that must branch together
//     share(x, copy)             all of x, for each thread to read; it may be kept in `copy`
template <int R, class T, class Factors>
__device__ bool is_nearly_singular(const Factors &factors, factored_item f, item<T> a)
{
    const auto probe = [&](int r) -> real<T> {
        return factors.has_row(r) ? probe_entry(f, factors.origin_of(r)) : 0;
    };
    T y[R];
    T z[R];
    real<T> y_norm = 0;
    real<T> z_largest = 0;

#pragma unroll
    for (int r = 0; r < R; r++)
        y[r] = from_parts<T>(probe(r), 0);
    factors.solve(y);
#pragma unroll
    for (int r = 0; r < R; r++)
        y_norm += magnitude(y[r]);
    y_norm = factors.reduce(y_norm, plus{});

    const bool is_open = f.n > 0 && !is_cleared(f, y_norm);
    if (!factors.anywhere(is_open))
        return false;

#pragma unroll
    for (int r = 0; r < R; r++) {
        const real<T> size = factors.has_row(r) ? probe_scale(f) : 0;
        z[r] =
            from_parts<T>(copysign(size, real_part(y[r])), -copysign(size, imaginary_part(y[r])));
    }
    factors.solve_transposed(z);
#pragma unroll
    for (int r = 0; r < R; r++)
        z_largest = larger{}(z_largest, largest_part(z[r]));

    const double condition = condition_estimate(f, y_norm, factors.reduce(z_largest, larger{}));
    const bool is_close = is_open && needs_residual(f, condition);
    bool is_singular = is_open && is_ill_conditioned(f, condition);
    if (factors.anywhere(is_close)) {
        T copy[R];
        const item<T> all_of_y = factors.share(y, copy);
        real<T> change = 0;

#pragma unroll
        for (int r = 0; r < R; r++)
            if (is_close && factors.has_row(r))
                change += change_at(a, f.n, factors.origin_of(r), all_of_y, probe(r), z[r]);
        change = factors.reduce(change, plus{});
        is_singular |= is_close && !is_resolved(f, y_norm, change);
    }
    return is_singular;
}

// The info that the checks give, if the pivots are good.
template <int R, class T, class Factors>
__device__ int32_t certify(const Factors &factors, factored_item f, item<T> a, item_checks checks)
{
    const bool is_singular = checks.condition && is_nearly_singular<R>(factors, f, a);

    if (is_unstable(f))
        return STRIA_ITEM_INACCURATE;
    return is_singular ? STRIA_ITEM_ILL_CONDITIONED : 0;
}

} // namespace gpu::batched
