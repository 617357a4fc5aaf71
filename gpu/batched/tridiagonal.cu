// Tridiagonal systems, as bands of half-width H: 1, or 2 for a folded periodic one.
//
// A thread solves a line. Storing U would cost more traffic than reading the matrix again, so the
// forward sweep stores only its state at the start of each segment. The backward sweep repeats a
// segment's elimination from there, into registers.
#include "batched/items.cuh"

namespace gpu::batched
{

namespace
{

constexpr int THREADS = 64;

template <class T>
constexpr int SEGMENT = sizeof(T) == 16 ? 4 : 8;

// The entries from the pivot column on, and the right-hand side.
template <int H, class T>
struct band_row {
    T a[2 * H + 1];
    T b;
};

template <int H, class T>
struct line {
    item<T> lower, diagonal, upper, b, x;
    int64_t n;

    __device__ int64_t unknown(int64_t r) const
    {
        return H == 1 ? r : folded_unknown(r, n);
    }

    // Row r, from column r - H on. Past the end the matrix goes on as the identity.
    __device__ band_row<H, T> row(int64_t r) const
    {
        band_row<H, T> found{};
        const int64_t i = unknown(r);

        found.a[H] = from_parts<T>(1, 0);
        if (r >= n)
            return found;
        found.a[H] = diagonal(i, 0);
        found.b = b(i, 0);
        if constexpr (H == 1) {
            found.a[0] = i > 0 ? lower(i, 0) : T{};
            found.a[2] = i < n - 1 ? upper(i, 0) : T{};
        } else {
            add(found, folded_place(i > 0 ? i - 1 : n - 1, n) - r, lower(i, 0));
            add(found, folded_place(i < n - 1 ? i + 1 : 0, n) - r, upper(i, 0));
        }
        return found;
    }

    static __device__ void add(band_row<H, T> &to, int offset, T entry)
    {
#pragma unroll
        for (int j = 0; j <= 2 * H; j++)
            to.a[j] = j == H + offset ? to.a[j] + entry : to.a[j];
    }
};

// The H rows that are in the band of the pivot column and not yet finished.
template <int H, class T>
struct window {
    static constexpr int WORDS = H * (2 * H + 1);

    band_row<H, T> rows[H];

    // Before the first row, too, the matrix is the identity.
    __device__ window() : rows{}
    {
#pragma unroll
        for (int i = 0; i < H; i++)
            rows[i].a[i] = from_parts<T>(1, 0);
    }

    // Takes in row r, and replaces it with row r - H of U. All but its pivot is divided by that.
    __device__ void step(band_row<H, T> &passing)
    {
        band_row<H, T> top = rows[0];

#pragma unroll
        for (int i = 0; i < H; i++) {
            const band_row<H, T> other = i + 1 < H ? rows[(i + 1) % H] : passing;
            const bool larger = magnitude(other.a[0]) > magnitude(top.a[0]);
            rows[i] = choose(larger, top, other);
            top = choose(larger, other, top);
        }

        const divisor<T> by = divisor<T>::of_pivot(top.a[0]);
#pragma unroll
        for (band_row<H, T> &row : rows) {
            const T l = by.divide(row.a[0]);
#pragma unroll
            for (int j = 1; j <= 2 * H; j++)
                row.a[j - 1] = minus_product(row.a[j], l, top.a[j]);
            row.a[2 * H] = T{};
            row.b = minus_product(row.b, l, top.b);
        }
        passing.a[0] = top.a[0];
#pragma unroll
        for (int j = 1; j <= 2 * H; j++)
            passing.a[j] = by.divide(top.a[j]);
        passing.b = by.divide(top.b);
    }

    // Calls visit(word, index) for all that a checkpoint must keep.
    template <class Visit>
    __device__ void for_each_word(Visit visit)
    {
#pragma unroll
        for (int i = 0; i < H; i++)
#pragma unroll
            for (int j = 0; j <= 2 * H; j++)
                visit(j < 2 * H ? rows[i].a[j] : rows[i].b, i * (2 * H + 1) + j);
    }

    static __device__ band_row<H, T> choose(bool first, const band_row<H, T> &x,
                                            const band_row<H, T> &y)
    {
        band_row<H, T> chosen;
#pragma unroll
        for (int j = 0; j <= 2 * H; j++)
            chosen.a[j] = first ? T(x.a[j]) : T(y.a[j]);
        chosen.b = first ? T(x.b) : T(y.b);
        return chosen;
    }
};

template <int H, class T>
struct line_solver {
    static constexpr int S = SEGMENT<T>;

    line<H, T> system;
    T *checkpoints;
    int64_t workers; // between the words of this thread's checkpoints

    __device__ T &checkpoint(int64_t first, int word) const
    {
        return checkpoints[(first / S * window<H, T>::WORDS + word) * workers];
    }

