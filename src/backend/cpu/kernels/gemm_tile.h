/* The heart of every product: C <- C - A B for a tile of C whose sums fit in registers.
 *
 * The tile is up to TILE_VECTORS vectors tall and TILE_COLS wide. Each step loads one column of A
 * and multiplies it by each real number in one row of B. Complex types keep the sums of A re(B) and
 * A im(B) apart, and combine them once at the end. */
#ifndef STRIA_BACKEND_CPU_KERNELS_GEMM_TILE_H
#define STRIA_BACKEND_CPU_KERNELS_GEMM_TILE_H

#include "backend/cpu/kernels/variant.h"

/* The sums take 24 of AVX-512's 32 registers, and 12 of AVX2's 16. */
enum {
    TILE_VECTORS = 3,
    TILE_ROWS = TILE_VECTORS * VECTOR_SCALARS,
    TILE_COLS = (VECTOR_BYTES == 64 ? 8 : 4) / PARTS
};

/* C <- C - A B. The columns of A and C are contiguous. Any step may be negative. */
typedef struct product {
    const scalar *a, *b;
    scalar *c;
    int64_t rows, cols, depth;
    int64_t a_step, c_step; /* from one column to the next */
    int64_t b_down, b_across;
    conjugation conjugate;
} product;

/* From the sums of A re(B) and of A im(B). conj(A) B is the conjugate of A conj(B). */
SPECIALIZED vector combine_sums(vector by_real, vector by_imaginary, conjugation conjugate)
{
    if (!IS_COMPLEX)
        return by_real;

    const real sign = conjugate.of_a == conjugate.of_b ? 1 : -1;
    const vector sum = by_real + flip(by_imaginary, 1) * (cross_signs() * sign);
    return conjugate.of_a ? sum * -cross_signs() : sum;
}

/* For operands that lie well in the cache as they are. */
void KERNEL(subtract_tiles)(const product *p);

SPECIALIZED void subtract_in_place(product p)
{
    KERNEL(subtract_tiles)(&p);
}

SPECIALIZED void prefetch_tile(const scalar *c, int64_t c_step)
{
    UNROLLED
    for (int j = 0; j < TILE_COLS; j++)
        prefetch(c + j * c_step, TILE_ROWS);
}

/* trsm for at most TILE_ROWS columns. They are also left in `buffer`, by rows of that
 * length. */
void KERNEL(solve_group)(triangle t, view b, scalar *buffer);

/* Step k of a tile also brings that many vectors from first + k * step into the cache. */
typedef struct fetch_plan {
    const scalar *first;
    int64_t step;
    int vectors;
} fetch_plan;

/* `p.rows` reaches into the last of `vectors` vectors, and `p.cols` is at most `width`. */
SPECIALIZED void subtract_tile(int vectors, int width, product p, fetch_plan fetch)
{
    const int64_t last = p.rows - (int64_t)(vectors - 1) * VECTOR_SCALARS;
    vector sums[TILE_COLS][PARTS][TILE_VECTORS] = {0};

#pragma GCC unroll 2
    for (int64_t k = 0; k < p.depth; k++) {
        vector a[TILE_VECTORS];

        UNROLLED
        for (int64_t v = 0; v < fetch.vectors; v++)
            __builtin_prefetch(fetch.first + k * fetch.step + v * VECTOR_SCALARS, 0, 2);
        UNROLLED
        for (int64_t v = 0; v < vectors; v++)
            a[v] = load_some(p.a + k * p.a_step + v * VECTOR_SCALARS,
                             v < vectors - 1 ? VECTOR_SCALARS : last);
        UNROLLED
        for (int j = 0; j < width; j++) {
            /* Past the edge of B its last column stands in, and the sums go unused. */
            const real *b = (const real *)(p.b + k * p.b_down + least(j, p.cols - 1) * p.b_across);

            UNROLLED
            for (int i = 0; i < PARTS * vectors; i++)
                sums[j][i / vectors][i % vectors] += a[i % vectors] * b[i / vectors];
        }
    }
    UNROLLED
    for (int j = 0; j < width; j++) {
        UNROLLED
        for (int64_t v = 0; v < vectors; v++) {
            if (j >= p.cols)
                return;

            const int64_t count = v < vectors - 1 ? VECTOR_SCALARS : last;
            scalar *c = p.c + j * p.c_step + v * VECTOR_SCALARS;
            const vector sum = combine_sums(sums[j][0][v], sums[j][PARTS - 1][v], p.conjugate);
            store_some(c, count, load_some(c, count) - sum);
        }
    }
}

#endif
