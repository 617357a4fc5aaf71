// Clears the part of a matrix that lies outside a triangle.
#include "launch.cuh"
#include "qr/qr.h"

namespace gpu
{

namespace
{

constexpr int THREADS = 256;

// A thread takes an element, with the lanes down the columns.
template <class T>
__global__ void __launch_bounds__(THREADS) clear_outside(matrix<T> a, bool upper, bool unit)
{
    const int64_t step = static_cast<int64_t>(gridDim.x) * THREADS;

    for (int64_t e = blockIdx.x * THREADS + threadIdx.x; e < a.rows * a.cols; e += step) {
        const int64_t i = e % a.rows;
        const int64_t j = e / a.rows;

        if (upper ? i > j : i < j)
            a(i, j) = T{};
        else if (unit && i == j)
            a(i, j) = from_parts<T>(1, 0);
    }
}

} // namespace

void keep_triangle(queue q, triangle t)
{
    const bool down = runs_down(t.matrix);
    const view a = down ? t.matrix : transposed(t.matrix);

    with_type(a.type, [&](auto zero) {
        clear_outside<<<grid_size(pieces(a.rows * a.cols, THREADS)), THREADS, 0, stream_of(q)>>>(
            matrix<decltype(zero)>(a), t.upper == down, t.unit);
    });
    check_launch(q, "clearing a triangle");
}

} // namespace gpu
