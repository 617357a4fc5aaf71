// Elimination and substitution by a group in which a thread holds one row.
//
// Rows never move. Each thread tracks the position that LAPACK's exchanges would have given its
// row. The group is part of a warp in lanes.cuh and a block in blocks.cuh.
#pragma once

#include "batched/certificate.cuh"

#include <climits>

namespace gpu::batched
{

#if __CUDA_ARCH__ >= 800
constexpr bool REDUCES_IN_HARDWARE = true;
#else
constexpr bool REDUCES_IN_HARDWARE = false;
#endif

// The largest x among each LANES neighbouring lanes.
template <int LANES>
__device__ unsigned lanes_max(unsigned x)
{
    if constexpr (LANES == WARP) {
        x = warp_max(x);
    } else if constexpr (LANES == WARP / 2 && REDUCES_IN_HARDWARE) {
        const bool low = lane_id() < LANES;
        const unsigned of_low = warp_max(low ? x : 0);
        const unsigned of_high = warp_max(low ? 0 : x);
        x = low ? of_low : of_high;
    } else {
#pragma unroll
        for (int distance = LANES / 2; distance > 0; distance /= 2)
            x = max(x, __shfl_xor_sync(ALL_LANES, x, distance));
    }
    return x;
}

// Combines the x of each LANES neighbouring lanes.
template <int LANES, class R, class Combine>
__device__ R reduce_lanes(R x, Combine combine)
{
#pragma unroll
    for (int distance = LANES / 2; distance > 0; distance /= 2)
        x = combine(x, __shfl_xor_sync(ALL_LANES, x, distance));
    return x;
}

// A row as a candidate for the pivot: its magnitude's bits, with NaN the largest. `high` is 0 for
// none.
struct alignas(16) pivot_candidate {
    unsigned high, low;
    int position, thread;
};

template <class T>
__device__ pivot_candidate candidate_of(T x, int position, int k, bool pivoting)
{
    pivot_candidate mine = {1, 0, position, static_cast<int>(threadIdx.x)};

    if constexpr (sizeof(real<T>) == 4) {
        mine.high += __float_as_uint(magnitude(x)) & 0x7fffffffU;
    } else {
        mine.high += __double2hiint(magnitude(x)) & 0x7fffffffU;
        mine.low = __double2loint(magnitude(x));
    }
    if (static_cast<unsigned>(position - k) > (pivoting ? INT_MAX : 0U))
        mine.high = 0;
    return mine;
}

__device__ inline bool is_stronger(pivot_candidate a, pivot_candidate b)
{
    if (a.high != b.high)
        return a.high > b.high;
    return a.low != b.low ? a.low > b.low : a.position < b.position;
}

// The lane, of each LANES, with the largest candidate and then the first position; -1 if there is
// none.
template <int LANES>
__device__ int strongest_lane(pivot_candidate mine)
{
    const unsigned group = ALL_LANES >> (WARP - LANES) << (lane_id() / LANES * LANES);
    bool leads = lanes_max<LANES>(mine.high) == mine.high && mine.high != 0;
    unsigned leaders = __ballot_sync(ALL_LANES, leads) & group;

    const bool is_tied = (leaders & (leaders - 1)) != 0;
    if (LANES == WARP ? is_tied : __any_sync(ALL_LANES, is_tied)) {
        leads &= lanes_max<LANES>(leads ? mine.low : 0) == mine.low;
        leads &= lanes_max<LANES>(leads ? ~mine.position : 0) == ~unsigned(mine.position);
        leaders = __ballot_sync(ALL_LANES, leads) & group;
    }
    return WARP - 1 - __clz(leaders);
}

struct row_state {
    int position; // -1 for a thread with no row
    int pivot;    // of the step that has the thread's rank, counting from 1
};

// Step k, whose column is a[S].
template <int S, int W, class T, class Group>
__device__ void eliminate_column(const Group &group, T (&a)[W], int k, bool pivoting, row_state &me)
{
    const auto pivot =
        group.template share_pivot<S>(candidate_of(a[S], me.position, k, pivoting), a);
    const T quotient = divisor<T>::of_pivot(pivot.entry(a[S], S)).divide(a[S]);

    me.pivot = group.rank == k ? pivot.position + 1 : me.pivot;
    if (me.position == k || me.position == pivot.position)
        me.position = k + pivot.position - me.position;

    // A finished row takes a multiplier of zero.
    const bool below = me.position > k;
    const T l = below ? quotient : T{};
    a[S] = below ? quotient : a[S];
#pragma unroll
    for (int j = S + 1; j < W; j++)
        a[j] = minus_product(a[j], l, pivot.entry(a[j], j));
}

// Eliminates the columns from <= j < to of the thread's row `a`, whose a[0] is column `first`.
template <int S = 0, int W, class T, class Group>
__device__ void eliminate(const Group &group, T (&a)[W], int first, int from, int to, bool pivoting,
                          row_state &me)
{
    if (from <= S && S < to)
        eliminate_column<S>(group, a, first + S, pivoting, me);
    if constexpr (S + 1 < W)
        eliminate<S + 1>(group, a, first, from, to, pivoting, me);
}

// Where given exchanges take the row `position`.
__device__ inline int follow_exchanges(const int32_t *pivots, int n, int position)
{
    for (int k = 0; pivots != nullptr && k < n; k++) {
        const int32_t stored = pivots[k];
        const int other = stored > k && stored <= n ? stored - 1 : k;
        if (position == k || position == other)
            position = k + other - position;
    }
    return position;
}

// A diagonal block of the factors, whose rows are with neighbouring lanes of one warp.
template <class T, class Row = const T *>
struct diagonal_block {
    Row row;        // this lane's
    int index;      // of that row, if it is in 0 <= index < size
    int size;       // which may differ between the groups of a warp
    int steps;      // the warp's largest size
    int first_lane; // has row 0

