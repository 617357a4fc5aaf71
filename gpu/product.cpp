// C <- C - A B by cuBLAS.
#include "operations.h"
#include "split.h"
#include "tuning.h"

namespace gpu
{

namespace
{

// Each queue has its own handle and workspace: sharing them makes results vary from run to run.
cublasHandle_t blas_of(queue q)
{
    lane &own = lane_of(q);
    cublasHandle_t made = nullptr;
    const char *what = "starting cuBLAS";

    if (own.blas != nullptr)
        return own.blas;
    if (own.blas_workspace == nullptr &&
        !check(q.backend, cudaMalloc(&own.blas_workspace, tuning::blas_workspace_bytes), what))
        return nullptr;
    if (!check(q.backend, cublasCreate(&made), what))
        return nullptr;
    if (check(q.backend, cublasSetStream(made, own.stream), what) &&
        check(q.backend, cublasSetWorkspace(made, own.blas_workspace, tuning::blas_workspace_bytes),
              what))
        own.blas = made;
    else
        (void)cublasDestroy(made);
    return own.blas;
}

// An operand as BLAS takes it: a column-major matrix, and whether to transpose it.
struct blas_operand {
    explicit blas_operand(view a)
        : op(is_column_major(a) ? CUBLAS_OP_N : CUBLAS_OP_T),
          stored(is_column_major(a) ? a : transposed(a)), ld(leading_dimension(stored))
    {
    }

    cublasOperation_t op;
    view stored;
    int64_t ld;
};

int64_t step_of(view vector)
{
    return vector.rows > 1 ? vector.row_stride : 1;
}

template <class T, class Gemm, class Gemv>
cublasStatus_t multiply(cublasHandle_t blas, Gemm gemm, Gemv gemv, T minus_one, T one, view a,
                        view b, view c)
{
    const blas_operand left(a);
    const blas_operand right(b);
    const auto *a_data = static_cast<const T *>(a.data);
    const auto *b_data = static_cast<const T *>(b.data);
    auto *c_data = static_cast<T *>(c.data);

    if (c.cols == 1)
        return gemv(blas, left.op, left.stored.rows, left.stored.cols, &minus_one, a_data, left.ld,
                    b_data, step_of(b), &one, c_data, step_of(c));
    return gemm(blas, left.op, right.op, c.rows, c.cols, a.cols, &minus_one, a_data, left.ld, b_data,
                right.ld, &one, c_data, leading_dimension(c));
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

// A complex C is taken as a real matrix of twice the rows; split_operands() lays A and B out so.
cublasStatus_t multiply_halves(cublasHandle_t blas, const split_product &halves, view c)
{
    const int64_t parts = is_complex(c.type) ? 2 : 1;

    (void)cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
    const cublasStatus_t status = cublasGemmEx_64(
        blas, CUBLAS_OP_N, CUBLAS_OP_N, parts * c.rows, c.cols, halves.depth, halves.alpha, halves.a,
        CUDA_R_16F, halves.a_ld, halves.b, CUDA_R_16F, halves.b_ld, halves.beta, c.data, CUDA_R_32F,
        parts * leading_dimension(c), CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    (void)cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST);
    return status;
}

bool is_worth_splitting(view a, view c)
{
    return is_single(c.type) && least(c.rows, c.cols) >= tuning::knob("K_SPLIT_ROWS", tuning::split_rows) &&
           a.cols >= tuning::knob("K_SPLIT_DEPTH", tuning::split_depth);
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
    if (kind == PRODUCT_EXACT || !is_worth_splitting(a, c))
        check(q.backend, multiply_exactly(blas, a, b, c), "a product");
    else if (split_operands(q, a, b, &halves))
        check(q.backend, multiply_halves(blas, halves, c), "a split product");
}

} // namespace gpu
