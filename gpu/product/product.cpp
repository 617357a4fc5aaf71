// C <- C - A B by cuBLAS.
#include "operations.h"
#include "product/deep.h"
#include "product/split.h"
#include "tuning.h"

namespace gpu
{

namespace
{

// Each queue has its own workspace: sharing one makes results vary from run to run.
cublasHandle_t blas_of(queue q)
{
    cublasHandle_t &blas = state_of(q.backend).blas;
    void *&workspace = lane_of(q).blas_workspace;
    const auto succeeds = [&](auto error) { return check(q.backend, error, "starting cuBLAS"); };
    const bool ready =
        (workspace != nullptr || succeeds(cudaMalloc(&workspace, tuning::blas_workspace_bytes))) &&
        (blas != nullptr || succeeds(cublasCreate(&blas))) &&
        succeeds(cublasSetStream(blas, stream_of(q))) &&
        succeeds(cublasSetWorkspace(blas, workspace, tuning::blas_workspace_bytes));

    return ready ? blas : nullptr;
}

// An operand as BLAS takes it: a column-major matrix, and whether to transpose it.
struct blas_operand {
    cublasOperation_t op;
    view stored;
    int64_t ld;
};

blas_operand for_blas(view a)
{
    const view stored = is_column_major(a) ? a : transposed(a);
    return {is_column_major(a) ? CUBLAS_OP_N : CUBLAS_OP_T, stored, leading_dimension(stored)};
}

int64_t step_of(view vector)
{
    return vector.rows > 1 ? vector.row_stride : 1;
}

template <class T, class Gemm, class Gemv>
cublasStatus_t multiply(cublasHandle_t blas, Gemm gemm, Gemv gemv, T minus_one, T one, view a,
                        view b, view c)
{
    const blas_operand left = for_blas(a);
    const blas_operand right = for_blas(b);
    const auto *a_data = static_cast<const T *>(a.data);
    const auto *b_data = static_cast<const T *>(b.data);
    auto *c_data = static_cast<T *>(c.data);

    if (c.cols == 1)
        return gemv(blas, left.op, left.stored.rows, left.stored.cols, &minus_one, a_data, left.ld,
                    b_data, step_of(b), &one, c_data, step_of(c));
    return gemm(blas, left.op, right.op, c.rows, c.cols, a.cols, &minus_one, a_data, left.ld,
                b_data, right.ld, &one, c_data, leading_dimension(c));
}

cublasStatus_t multiply_exactly(cublasHandle_t blas, view a, view b, view c)
{
    switch (c.type) {
    case STRIA_FLOAT:
        return multiply<float>(blas, cublasSgemm_64, cublasSgemv_64, -1, 1, a, b, c);
    case STRIA_DOUBLE:
        return multiply<double>(blas, cublasDgemm_64, cublasDgemv_64, -1, 1, a, b, c);
    case STRIA_COMPLEX_FLOAT:
        return multiply<float2>(blas, cublasCgemm_64, cublasCgemv_64, {-1, 0}, {1, 0}, a, b, c);
    default:
        return multiply<double2>(blas, cublasZgemm_64, cublasZgemv_64, {-1, 0}, {1, 0}, a, b, c);
    }
}

bool starts_aligned(view a)
{
    return reinterpret_cast<uintptr_t>(a.data) % 16 == 0;
}

bool is_aligned(view a)
{
    return starts_aligned(a) && for_blas(a).ld * element_size(a) % 16 == 0;
}

void multiply_as_stored(queue q, cublasHandle_t blas, view a, view b, view c)
{
    const auto is_plain = [](view x) { return is_column_major(x) && is_aligned(x); };

    if (is_single(c.type) || !is_plain(a) || !is_plain(b) || !is_plain(c) ||
        !multiply_deep(q, a, b, c))
        check(q.backend, multiply_exactly(blas, a, b, c), "a product");
}

bool is_worth_realigning(view a, view b, view c)
{
    return c.type == STRIA_DOUBLE && least(c.rows, c.cols) >= tuning::realigned_rows &&
           !(is_aligned(a) && is_aligned(b) && is_aligned(c));
}

view every_other_column(view a, int64_t first)
{
    a = columns(a, between(first, a.cols));
    return stria_view(a.data, a.type, a.rows, pieces(a.cols, 2), a.row_stride, 2 * a.col_stride);
}

// Every other column of C makes a matrix with an even leading dimension, which is aligned from its
// first row or from its second. A and B are copied to match.
void multiply_realigned(queue q, cublasHandle_t blas, view a, view b, view c)
{
    const int64_t a_ld = round_up(a.rows, 16);
    const int64_t b_ld = round_up(b.rows, 16);
    const copy_mode plain{};
    auto *room = static_cast<double *>(
        reserve_scratch(q, SCRATCH_OPERANDS, (a_ld * a.cols + b_ld * b.cols) * element_size(c)));

    if (room == nullptr)
        return;

    const view b_copy = stria_view(room + a_ld * a.cols, b.type, b.rows, b.cols, 1, b_ld);
    copy(q, b, b_copy, &plain);
    for (int64_t first = 0; first < 2; first++) {
        const view c_half = every_other_column(c, first);
        const view b_half = every_other_column(b_copy, first);
        const span head = between(0, starts_aligned(c_half) ? 0 : 1);
        const span body = between(head.end, c.rows);
        const view a_copy = stria_view(room, a.type, length(body), a.cols, 1, a_ld);

        copy(q, rows(a, body), a_copy, &plain);
        multiply_as_stored(q, blas, a_copy, b_half, rows(c_half, body));
        if (length(head) > 0)
            subtract_product(q, rows(a, head), b_half, rows(c_half, head), PRODUCT_EXACT);
    }
}

// A complex C is taken as a real matrix of twice the rows; split_operands() lays A and B out so.
cublasStatus_t multiply_halves(cublasHandle_t blas, const split_product &halves, view c)
{
    const int64_t parts = is_complex(c.type) ? 2 : 1;

    (void)cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
    const cublasStatus_t status = cublasGemmEx_64(
        blas, CUBLAS_OP_N, CUBLAS_OP_N, parts * c.rows, c.cols, halves.depth, halves.alpha,
        halves.a, CUDA_R_16F, halves.a_ld, halves.b, CUDA_R_16F, halves.b_ld, halves.beta, c.data,
        CUDA_R_32F, parts * leading_dimension(c), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    (void)cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST);
    return status;
}

bool is_worth_splitting(view a, view c)
{
    return is_single(c.type) && least(c.rows, c.cols) >= tuning::split_rows &&
           a.cols >= tuning::split_depth;
}

} // namespace

void subtract_product(queue q, view a, view b, view c, product_kind kind)
{
    if (c.cols > 1 && (c.rows == 1 || !is_column_major(c))) { // C^T <- C^T - B^T A^T
        subtract_product(q, transposed(b), transposed(a), transposed(c), kind);
        return;
    }

    cublasHandle_t blas = blas_of(q);
    split_product halves{};
    if (blas == nullptr)
        return;
    if (is_worth_realigning(a, b, c))
        multiply_realigned(q, blas, a, b, c);
    else if (kind == PRODUCT_EXACT || !is_worth_splitting(a, c))
        multiply_as_stored(q, blas, a, b, c);
    else if (split_operands(q, a, b, &halves))
        check(q.backend, multiply_halves(blas, halves, c), "a split product");
}

} // namespace gpu
