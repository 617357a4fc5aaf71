// Substitution. Both kernels see a lower triangle: an upper one is read from its far corner.
#include "launch.cuh"
#include "letter.cuh"
#include "operations.h"
#include "tuning.h"
#include "warp.cuh"

namespace gpu
{

namespace
{

constexpr int THREADS = 256;
constexpr int WARPS = THREADS / WARP;

template <class T>
struct system {
    matrix<T> t, b;
    bool unit;
    bool down; // how to read t
};

// 32 columns of a triangle of 32 * ROWS rows, in shared memory. Entries outside the strict lower
// half are never used.
template <class T, int ROWS>
struct slab {
    static constexpr int PER_BAND = WARP / WARPS;
    static constexpr int PER_THREAD = ROWS * PER_BAND;

    T entry[WARP][ROWS * WARP + 1];
    divisor<T> pivot[WARP];

    // Calls visit(r, i, k) for this thread's entries of slab `s`, from its diagonal down.
    template <class Visit>
    static __device__ void for_each_entry(bool down, int s, Visit visit)
    {
#pragma unroll
        for (int r = s * PER_BAND; r < PER_THREAD; r++) {
            const int slow = warp_id() + r % PER_BAND * WARPS;
            visit(r, r / PER_BAND * WARP + (down ? lane_id() : slow), down ? slow : lane_id());
        }
    }

    // Reads slab `s` of the triangle whose corner is t(first, first). Beyond t it is the identity.
    static __device__ void fetch(const system<T> &sys, int64_t first, int s, T (&held)[PER_THREAD])
    {
        const int size = min(sys.t.rows - first, int64_t{ROWS * WARP});

        for_each_entry(sys.down, s, [&](int r, int i, int k) {
            const int j = s * WARP + k;
            const bool stored = i < size && i >= j + sys.unit;
            held[r] = stored ? sys.t(first + i, first + j) : from_parts<T>(i == j, 0);
        });
    }

    // A barrier must follow.
    __device__ void store(const system<T> &sys, int s, const T (&held)[PER_THREAD])
    {
        for_each_entry(sys.down, s, [&](int r, int i, int k) { entry[k][i] = held[r]; });
        if (sys.unit)
            return;
        __syncthreads();
        if (threadIdx.x < WARP)
            pivot[threadIdx.x] = divisor<T>::of(entry[threadIdx.x][s * WARP + threadIdx.x]);
    }

    // Lane l holds rows l, l + 32, ... of COLS right-hand sides. This finishes the 32 rows of band
    // `s`, and subtracts their terms from the rows below.
    template <bool UNIT, int COLS>
    __device__ void substitute(int s, T (&x)[ROWS][COLS]) const
    {
#pragma unroll 4
        for (int k = 0; k < WARP; k++) {
#pragma unroll
            for (int c = 0; c < COLS; c++) {
                T solved = from_lane(x[s][c], k);
                if (!UNIT)
                    solved = pivot[k].divide(solved);
                if (!UNIT && lane_id() == k)
                    x[s][c] = solved;
#pragma unroll
                for (int r = s; r < ROWS; r++)
                    if (r > s || lane_id() > k)
                        x[r][c] = minus_product(x[r][c], entry[k][r * WARP + lane_id()], solved);
            }
        }
    }

    template <int COLS>
    __device__ void substitute(bool unit, int s, T (&x)[ROWS][COLS]) const
    {
        if (unit)
            substitute<true>(s, x);
        else
            substitute<false>(s, x);
    }
};

// Bands of 32 rows in the largest triangle that has many right-hand sides.
template <class T>
constexpr int BANDS = sizeof(T) <= 8 ? 4 : 2;

// A small triangle and many right-hand sides. A warp holds COLS of them in registers, while the
// block passes the triangle through shared memory a slab at a time.
template <class T, int COLS>
__global__ void __launch_bounds__(THREADS, 2) solve_columns(system<T> sys)
{
    using slab_type = slab<T, BANDS<T>>;
    __shared__ slab_type part;

    const int64_t first = (int64_t{blockIdx.x} * WARPS + warp_id()) * COLS;
    T x[BANDS<T>][COLS] = {};
    T held[slab_type::PER_THREAD];
    const auto for_each_unknown = [&](auto visit) {
#pragma unroll
        for (int r = 0; r < BANDS<T>; r++)
#pragma unroll
            for (int c = 0; c < COLS; c++)
                if (r * WARP + lane_id() < sys.b.rows && first + c < sys.b.cols)
                    visit(x[r][c], sys.b(r * WARP + lane_id(), first + c));
    };

    slab_type::fetch(sys, 0, 0, held);
    for_each_unknown([](T &own, T &stored) { own = stored; });
#pragma unroll
    for (int s = 0; s < BANDS<T>; s++) {
        if (s * WARP >= sys.t.rows)
            break;
        part.store(sys, s, held);
        __syncthreads();
        if (s + 1 < BANDS<T>)
            slab_type::fetch(sys, 0, s + 1, held);
        part.substitute(sys.unit, s, x);
        __syncthreads(); // the next slab overwrites this one
    }
    for_each_unknown([](T &own, T &stored) { stored = own; });
}

// A triangle of any size and one right-hand side, in one pass over the triangle.
//
// A block owns SIZE rows. It subtracts the terms of each earlier block's unknowns as they are
// posted, with that tile already in registers; then one warp solves the diagonal tile and posts the
// result. Blocks take their rows by ticket, so those that one waits for have always started.
template <class T>
struct vector_solver {
    static constexpr int ROWS = BANDS<T> / 2;
    static constexpr int SIZE = ROWS * WARP;
    static constexpr int SHARERS = THREADS / SIZE; // neighbouring lanes that share a row
    static constexpr int PER_THREAD = SIZE / SHARERS;
    static constexpr uint32_t POSTED = 1;