    // x <- T^-1 x, for the upper or the lower triangle. U has the diagonal, of which `by` is the
    // lane's entry; it is the lower one if the factors are `transposed`.
    template <bool UPPER, int R>
    __device__ void substitute(T (&x)[R], divisor<T> by, bool transposed) const
    {
        if (UPPER == transposed)
            sweep<UPPER>(x, [](T entry) { return entry; });
        else
            sweep<UPPER>(x, [&](T entry) { return by.divide(entry); });
    }

    // x <- (L U)^-1 x, where the block is all of the factors.
    template <int R>
    __device__ void solve(T (&x)[R], divisor<T> by, bool transposed) const
    {
        substitute<false>(x, by, transposed);
        substitute<true>(x, by, transposed);
    }

  private:
    template <bool UPPER, int R, class Finish>
    __device__ void sweep(T (&x)[R], Finish finish) const
    {
        T finished[R];

        // Unrolled for several columns, it would take the registers that more warps need.
#pragma unroll R <= 2 ? 4 : 1
        for (int k = UPPER ? steps - 1 : 0; UPPER ? k > 0 : k < steps - 1; k += UPPER ? -1 : 1) {
            const bool takes_part =
                UPPER ? 0 <= index && index < k && k < size : k < index && index < size;
#pragma unroll
            for (int c = 0; c < R; c++)
                finished[c] = finish(x[c]);
            subtract(x, takes_part, takes_part ? row[k] : T{}, finished, k);
        }
#pragma unroll
        for (int c = 0; c < R; c++)
            x[c] = 0 <= index && index < size ? finish(x[c]) : x[c];
    }

    template <int R>
    __device__ void subtract(T (&x)[R], bool takes_part, T entry, const T (&known)[R], int k) const
    {
#pragma unroll
        for (int c = 0; c < R; c++) {
            const T other = from_lane(known[c], first_lane + k);
            if (takes_part)
                x[c] = minus_product(x[c], entry, other);
        }
    }
};

template <class T>
struct certificate {
    int32_t info;
    real<T> limit; // the least entry of B that is safe from underflow
    bool has_answer;
    T answer; // the thread's entry of X
};

// A pass over the factors costs little more for two vectors, so a single right-hand side rides
// with the probe.
template <class T, class Factors>
struct factors_with_rider : Factors {
    T &rider;

