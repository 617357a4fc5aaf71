// Householder QR of a panel of any height, with one sum over the whole grid for each column.
//
// A block holds a slab of rows, in shared memory if they fit. Its warps take those rows in turn,
// and lane c holds column c, so a thread only ever touches its own elements. The pass that applies
// one reflection also forms the next column's inner products with all columns. Those give its norm,
// the update of the columns to its right, and the row of T for the columns to its left.
//
// Each column is first scaled by a power of two, so that no sum of squares leaves the range.
#include "backend/squares.h"
#include "launch.cuh"
#include "qr/qr.h"
#include "warp.cuh"

#include <cooperative_groups.h>

namespace gpu
{

namespace
{

constexpr int WARPS = 16, THREADS = WARPS * WARP;
constexpr int SLAB_STRIDE = WARP + 1; // against bank conflicts
constexpr int BATCH = 4;              // rows in flight for each warp
constexpr int LEAST_SLAB_ROWS = 256;  // that repay a block

static_assert(GEQRF_WIDTH == WARP && GEQRF_WIDTH < WARPS * BATCH);

// What the blocks exchange. Rounds use two mailboxes in turn, as a fast block may be a round ahead.
template <class T>
struct geqrf_job {
    matrix<T> a, t;
    int64_t slab_rows; // no fewer than the columns, so the first block has all of R
    T *mailboxes;      // two, each with a line for every block and one for the diagonal's row
};

// The reflection that takes a column x, whose top is alpha, to (beta, 0, ..., 0).
template <class T>
struct reflection {
    T beta;
    T to_v;      // v = x to_v, below its leading 1
    real<T> tau; // 2 / (v^H v)

    // `squares` is the sum of those below alpha.
    static __device__ reflection of(T alpha, real<T> squares)
    {
        using R = real<T>;

        if (squares < NEGLIGIBLE_SQUARES(R))
            return {alpha * R{-1}, T{}, 2};

        const R size = static_cast<R>(modulus(alpha));
        const R norm = sqrt(size * size + squares);
        const T phase = size > NEGLIGIBLE_SQUARES(R) ? alpha * (1 / size) : from_parts<T>(1, 0);
        return {phase * -norm, conjugate(phase) * (1 / (size + norm)), (size + norm) / norm};
    }
};

// A block's rows where they lie in the panel. Past their edges, elements are zero.
template <class T>
struct slab_in_place {
    matrix<T> stored;

    __device__ void fetch() const {}
    __device__ void put_back() const {}

    __device__ bool holds(int i) const
    {
        return i < stored.rows && lane_id() < stored.cols;
    }

    __device__ T load(int i) const
    {
        return holds(i) ? stored(i, lane_id()) : T{};
    }

    __device__ void store(int i, T x) const
    {
        if (holds(i))
            stored(i, lane_id()) = x;
    }
};

// A copy of them in shared memory, padded with zeros to whole batches of whole rows.
template <class T>
struct slab_in_shared {
    matrix<T> stored;

    static __device__ T &at(int i, int c)
    {
        extern __shared__ double2 slab_memory[];

        return reinterpret_cast<T *>(slab_memory)[i * SLAB_STRIDE + c];
    }

    // With the lanes along the panel's order.
    template <class Visit>
    __device__ void for_each_element(Visit visit) const
    {
        const int height = static_cast<int>(stored.rows);

        __syncthreads();
        if (stored.row_stride == 1) {
            for (int c = warp_id(); c < stored.cols; c += WARPS)
#pragma unroll 8
                for (int i = lane_id(); i < height; i += WARP)
                    visit(at(i, c), stored(i, c));
        } else if (lane_id() < stored.cols) {
#pragma unroll 8
            for (int i = warp_id(); i < height; i += WARPS)
                visit(at(i, lane_id()), stored(i, lane_id()));
        }
        __syncthreads();
    }

    __device__ void fetch() const
    {
        for (int i = warp_id(); i / BATCH * BATCH < stored.rows; i += WARPS)
            store(i, T{});
        for_each_element([](T &copy, T &element) { copy = element; });
    }

    __device__ void put_back() const
    {
        for_each_element([](T &copy, T &element) { element = copy; });
    }

    __device__ T load(int i) const
    {
        return at(i, lane_id());
    }

    __device__ void store(int i, T x) const
    {
        at(i, lane_id()) = x;
    }
};

template <class T, class Slab>
class geqrf_thread
{
  public:
    using R = real<T>;

    __device__ explicit geqrf_thread(const geqrf_job<T> &job) : job(job), slab{job.a}
    {
        const int64_t first = blockIdx.x * job.slab_rows;

        slab.stored.data = &job.a(first, 0);
        slab.stored.rows = min(job.slab_rows, job.a.rows - first);
    }

    __device__ void run()
    {
        slab.fetch();

        const R scale = normalizer(largest_in_column());
        T products = sweep(-1, [&](T x) { return x * scale; });
        for (int j = 0; j < job.a.cols; j++)
            products = reflect(j, over_grid(products, [](T x, T y) { return x + y; }), scale);
        slab.put_back();
    }

  private:
    __device__ T &mail(int in_round, unsigned line) const
    {
        return job.mailboxes[(in_round % 2 * (gridDim.x + 1) + line) * WARP + lane];
    }

    template <class Combine>
    __device__ T over_block(T own, Combine combine) const
    {
        __shared__ T parts[WARPS][WARP];

        __syncthreads();
        parts[warp_id()][lane] = own;
        __syncthreads();
        own = parts[0][lane];
#pragma unroll
        for (int w = 1; w < WARPS; w++)
            own = combine(own, parts[w][lane]);
        return own;
    }