    // All of the segment's loads are in flight before its first step.
    __device__ void eliminate(window<H, T> &state, int64_t first, band_row<H, T> (&u)[S]) const
    {
#pragma unroll
        for (int s = 0; s < S; s++)
            u[s] = system.row(first + s);
#pragma unroll
        for (int s = 0; s < S; s++)
            state.step(u[s]);
    }

    __device__ int32_t forward() const
    {
        window<H, T> state;
        int64_t first_zero = system.n;
        bool finite = true;

        for (int64_t first = 0; first < system.n + H; first += S) {
            band_row<H, T> u[S];
            state.for_each_word([&](T &word, int index) { checkpoint(first, index) = word; });
            eliminate(state, first, u);
#pragma unroll
            for (int s = 0; s < S; s++) {
                finite &= is_finite(u[s].a[0]);
                if (is_zero(u[s].a[0]))
                    first_zero = min(first_zero, first + s - H);
            }
        }
        if (!finite)
            return STRIA_ITEM_NON_FINITE;
        return first_zero < system.n ? system.unknown(first_zero) + 1 : 0;
    }

    // An unknown is stored H steps late, when its place in B has been read for the last time.
    __device__ int32_t backward(int32_t info) const
    {
        T recent[2 * H] = {};
        bool finite = true;

        for (int64_t first = (system.n + H - 1) / S * S; first >= 0; first -= S) {
            window<H, T> state;
            band_row<H, T> u[S];
            state.for_each_word([&](T &word, int index) { word = checkpoint(first, index); });
            eliminate(state, first, u);
#pragma unroll
            for (int s = S - 1; s >= 0; s--) {
                T x = u[s].b;
#pragma unroll
                for (int j = 2 * H; j > 0; j--) {
                    x = minus_product(x, u[s].a[j], recent[j - 1]);
                    recent[j - 1] = j > 1 ? recent[j > 1 ? j - 2 : 0] : x;
                }
                if (first + s < system.n) {
                    system.x(system.unknown(first + s), 0) = info == 0 ? recent[H] : no_answer<T>();
                    finite &= is_finite(recent[H]);
                }
            }
        }
        return info == 0 && !finite ? STRIA_ITEM_NON_FINITE : info;
    }
};

// Without `scratch`, the checkpoints are in shared memory.
template <int H, class T>
__global__ void __launch_bounds__(THREADS)
    solve_lines(const __grid_constant__ tridiagonal_job job, T *scratch, int64_t workers)
{
    extern __shared__ __align__(16) unsigned char workspace[];
    const batch &x = job.x;
    const bool items_first = x.cols == 1 || (!x.indirect && x.item_stride < x.col_stride);
    const int64_t worker = int64_t{blockIdx.x} * THREADS + threadIdx.x;
    T *checkpoints =
        scratch != nullptr ? scratch + worker : reinterpret_cast<T *>(workspace) + threadIdx.x;

    for (int64_t index = worker; worker < workers && index < x.count * x.cols; index += workers) {
        const int64_t t = items_first ? index % x.count : index / x.cols;
        const int64_t j = items_first ? index / x.count : index % x.cols;
        const auto column_of = [&](const batch &a) {
            return item<T>{&item_at<T>(a, t, x.rows)(0, j), a.row_stride, 0};
        };
        const line_solver<H, T> solver{{column_of(job.a.lower), column_of(job.a.diagonal),
                                        column_of(job.a.upper), column_of(job.b), column_of(x),
                                        x.rows},
                                       checkpoints,
                                       scratch != nullptr ? workers : THREADS};
        const int32_t info = solver.backward(solver.forward());
        if (job.info != nullptr)
            job.info[t * x.cols + j] = info;
    }
}

template <int H, class T>
void launch_lines(queue q, const tridiagonal_job &job)
{
    state &gpu = state_of(q.backend);
    const int64_t lines = job.x.count * job.x.cols;
    const int64_t words = pieces(job.x.rows + H, SEGMENT<T>) * window<H, T>::WORDS;
    const int64_t wanted =
        least(lines, gpu.multiprocessors * tuning::tridiagonal_threads_per_multiprocessor);
    const int64_t bytes = words * sizeof(T);
    const bool is_short = bytes <= tuning::shared_checkpoint_bytes;
    shares workers =
        is_short ? shares{nullptr, least(lines, INT32_MAX)} : reserve_shares(gpu, wanted, bytes);

    if (workers.count < lines && workers.count > THREADS)
        workers.count -= workers.count % THREADS;
    if (workers.count > 0)
        solve_lines<H, T><<<pieces(workers.count, THREADS), THREADS, is_short ? THREADS * bytes : 0,
                            stream_of(q)>>>(job, static_cast<T *>(workers.data), workers.count);
    check_launch(q, "a tridiagonal batch");
}

} // namespace

void tridiagonal(queue q, const tridiagonal_job *job)
{
    with_type(job->x.type, [&](auto zero) {
        if (job->a.periodic != 0)
            launch_lines<2, decltype(zero)>(q, *job);
        else
            launch_lines<1, decltype(zero)>(q, *job);
    });
}

} // namespace gpu::batched
