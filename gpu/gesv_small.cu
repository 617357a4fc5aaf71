// A small system in one launch: its norms, its LU, the certificate, and a refined solve.
//
// One block holds A in shared memory, and a lane has rows l, l + 32, ... of any column. While it is
// factored, the warps hold its columns in registers, by turns, and rows are renumbered instead of
// moved. The factors then go to shared memory, and each warp solves for a vector of its own: a
// probe of the certificate, or a right-hand side.
#include "backend/formulas.h"
#include "backend/small_system.h"
#include "launch.cuh"
#include "operations.h"
#include "panel/candidate.cuh"

namespace gpu
{

namespace
{

constexpr int WARPS = SMALL_PROBES + SMALL_RHS;
constexpr int THREADS = WARPS * WARP;

// The largest and the sum of some moduli. NaN makes both NaN.
struct norms {
    double largest = 0, sum = 0;

    __device__ void add(norms other)
    {
        sum += other.sum;
        largest = isnan(sum) ? sum : fmax(largest, other.largest);
    }

    __device__ void add(double size)
    {
        add({size, size});
    }

    __device__ norms over_lanes() const
    {
        norms all = *this;

        for (int distance = 1; distance < WARP; distance *= 2)
            all.add({from_lane(all.largest, lane_id() ^ distance),
                     from_lane(all.sum, lane_id() ^ distance)});
        return all;
    }
};

__device__ inline int row_in(int band)
{
    return band * WARP + lane_id();
}

// A warp's column. Rows past the matrix's edge are zero.
template <class T, int BANDS>
struct warp_vector {
    T at[BANDS] = {};

    template <class Value>
    __device__ void assign(int n, Value value)
    {
#pragma unroll
        for (int s = 0; s < BANDS; s++)
            at[s] = row_in(s) < n ? value(s) : T{};
    }

    __device__ T entry(int row) const
    {
        T own = at[0];
#pragma unroll
        for (int s = 1; s < BANDS; s++) {
            int is_there = row / WARP == s ? 1 : 0;
            asm("" : "+r"(is_there)); // or the compiler indexes the array, and puts it in memory
            own = is_there != 0 ? at[s] : own;
        }
        return from_lane(own, row % WARP);
    }

    __device__ norms measure() const
    {
        norms own;
#pragma unroll
        for (int s = 0; s < BANDS; s++)
            own.add(modulus(at[s]));
        return own.over_lanes();
    }

    // The gradient of the 1-norm or the infinity norm, as in backend.h. Returns the norm.
    __device__ double take_gradient(int n, bool of_sum)
    {
        double sizes[BANDS];
        norms own;
        unsigned earliness = 0;

#pragma unroll
        for (int s = 0; s < BANDS; s++)
            own.add(sizes[s] = modulus(at[s]));
        const norms found = own.over_lanes();
#pragma unroll
        for (int s = BANDS - 1; s >= 0; s--)
            earliness = sizes[s] == found.largest ? ~row_in(s) : earliness;
        const int first_largest = ~warp_max(earliness);

        assign(n, [&](int s) {
            if (!of_sum || !(sizes[s] > 0))
                return from_parts<T>(of_sum || row_in(s) == first_largest, 0);
            return at[s] * static_cast<real<T>>(1 / sizes[s]);
        });
        return of_sum ? found.sum : found.largest;
    }
};

// The arrays in shared memory.
template <class T, int BANDS>
struct small_system {
    using vector = warp_vector<T, BANDS>;

    int n, pitch;   // columns are an odd number of elements apart
    T *a, *lu;      // A keeps its rows
    divisor<T> *by; // the diagonal of U
    int *source;    // row i of P A is row source[i] of A

    static size_t bytes(size_t n)
    {
        return 2 * n * (n | 1) * sizeof(T) + n * (sizeof(divisor<T>) + sizeof(int));
    }

    __device__ small_system(int n, void *memory)
        : n(n), pitch(n | 1), a(static_cast<T *>(memory)), lu(a + n * pitch),
          by(reinterpret_cast<divisor<T> *>(lu + n * pitch)),
          source(reinterpret_cast<int *>(by + n))
    {
    }

