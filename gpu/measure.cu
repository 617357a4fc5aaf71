// The norms of all the rows and columns of a square matrix, and its structure, from one reading.
//
// The matrix is cut into at most 64 bands each way. A block takes the square where two bands cross,
// together with its mirror image, a pair of tiles at a time. Each warp adds up the rows, or the
// columns, of one tile, with a line in each lane. A second kernel then joins the bands in their
// order, so the bits never vary.
#include "backend/structure.h"
#include "launch.cuh"
#include "operations.h"
#include "totals.cuh"
#include "warp.cuh"

namespace gpu
{

namespace
{

constexpr int TILE = WARP, WARPS = 4, THREADS = WARPS * WARP, PER_THREAD = TILE / WARPS;
constexpr int MOST_BANDS = 64;

enum line_kind { COLUMNS, ROWS, LINE_KINDS };

// What the first kernel leaves for the second.
struct band_results {
    int64_t n, side; // of the matrix, and of a square
    int bands;
    totals *lines;
    unsigned *marks; // for each square, with bit k for structure_sum k

    // Of the part of a line that lies in a band.
    __device__ totals &of(int kind, int band, int64_t line) const
    {
        return lines[(kind * bands + band) * n + line];
    }
};

// Gives every thread the bits that any has.
__device__ unsigned join_marks(unsigned own)
{
    unsigned all = 0;

#pragma unroll
    for (int k = 0; k < STRUCTURE_SUMS; k++)
        all |= __syncthreads_or(own >> k & 1) != 0 ? 1U << k : 0;
    return all;
}

template <class T>
class square_thread
{
  public:
    using memory = T[2][TILE][TILE + 1]; // by columns: a tile, and its mirror image

    __device__ square_thread(const matrix<T> &a, const band_results &results, memory &tiles)
        : a(a), results(results), tiles(tiles)
    {
    }

    __device__ void run()
    {
        const int64_t top = blockIdx.x * results.side;
        const int64_t left = blockIdx.y * results.side;

        if (top >= left)
            for (int64_t col = left; col < min(left + results.side, a.cols); col += TILE)
                for (int64_t row = top; row < min(top + results.side, a.rows); row += TILE)
                    take_pair(row, col, runs_down ? row == top : col == left);
        marks = join_marks(marks);
        if (threadIdx.x == 0)
            results.marks[blockIdx.y * gridDim.x + blockIdx.x] = marks;
    }

  private:
    __device__ void fetch(int64_t i, int64_t j, T (&held)[PER_THREAD]) const
    {
        const T *first = &a(i + lane_id(), j + warp_id());
        const int count = i + lane_id() < a.rows ? min(a.cols - j, int64_t{TILE}) : 0;

#pragma unroll
        for (int r = 0; r < PER_THREAD; r++)
            held[r] = warp_id() + r * WARPS < count ? first[r * WARPS * a.col_stride] : T{};
    }

    __device__ void compare(int64_t row, int64_t col, const T (&held)[PER_THREAD])
    {
        const int depth = row > col ? TILE : row < col ? -TILE : lane_id() - warp_id();

#pragma unroll
        for (int r = 0; r < PER_THREAD; r++) {
            const T x = held[r];
            const T image = tiles[1][lane_id()][warp_id() + r * WARPS];

            if (real_part(x) != real_part(image) || imaginary_part(x) != -imaginary_part(image))
                marks |= 1 << SUM_OF_ASYMMETRY;
            if (depth > r * WARPS && !is_zero(x))
                marks |= 1 << NONZEROS_BELOW;
            if (depth > r * WARPS && !is_zero(image))
                marks |= 1 << NONZEROS_ABOVE;
        }
    }

    __device__ totals add_up_line() const
    {
        const T *first = kind == COLUMNS ? tiles[side][lane_id()] : &tiles[side][0][lane_id()];
        const int step = kind == COLUMNS ? 1 : TILE + 1;
        totals line = {0, 0};

#pragma unroll 8
        for (int k = 0; k < TILE; k++) {
            const double term = modulus(first[k * step]);

            line.include({term, term});
        }
        return line;
    }

    // A square on the diagonal is its own mirror image, and counts once.
    __device__ void take_pair(int64_t row, int64_t col, bool starts_line)
    {
        const int64_t line = (runs_down ? col : row) + lane_id();
        const bool counts = line < a.rows && (side == 0 || blockIdx.x > blockIdx.y);
        totals &kept = results.of(kind, runs_down ? blockIdx.x : blockIdx.y, line);
        totals so_far = counts && !starts_line ? kept : totals{0, 0};
        T held[2][PER_THREAD];

        fetch(row, col, held[0]);
        fetch(col, row, held[1]);
#pragma unroll
        for (int r = 0; r < PER_THREAD; r++) {
            tiles[0][warp_id() + r * WARPS][lane_id()] = held[0][r];
            tiles[1][warp_id() + r * WARPS][lane_id()] = held[1][r];
        }
        __syncthreads();
        compare(row, col, held[0]);
        so_far.include(add_up_line());
        if (counts)
            kept = so_far;
        __syncthreads(); // the next pair overwrites this one
    }

