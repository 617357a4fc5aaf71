// Cholesky of a narrow panel in one launch.
//
// Every block factors the diagonal block for itself, and with it its own 64 of the rows below, so
// blocks never wait for each other. It works through strips of 16 columns, with three kinds of
// warp:
//
//     one       factors the corner, the strip's top square   L11 L11^H = A11   a row in each lane
//     three     solve for the rest of the strip, and store   L21 = A21 L11^-H  a row in each thread
//     eight     hold the later strips, and update them       A22 - L21 L21^H   dealt out cyclically
//
// The next corner is updated first, so that its chain of square roots runs beside the other
// updates.
#include "gemm/blas.h"
#include "launch.cuh"
#include "operations.h"
#include "tuning.h"
#include "warp.cuh"

namespace gpu
{

namespace
{

constexpr int SIDE = 16;
constexpr int UPDATERS = SIDE * SIDE, SOLVERS = 3 * WARP, THREADS = UPDATERS + SOLVERS + WARP;
constexpr int BANDS_BELOW = 4, ROWS_BELOW = BANDS_BELOW * SIDE;

// Bands of 16 rows, or of 16 columns, in the diagonal block.
template <class T>
constexpr int DIAGONAL_BANDS = sizeof(T) <= 8 ? 8 : 4;

template <class T>
struct potrf_job {
    matrix<T> a;
    int64_t offset;
    int64_t *bad_pivot;
    unsigned *readers; // counts blocks, and wraps round to 0 with the last
};

__device__ float reciprocal_root_of(float x)
{
    return rsqrt(x);
}

// By Newton's method from the hardware's estimate, which takes no subnormal. Unlike rsqrt() it has
// no branch, so other instructions can fill its waits.
__device__ double reciprocal_root_of(double x)
{
    constexpr int SMALLEST = 0x00100000; // the high words of normal numbers
    constexpr int LARGEST = 0x7fefffff;
    const bool is_tiny = __double2hiint(x) < SMALLEST;
    double r;

    x *= is_tiny ? 0x1p200 : 1;
    asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(r) : "d"(x));

    const double finite = __hiloint2double(min(__double2hiint(x), LARGEST), __double2loint(x));
    const double error = fma(r * finite, -r, 1.0);
    r *= is_tiny ? 0x1p100 : 1;
    return fma(r * error, fma(error, 0.375, 0.5), r);
}

// A barrier for some of the block's warps. The racecheck tool reports hazards across these, even
// in a kernel that has nothing but them and one array. Random delays after each change no bit.
template <int ID, int COUNT>
struct meeting {
    static __device__ void wait()
    {
        asm volatile("bar.sync %0, %1;" ::"n"(ID), "n"(COUNT) : "memory");
    }
};

// In their order within the work on one strip.
using corner_shown = meeting<1, UPDATERS + WARP>;
using last_strip_used = meeting<2, UPDATERS + SOLVERS>;
using corner_factored = meeting<3, THREADS>;
using strip_solved = meeting<4, THREADS>;
using ticket_taken = meeting<5, SOLVERS>;

template <class T>
class potrf_thread
{
  public:
    static constexpr int ACROSS = DIAGONAL_BANDS<T>, DOWN = ACROSS + BANDS_BELOW;
    static constexpr int ROWS_EACH = PARTS<T> == 1 ? 2 : 1; // that a solver takes at once

    // By columns.
    struct memory {
        T strip[SIDE][DOWN * SIDE + 8];
        T corner[SIDE][SIDE + 8];
        alignas(16) T factor[SIDE][SIDE]; // conj(L11), below its diagonal
        struct alignas(2 * sizeof(real<T>)) {
            real<T> value, scale;
        } pivots[SIDE];
        int first_bad;
        bool is_last;
    };

    __device__ potrf_thread(const potrf_job<T> &job, memory &shared) : job(job), shared(shared) {}

    __device__ void run()
    {
        if (threadIdx.x < UPDATERS)
            update_strips();
        else if (threadIdx.x < UPDATERS + SOLVERS)
            solve_strips(threadIdx.x - UPDATERS);
        else
            factor_corners();
    }

  private:
    using entries =
        T[DOWN][ACROSS]; // those above the diagonal are never used, and take no registers