    __device__ void load(matrix<T> from, bool down) const
    {
#pragma unroll 4
        for (int e = threadIdx.x; e < n * n; e += THREADS) {
            const int i = down ? e % n : e / n;
            const int j = down ? e / n : e % n;
            a[i + j * pitch] = from(i, j);
        }
    }

    // A thread takes a column of A, a row of A, or a column of U.
    __device__ void measure(small_diagnostics *found) const
    {
        enum { COLUMN, ROW, UPPER };
        const int kind = threadIdx.x / SMALL_ROWS;
        const int k = threadIdx.x % SMALL_ROWS;
        const int step = kind == ROW ? pitch : 1;
        const T *line = (kind == UPPER ? lu : a) + (kind == ROW ? k : k * pitch);
        norms own;

        if (k >= n || kind > UPPER)
            return;
#pragma unroll 4
        for (int i = 0; i < (kind == UPPER ? k + 1 : n); i++)
            own.add(modulus(line[i * step]));
        if (kind == UPPER) {
            found->upper_largest[k] = own.largest;
            found->diagonal[k][0] = real_part(line[k]);
            found->diagonal[k][1] = imaginary_part(line[k]);
        } else {
            (kind == ROW ? found->row_largest : found->column_largest)[k] = own.largest;
            (kind == ROW ? found->row_sum : found->column_sum)[k] = own.sum;
        }
    }

    // Solves for the unknown that `lane` holds in band s, and takes it from the rows that remain.
    // Lanes past the edge read the last row, and their results are dropped.
    template <bool FORWARD>
    __device__ __forceinline__ void eliminate_unknown(vector &x, bool adjoint, int s,
                                                      int lane) const
    {
        const int down = adjoint ? pitch : 1;
        const int across = adjoint ? 1 : pitch;
        const int k = s * WARP + lane;
        const divisor<T> pivot = by[k];
        const bool is_unit = FORWARD != adjoint;
        const bool remains = FORWARD ? lane_id() > lane : lane_id() < lane;
        const T known = from_lane(x.at[s], lane);
        const T solved = is_unit ? known : pivot.divide(known);

#pragma unroll
        for (int r = 0; r < BANDS; r++) {
            if (FORWARD ? r < s : r > s)
                continue;
            const T rest =
                minus_product(x.at[r], lu[min(row_in(r), n - 1) * down + k * across], solved);
            x.at[r] = r != s || remains ? rest : x.at[r];
        }
        x.at[s] = lane_id() == lane ? solved : x.at[s];
    }

    // Substitution with L or U or, if `adjoint`, with U^H or L^H.
    template <bool FORWARD>
    __device__ void substitute(vector &x, bool adjoint) const
    {
#pragma unroll
        for (int band = 0; band < BANDS; band++) {
            const int s = FORWARD ? band : BANDS - 1 - band;
            const int count = min(n - s * WARP, WARP);
#pragma unroll 4
            for (int step = 0; step < count; step++)
                eliminate_unknown<FORWARD>(x, adjoint, s, FORWARD ? step : count - 1 - step);
        }
    }

    // x <- (L U)^-1 x. The adjoint's solution is the conjugate of the transpose's for conj(x).
    __device__ void solve(vector &x, bool adjoint) const
    {
        const auto conjugate_for_adjoint = [&](int s) {
            return adjoint ? conjugate(x.at[s]) : x.at[s];
        };

        x.assign(n, conjugate_for_adjoint);
        substitute<true>(x, adjoint);
        substitute<false>(x, adjoint);
        x.assign(n, conjugate_for_adjoint);
    }

    // b - P A y. The terms are summed apart from b, which a huge y would otherwise absorb.
    __device__ vector residual(const vector &b, const vector &y) const
    {
        vector terms;
        int rows[BANDS];

#pragma unroll
        for (int r = 0; r < BANDS; r++)
            rows[r] = source[min(row_in(r), n - 1)];
#pragma unroll
        for (int s = 0; s < BANDS; s++)
#pragma unroll 4
            for (int k = s * WARP; k < min(n, (s + 1) * WARP); k++) {
                const T known = from_lane(y.at[s], k % WARP);
#pragma unroll
                for (int r = 0; r < BANDS; r++)
                    terms.at[r] = minus_product(terms.at[r], a[rows[r] + k * pitch], known);
            }
        terms.assign(n, [&](int s) { return b.at[s] + terms.at[s]; });
        return terms;
    }
};

// Gaussian elimination. The warp that holds the pivot column posts its multipliers, in one of two
// places by turns, so a step has one barrier.
template <class T, int BANDS>
struct elimination {
    using vector = warp_vector<T, BANDS>;
    static constexpr int HELD = BANDS * WARP / WARPS; // column c of a warp is c * WARPS + warp_id()

