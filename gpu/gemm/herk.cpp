// C <- C - A A1^H on and below the diagonal of C.
#include "gemm/blas.h"
#include "gemm/dgemm_sm90.h"
#include "gemm/int8/int8_gemm.h"
#include "gemm/sgemm_fp16x3.h"
#include "operations.h"

namespace gpu
{

namespace
{

template <class T, class Real, class Herk>
cublasStatus_t update_with(cublasHandle_t blas, Herk blas_herk, view a, view c)
{
    const Real minus_one = -1;
    const Real one = 1;
    const blas_operand left = for_blas(a, is_complex(a.type));

    return blas_herk(blas, is_column_major(c) ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER,
                     left.op, c.cols, a.cols, &minus_one, static_cast<const T *>(a.data), left.ld,
                     &one, static_cast<T *>(c.data), for_blas(c).ld);
}

// For a square C. A complex A has C's order: if both are row-major, C^T <- C^T - (A^T)^H A^T.
cublasStatus_t update_by_blas(cublasHandle_t blas, view a, view c)
{
    switch (c.type) {
    case STRIA_FLOAT:
        return update_with<float, float>(blas, cublasSsyrk_64, a, c);
    case STRIA_DOUBLE:
        return update_with<double, double>(blas, cublasDsyrk_64, a, c);
    case STRIA_COMPLEX_FLOAT:
        return update_with<float2, float>(blas, cublasCherk_64, a, c);
    default:
        return update_with<double2, double>(blas, cublasZherk_64, a, c);
    }
}

// A row-major C is conj(C) to cuBLAS, so a column-major A must be conjugated to match it.
void update_square(queue q, view a, view c)
{
    cublasHandle_t blas = blas_of(q, c.type);

    if (is_complex(a.type) && c.rows > 1 && is_column_major(a) != is_column_major(c))
        a = copy_to_scratch(q, SCRATCH_PANEL, a, !is_column_major(c));
    if (blas != nullptr && a.data != nullptr)
        check(q.backend, update_by_blas(blas, a, c), "a Hermitian product");
}

// Makes two updates of one whose operand reaches too far, or else returns false.
bool update_in_parts(queue q, view a, view c)
{
    if (reaches_too_far(a) && !reaches_down(a))
        for (const span part : parts_of(a.cols))
            herk(q, columns(a, part), c, GEMM_NATIVE);
    else if (reaches_too_far(a) || reaches_too_far(c))
        for (const span part : parts_of(c.cols)) {
            const span down = between(part.begin, c.rows);

            herk(q, rows(a, down), block(c, down, part), GEMM_NATIVE);
        }
    else
        return false;
    return true;
}

} // namespace

void herk(queue q, view a, view c, gemm_kind kind)
{
    const span top = between(0, c.cols);
    const span below = between(top.end, c.rows);

    if (kind == GEMM_FP16X3 && is_worth_splitting(a, c)) {
        herk_fp16x3(q, a, c);
        return;
    }
    if (kind == GEMM_INT8 && int8_gemm(q, a, transposed(rows(a, top)), c,
                                       {kind, false, is_complex(a.type)}, lower_triangle))
        return;
    if (dsyrk_sm90(q, a, c))
        return;
    if (!update_in_parts(q, rows(a, top), rows(c, top)))
        update_square(q, rows(a, top), rows(c, top));
    if (length(below) > 0)
        gemm(q, rows(a, below), transposed(rows(a, top)), rows(c, below),
             {kind, false, is_complex(a.type)});
}

} // namespace gpu