    // The block's rows are those of the diagonal block, and then its own. Beyond the matrix's edges
    // its last row or column is repeated, which changes nothing that is stored.
    __device__ void load_strip(entries &own, int j) const
    {
        const int64_t offset = min(j * SIDE + c, width - 1) * job.a.col_stride;

#pragma unroll
        for (int i = j; i < DOWN; i++) {
            const T *row =
                i < ACROSS ? &job.a(min(i * SIDE + r, width - 1), 0)
                           : &job.a(first_below + min((i - ACROSS) * SIDE + r, rows_below - 1), 0);

            own[i][j] = i > j || r >= c ? row[offset] : T{};
        }
    }

    __device__ void show_corner(const entries &own, int j)
    {
        shared.corner[c][r] = own[j][j];
        corner_shown::wait();
    }

    __device__ void show_strip(const entries &own, int j)
    {
#pragma unroll
        for (int i = j + 1; i < DOWN; i++)
            shared.strip[c][i * SIDE + r] = own[i][j];
    }

    __device__ void update_corner(entries &own, int j) const
    {
#pragma unroll
        for (int k = 0; k < SIDE; k++)
            own[j][j] = minus_product(own[j][j], shared.strip[k][j * SIDE + r],
                                      conjugate(shared.strip[k][j * SIDE + c]));
    }

    // From strip j on, all but its corner.
    __device__ void update_rest(entries &own, int j) const
    {
#pragma unroll 1
        for (int k = 0; k < SIDE; k++) {
            T above[ACROSS];

#pragma unroll
            for (int later = j; later < ACROSS; later++)
                above[later] = conjugate(shared.strip[k][later * SIDE + c]);
#pragma unroll
            for (int i = j + 1; i < DOWN; i++) {
                const T beside = shared.strip[k][i * SIDE + r];

#pragma unroll
                for (int later = j; later < ACROSS; later++)
                    if (later <= i)
                        own[i][later] = minus_product(own[i][later], beside, above[later]);
            }
        }
    }

    __device__ void update_strips()
    {
        entries own;

        load_strip(own, 0);
        show_corner(own, 0);
        show_strip(own, 0);
#pragma unroll
        for (int j = 1; j < ACROSS; j++)
            load_strip(own, j);
        corner_factored::wait();
        strip_solved::wait();
#pragma unroll
        for (int j = 1; j < ACROSS; j++) {
            if (j * SIDE >= width)
                return;
            update_corner(own, j);
            show_corner(own, j);
            update_rest(own, j);
            last_strip_used::wait();
            show_strip(own, j);
            corner_factored::wait();
            strip_solved::wait();
        }
    }

    // Leaves this lane's row of L11 in `x`, but for the diagonal. The next pivot needs nothing from
    // another lane, so it does not wait for shared memory.
    __device__ void factor_corner(int i, T (&x)[SIDE])
    {
        T diagonal = shared.corner[i][i];
        real<T> pivot = real_part(shared.corner[0][0]);

#pragma unroll
        for (int k = 0; k < SIDE; k++)
            x[k] = shared.corner[k][i];
#pragma unroll
        for (int k = 0; k < SIDE; k++) {
            const real<T> scale = reciprocal_root_of(pivot);

            x[k] = x[k] * scale;
            diagonal = minus_product(diagonal, x[k], conjugate(x[k]));

            const real<T> next = from_lane(real_part(diagonal), k + 1);
            if (lane_id() < SIDE)
                shared.factor[k][i] = conjugate(x[k]);
            if (lane_id() == 0)
                shared.pivots[k] = {pivot, scale};
            __syncwarp();
#pragma unroll
            for (int later = k + 1; later < SIDE; later++)
                x[later] = minus_product(x[later], x[k], shared.factor[k][later]);
            pivot = next;
        }
    }

    __device__ void factor_corners()
    {
        const int i = lane_id() % SIDE;

        if (lane_id() == 0)
            shared.first_bad = width;
#pragma unroll 1
        for (int first = 0; first < width; first += SIDE) {
            T x[SIDE];

            corner_shown::wait();
            factor_corner(i, x);
            corner_factored::wait();

            const real<T> pivot = shared.pivots[i].value;
            if (!(pivot > 0))
                atomicMin(&shared.first_bad, first + i);
            if (lane_id() < SIDE) {
#pragma unroll
                for (int k = 0; k < SIDE; k++)
                    shared.strip[k][first + i] = x[k];
                shared.strip[i][first + i] = from_parts<T>(sqrt(pivot), 0);
            }
            __syncwarp();
            strip_solved::wait();
        }
    }