    struct pivot_column {
        T multipliers[BANDS * WARP]; // zero in the rows that are finished
        candidate pivot;
    };

    const small_system<T, BANDS> system;
    vector columns[HELD];
    int position[BANDS]; // where LAPACK, which moves rows, would have each of this lane's

    __device__ explicit elimination(const small_system<T, BANDS> &system) : system(system)
    {
#pragma unroll
        for (int s = 0; s < BANDS; s++)
            position[s] = row_in(s);
#pragma unroll
        for (int c = 0; c < HELD; c++) {
            const int j = min(c * WARPS + warp_id(), system.n - 1);
            columns[c].assign(system.n,
                              [&](int s) { return system.a[row_in(s) + j * system.pitch]; });
        }
    }

    __device__ void post_pivot(int k, vector &column, pivot_column &posted) const
    {
        candidate best = candidate::none();

#pragma unroll
        for (int s = 0; s < BANDS; s++) {
            const candidate own = candidate::of(magnitude(column.at[s]), position[s], row_in(s));
            best = position[s] >= k && row_in(s) < system.n && own.beats(best) ? own : best;
        }

        const int winner = winning_lane(best);
        const int row = __shfl_sync(ALL_LANES, best.row, winner);
        const divisor<T> by = divisor<T>::of_pivot(column.entry(row));
#pragma unroll
        for (int s = 0; s < BANDS; s++) {
            const bool is_below = position[s] >= k && row_in(s) != row;
            column.at[s] = is_below ? by.divide(column.at[s]) : column.at[s];
            posted.multipliers[row_in(s)] = is_below ? column.at[s] : T{};
        }
        if (lane_id() == winner) {
            posted.pivot = best;
            system.by[k] = by;
        }
    }

    // Updates the columns from `first` on, which is a constant once the caller is unrolled.
    __device__ void subtract_pivot_row(int k, int first, const pivot_column &posted)
    {
        const int row = posted.pivot.row;
        const int displaced_to = posted.pivot.position;
        vector l;

#pragma unroll
        for (int s = 0; s < BANDS; s++) {
            l.at[s] = posted.multipliers[row_in(s)];
            position[s] = position[s] == k ? displaced_to : position[s];
            position[s] = row_in(s) == row ? k : position[s];
        }
#pragma unroll
        for (int c = 0; c < HELD; c++) {
            if (c < first || c * WARPS + warp_id() <= k)
                continue;
            const T top = columns[c].entry(row);
#pragma unroll
            for (int s = 0; s < BANDS; s++)
                columns[c].at[s] = minus_product(columns[c].at[s], l.at[s], top);
        }
    }

    __device__ void store() const
    {
#pragma unroll
        for (int s = 0; s < BANDS; s++) {
            if (row_in(s) >= system.n)
                continue;
            if (warp_id() == 0)
                system.source[position[s]] = row_in(s);
#pragma unroll
            for (int c = 0; c < HELD; c++)
                if (c * WARPS + warp_id() < system.n)
                    system.lu[position[s] + (c * WARPS + warp_id()) * system.pitch] =
                        columns[c].at[s];
        }
    }

