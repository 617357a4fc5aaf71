// Single-precision products on the FP16 tensor cores. Plain FP16 would be faster, but refinement
// does not converge from it.
//
// Each operand is scaled into FP16's range and written as high + low, two halves of 11 bits each.
// Dropping the product of the low halves leaves
//
//     A B  =  | Al Ah Ah | | Bh |      with the small terms first, so that they are added before
//                          | Bl |      the sum grows.
//                          | Bh |
//
// For complex operands, x + i y becomes | x -y | in A, and | x | in B.
//                                       | y  x |           | y |
#include "gemm/sgemm_fp16x3.h"

#include "gemm/blas.h"
#include "gemm/tuning.h"
#include "launch.cuh"
#include "warp.cuh"

#include <cuda_fp16.h>

namespace gpu
{

namespace
{

constexpr int THREADS = 256;
constexpr int PER_THREAD = 4;
constexpr int ALIGNMENT = 64; // halves

struct header {
    unsigned largest[2]; // of A and of B, as the bits of a float
    float alpha, beta;
};

// The power of two that puts `largest` just below 2^15; the product of two stays a normal float.
__device__ float scale_for(unsigned largest)
{
    const int exponent = static_cast<int>(largest >> 23) - 127;
    return ldexpf(1, max(-63, min(14 - exponent, 63)));
}

// A block takes runs of rows from one column at a time.
template <class T, class Visit>
__device__ void for_each_element(matrix<T> a, Visit visit)
{
    const int64_t first = static_cast<int64_t>(blockIdx.x) * THREADS * PER_THREAD + threadIdx.x;

    for (int64_t j = blockIdx.y; j < a.cols; j += gridDim.y) {
        T values[PER_THREAD];
#pragma unroll
        for (int r = 0; r < PER_THREAD; r++)
            values[r] = first + r * THREADS < a.rows ? a(first + r * THREADS, j) : T{};
#pragma unroll
        for (int r = 0; r < PER_THREAD; r++)
            if (first + r * THREADS < a.rows)
                visit(first + r * THREADS, j, values[r]);
    }
}

template <class T>
__global__ void __launch_bounds__(THREADS) find_largest(matrix<T> a, unsigned *largest)
{
    unsigned own = 0;

    for_each_element(
        a, [&](int64_t, int64_t, T x) { own = max(own, __float_as_uint(largest_part(x))); });
    own = warp_max(own);
    if (lane_id() == 0 && own > *static_cast<volatile unsigned *>(largest))
        atomicMax(largest, own);
}

// Stores the three terms of x, `plane` apart.
template <bool LEFT>
__device__ void store_halves(__half *to, int64_t plane, float x)
{
    const __half high = __float2half_rn(x);
    const __half low = __float2half_rn(x - __half2float(high));

    to[0] = LEFT ? low : high;
    to[plane] = LEFT ? high : low;
    to[2 * plane] = high;
}

template <class T, bool LEFT>
__global__ void __launch_bounds__(THREADS) split(matrix<T> a, __half *out, int64_t ld, header *info)
{
    const int64_t plane = LEFT ? ld * a.cols * PARTS<T> : a.rows * PARTS<T>;
    const float scale = scale_for(info->largest[LEFT ? 0 : 1]);

    if (LEFT && blockIdx.x == 0 && blockIdx.y == 0 && threadIdx.x == 0) {
        info->alpha = -1 / (scale * scale_for(info->largest[1]));
        info->beta = 1;
    }
    for_each_element(a, [&](int64_t i, int64_t j, T x) {
        __half *to = out + PARTS<T> * i + (LEFT ? PARTS<T> : 1) * j * ld;
        x = x * scale;
        store_halves<LEFT>(to, plane, real_part(x));
        if constexpr (PARTS<T> == 2)
            store_halves<LEFT>(to + 1, plane, x.im);
        if constexpr (PARTS<T> == 2 && LEFT) {
            store_halves<LEFT>(to + ld, plane, -x.im);
            store_halves<LEFT>(to + ld + 1, plane, x.re);
        }
    });
}

dim3 grid_for(queue q, view a)
{
    const int64_t down = pieces(a.rows, THREADS * PER_THREAD);
    return dim3(down, least(a.cols, pieces(16 * state_of(q.backend).multiprocessors, down)));
}

template <class T>
bool split_as(queue q, view a, view b, split_product *halves)
{
    const int64_t depth = 3 * PARTS<T> * a.cols;
    const int64_t a_ld = round_up(PARTS<T> * a.rows, ALIGNMENT);
    const int64_t b_ld = round_up(depth, ALIGNMENT);
    cudaStream_t stream = stream_of(q);

    auto *info = static_cast<header *>(zeroed_scratch(q, SCRATCH_MAILBOX, sizeof(header)));
    auto *left = static_cast<__half *>(
        reserve_scratch(q, SCRATCH_OPERANDS, (a_ld * depth + b_ld * b.cols) * sizeof(__half)));
    if (info == nullptr || left == nullptr)
        return false;
    __half *right = left + a_ld * depth;

    find_largest<T><<<grid_for(q, a), THREADS, 0, stream>>>(matrix<T>(a), &info->largest[0]);
    find_largest<T><<<grid_for(q, b), THREADS, 0, stream>>>(matrix<T>(b), &info->largest[1]);
    split<T, true><<<grid_for(q, a), THREADS, 0, stream>>>(matrix<T>(a), left, a_ld, info);
    split<T, false><<<grid_for(q, b), THREADS, 0, stream>>>(matrix<T>(b), right, b_ld, info);
    check_launch(q, "splitting into FP16");
    *halves = {left, right, a_ld, b_ld, depth, &info->alpha, &info->beta};
    return q.backend->status == STRIA_OK;
}

} // namespace

bool split_operands(queue q, view a, view b, split_product *halves)
{
    return is_complex(a.type) ? split_as<complex<float>>(q, a, b, halves)
                              : split_as<float>(q, a, b, halves);
}

// A complex C is taken as a real matrix of twice the rows; split_operands() lays A and B out so.
void multiply_halves(queue q, const split_product &halves, view c, diagonal_blocks blocks)
{
    const int64_t parts = is_complex(c.type) ? 2 : 1;
    const __half *a = static_cast<__half *>(halves.a) + parts * blocks.row;
    const __half *b = static_cast<__half *>(halves.b) + blocks.col * halves.b_ld;
    cublasHandle_t blas = is_empty(c) || blocks.count == 0 ? nullptr : blas_of(q);

    if (blas == nullptr)
        return;
    (void)cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE);
    const cublasStatus_t status =
        blocks.count == 1
            ? cublasGemmEx_64(blas, CUBLAS_OP_N, CUBLAS_OP_N, parts * c.rows, c.cols, halves.depth,
                              halves.alpha, a, CUDA_R_16F, halves.a_ld, b, CUDA_R_16F, halves.b_ld,
                              halves.beta, c.data, CUDA_R_32F, parts * leading_dimension(c),
                              CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT)
            : cublasGemmStridedBatchedEx_64(
                  blas, CUBLAS_OP_N, CUBLAS_OP_N, parts * c.rows, c.cols, halves.depth,
                  halves.alpha, a, CUDA_R_16F, halves.a_ld, parts * blocks.step, b, CUDA_R_16F,
                  halves.b_ld, blocks.step * halves.b_ld, halves.beta, c.data, CUDA_R_32F,
                  parts * leading_dimension(c), parts * blocks.c_step, blocks.count,
                  CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    (void)cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_HOST);
    check(q.backend, status, "a split product");
}

bool is_worth_splitting(view a, view c)
{
    return is_single(c.type) && least(c.rows, c.cols) >= tuning::split_rows &&
           a.cols >= tuning::split_depth;
}

} // namespace gpu