    __device__ void solve(T (&y)[1]) const
    {
        T both[2] = {y[0], rider};

        Factors::solve(both);
        y[0] = both[0];
        rider = both[1];
    }
};

// Certifies item t, of whose columns each thread has measured one.
template <class T, class Factors>
__device__ certificate<T> certify_rows(const Factors &factors, const batched_job &job, int64_t t,
                                       int n, real<T> column_norm, real<T> growth)
{
    certificate<T> made{};

    made.has_answer = job.checks.condition && job.b.cols == 1;
    if (made.has_answer && factors.has_row(0))
        made.answer = item_at<T>(job.b, t, n)(factors.origin_of(0), 0);

    const factored_item f{TYPE_OF<T>, n, factors.reduce(column_norm, larger{}),
                          factors.reduce(growth, larger{})};
    made.info = certify<1, T>(factors_with_rider<T, Factors>{factors, made.answer}, f,
                              item_at<T>(job.a, t, n), job.checks);
    made.limit = job.checks.underflow ? underflow_limit(f) : 0;
    return made;
}

// What is wrong with an item, ranked so that the largest in the group is the one to report.
constexpr unsigned MAY_UNDERFLOW = 1, OVERFLOWED = 2, BAD_PIVOT = 1U << 30;

template <class T>
__device__ unsigned trouble_with(T pivot, int k)
{
    if (!is_finite(pivot))
        return BAD_PIVOT;
    return is_zero(pivot) ? BAD_PIVOT - 1 - k : 0;
}

__device__ inline int32_t info_for(unsigned trouble)
{
    if (trouble == OVERFLOWED || trouble == BAD_PIVOT)
        return STRIA_ITEM_NON_FINITE;
    if (trouble == MAY_UNDERFLOW)
        return STRIA_ITEM_INACCURATE;
    return trouble == 0 ? 0 : BAD_PIVOT - trouble;
}

// A thread's row of X, which starts as row `origin` of B. For a transpose the exchanges come last,
// so the two trade places.
template <class T>
struct right_hand_sides {
    const batched_job &job;
    int64_t t;
    int n, row, origin;
    unsigned trouble; // the group's so far
    real<T> limit;    // the least entry of B that is safe from underflow

    // Solves for the R columns from `first` on. substitute(x) also orders the group's reads of B
    // before its writes to X, which may be the same memory.
    template <int R, class Substitute>
    __device__ unsigned solve_columns(int64_t first, Substitute substitute) const
    {
        const bool has_b = is_given(&job.b);
        const int64_t cols = row < n ? (has_b ? job.x.cols : n) - first : 0;
        const int from = is_transposed(&job) ? row : origin;
        const int to = is_transposed(&job) ? origin : row;
        unsigned found = 0;
        T x[R];

#pragma unroll
        for (int c = 0; c < R; c++)
            x[c] = has_b && c < cols ? conjugate_for(job, item_at<T>(job.b, t, n)(from, first + c))
                                     : from_parts<T>(!has_b && first + c == origin ? 1 : 0, 0);
#pragma unroll
        for (int c = 0; c < R; c++)
            found = is_below(x[c], limit) ? MAY_UNDERFLOW : found;
        substitute(x);
#pragma unroll
        for (int c = 0; c < R; c++) {
            if (c < cols) {
                item_at<T>(job.x, t, n)(to, first + c) =
                    trouble == 0 ? conjugate_for(job, x[c]) : no_answer<T>();
                found = is_finite(x[c]) ? found : OVERFLOWED;
            }
        }
        return found;
    }

    // Solves for all columns, R at a time, and returns this thread's trouble. All threads that
    // run together pass the same `largest_n`.
    template <int R, class Substitute>
    __device__ unsigned solve(int largest_n, Substitute substitute) const
    {
        const int64_t cols = is_given(&job.b) || !is_given(&job.x) ? job.x.cols : largest_n;
        unsigned found = trouble;

        if (cols == 1)
            found = max(found, solve_columns<1>(0, substitute));
        for (int64_t first = 0; cols > 1 && first < cols; first += R)
            found = max(found, solve_columns<R>(first, substitute));
        return found;
    }
};

// Copies an n x n matrix, with a thread for each row or each column, as suits the global side.
template <class Copy>
__device__ void for_each_entry(int n, int rank, bool across, Copy copy)
{
#pragma unroll 4
    for (int line = 0; line < (rank < n ? n : 0); line++)
        copy(across ? line : rank, across ? rank : line);
}

} // namespace gpu::batched
