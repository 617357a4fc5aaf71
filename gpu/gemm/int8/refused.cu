// The native product that stands in for one that the guard has refused. The host does not know the
// verdict, so these kernels are always queued, and nearly always return at once.
#include "gemm/int8/stages.h"

#include "gemm/dgemm_sm90.h"
#include "launch.cuh"

namespace gpu::int8
{

namespace
{

constexpr int SIDE = 16, THREADS = SIDE * SIDE;

constexpr int TERMS_A_THREAD = 8;

// A block takes some vectors. A thread reads several terms before it writes any.
template <class T>
__global__ void __launch_bounds__(THREADS)
    pack(matrix<T> from, bool conjugates, matrix<T> to, const verdict *guard)
{
    const int64_t v = int64_t{blockIdx.x} * SIDE + threadIdx.x / SIDE;
    const int copies = to.rows / from.rows;

    if (guard->has_passed || v >= from.rows)
        return;
    for (int first = threadIdx.x % SIDE; first < from.cols; first += TERMS_A_THREAD * SIDE) {
        T held[TERMS_A_THREAD];
        const auto for_each_term = [&](auto visit) {
#pragma unroll
            for (int e = 0; e < TERMS_A_THREAD; e++)
                if (first + e * SIDE < from.cols)
                    visit(held[e], first + e * SIDE);
        };

        for_each_term([&](T &x, int t) { x = conjugates ? conjugate(from(v, t)) : from(v, t); });
        for_each_term([&](T x, int t) {
            to(copies * v, t) = x;
            if (copies == 2)
                to(2 * v + 1, t) = from_parts<T>(-imaginary_part(x), real_part(x));
        });
    }
}

// For a card whose doubles are so slow that a plain kernel reaches their rate. A block takes a
// square of C, and a thread every sixteenth row and column of that.
constexpr int EACH = 4, SQUARE = EACH * SIDE;

struct plain_job {
    matrix<double> a, b; // by vectors
    double *c;
    int64_t ld;
    int parts;
    diagonals changed;
    const verdict *guard;
};

__device__ void load_terms(double (&to)[SQUARE][SIDE + 1], matrix<double> from, int64_t first,
                           int64_t term)
{
    for (int v = threadIdx.x / SIDE; v < SQUARE; v += SIDE)
        to[v][threadIdx.x % SIDE] =
            first + v < from.rows && term < from.cols ? from(first + v, term) : 0;
}

__global__ void __launch_bounds__(THREADS) multiply_plainly(const __grid_constant__ plain_job job)
{
    __shared__ double a[SQUARE][SIDE + 1], b[SQUARE][SIDE + 1];
    const int64_t row = int64_t{blockIdx.x} * SQUARE;
    const int64_t col = int64_t{blockIdx.y} * SQUARE;
    const int down = threadIdx.x % SIDE;
    const int across = threadIdx.x / SIDE;
    double sums[EACH][EACH] = {};

    if (job.guard->has_passed ||
        !job.changed.meets(row / job.parts, col, SQUARE / job.parts, SQUARE))
        return;
    for (int64_t first = 0; first < job.a.cols; first += SIDE) {
        load_terms(a, job.a, row, first + down);
        load_terms(b, job.b, col, first + down);
        __syncthreads();
        for (int t = 0; t < SIDE; t++)
#pragma unroll
            for (int e = 0; e < EACH * EACH; e++)
                sums[e % EACH][e / EACH] +=
                    a[down + e % EACH * SIDE][t] * b[across + e / EACH * SIDE][t];
        __syncthreads();
    }
#pragma unroll
    for (int e = 0; e < EACH * EACH; e++) {
        const int64_t i = row + down + e % EACH * SIDE;
        const int64_t j = col + across + e / EACH * SIDE;

        if (i < job.a.rows && j < job.b.rows && job.changed.meets(i / job.parts, j))
            job.c[i + j * job.ld] -= sums[e % EACH][e / EACH];
    }
}

} // namespace

view pack_refused(queue q, view vectors, bool conjugate, bool is_a, residue_planes to,
                  const verdict *guard)
{
    const int64_t parts = is_complex(vectors.type) ? 2 : 1;
    const int64_t lines = (is_a ? parts : 1) * vectors.rows;
    const view packed = stria_view(to.data, vectors.type, lines, vectors.cols, to.terms, 1);

    with_double_type(vectors.type, [&](auto zero) {
        using T = decltype(zero);

        pack<<<pieces(vectors.rows, SIDE), THREADS, 0, stream_of(q)>>>(
            matrix<T>(vectors), conjugate != is_a, matrix<T>(packed), guard);
    });
    check_launch(q, "packing an operand");
    return stria_view(to.data, STRIA_DOUBLE, lines, parts * vectors.cols, parts * to.terms, 1);
}

void subtract_refused(queue q, view a, view b, view c, diagonals changed, const verdict *guard)
{
    const int parts = is_complex(c.type) ? 2 : 1;

    if (dgemm_by_vectors_sm90(q, a, transposed(b), c, changed, &guard->has_passed))
        return;
    multiply_plainly<<<dim3(pieces(a.rows, SQUARE), pieces(b.rows, SQUARE)), THREADS, 0,
                       stream_of(q)>>>({matrix<double>(a), matrix<double>(b),
                                        static_cast<double *>(c.data), parts * leading_dimension(c),
                                        parts, changed, guard});
    check_launch(q, "a product");
}

} // namespace gpu::int8
