/* Random matrices as functions of the position, so that any layout and any device holds the same
 * one and a check needs no stored copy. C and CUDA share this. */
#ifndef STRIA_BENCH_ENTRIES_H
#define STRIA_BENCH_ENTRIES_H

#include <stria/matrix.h>

#include <math.h>
#include <stdbool.h>

#ifdef __CUDACC__
#define SHARED static inline __host__ __device__
#else
#define SHARED static inline
#endif

/* Parts uniform in [-1, 1), and `shift` more on the diagonal. A Hermitian matrix mirrors its
 * lower triangle. */
typedef struct entries {
    stria_type type;
    uint64_t seed;
    double shift;
    bool hermitian;
} entries;

/* The eigenvalues of the random part lie within 1.7 sqrt n of zero. */
static inline entries definite_entries(stria_type type, int64_t n)
{
    const entries source = {type, 1, 2 + 2 * sqrt((double)n), true};
    return source;
}

typedef struct number {
    double re, im;
} number;

/* Of one row i: the sums over j of a(i, j) x(j) and of |a(i, j)|. */
typedef struct row_sums {
    number product;
    double moduli;
} row_sums;

SHARED bool has_two_parts(stria_type type)
{
    return type == STRIA_COMPLEX_FLOAT || type == STRIA_COMPLEX_DOUBLE;
}

SHARED bool has_float_parts(stria_type type)
{
    return type == STRIA_FLOAT || type == STRIA_COMPLEX_FLOAT;
}

/* SplitMix64's output for a counter. */
SHARED double uniform(uint64_t counter)
{
    uint64_t z = counter * 0x9e3779b97f4a7c15U;

    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return (double)(int64_t)((z ^ (z >> 31U)) >> 11U) * 0x1p-52 - 1;
}

SHARED number entry(entries source, int64_t i, int64_t j)
{
    const bool mirrored = source.hermitian && i < j;
    const uint64_t counter = (source.seed << 56U) + ((uint64_t)(mirrored ? i : j) << 28U) +
                             2 * (uint64_t)(mirrored ? j : i);
    number z = {uniform(counter) + (i == j ? source.shift : 0),
                has_two_parts(source.type) ? uniform(counter + 1) : 0};

    if (source.hermitian && i <= j)
        z.im = mirrored ? -z.im : 0;
    if (has_float_parts(source.type)) {
        z.re = (float)z.re;
        z.im = (float)z.im;
    }
    return z;
}

SHARED void store(stria_matrix a, int64_t i, int64_t j, number z)
{
    const int parts = has_two_parts(a.type) ? 2 : 1;
    const int64_t at = (i * a.row_stride + j * a.col_stride) * parts;

    for (int part = 0; part < parts; part++)
        if (has_float_parts(a.type))
            ((float *)a.data)[at + part] = (float)(part ? z.im : z.re);
        else
            ((double *)a.data)[at + part] = part ? z.im : z.re;
}

SHARED double load_part(stria_matrix x, int64_t at)
{
    return has_float_parts(x.type) ? ((const float *)x.data)[at] : ((const double *)x.data)[at];
}

/* Element i of a vector with no gaps. */
SHARED number load(stria_matrix x, int64_t i)
{
    const bool two = has_two_parts(x.type);
    const number z = {load_part(x, two ? 2 * i : i), two ? load_part(x, 2 * i + 1) : 0};
    return z;
}

SHARED double size_of(number z)
{
    return z.im == 0 ? fabs(z.re) : sqrt(z.re * z.re + z.im * z.im);
}

/* The terms j = first, first + step, ... of row i's sums. */
SHARED row_sums row_terms(entries source, int64_t i, stria_matrix x, int64_t first, int64_t step)
{
    row_sums sums = {{0, 0}, 0};

    for (int64_t j = first; j < x.rows; j += step) {
        const number a = entry(source, i, j);
        const number z = load(x, j);

        sums.product.re += a.re * z.re - a.im * z.im;
        sums.product.im += a.re * z.im + a.im * z.re;
        sums.moduli += size_of(a);
    }
    return sums;
}

/* Queue the GPU's kernels for machine.h's `generate` and `multiply`. `sums` is in GPU memory. */
#ifdef __cplusplus
extern "C" {
#endif
void launch_generate(stria_matrix a, entries source);
void launch_multiply(entries source, stria_matrix x, row_sums *sums);
#ifdef __cplusplus
}
#endif

#endif
