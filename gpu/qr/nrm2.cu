// The 2-norm of each column, however tall and few the columns are.
//
// A block takes a slice of the rows of one column, or of 32 columns of a row-major matrix. If there
// are several slices, their norms make a small matrix, whose norms are taken in the same way.
#include "backend/squares.h"
#include "launch.cuh"
#include "qr/qr.h"
#include "warp.cuh"

namespace gpu
{

namespace
{

constexpr int THREADS = 256;
constexpr int BATCH = 8;     // loads in flight for each thread
constexpr int BLOCKS = 1024; // that fill a GPU

// Sums at three scales, of which one is in range.
struct squares {
    double plain = 0, shrunk = 0, grown = 0;

    __device__ void include(double x)
    {
        const double small = x * (1 / SQUARES_RESCALE);
        const double large = x * SQUARES_RESCALE;

        plain = fma(x, x, plain);
        shrunk = fma(small, small, shrunk);
        grown = fma(large, large, grown);
    }

    __device__ double root() const
    {
        if (isinf(plain))
            return sqrt(shrunk) * SQUARES_RESCALE;
        return plain < NEGLIGIBLE_SQUARES(double) ? sqrt(grown) / SQUARES_RESCALE : sqrt(plain);
    }
};

template <class T>
__device__ double norm_of_rows(matrix<T> a, int64_t j, int64_t first, int64_t step)
{
    squares sum;

    for (int64_t i = first; i < a.rows; i += BATCH * step) {
        T x[BATCH];
#pragma unroll
        for (int r = 0; r < BATCH; r++)
            x[r] = i + r * step < a.rows ? a(i + r * step, j) : T{};
#pragma unroll
        for (int r = 0; r < BATCH; r++) {
            sum.include(real_part(x[r]));
            if (PARTS<T> == 2)
                sum.include(imaginary_part(x[r]));
        }
    }
    return sum.root();
}

// Slice s of the rows gives row s of `norms`. The threads of a column meet in a fixed tree.
template <class T>
__global__ void __launch_bounds__(THREADS)
    measure_slices(matrix<T> a, int across, matrix<double> norms, bool accumulate)
{
    __shared__ double partial[THREADS];
    const int t = threadIdx.x;
    const int64_t down = THREADS / across;
    const int64_t j = static_cast<int64_t>(blockIdx.x) * across + t % across;

    partial[t] =
        j < a.cols ? norm_of_rows(a, j, blockIdx.y * down + t / across, gridDim.y * down) : 0;
    for (int half = THREADS / 2; half >= across; half /= 2) {
        __syncthreads();
        if (t < half)
            partial[t] = hypot(partial[t], partial[t + half]);
    }
    if (t < across && j < a.cols)
        norms(blockIdx.y, j) = accumulate ? hypot(norms(0, j), partial[t]) : partial[t];
}

int columns_in_block(view a)
{
    return runs_down(a) ? 1 : WARP;
}

void measure(queue q, view a, view norms, bool accumulate)
{
    const int across = columns_in_block(a);
    const dim3 blocks(pieces(a.cols, across), norms.rows);

    with_type(a.type, [&](auto zero) {
        measure_slices<<<blocks, THREADS, 0, stream_of(q)>>>(matrix<decltype(zero)>(a), across,
                                                             matrix<double>(norms), accumulate);
    });
    check_launch(q, "a norm");
}

} // namespace

void nrm2(queue q, view a, view norms)
{
    const int across = columns_in_block(a);
    const int64_t slices =
        least(BLOCKS / pieces(a.cols, across), a.rows * across / (int64_t{THREADS} * BATCH));

    if (slices > 1) {
        const view parts =
            packed(reserve_scratch(q, SCRATCH_MAILBOX, sizeof(double) * slices * a.cols),
                   STRIA_DOUBLE, slices, a.cols);

        if (parts.data == nullptr)
            return;
        measure(q, a, parts, false);
        a = parts;
    }
    measure(q, a, transposed(norms), true);
}

} // namespace gpu