    // A thread's rows share each reading of L11.
    __device__ void solve_rows(int i)
    {
        T x[ROWS_EACH][SIDE];
        int rows[ROWS_EACH];

#pragma unroll
        for (int m = 0; m < ROWS_EACH; m++) {
            rows[m] = i + m * SOLVERS < DOWN * SIDE ? i + m * SOLVERS : i;
#pragma unroll
            for (int k = 0; k < SIDE; k++)
                x[m][k] = shared.strip[k][rows[m]];
        }
#pragma unroll
        for (int k = 0; k < SIDE; k++)
#pragma unroll
            for (int m = 0; m < ROWS_EACH; m++) {
                x[m][k] = x[m][k] * shared.pivots[k].scale;
#pragma unroll
                for (int later = k + 1; later < SIDE; later++)
                    x[m][later] = minus_product(x[m][later], x[m][k], shared.factor[k][later]);
            }
#pragma unroll
        for (int m = 0; m < ROWS_EACH; m++)
#pragma unroll
            for (int k = 0; k < SIDE; k++)
                shared.strip[k][rows[m]] = x[m][k];
    }

    // The last block to get here stores the diagonal block, which all have read by then.
    __device__ void take_ticket(int t)
    {
        if (t == 0) {
            __threadfence();
            shared.is_last = atomicInc(job.readers, gridDim.x - 1) == gridDim.x - 1;
        }
        __syncwarp();
        ticket_taken::wait();
    }

    // Rows of the strip, from `top` to `end`, which lie `shift` further down in the matrix. A warp
    // moves 8 x 4 neighbours, which are whole sectors in either order.
    __device__ void store_rows(int t, int first, int top, int end, int64_t shift) const
    {
        const int k = lane_id() / 8;
        int i = top + t / WARP * 8 + t % 8;
        T *stored = &job.a(i + shift, first + k);

#pragma unroll 1
        for (; i < end; i += SOLVERS / 4, stored += SOLVERS / 4 * job.a.row_stride) {
            const int count = min(width, i + 1) - first - k;
            T held[SIDE / 4];

#pragma unroll
            for (int m = 0; m < SIDE; m += 4)
                held[m / 4] = shared.strip[k + m][i];
#pragma unroll
            for (int m = 0; m < SIDE; m += 4)
                if (m < count)
                    stored[m * job.a.col_stride] = held[m / 4];
        }
    }

    __device__ void solve_strips(int t)
    {
#pragma unroll 1
        for (int first = 0;; first += SIDE) {
            corner_factored::wait();
#pragma unroll 1
            for (int i = first + SIDE + t; i < DOWN * SIDE; i += ROWS_EACH * SOLVERS)
                solve_rows(i);
            __syncwarp();
            strip_solved::wait();
            if (first == 0)
                take_ticket(t);
            if (shared.is_last)
                store_rows(t, first, first, width, 0);
            store_rows(t, first, ACROSS * SIDE, ACROSS * SIDE + rows_below,
                       first_below - ACROSS * SIDE);
            __syncwarp();
            if (first + SIDE >= width)
                break;
            last_strip_used::wait();
        }
        if (t == 0 && shared.is_last && shared.first_bad < width && *job.bad_pivot == 0)
            *job.bad_pivot = job.offset + shared.first_bad + 1;
    }

    const potrf_job<T> &job;
    memory &shared;
    const int width = job.a.cols;
    const int64_t first_below = width + int64_t{blockIdx.x} * ROWS_BELOW;
    const int rows_below = min(job.a.rows - first_below, int64_t{ROWS_BELOW});

    // An updater's place in each square. Its warp too holds 8 x 4 neighbours.
    const int r = warp_id() % 2 * 8 + lane_id() % 8, c = warp_id() / 2 % 4 * 4 + lane_id() / 8;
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
    unsigned *readers = block_counter(q);

    if (readers == nullptr)
        return;
    with_type(a.type, [&](auto zero) {
        using T = decltype(zero);
        potrf<T><<<blocks, THREADS, 0, stream_of(q)>>>(
            {matrix<T>(a), offset, static_cast<int64_t *>(bad_pivot.data), readers});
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