    slab<T, ROWS> diagonal[ROWS];
    T known[2][SIZE];
    T remainder[SIZE];
    unsigned ticket;

    __device__ void load_diagonal(const system<T> &sys, int64_t first)
    {
#pragma unroll
        for (int s = 0; s < ROWS; s++) {
            T held[slab<T, ROWS>::PER_THREAD];
            slab<T, ROWS>::fetch(sys, first, s, held);
            diagonal[s].store(sys, s, held);
        }
    }

    // remainder <- b - (the tiles left of the diagonal) x
    __device__ void subtract_known(const system<T> &sys, int64_t first, const letter<T> *unknowns)
    {
        const int share = threadIdx.x % SHARERS;
        const int64_t i = min(first + threadIdx.x / SHARERS, sys.t.rows - 1);
        T sum[2] = {share == 0 ? sys.b(i, 0) : T{}, T{}};

        for (int64_t j = 0; j < first; j += SIZE) {
            T *x = known[j / SIZE % 2];
            T tile[PER_THREAD];
#pragma unroll
            for (int r = 0; r < PER_THREAD; r++)
                tile[r] = sys.t(i, j + share + r * SHARERS);
            if (threadIdx.x < SIZE) {
                T posted;
                while (!unknowns[j + threadIdx.x].try_collect(&posted, POSTED))
                    if (j + SIZE < first) // leave the cache to the block that is next
                        __nanosleep(200);
                x[threadIdx.x] = posted;
            }
            __syncthreads();
#pragma unroll
            for (int r = 0; r < PER_THREAD; r++)
                sum[r % 2] = minus_product(sum[r % 2], tile[r], x[share + r * SHARERS]);
        }

        T total = sum[0] + sum[1];
        for (int distance = 1; distance < SHARERS; distance *= 2)
            total = total + from_lane(total, lane_id() ^ distance);
        if (share == 0)
            remainder[threadIdx.x / SHARERS] = total;
    }

    __device__ void solve_diagonal(const system<T> &sys, int64_t first, letter<T> *unknowns) const
    {
        T x[ROWS][1];

#pragma unroll
        for (int s = 0; s < ROWS; s++)
            x[s][0] = remainder[s * WARP + lane_id()];
#pragma unroll
        for (int s = 0; s < ROWS; s++) {
            const int64_t i = first + s * WARP + lane_id();
            diagonal[s].substitute(sys.unit, s, x);
            if (i < sys.t.rows) {
                unknowns[i].post(x[s][0], POSTED);
                sys.b(i, 0) = x[s][0];
            }
        }
    }
};

template <class T>
__global__ void __launch_bounds__(THREADS, 3)
    solve_vector(system<T> sys, letter<T> *unknowns, unsigned *tickets)
{
    __shared__ vector_solver<T> solver;

    if (threadIdx.x == 0)
        solver.ticket = atomicAdd(tickets, 1);
    __syncthreads();

    const int64_t first = int64_t{solver.ticket} * solver.SIZE;
    solver.load_diagonal(sys, first);
    solver.subtract_known(sys, first, unknowns);
    __syncthreads();
    if (warp_id() == 0)
        solver.solve_diagonal(sys, first, unknowns);
}

view rows_reversed(view a)
{
    a.data = rows(a, between(a.rows - 1, a.rows)).data;
    a.row_stride = -a.row_stride;
    return a;
}

template <class T>
system<T> as_lower(triangle t, view b)
{
    const view mirrored = transposed(rows_reversed(transposed(rows_reversed(t.matrix))));

    return {matrix<T>(t.upper ? mirrored : t.matrix), matrix<T>(t.upper ? rows_reversed(b) : b),
            t.unit, runs_down(t.matrix)};
}

template <class T>
void solve_one(queue q, triangle t, view b)
{
    auto *unknowns =
        static_cast<letter<T> *>(zeroed_scratch(q, SCRATCH_MAILBOX, (b.rows + 1) * sizeof(letter<T>)));

    if (unknowns != nullptr)
        solve_vector<<<pieces(b.rows, vector_solver<T>::SIZE), THREADS, 0, stream_of(q)>>>(
            as_lower<T>(t, b), unknowns, reinterpret_cast<unsigned *>(unknowns + b.rows));
}

template <class T, int COLS>
void solve_many(queue q, triangle t, view b)
{
    solve_columns<T, COLS>
        <<<pieces(b.cols, WARPS * COLS), THREADS, 0, stream_of(q)>>>(as_lower<T>(t, b));
}

} // namespace

void solve_triangle(queue q, triangle t, view b)
{
    with_type(b.type, [&](auto zero) {
        using T = decltype(zero);
        if (b.rows > BANDS<T> * WARP)
            for (int64_t j = 0; j < b.cols; j++)
                solve_one<T>(q, t, column(b, j));
        else if (b.cols <= 2 * WARPS * state_of(q.backend).multiprocessors)
            solve_many<T, 1>(q, t, b);
        else
            solve_many<T, 4>(q, t, b);
    });
    check_launch(q, "a triangular solve");
}

int64_t triangle_width(backend * /*self*/, view t, view b)
{
    int64_t width = t.rows;

    if (b.cols > tuning::single_vectors)
        with_type(b.type, [&](auto zero) { width = least(BANDS<decltype(zero)> * WARP, tuning::knob("K_TRI", 128)); });
    return width;
}

} // namespace gpu
