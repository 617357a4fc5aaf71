// Cholesky of a narrow panel in one launch.
//
// Every block factors the diagonal block for itself, and with it its own 64 of the rows below, so
// blocks never wait for each other. The entries are in registers, dealt out cyclically to 16 x 16
// threads. In each step a column passes through shared memory, and all subtract its outer product.
// Columns are scaled only when they are stored.
#include "gemm/blas.h"
#include "launch.cuh"
#include "operations.h"
#include "tuning.h"
#include "warp.cuh"

namespace gpu
{

namespace
{

constexpr int SIDE = 16, THREADS = SIDE * SIDE;
constexpr int BANDS_BELOW = 4, ROWS_BELOW = BANDS_BELOW * SIDE;

// Bands of 16 rows, or of 16 columns, in the diagonal block.
template <class T>
constexpr int DIAGONAL_BANDS = sizeof(T) <= 8 ? 8 : 4;

template <class T>
struct potrf_job {
    matrix<T> a;
    int64_t offset;
    int64_t *bad_pivot;
    unsigned *finished; // counts blocks, and wraps round to 0 with the last
};

template <class T>
class potrf_thread
{
  public:
    static constexpr int ACROSS = DIAGONAL_BANDS<T>, DOWN = ACROSS + BANDS_BELOW;

    struct memory {
        alignas(16) T column[2][SIDE][DOWN + 16 / sizeof(T)]; // by thread and band
        real<T> roots[ACROSS * SIDE],
            scales[ACROSS * SIDE]; // the first holds the pivots until the end
        int first_bad;
        bool is_last;
    };

    __device__ potrf_thread(const potrf_job<T> &job, memory &shared) : job(job), shared(shared) {}

    __device__ void run()
    {
        if (threadIdx.x == 0)
            shared.first_bad = width;
        for_each_entry(true,
                       [](T &held, T *stored, bool exists) { held = exists ? *stored : T{}; });
#pragma unroll
        for (int j = 0; j < ACROSS; j++) {
            const int count = min(SIDE, width - j * SIDE);

            post(j, 0);
#pragma unroll 1
            for (int k = 0; k < count; k++)
                eliminate(j, k);
        }
        finish_pivots();
        store();
    }

  private:
    // Calls visit(held, stored, exists) for this thread's entries, of which the matrix may lack
    // some.
    template <class Visit>
    __device__ void for_each_entry(bool with_diagonal, Visit visit)
    {
        const int64_t first_below = width + int64_t{blockIdx.x} * ROWS_BELOW;
        const int rows_above = with_diagonal ? width - r : 0;
        const int rows_below = min(job.a.rows - first_below, int64_t{ROWS_BELOW}) - r;
        T *rows[DOWN];

#pragma unroll
        for (int i = 0; i < DOWN; i++)
            rows[i] = &job.a((i < ACROSS ? i * SIDE : first_below + (i - ACROSS) * SIDE) + r, c);
#pragma unroll
        for (int j = 0; j < ACROSS; j++)
#pragma unroll
            for (int i = j; i < DOWN; i++) {
                const bool has_row =
                    i < ACROSS ? i * SIDE < rows_above : (i - ACROSS) * SIDE < rows_below;

                visit(own[i][j], rows[i] + j * SIDE * job.a.col_stride,
                      has_row & (j * SIDE + c < width) & (i > j || r >= c));
            }
    }

    // Shows column k of band j. Its buffer was last read before the barrier of the step before.
    __device__ void post(int j, int k)
    {
        if (c == k)
#pragma unroll
            for (int i = j; i < DOWN; i++)
                shared.column[k % 2][r][i] = own[i][j];
    }

