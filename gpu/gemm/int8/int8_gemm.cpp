// The second Ozaki scheme. The rows of A and the columns of B are scaled and rounded to integers of
// 55 bits. Their product is formed exactly, modulo each of some small coprime numbers, and the
// Chinese remainder theorem puts it together again.
#include "gemm/int8/int8_gemm.h"

#include "gemm/blas.h"
#include "gemm/dgemm_sm90.h"
#include "gemm/int8/blocking.h"
#include "gemm/tuning.h"

namespace gpu
{

using namespace int8;

namespace
{

// cuBLAS cannot ask the guard, so after a refusal it forms sums that nothing will read.
void multiply_planes_by_blas(queue q, residue_planes a, residue_planes b, product_planes to,
                             int planes)
{
    const int32_t one = 1;
    const int32_t zero = 0;
    cublasHandle_t blas = blas_of(q);

    if (blas != nullptr)
        check(q.backend,
              cublasGemmStridedBatchedEx_64(
                  blas, CUBLAS_OP_T, CUBLAS_OP_N, to.rows, to.cols, a.terms, &one, a.data,
                  CUDA_R_8I, a.terms, a.vectors * a.terms, b.data, CUDA_R_8I, b.terms,
                  b.vectors * b.terms, &zero, to.data, CUDA_R_32I, to.rows, to.rows * to.cols,
                  planes, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT),
              "an int8 product");
}

// Some vectors of an operand, ready for either verdict.
struct prepared_block {
    span range = between(0, 0);
    residue_planes planes{};
    view packed{};
};

// One product with a column-major C, in blocks that fit the scratch memory.
class blocked_product
{
  public:
    // `packs` is false if the refused product is taken care of otherwise.
    blocked_product(queue q, const scaled_operands &x, extent most, int8_t *memory, bool packs)
        : q(q), x(x), most(most), packs(packs), for_a(memory),
          for_b(for_a + entry_bytes(x.a.vectors.type) * most.rows * most.terms),
          for_sums(for_b + entry_bytes(x.a.vectors.type) * most.cols * most.terms)
    {
    }

    void subtract_from(view c, diagonals changed) const
    {
        prepared_block b;

        for (int64_t i = 0; i < c.rows; i += most.rows) {
            const prepared_block a = prepare(x.a, between(i, least(i + most.rows, c.rows)));

            for (int64_t j = 0; j < c.cols; j += most.cols) {
                const span across = between(j, least(j + most.cols, c.cols));

                if (!changed.meets(i, j, length(a.range), length(across)))
                    continue;
                if (b.range.end != across.end)
                    b = prepare(x.b, across);
                subtract_block(a, b, block(c, a.range, b.range), changed.from(i, j));
            }
        }
    }

  private:
    prepared_block prepare(const operand &whole, span range) const
    {
        const bool is_a = &whole == &x.a;
        prepared_block made = {range,
                               {is_a ? for_a : for_b, round_up(length(range), TILE), most.terms}};

        take_residues(q, whole, range, made.planes, x.guard);
        if (packs)
            made.packed = pack_refused(q, rows(whole.vectors, range), whole.conjugate, is_a,
                                       made.planes, x.guard);
        return made;
    }

    void subtract_block(const prepared_block &a, const prepared_block &b, view c,
                        diagonals changed) const
    {
        const basis &moduli = basis_for(c.type);
        const product_planes sums = {for_sums, a.planes.vectors, b.planes.vectors,
                                     has_own_kernels(state_of(q.backend))};

        if (sums.is_reduced)
            multiply_planes_sm90(q, a.planes, b.planes, sums, changed, moduli, x.guard);
        else
            multiply_planes_by_blas(q, a.planes, b.planes, sums, moduli.count);
        subtract_recombined(q, sums, x.a.norms + a.range.begin, x.b.norms + b.range.begin, c,
                            changed, x.guard);
        if (packs)
            subtract_refused(q, a.packed, b.packed, c, changed, x.guard);
    }

    queue q;
    scaled_operands x;
    extent most;
    bool packs;
    int8_t *for_a, *for_b, *for_sums;
};

void subtract_guarded(queue q, view a, view b, view c, gemm_mode mode, diagonals changed,
                      extent most)
{
    const state &gpu = state_of(q.backend);
    int8_t *memory = static_cast<int8_t *>(gpu.int8_scratch.data) + scratch_of(q).begin;
    const scaled_operands x = scale_operands(q, {a, mode.conjugate_a, nullptr, nullptr},
                                             {transposed(b), mode.conjugate_b, nullptr, nullptr},
                                             gpu.products == STRIA_PRODUCTS_INT8, memory);

    // Operands that Hopper's kernel can take as they are need no packing after a refusal.
    const bool is_covered = changed.is_all() && !mode.conjugate_a && !mode.conjugate_b &&
                            has_aligned_columns(a) && has_aligned_columns(b) &&
                            has_aligned_columns(c) && dgemm_sm90(q, a, b, c, &x.guard->has_passed);

    blocked_product(q, x, most, memory + planes_offset({c.rows, c.cols, most.terms}), !is_covered)
        .subtract_from(c, changed);
}

// Where the device tells the host that it has passed a product.
int64_t *new_serial(state &gpu)
{
    auto *serial = static_cast<int64_t *>(gpu.ops->mapped_memory(&gpu, MAPPED_INT8_SLOT));

    if (serial != nullptr)
        *serial = 0;
    return serial;
}

} // namespace

bool int8_gemm(queue q, view a, view b, view c, gemm_mode mode, diagonals changed)
{
    if (!is_column_major(c)) // C^T <- C^T - B^T A^T
        return int8_gemm(q, transposed(b), transposed(a), transposed(c),
                         {mode.kind, mode.conjugate_b, mode.conjugate_a}, changed.transposed());

    const extent most = choose_blocks(q, c.type, {c.rows, c.cols, a.cols}, changed);
    if (most.terms == 0)
        return false;
    if (q.backend->int8_used == nullptr)
        q.backend->int8_used = new_serial(state_of(q.backend));
    for (int64_t k = 0; k < a.cols; k += most.terms) {
        const span terms = between(k, least(k + most.terms, a.cols));

        subtract_guarded(q, columns(a, terms), rows(b, terms), c, mode, changed, most);
    }
    return true;
}

} // namespace gpu