    // Combines each lane's values over all warps, in a fixed order. Zero changes no result.
    template <class Combine>
    __device__ T over_grid(T own, Combine combine)
    {
        const int now = round++;

        own = over_block(own, combine);
        if (gridDim.x == 1)
            return own;
        if (warp_id() == 0)
            mail(now, blockIdx.x) = own;
        cooperative_groups::this_grid().sync();
        own = T{};
#pragma unroll 9
        for (unsigned b = warp_id(); b < gridDim.x; b += WARPS)
            own = combine(own, mail(now, b));
        return over_block(own, combine);
    }

    __device__ R largest_in_column()
    {
        const auto larger = [](T x, T y) {
            return from_parts<T>(fmax(largest_part(x), largest_part(y)), 0);
        };
        T largest{};

        for_own_rows(warp_id() * BATCH, height(), [&](int, T x) { largest = larger(largest, x); });
        return real_part(over_grid(largest, larger));
    }

    // Of the batches from the one that starts at row `first`, up to row `end`.
    template <class Visit>
    __device__ void for_own_rows(int first, int end, Visit visit) const
    {
        for (int i = first; i < end; i += WARPS * BATCH) {
            T x[BATCH];
#pragma unroll
            for (int r = 0; r < BATCH; r++)
                x[r] = slab.load(i + r);
#pragma unroll
            for (int r = 0; r < BATCH; r++)
                visit(i + r, x[r]);
        }
    }

    __device__ int height() const
    {
        return static_cast<int>(slab.stored.rows);
    }

    // Changes the rows below row j, and posts row j + 1 for the next round. Returns this thread's
    // part of the inner product of column j + 1 with its own, below that row.
    template <class Change>
    __device__ T sweep(int j, Change change) const
    {
        const int head = blockIdx.x == 0 ? WARPS * BATCH : 0; // rows that the diagonal may cross
        T product{};
        const auto include = [&](T x) {
            product = minus_product(product, conjugate(from_lane(x, (j + 1) % WARP)) * R{-1}, x);
        };

        for_own_rows(warp_id() * BATCH, min(head, height()), [&](int i, T x) {
            x = change(x);
            if (i > j)
                slab.store(i, x);
            if (i == j + 1)
                mail(round, gridDim.x) = x;
            include(i > j + 1 ? x : T{});
        });
        for_own_rows(head + warp_id() * BATCH, height(), [&](int i, T x) {
            x = change(x);
            slab.store(i, x);
            include(x);
        });
        return product;
    }

    // Applies the reflection of column j, whose inner product with this lane's column is given.
    __device__ T reflect(int j, T product, R scale) const
    {
        const T top = mail(round - 1, gridDim.x);
        const auto h = reflection<T>::of(from_lane(top, j), real_part(from_lane(product, j)));
        const T overlap = top + conjugate(h.to_v) * product; // v^H a
        const T weight = lane > j ? overlap * h.tau : T{};
        const bool owns_row = blockIdx.x == 0 && warp_id() == j / BATCH;

        if (owns_row && lane <= j)
            job.t(j, lane) = lane == j ? from_parts<T>(-1 / h.tau, 0) : overlap * R{-1};
        if (owns_row && lane >= j)
            slab.store(j, (lane == j ? h.beta : top + weight * R{-1}) * (1 / scale));
        return sweep(j, [&](T x) {
            const T v = from_lane(x, j) * h.to_v;
            return lane == j ? v : minus_product(x, v, weight);
        });
    }

    const geqrf_job<T> &job;
    Slab slab;
    const int lane = lane_id();
    int round = 0;
};

template <class T, class Slab>
__global__ void __launch_bounds__(THREADS) factor_by_reflections(geqrf_job<T> job)
{
    geqrf_thread<T, Slab>(job).run();
}

template <class T>
void launch(queue q, view a, view t)
{
    const state &gpu = state_of(q.backend);
    const int64_t row_bytes = SLAB_STRIDE * sizeof(T);
    const int64_t slab_limit = gpu.shared_bytes - 2 * THREADS * static_cast<int64_t>(sizeof(T));
    const int64_t slab_rows =
        round_up(greatest(least(LEAST_SLAB_ROWS, slab_limit / row_bytes - BATCH),
                          pieces(a.rows, gpu.multiprocessors)),
                 BATCH);
    const bool in_shared = slab_rows * row_bytes <= slab_limit;
    void *mailboxes =
        reserve_scratch(q, SCRATCH_MAILBOX, sizeof(T) * 2 * WARP * (gpu.multiprocessors + 1));
    geqrf_job<T> job = {matrix<T>(a), matrix<T>(t), slab_rows, static_cast<T *>(mailboxes)};
    const auto kernel = in_shared ? factor_by_reflections<T, slab_in_shared<T>>
                                  : factor_by_reflections<T, slab_in_place<T>>;
    void *arguments[] = {&job};
    const char *const what = "the QR panel kernel";

    if (mailboxes != nullptr &&
        check(q.backend,
              cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, slab_limit),
              what))
        check(q.backend,
              cudaLaunchCooperativeKernel(reinterpret_cast<const void *>(kernel),
                                          pieces(a.rows, slab_rows), THREADS, arguments,
                                          in_shared ? slab_rows * row_bytes : 0, stream_of(q)),
              what);
}

} // namespace

void geqrf_panel(queue q, view a, view t)
{
    with_type(a.type, [&](auto zero) { launch<decltype(zero)>(q, a, t); });
}

} // namespace gpu