    // The next column is updated first, so that it is on its way during the rest.
    __device__ void eliminate(int j, int k)
    {
        const auto &column = shared.column[k % 2];
        T beside[DOWN];
        T above[ACROSS];

        __syncthreads();
        const real<T> pivot = real_part(column[k][j]);
#pragma unroll
        for (int i = j; i < DOWN; i++)
            beside[i] = column[r][i];
#pragma unroll
        for (int later = j; later < ACROSS; later++)
            above[later] = conjugate(column[c][later]);
        if (threadIdx.x == 0)
            shared.roots[j * SIDE + k] = pivot;

        const real<T> scale = rsqrt(pivot);
#pragma unroll
        for (int later = j; later < ACROSS; later++) {
            const T multiplier = (above[later] * scale) * scale;
#pragma unroll
            for (int i = later; i < DOWN; i++)
                if (later > j || c > k)
                    own[i][later] = minus_product(own[i][later], beside[i], multiplier);
            if (later == j)
                post(j, k + 1);
        }
    }

    // The last block to get here stores the diagonal block, which all have read by then.
    __device__ void finish_pivots()
    {
        const int k = threadIdx.x;

        __syncthreads();
        if (k < width) {
            if (!(shared.roots[k] > 0))
                atomicMin(&shared.first_bad, k);
            shared.roots[k] = sqrt(shared.roots[k]);
            shared.scales[k] = 1 / shared.roots[k];
        }
        if (k == THREADS - 1)
            shared.is_last = atomicInc(job.finished, gridDim.x - 1) == gridDim.x - 1;
        __syncthreads();
        if (k == 0 && shared.is_last && shared.first_bad < width && *job.bad_pivot == 0)
            *job.bad_pivot = job.offset + shared.first_bad + 1;
    }

    __device__ void store()
    {
#pragma unroll
        for (int j = 0; j < ACROSS; j++) {
#pragma unroll
            for (int i = j; i < DOWN; i++)
                own[i][j] = own[i][j] * shared.scales[j * SIDE + c];
            if (r == c)
                own[j][j] = from_parts<T>(shared.roots[j * SIDE + c], 0);
        }
        for_each_entry(shared.is_last, [](T &held, T *stored, bool exists) {
            if (exists)
                *stored = held;
        });
    }

    const potrf_job<T> &job;
    memory &shared;
    const int width = job.a.cols;

    // A warp holds 8 x 4 neighbours, so that it moves whole sectors in either order.
    const int r = warp_id() % 2 * 8 + lane_id() % 8, c = warp_id() / 2 * 4 + lane_id() / 8;
    T own[DOWN][ACROSS]; // those above the diagonal are never used, and take no registers
};

template <class T>
__global__ void __launch_bounds__(THREADS, 1) potrf(const __grid_constant__ potrf_job<T> job)
{
    __shared__ typename potrf_thread<T>::memory shared;

    potrf_thread<T>(job, shared).run();
}

void factor_at_once(queue q, view a, int64_t offset, view bad_pivot)
{
    const unsigned blocks = greatest(pieces(a.rows - a.cols, ROWS_BELOW), 1);
    unsigned *finished = block_counter(q);

    if (finished == nullptr)
        return;
    with_type(a.type, [&](auto zero) {
        using T = decltype(zero);
        potrf<T><<<blocks, THREADS, 0, stream_of(q)>>>(
            {matrix<T>(a), offset, static_cast<int64_t *>(bad_pivot.data), finished});
    });
    check_launch(q, "a Cholesky panel");
}

} // namespace

void potrf_panel(queue q, view a, int64_t offset, view bad_pivot)
{
    const span top = between(0, a.cols);
    const view a21 = rows(a, between(top.end, a.rows));
    view l11 = rows(a, top);

    if (a21.rows <= tuning::potrf_rows_per_multiprocessor * state_of(q.backend).multiprocessors) {
        factor_at_once(q, a, offset, bad_pivot);
        return;
    }
    factor_at_once(q, l11, offset, bad_pivot);
    if (is_complex(a.type))
        l11 = copy_to_scratch(q, SCRATCH_UPPER, l11, true);
    if (l11.data != nullptr)
        trsm(q, {l11, false, false}, transposed(a21)); // L21^T <- conj(L11)^-1 A21^T
}

int64_t potrf_width(backend * /*self*/, view panel)
{
    int64_t width = 0;

    with_type(panel.type, [&](auto zero) { width = DIAGONAL_BANDS<decltype(zero)> * SIDE; });
    return width;
}

} // namespace gpu
