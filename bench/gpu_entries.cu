// Random input and its check on the GPU.
#include "entries.h"

namespace
{

constexpr int warp_size = 32;
constexpr int block_size = 256;

// A block holds one line of the matrix in the order of its storage.
__global__ void generate(stria_matrix a, entries source, bool by_rows)
{
    const int64_t line = blockIdx.x;

    for (int64_t k = threadIdx.x; k < (by_rows ? a.cols : a.rows); k += block_size) {
        const int64_t i = by_rows ? line : k;
        const int64_t j = by_rows ? k : line;
        store(a, i, j, entry(source, i, j));
    }
}

__device__ double warp_sum(double x)
{
    for (int distance = warp_size / 2; distance > 0; distance /= 2)
        x += __shfl_xor_sync(~0U, x, distance);
    return x;
}

// A block is one warp, and holds one row.
__global__ void multiply(entries source, stria_matrix x, row_sums *sums)
{
    const row_sums mine = row_terms(source, blockIdx.x, x, threadIdx.x, warp_size);
    const row_sums all = {{warp_sum(mine.product.re), warp_sum(mine.product.im)},
                          warp_sum(mine.moduli)};

    if (threadIdx.x == 0)
        sums[blockIdx.x] = all;
}

} // namespace

void launch_generate(stria_matrix a, entries source)
{
    const bool by_rows = a.row_stride != 1;
    generate<<<static_cast<unsigned>(by_rows ? a.rows : a.cols), block_size>>>(a, source, by_rows);
}

void launch_multiply(entries source, stria_matrix x, row_sums *sums)
{
    multiply<<<static_cast<unsigned>(x.rows), warp_size>>>(source, x, sums);
}
