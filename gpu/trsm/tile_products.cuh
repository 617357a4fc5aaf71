// Two ways to multiply a tile by COLS vectors in shared memory.
//
// In both, a thread holds HELD entries of its row of the result. add_terms() adds those of
// -(tile) X, and may leave each in parts, which total() adds up across the row's sharers.
#pragma once

#include "trsm/tile.cuh"

namespace gpu::triangles
{

// Each multiply-add reads shared memory, so the time grows with COLS.
template <class T, int COLS>
struct scalar_products {
    using value = T;
    static constexpr int HELD = COLS;
    static constexpr int PITCH = COLS == 1 ? 1 : COLS + 16 / sizeof(T);
    static constexpr bool IS_QUICK = COLS == 1;

    static __device__ int column(int c)
    {
        return c;
    }

    // Of the sharers that hold an entry, one reads and writes it.
    static __device__ bool owns(int c)
    {
        return c % tile<T>::SHARERS == tile<T>::share();
    }

    template <class Sum>
    static __device__ void add_terms(const tile<T> &t, const T (*x)[PITCH], Sum (&terms)[HELD])
    {
        constexpr int CHAINS = COLS == 1 ? 2 : 1;
        T sum[COLS][CHAINS] = {};

#pragma unroll
        for (int r = 0; r < tile<T>::PER_THREAD; r++)
#pragma unroll
            for (int c = 0; c < COLS; c++)
                sum[c][r % CHAINS] =
                    minus_product(sum[c][r % CHAINS], t.entry[r], x[tile<T>::column(r)][c]);
#pragma unroll
        for (int c = 0; c < COLS; c++)
            terms[c] =
                terms[c] + convert<Sum>(CHAINS == 1 ? sum[c][0] : sum[c][0] + sum[c][CHAINS - 1]);
    }

    template <class Sum>
    static __device__ Sum total(Sum terms)
    {
        return tile<T>::sum_along_row(terms);
    }
};

// For eight real vectors. A warp's rows of the tile lie in its lanes as the tensor cores want them.
struct tensor_products {
    using value = double;
    static constexpr int HELD = 2;
    static constexpr int PITCH = 12;
    static constexpr bool IS_QUICK = true;

    static __device__ int column(int c)
    {
        return HELD * tile<double>::share() + c;
    }

    static __device__ bool owns(int /*c*/)
    {
        return true;
    }

    static __device__ void add_terms(const tile<double> &t, const double (*x)[PITCH],
                                     double (&terms)[HELD])
    {
        constexpr int CHAINS = 2;
        double sum[CHAINS][HELD] = {};

#pragma unroll
        for (int r = 0; r < tile<double>::PER_THREAD; r++)
            asm volatile(
                "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                : "+d"(sum[r % CHAINS][0]), "+d"(sum[r % CHAINS][1])
                : "d"(t.entry[r]),
                  "d"(x[tile<double>::column(r)][lane_id() / tile<double>::SHARERS]));
#pragma unroll
        for (int c = 0; c < HELD; c++)
            terms[c] -= sum[0][c] + sum[1][c];
    }

    static __device__ double total(double terms)
    {
        return terms;
    }
};

// The cards whose tensor cores are fast in double. tuning::has_fp64_mma() names the same.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr bool HAS_FP64_MMA = true;
#else
constexpr bool HAS_FP64_MMA = false;
#endif

template <class T, int COLS>
using products_for = std::conditional_t<HAS_FP64_MMA && PARTS<T> == 1 && COLS == 8, tensor_products,
                                        scalar_products<T, COLS>>;

} // namespace gpu::triangles