    const matrix<T> &a;
    const band_results &results;
    memory &tiles;
    const int side = warp_id() / LINE_KINDS, kind = warp_id() % LINE_KINDS;
    const bool runs_down = (side == 0) == (kind == COLUMNS); // this warp's lines, or their images
    unsigned marks = 0;
};

template <class T>
__global__ void __launch_bounds__(THREADS, sizeof(T) <= 8 ? 8 : 4)
    measure_squares(const __grid_constant__ matrix<T> a,
                    const __grid_constant__ band_results results)
{
    __shared__ typename square_thread<T>::memory tiles;

    square_thread<T>(a, results, tiles).run();
}

struct destinations {
    double *largest[LINE_KINDS], *sum[LINE_KINDS];
    complex<double> *diagonal;
    int64_t *sums;
    bool is_transposed; // the kernels' matrix
};

__device__ void report_structure(const band_results &results, const destinations &to)
{
    unsigned marks = 0;

#pragma unroll 16
    for (int k = threadIdx.x; k < results.bands * results.bands; k += THREADS)
        marks |= results.marks[k];
    marks = join_marks(marks);
    if (threadIdx.x == 0) {
        to.sums[SUM_OF_ASYMMETRY] = marks >> SUM_OF_ASYMMETRY & 1;
        to.sums[to.is_transposed ? NONZEROS_ABOVE : NONZEROS_BELOW] = marks >> NONZEROS_BELOW & 1;
        to.sums[to.is_transposed ? NONZEROS_BELOW : NONZEROS_ABOVE] = marks >> NONZEROS_ABOVE & 1;
    }
}

// A thread takes a line of the kind that is its block's row in the grid. A last row has the rest.
template <class T>
__global__ void __launch_bounds__(THREADS)
    join_bands(matrix<T> a, band_results results, const __grid_constant__ destinations to)
{
    const int64_t line = int64_t{blockIdx.x} * THREADS + threadIdx.x;

    if (blockIdx.y == LINE_KINDS) {
        if (line < a.rows)
            to.diagonal[line] = convert<complex<double>>(a(line, line));
        if (blockIdx.x == 0)
            report_structure(results, to);
    } else if (line < a.rows) {
        const int kind = blockIdx.y ^ to.is_transposed;
        totals whole = {0, 0};

#pragma unroll 16
        for (int band = 0; band < results.bands; band++)
            whole.include(results.of(blockIdx.y, band, line));
        to.largest[kind][line] = whole.largest_or_nan();
        to.sum[kind][line] = whole.sum;
    }
}

double *doubles_in(view column)
{
    return static_cast<double *>(column.data);
}

} // namespace

void measure(queue q, view a, const measure_request *request)
{
    const int64_t side = round_up(pieces(a.rows, MOST_BANDS), TILE);
    const int bands = pieces(a.rows, side);
    const int64_t parts = a.rows * bands * LINE_KINDS;
    auto *lines = static_cast<totals *>(reserve_scratch(
        q, SCRATCH_PANEL, parts * sizeof(totals) + sizeof(unsigned) * bands * bands));

    if (lines == nullptr)
        return;

    const band_results results = {a.rows, side, bands, lines,
                                  reinterpret_cast<unsigned *>(lines + parts)};
    const destinations to = {
        {doubles_in(request->column_largest), doubles_in(request->row_largest)},
        {doubles_in(request->column_sum), doubles_in(request->row_sum)},
        static_cast<complex<double> *>(request->diagonal.data),
        static_cast<int64_t *>(request->sums.data),
        !runs_down(a)};
    const dim3 lines_grid(pieces(a.rows, THREADS), LINE_KINDS + (to.sums != nullptr ? 1 : 0));

    with_type(a.type, [&](auto zero) {
        const matrix<decltype(zero)> read(to.is_transposed ? transposed(a) : a);

        measure_squares<<<dim3(bands, bands), THREADS, 0, stream_of(q)>>>(read, results);
        join_bands<<<lines_grid, THREADS, 0, stream_of(q)>>>(read, results, to);
    });
    check_launch(q, "measuring a matrix");
}

} // namespace gpu