    __device__ void factor(int64_t *interchanges)
    {
        __shared__ pivot_column posted[2];
        int own_interchange = 0; // thread k keeps that of step k

#pragma unroll
        for (int c = 0; c < HELD; c++)
#pragma unroll 1
            for (int k = c * WARPS; k < min(system.n, (c + 1) * WARPS); k++) {
                if (warp_id() == k % WARPS)
                    post_pivot(k, columns[c], posted[k % 2]);
                __syncthreads();
                subtract_pivot_row(k, c, posted[k % 2]);
                if (threadIdx.x == k)
                    own_interchange = posted[k % 2].pivot.position + 1;
            }
        store();
        if (threadIdx.x < system.n)
            interchanges[threadIdx.x] = own_interchange;
    }
};

// A probe takes the first step of the certificate, and then the three passes of the estimator in
// solve/accuracy/estimate.c. A right-hand side gets one correction meanwhile, which is kept if it
// halves the residual. Both are one loop, so that the substitution is compiled once.
template <class T, int BANDS>
__device__ small_column solve_column(const small_system<T, BANDS> &system,
                                     const warp_vector<T, BANDS> &b, warp_vector<T, BANDS> &y)
{
    const bool is_probe = warp_id() < SMALL_PROBES;
    const bool of_columns = warp_id() < SMALL_PROBES / 2;
    small_column found = {b.measure().largest, 0, 0, 0, 0, 0, 0};
    warp_vector<T, BANDS> x = b;

#pragma unroll 1
    for (int pass = 0; pass < (is_probe ? 3 : 2); pass++) {
        system.solve(x, is_probe && pass == 1);
        if (pass == 0 || !is_probe) {
            x.assign(system.n, [&](int s) { return x.at[s] + y.at[s]; });
            const warp_vector<T, BANDS> r = system.residual(b, x);
            const norms of_x = x.measure();
            const norms of_r = r.measure();

            if (pass == 0 || of_r.largest < found.r_norm / 2) {
                found = {found.b_norm, of_x.largest, of_x.sum, of_r.largest, of_r.sum, 0, pass};
                y = x;
            }
            x = is_probe ? x : r;
        }
        if (is_probe) {
            const double norm = x.take_gradient(system.n, of_columns != (pass == 1));
            found.estimate =
                pass == 0 || found.estimate > norm || isnan(found.estimate) ? found.estimate : norm;
        }
    }
    return found;
}

template <class T, int BANDS>
__global__ void __launch_bounds__(THREADS, 1)
    solve_small(matrix<T> a, bool down, matrix<T> b, matrix<T> x, small_diagnostics *found)
{
    extern __shared__ uint4 memory[];
    const small_system<T, BANDS> system(a.rows, memory);
    const int j = warp_id() - SMALL_PROBES;
    warp_vector<T, BANDS> given;
    warp_vector<T, BANDS> y;

    system.load(a, down);
    __syncthreads();
    elimination<T, BANDS>(system).factor(found->interchanges);
    __syncthreads();
    system.measure(found);
    if (j >= b.cols)
        return;

    given.assign(system.n, [&](int s) {
        return j < 0 ? from_parts<T>(random_entry(row_in(s), warp_id()), 0)
                     : b(system.source[row_in(s)], j);
    });
    const small_column figures = solve_column(system, given, y);
    if (lane_id() == 0)
        (j < 0 ? found->probes[warp_id()] : found->rhs[j]) = figures;
#pragma unroll
    for (int s = 0; s < BANDS; s++)
        if (j >= 0 && row_in(s) < system.n)
            x(row_in(s), j) = y.at[s];
}

template <class T, int BANDS>
bool launch(queue q, view a, view b, view x, small_diagnostics *found)
{
    const size_t bytes = small_system<T, BANDS>::bytes(a.rows);
    const int most =
        state_of(q.backend).shared_bytes - 2 * sizeof(typename elimination<T, BANDS>::pivot_column);

    if (bytes > static_cast<size_t>(most))
        return false;
    check(q.backend,
          cudaFuncSetAttribute(solve_small<T, BANDS>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               most),
          "a small solve");
    solve_small<T, BANDS><<<1, THREADS, bytes, stream_of(q)>>>(matrix<T>(a), runs_down(a),
                                                               matrix<T>(b), matrix<T>(x), found);
    check_launch(q, "a small solve");
    return true;
}

} // namespace

bool gesv_small(queue q, view a, view b, view x, small_diagnostics *found)
{
    bool fits = false;

    with_type(a.type, [&](auto zero) {
        using T = decltype(zero);
        if (a.rows <= 2 * WARP)
            fits = launch<T, 2>(q, a, b, x, found);
        else if constexpr (PARTS<T> == 1) // the registers have no room for more complex columns
            fits = launch<T, SMALL_ROWS / WARP>(q, a, b, x, found);
    });
    return fits;
}

} // namespace gpu
