// C <- C - A B by cuBLAS.
#include "gemm/blas.h"
#include "gemm/dgemm_sm90.h"
#include "gemm/int8/int8_gemm.h"
#include "gemm/sgemm_fp16x3.h"
#include "gemm/tuning.h"
#include "operations.h"

namespace gpu
{

namespace
{

int64_t step_of(view vector)
{
    return vector.rows > 1 ? vector.row_stride : 1;
}

template <class T, class Gemm, class Gemv>
cublasStatus_t multiply(cublasHandle_t blas, Gemm blas_gemm, Gemv blas_gemv, T minus_one, T one,
                        view a, view b, view c, gemm_mode mode)
{
    const blas_operand left = for_blas(a, mode.conjugate_a);
    const blas_operand right = for_blas(b, mode.conjugate_b);
    const auto *a_data = static_cast<const T *>(a.data);
    const auto *b_data = static_cast<const T *>(b.data);
    auto *c_data = static_cast<T *>(c.data);

    if (c.cols == 1)
        return blas_gemv(blas, left.op, left.stored.rows, left.stored.cols, &minus_one, a_data,
                         left.ld, b_data, step_of(b), &one, c_data, step_of(c));
    return blas_gemm(blas, left.op, right.op, c.rows, c.cols, a.cols, &minus_one, a_data, left.ld,
                     b_data, right.ld, &one, c_data, leading_dimension(c));
}

cublasStatus_t multiply_exactly(cublasHandle_t blas, view a, view b, view c, gemm_mode mode)
{
    switch (c.type) {
    case STRIA_FLOAT:
        return multiply<float>(blas, cublasSgemm_64, cublasSgemv_64, -1, 1, a, b, c, mode);
    case STRIA_DOUBLE:
        return multiply<double>(blas, cublasDgemm_64, cublasDgemv_64, -1, 1, a, b, c, mode);
    case STRIA_COMPLEX_FLOAT:
        return multiply<float2>(blas, cublasCgemm_64, cublasCgemv_64, {-1, 0}, {1, 0}, a, b, c,
                                mode);
    default:
        return multiply<double2>(blas, cublasZgemm_64, cublasZgemv_64, {-1, 0}, {1, 0}, a, b, c,
                                 mode);
    }
}

void multiply_as_stored(queue q, cublasHandle_t blas, view a, view b, view c, gemm_mode mode)
{
    if (is_single(c.type) || !has_aligned_columns(a) || !has_aligned_columns(b) ||
        !has_aligned_columns(c) || !dgemm_sm90(q, a, b, c))
        check(q.backend, multiply_exactly(blas, a, b, c, mode), "a product");
}

// The terms to copy at once, or 0 if the operands are best left where they are. The copies keep
// small where int8 products or a budget claim the memory.
int64_t terms_to_realign(queue q, view a, view b, view c)
{
    const state &gpu = state_of(q.backend);
    const int64_t term_bytes = (round_up(a.rows, 16) + b.cols) * element_size(c);

    if (c.type != STRIA_DOUBLE || least(c.rows, c.cols) < tuning::realigned_rows ||
        (is_aligned(a) && is_aligned(b) && is_aligned(c)))
        return 0;
    if (gpu.int8.bytes == 0 && gpu.budget == 0)
        return a.cols;

    const int64_t held = queue_state_of(q).scratches[SCRATCH_OPERANDS].bytes;
    const int64_t left = gpu.budget != 0 ? gpu.budget - gpu.allocated + held : INT64_MAX;
    return least(tuning::realigned_bytes, left) / term_bytes / tuning::realigned_terms *
           tuning::realigned_terms;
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
    auto *workspace = static_cast<double *>(
        reserve_scratch(q, SCRATCH_OPERANDS, (a_ld * a.cols + b_ld * b.cols) * element_size(c)));

    if (workspace == nullptr)
        return;

    const view b_copy = stria_view(workspace + a_ld * a.cols, b.type, b.rows, b.cols, 1, b_ld);
    copy(q, b, b_copy, &plain);
    for (int64_t first = 0; first < 2; first++) {
        const view c_half = every_other_column(c, first);
        const view b_half = every_other_column(b_copy, first);
        const span head = between(0, starts_aligned(c_half) ? 0 : 1);
        const span body = between(head.end, c.rows);
        const view a_copy = stria_view(workspace, a.type, length(body), a.cols, 1, a_ld);

        copy(q, rows(a, body), a_copy, &plain);
        multiply_as_stored(q, blas, a_copy, b_half, rows(c_half, body), {});
        if (length(head) > 0)
            gemm(q, rows(a, head), b_half, rows(c_half, head), {});
    }
}

// Makes a conjugated copy of an operand that cuBLAS cannot conjugate. False on failure.
bool conjugate_by_copy(queue q, scratch_id id, view *a, bool *conjugate)
{
    *a = copy_to_scratch(q, id, *a, true);
    *conjugate = false;
    return a->data != nullptr;
}

// GEMV may hold the step of one vector against the length of the other.
bool outruns(int64_t length, view vector)
{
    return vector.cols == 1 && length > 1 && length * step_of(vector) > INT32_MAX;
}

// Makes two products of one whose operand reaches too far, or else returns false.
bool multiply_in_parts(queue q, view a, view b, view c, gemm_mode mode)
{
    const auto is_tall = [](view x) { return reaches_too_far(x) && reaches_down(x); };
    const auto is_wide = [](view x) { return reaches_too_far(x) && !reaches_down(x); };

    if (is_tall(a) || is_tall(c) || outruns(c.rows, b))
        for (const span part : parts_of(c.rows))
            gemm(q, rows(a, part), b, rows(c, part), mode);
    else if (is_wide(b) || is_wide(c))
        for (const span part : parts_of(c.cols))
            gemm(q, a, columns(b, part), columns(c, part), mode);
    else if (is_wide(a) || is_tall(b) || outruns(b.rows, c))
        for (const span part : parts_of(a.cols))
            gemm(q, columns(a, part), rows(b, part), c, mode);
    else
        return false;
    return true;
}

} // namespace

void gemm(queue q, view a, view b, view c, gemm_mode mode)
{
    if (c.cols > 1 && (c.rows == 1 || !is_column_major(c))) { // C^T <- C^T - B^T A^T
        gemm(q, transposed(b), transposed(a), transposed(c),
             {mode.kind, mode.conjugate_b, mode.conjugate_a});
        return;
    }

    if (mode.kind == GEMM_INT8 && int8_gemm(q, a, b, c, mode))
        return;

    const bool splits = mode.kind == GEMM_FP16X3 && is_worth_splitting(a, c);
    if (!splits && multiply_in_parts(q, a, b, c, mode))
        return;
    if (mode.conjugate_a && (splits || is_column_major(a)) &&
        !conjugate_by_copy(q, SCRATCH_PANEL, &a, &mode.conjugate_a))
        return;
    if (mode.conjugate_b && (splits || is_column_major(b) || c.cols == 1) &&
        !conjugate_by_copy(q, SCRATCH_UPPER, &b, &mode.conjugate_b))
        return;

    cublasHandle_t blas = blas_of(q, c.type);
    split_product halves{};
    if (blas == nullptr)
        return;
    if (const int64_t depth = terms_to_realign(q, a, b, c); depth > 0)
        for (int64_t k = 0; k < a.cols; k += depth) {
            const span terms = between(k, least(k + depth, a.cols));

            multiply_realigned(q, blas, columns(a, terms), rows(b, terms), c);
        }
    else if (!splits)
        multiply_as_stored(q, blas, a, b, c, mode);
    else if (split_operands(q, a, b, &halves))
        multiply_halves(q, halves, c);
}

} // namespace gpu
