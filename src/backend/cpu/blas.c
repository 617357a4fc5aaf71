/* Products by OpenBLAS, whose sizes and leading dimensions are 32-bit. */
#include "backend/cpu/cpu.h"

#include <cblas.h>
#include <limits.h>

/* An operand as column-major BLAS takes it. */
typedef struct blas_operand {
    void *data;
    enum CBLAS_TRANSPOSE transpose;
    int64_t ld;
} blas_operand;

static blas_operand operand_of(view a, bool conjugate)
{
    conjugate = conjugate && is_complex(a.type);
    if (is_column_major(a))
        return (blas_operand){a.data, conjugate ? CblasConjNoTrans : CblasNoTrans,
                              leading_dimension(a)};
    return (blas_operand){a.data, conjugate ? CblasConjTrans : CblasTrans,
                          leading_dimension(transposed(a))};
}

static bool fits(view a)
{
    return a.rows <= INT_MAX && a.cols <= INT_MAX && operand_of(a, false).ld <= INT_MAX;
}

static void call_gemm(view a, view b, view c, conjugation conjugate)
{
    const blas_operand x = operand_of(a, conjugate.of_a);
    const blas_operand y = operand_of(b, conjugate.of_b);
    const int m = (int)c.rows;
    const int n = (int)c.cols;
    const int k = (int)a.cols;
    const int ldc = (int)leading_dimension(c);

    if (c.type == STRIA_FLOAT)
        cblas_sgemm(CblasColMajor, x.transpose, y.transpose, m, n, k, -1, x.data, (int)x.ld, y.data,
                    (int)y.ld, 1, c.data, ldc);
    else if (c.type == STRIA_DOUBLE)
        cblas_dgemm(CblasColMajor, x.transpose, y.transpose, m, n, k, -1, x.data, (int)x.ld, y.data,
                    (int)y.ld, 1, c.data, ldc);
    else if (c.type == STRIA_COMPLEX_FLOAT)
        cblas_cgemm(CblasColMajor, x.transpose, y.transpose, m, n, k, (float[]){-1, 0}, x.data,
                    (int)x.ld, y.data, (int)y.ld, (float[]){1, 0}, c.data, ldc);
    else
        cblas_zgemm(CblasColMajor, x.transpose, y.transpose, m, n, k, (double[]){-1, 0}, x.data,
                    (int)x.ld, y.data, (int)y.ld, (double[]){1, 0}, c.data, ldc);
}

bool blas_gemm(view a, view b, view c, conjugation conjugate)
{
    if (!fits(a) || !fits(b) || !fits(c))
        return false;
    call_gemm(a, b, c, conjugate);
    return true;
}
