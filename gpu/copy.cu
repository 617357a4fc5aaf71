// Operations on single elements: copying (with conversion and scaling), transposing and filling.
#include "launch.cuh"
#include "operations.h"
#include "warp.cuh"

namespace gpu
{

namespace
{

constexpr int TILE = WARP;
constexpr int THREADS = 128;
constexpr int PER_THREAD = TILE * TILE / THREADS;

struct copy_job {
    const double *row_scale, *col_scale;
    bool conjugate, add;
    bool read_down, write_down;
};

// Calls visit(r, i, j) for this thread's elements of a tile, with the lanes down or across it.
template <class Visit>
__device__ void for_each_in_tile(bool down, int64_t rows_left, int64_t cols_left, Visit visit)
{
#pragma unroll
    for (int r = 0; r < PER_THREAD; r++) {
        const int other = warp_id() + r * (THREADS / WARP);
        const int i = down ? lane_id() : other;
        const int j = down ? other : lane_id();
        if (i < rows_left && j < cols_left)
            visit(r, i, j);
    }
}

// A block takes a 32 x 32 tile through shared memory, so that both sides move whole lines.
template <class From, class To>
__global__ void __launch_bounds__(THREADS)
    copy_tiles(matrix<From> from, matrix<To> to, copy_job job)
{
    using wide = std::conditional_t<PARTS<From> * PARTS<To> == 1, double, complex<double>>;
    __shared__ From tile[TILE][TILE + 1];
    const int64_t down = (from.rows + TILE - 1) / TILE;
    const int64_t across = (from.cols + TILE - 1) / TILE;

    for (int64_t index = blockIdx.x; index < down * across; index += gridDim.x) {
        const int64_t row = TILE * (job.read_down ? index % down : index / across);
        const int64_t col = TILE * (job.read_down ? index / down : index % across);
        const int64_t rows_left = from.rows - row;
        const int64_t cols_left = from.cols - col;
        From held[PER_THREAD];

        for_each_in_tile(job.read_down, rows_left, cols_left,
                         [&](int r, int i, int j) { held[r] = from(row + i, col + j); });
        for_each_in_tile(job.read_down, rows_left, cols_left,
                         [&](int r, int i, int j) { tile[j][i] = held[r]; });
        __syncthreads();
        for_each_in_tile(job.write_down, rows_left, cols_left, [&](int, int i, int j) {
            wide x = convert<wide>(job.conjugate ? conjugate(tile[j][i]) : tile[j][i]);
            if (job.row_scale != nullptr)
                x = x * job.row_scale[row + i];
            if (job.col_scale != nullptr)
                x = x * job.col_scale[col + j];
            if (job.add)
                x = x + convert<wide>(to(row + i, col + j));
            to(row + i, col + j) = convert<To>(x);
        });
        __syncthreads(); // the next tile overwrites this one
    }
}

// A block exchanges a tile on or below the diagonal with its mirror image.
template <class T>
__global__ void __launch_bounds__(THREADS) transpose_tiles(matrix<T> a)
{
    __shared__ T tiles[2][TILE][TILE + 1];
    const int64_t corner[2] = {int64_t{blockIdx.x} * TILE, int64_t{blockIdx.y} * TILE};
    T held[2][PER_THREAD];
    const auto for_each_element = [&](auto visit) {
#pragma unroll
        for (int side = 0; side < 2; side++)
            for_each_in_tile(true, a.rows - corner[side], a.rows - corner[1 - side],
                             [&](int r, int i, int j) {
                                 visit(side, r, i, j, a(corner[side] + i, corner[1 - side] + j));
                             });
    };

    if (blockIdx.x < blockIdx.y)
        return;
    for_each_element([&](int side, int r, int, int, T &stored) { held[side][r] = stored; });
    for_each_element(
        [&](int side, int r, int i, int j, T &) { tiles[side][j][i] = held[side][r]; });
    __syncthreads();
    for_each_element(
        [&](int side, int, int i, int j, T &stored) { stored = tiles[1 - side][i][j]; });
}

// A thread takes an element, with the lanes down the columns.
template <class T>
__global__ void __launch_bounds__(THREADS) fill_columns(matrix<T> a, T on_diagonal)
{
    const int64_t step = static_cast<int64_t>(gridDim.x) * THREADS;

    for (int64_t e = blockIdx.x * THREADS + threadIdx.x; e < a.rows * a.cols; e += step) {
        const int64_t i = e % a.rows;
        const int64_t j = e / a.rows;
        a(i, j) = i == j ? on_diagonal : T{};
    }
}

template <class T>
void fill_as(queue q, view a, T on_diagonal)
{
    fill_columns<<<grid_size(pieces(a.rows * a.cols, THREADS)), THREADS, 0, stream_of(q)>>>(
        matrix<T>(runs_down(a) ? a : transposed(a)), on_diagonal);
    check_launch(q, "a fill");
}

} // namespace

void copy(queue q, view from, view to, const copy_mode *mode)
{
    const copy_job job = {static_cast<const double *>(mode->row_scale.data),
                          static_cast<const double *>(mode->col_scale.data),
                          mode->conjugate,
                          mode->add,
                          runs_down(from),
                          runs_down(to)};
    const unsigned blocks = grid_size(pieces(from.rows, TILE) * pieces(from.cols, TILE));

    with_type(from.type, [&](auto source) {
        with_type(to.type, [&](auto target) {
            copy_tiles<<<blocks, THREADS, 0, stream_of(q)>>>(matrix<decltype(source)>(from),
                                                             matrix<decltype(target)>(to), job);
        });
    });
    check_launch(q, "a copy");
}

void transpose(queue q, view a)
{
    const unsigned tiles = pieces(a.rows, TILE);

    with_type(a.type, [&](auto zero) {
        transpose_tiles<<<dim3(tiles, tiles), THREADS, 0, stream_of(q)>>>(
            matrix<decltype(zero)>(runs_down(a) ? a : transposed(a)));
    });
    check_launch(q, "a transposition");
}

void fill(queue q, view a, double on_diagonal)
{
    if (a.type == STRIA_INT64)
        fill_as(q, a, static_cast<int64_t>(on_diagonal));
    else
        with_type(a.type,
                  [&](auto zero) { fill_as(q, a, from_parts<decltype(zero)>(on_diagonal, 0)); });
}

} // namespace gpu
