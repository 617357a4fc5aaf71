// HERK from FP16 halves. cuBLAS has no triangular product of those, so the triangle is cut into
// squares that double in size, and all of one size make one batch:
//
//     | d       |
//     | 1 d     |       The blocks d, on the diagonal, are formed in scratch memory,
//     | 2 2 d   |       and their lower halves are added to C.
//     | 2 2 1 d |
#include "gemm/blas.h"
#include "gemm/sgemm_fp16x3.h"
#include "gemm/tuning.h"
#include "launch.cuh"

namespace gpu
{

namespace
{

constexpr int SIDE = tuning::split_herk_block;

// A block takes one column of `squares`, which holds C's diagonal blocks side by side.
template <class T>
__global__ void __launch_bounds__(SIDE) add_triangles(matrix<T> squares, matrix<T> c, bool upper)
{
    const int64_t j = blockIdx.x;
    const int64_t i = j - j % SIDE + threadIdx.x;

    if (i < c.rows && j < c.cols && (upper ? i <= j : i >= j))
        c(i, j) = c(i, j) + squares(threadIdx.x, j);
}

// cuBLAS takes C by columns, so a row-major one is the upper triangle of its transpose.
class split_herk
{
  public:
    split_herk(queue q, view c) : q(q), c(c), upper(!is_column_major(c)) {}

    void run(view a)
    {
        const view adjoint = copy_to_scratch(
            q, SCRATCH_UPPER, as_stored(transposed(rows(a, between(0, c.cols)))), true);
        view plain = as_stored(a);

        if (!is_column_major(plain))
            plain = copy_to_scratch(q, SCRATCH_PANEL, plain, false);
        if (q.backend->status != STRIA_OK ||
            !split_operands(q, upper ? adjoint : plain, upper ? plain : adjoint, &halves))
            return;

        const int64_t end = least(round_up(c.cols, SIDE), c.rows);
        subtract_diagonal();
        for (int64_t side = SIDE; side < end; side *= 2) {
            const int64_t whole = c.cols / (2 * side);
            const int64_t rest = 2 * side * whole;

            subtract(between(side, 2 * side), between(0, side), whole, 2 * side);
            subtract(between(rest + side, least(rest + 2 * side, end)),
                     between(rest, least(rest + side, c.cols)));
        }
        subtract(between(end, c.rows), between(0, c.cols));
    }

  private:
    view as_stored(view x) const
    {
        return upper ? transposed(x) : x;
    }

    void subtract(span down, span across, int64_t count = 1, int64_t step = 0) const
    {
        multiply_halves(q, halves, as_stored(block(c, down, across)),
                        {(upper ? across : down).begin, (upper ? down : across).begin, count, step,
                         step * (c.row_stride + c.col_stride)});
    }

    void subtract_diagonal() const
    {
        const int64_t whole = c.cols / SIDE;
        const int64_t rest = whole * SIDE;
        const int64_t width = round_up(c.cols, SIDE);
        const view squares = packed(
            zeroed_scratch(q, SCRATCH_UPPER, SIDE * width * element_size(c)), c.type, SIDE, width);
        const view last =
            as_stored(block(c, between(rest, least(width, c.rows)), between(rest, c.cols)));

        if (squares.data == nullptr)
            return;
        multiply_halves(q, halves, columns(squares, between(0, SIDE)),
                        {0, 0, whole, SIDE, int64_t{SIDE} * SIDE});
        multiply_halves(q, halves,
                        block(squares, between(0, last.rows), between(rest, rest + last.cols)),
                        {rest, rest});
        if (is_complex(c.type))
            add<complex<float>>(squares);
        else
            add<float>(squares);
    }

    template <class T>
    void add(view squares) const
    {
        add_triangles<<<squares.cols, SIDE, 0, stream_of(q)>>>(matrix<T>(squares),
                                                               matrix<T>(as_stored(c)), upper);
        check_launch(q, "a split product");
    }

    queue q;
    view c;
    bool upper;
    split_product halves{};
};

} // namespace

void herk_fp16x3(queue q, view a, view c)
{
    split_herk(q, c).run(a);
}

} // namespace gpu
