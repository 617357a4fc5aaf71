// Left-looking Cholesky of many items, of any size.
//
// The threads along x share an item, and a block has as many items as make it worth launching. An
// item is taken WIDTH columns at a time, and a thread holds those of one row in registers. The rows
// of the diagonal block pass through shared memory: first their finished parts, and then the
// columns of the block itself.
#include "batched/potrf.h"
#include "launch.cuh"

namespace gpu::batched
{

namespace
{

constexpr int FEWEST_THREADS = 64, MOST_THREADS = 256;

template <class T, int WIDTH>
struct potrf_row {
    struct memory {
        T finished[WIDTH][WIDTH]; // conjugated, by columns
        T diagonal[WIDTH][WIDTH]; // by columns, not yet scaled
    };

    view item;
    memory &shared;
    int64_t i, first; // the row, and the first of the columns
    T x[WIDTH];

    __device__ T *entry(int64_t row, int64_t col) const
    {
        return static_cast<T *>(item.data) + row * item.row_stride + col * item.col_stride;
    }

    __device__ T read(int64_t row, int64_t col) const
    {
        return row < item.rows && col <= row ? *entry(row, col) : T{};
    }

    __device__ void subtract_finished()
    {
#pragma unroll
        for (int c = 0; c < WIDTH; c++)
            x[c] = read(i, first + c);
        for (int64_t from = 0; from < first; from += WIDTH) {
            __syncthreads(); // the last tile has been used, and the last columns stored
            for (int e = threadIdx.x; e < WIDTH * WIDTH; e += blockDim.x)
                shared.finished[e / WIDTH][e % WIDTH] =
                    conjugate(read(first + e % WIDTH, from + e / WIDTH));
            __syncthreads();
#pragma unroll 4
            for (int k = 0; k < WIDTH; k++) {
                const T own = read(i, from + k);
#pragma unroll
                for (int c = 0; c < WIDTH; c++)
                    x[c] = minus_product(x[c], own, shared.finished[k][c]);
            }
        }
    }

    // Stores the row. The threads that hold the diagonal block come first, and show it to the rest.
    __device__ void eliminate(bool has_diagonal, int32_t &info)
    {
#pragma unroll
        for (int c = 0; c < WIDTH; c++) {
            if (has_diagonal) {
                if (threadIdx.x < WIDTH)
                    shared.diagonal[c][threadIdx.x] = x[c];
                __syncthreads();
            }

            const real<T> pivot = real_part(shared.diagonal[c][c]);
            const real<T> scale = rsqrt(pivot);
            const T l = x[c] * scale;
            if (info == 0 && first + c < item.rows && !(pivot > 0))
                info = first + c + 1;
            if (i < item.rows && first + c <= i)
                *entry(i, first + c) = first + c == i ? from_parts<T>(sqrt(pivot), 0) : l;
#pragma unroll
            for (int later = c + 1; later < WIDTH; later++)
                x[later] = minus_product(x[later], l * scale, conjugate(shared.diagonal[c][later]));
        }
    }
};

// Every thread goes through the steps of the largest item, so that all meet at the barriers.
template <class T, int WIDTH>
__global__ void __launch_bounds__(MOST_THREADS) factor_items(batch a, int32_t *infos)
{
    using row = potrf_row<T, WIDTH>;
    __shared__ typename row::memory shared[FEWEST_THREADS / WIDTH];

    for (int64_t base = int64_t{blockIdx.x} * blockDim.y; base < a.count;
         base += int64_t{gridDim.x} * blockDim.y) {
        const int64_t t = min(base + threadIdx.y, a.count - 1);
        const bool is_spare = base + threadIdx.y >= a.count;
        row own = {item_of(&a, t, is_spare ? 0 : size_of(&a, t), sizeof(T)), shared[threadIdx.y]};
        int32_t info = has_bad_size(&a, t) ? STRIA_ITEM_BAD_SIZE : 0;

        for (own.first = 0; own.first < a.rows; own.first += WIDTH)
            for (int64_t top = own.first; top < a.rows; top += blockDim.x) {
                own.i = top + threadIdx.x;
                own.subtract_finished();
                own.eliminate(top == own.first, info);
            }
        if (infos != nullptr && threadIdx.x == 0 && !is_spare)
            infos[t] = info;
        __syncthreads(); // the next item overwrites the diagonal block
    }
}

template <class T, int WIDTH>
void launch_items(queue q, const batch &a, int32_t *info)
{
    const unsigned across = least(round_up(greatest(a.rows, 1), WIDTH), MOST_THREADS);
    const unsigned together = greatest(FEWEST_THREADS / across, 1);

    factor_items<T, WIDTH>
        <<<grid_size(pieces(a.count, together)), dim3(across, together), 0, stream_of(q)>>>(a,
                                                                                            info);
}

} // namespace

void potrf_items(queue q, const batch *a, int32_t *info)
{
    with_type(a->type, [&](auto zero) {
        using T = decltype(zero);
        (a->rows <= 8 ? launch_items<T, 4> : launch_items<T, 16>)(q, *a, info);
    });
    check_launch(q, "a batch");
}

} // namespace gpu::batched
