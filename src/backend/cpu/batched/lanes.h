/* Arithmetic on one element of each of LANES systems. No lane's result depends on another's. */
#ifndef STRIA_BACKEND_CPU_BATCHED_LANES_H
#define STRIA_BACKEND_CPU_BATCHED_LANES_H

#include "backend/cpu/batched/kernels.h"
#include "backend/cpu/scalar.h"

#include <string.h>

#if VECTOR_BYTES == 32
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define OUT_OF_LINE static __attribute__((noinline))
#define UNROLLED _Pragma("GCC unroll 16")

enum { LANES = VECTOR_BYTES / sizeof(real), RE = 0, IM = PARTS - 1 };

typedef real reals __attribute__((vector_size(VECTOR_BYTES)));
typedef real_bits mask __attribute__((vector_size(VECTOR_BYTES))); /* a lane is all ones or zeros */

typedef struct pack {
    reals part[PARTS];
} pack;

INLINE reals all_lanes(real x)
{
    return x - (reals){0};
}

INLINE pack pack_of(real re, real im)
{
    pack x;

    x.part[IM] = all_lanes(im);
    x.part[RE] = all_lanes(re);
    return x;
}

INLINE reals either(mask first, reals x, reals y)
{
#if VECTOR_BYTES == 32 /* compilers find the one instruction only next to a comparison */
    if (sizeof(real) == sizeof(double))
        return (reals)_mm256_blendv_pd((__m256d)y, (__m256d)x, (__m256d)first);
    return (reals)_mm256_blendv_ps((__m256)y, (__m256)x, (__m256)first);
#else
    /* In 32-bit words, as GCC 12 crashes on 64-bit selections that it forms for SSE2. */
    typedef int32_t words __attribute__((vector_size(VECTOR_BYTES)));
    return (reals)(((words)first & (words)x) | (~(words)first & (words)y));
#endif
}

INLINE pack either_pack(mask first, pack x, pack y)
{
    for (int p = 0; p < PARTS; p++)
        x.part[p] = either(first, x.part[p], y.part[p]);
    return x;
}

INLINE void exchange_where(mask wanted, pack *x, pack *y)
{
    const pack first = *x;

    *x = either_pack(wanted, *y, first);
    *y = either_pack(wanted, first, *y);
}

INLINE bool is_any(mask x)
{
#if VECTOR_BYTES == 32
    return _mm256_movemask_ps((__m256)x) != 0;
#else
    real_bits any = 0;

    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        any |= x[lane];
    return any != 0;
#endif
}

INLINE reals absolutes(reals x)
{
    return (reals)((mask)x & ~(mask)all_lanes((real)-0.0));
}

/* |re| + |im| */
INLINE reals magnitudes(pack x)
{
    return IS_COMPLEX ? absolutes(x.part[RE]) + absolutes(x.part[IM]) : absolutes(x.part[RE]);
}

/* Zero where x is finite, and NaN elsewhere. */
INLINE reals poison_in(pack x)
{
    return IS_COMPLEX ? 0 * x.part[RE] + 0 * x.part[IM] : 0 * x.part[RE];
}

/* c - a b */
INLINE pack minus_product(pack c, pack a, pack b)
{
    c.part[RE] -= a.part[RE] * b.part[RE];
    if (IS_COMPLEX) {
        c.part[RE] += a.part[IM] * b.part[IM];
        c.part[IM] -= a.part[RE] * b.part[IM];
        c.part[IM] -= a.part[IM] * b.part[RE];
    }
    return c;
}

/* Division as two products. The scale keeps the reciprocal a normal number. */
typedef struct divisor {
    pack reciprocal;
    reals scale;
} divisor;

/* Elimination leaves a column with a zero pivot as it is. The branch keeps the rare cases out of
 * the chain of dependent steps, and changes nothing for a lane that is not one of them. */
INLINE divisor divisor_of(pack d)
{
    const reals size = magnitudes(d);
    const mask is_tiny = (mask)(size < SAFE_MIN * 0x1p30F);
    const mask is_huge = (mask)(size > 1 / SAFE_MIN);
    divisor by = {.scale = all_lanes(1)};
    reals re = d.part[RE];

    if (__builtin_expect(is_any(is_tiny | is_huge), 0)) {
        const mask is_zero = (mask)(size == 0);
        by.scale = either(is_tiny & ~is_zero, all_lanes(0x1p60F), by.scale);
        by.scale = either(is_huge, all_lanes(0.0625F), by.scale);
        re = either(is_zero, all_lanes(1), re * by.scale);
    }
    if (!IS_COMPLEX) {
        by.reciprocal.part[RE] = 1 / re;
        return by;
    }

    /* Smith's rule, which squares nothing: 1 / (p + iq) = (1 - ir) / (p + qr), for r = q / p. */
    const reals im = d.part[IM] * by.scale;
    const mask is_flat = (mask)(absolutes(re) >= absolutes(im));
    const reals p = either(is_flat, re, im);
    const reals q = either(is_flat, im, re);
    const reals r = q / p;
    const reals w = 1 / (p + q * r);
    by.reciprocal.part[RE] = either(is_flat, w, r * w);
    by.reciprocal.part[IM] = -either(is_flat, r * w, w);
    return by;
}

INLINE pack divided(pack x, divisor by)
{
    const reals re = x.part[RE] * by.scale;

    x.part[RE] = re * by.reciprocal.part[RE];
    if (IS_COMPLEX) {
        const reals im = x.part[IM] * by.scale;

        x.part[RE] -= im * by.reciprocal.part[IM];
        x.part[IM] = re * by.reciprocal.part[IM] + im * by.reciprocal.part[RE];
    }
    return x;
}

/* One matrix in each lane, all with the same strides. Lanes that have no system repeat another's,
 * so that all can be loaded and stored alike. */
typedef struct spread {
    real *data[LANES];
    int64_t row_step, col_step; /* in reals */
    bool adjacent;              /* the lanes are neighbours in memory */
} spread;

/* Completes a spread whose `data` is set. */
INLINE void set_steps(spread *s, view model)
{
    s->row_step = model.row_stride * PARTS;
    s->col_step = model.col_stride * PARTS;
    s->adjacent = !IS_COMPLEX;
    for (int lane = 1; lane < LANES && s->adjacent; lane++)
        s->adjacent = (uintptr_t)s->data[lane] - (uintptr_t)s->data[0] == lane * sizeof(real);
}

INLINE pack gather(const spread *s, int64_t i, int64_t j)
{
    const int64_t at = i * s->row_step + j * s->col_step;
    pack x = pack_of(0, 0);

    if (s->adjacent) {
        memcpy(&x, s->data[0] + at, sizeof(reals));
        return x;
    }
    for (int p = 0; p < PARTS; p++) {
        reals part = {0};
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            part[lane] = s->data[lane][at + p];
        x.part[p] = part;
    }
    return x;
}

/* The lanes that `picks` names, counting through x and then y. */
INLINE reals shuffled(reals x, reals y, mask picks)
{
#ifdef __clang__
    reals result = {0};

    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        result[lane] = picks[lane] < LANES ? x[picks[lane]] : y[picks[lane] - LANES];
    return result;
#else
    return __builtin_shuffle(x, y, picks);
#endif
}

/* Trades the odd runs of `run` lanes in x for the even ones in y. */
INLINE void trade_runs(reals *x, reals *y, int run)
{
    const reals first = *x;
    mask even = {0};

    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        even[lane] = lane & run ? LANES + lane - run : lane;
    *x = shuffled(first, *y, even);
    *y = shuffled(first, *y, even + run);
}

/* Gathers LANES reals that follow each other from `at` on, by transposing whole vectors. */
INLINE void gather_block(const spread *s, int64_t at, reals *block)
{
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        memcpy(&block[lane], s->data[lane] + at, sizeof(reals));
    UNROLLED
    for (int round = 0; round < __builtin_ctz(LANES); round++) {
        UNROLLED
        for (int lane = 0; lane < LANES; lane++)
            if (!(lane >> round & 1))
                trade_runs(&block[lane], &block[lane | 1 << round], 1 << round);
    }
}

/* Gathers the n entries of row i into places that lie `pitch` apart. */
INLINE void gather_row(const spread *s, int64_t i, int64_t n, pack *to, int64_t pitch)
{
    enum { ENTRIES = LANES / PARTS };

    if (s->col_step != PARTS || n < ENTRIES) {
        for (int64_t j = 0; j < n; j++)
            to[j * pitch] = gather(s, i, j);
        return;
    }
    for (int64_t done = 0; done < n; done += ENTRIES) {
        const int64_t j = least(done, n - ENTRIES); /* the last block may overlap another */
        reals block[LANES];

        gather_block(s, i * s->row_step + j * PARTS, block);
        UNROLLED
        for (int k = 0; k < LANES; k++)
            to[(j + k / PARTS) * pitch].part[k % PARTS] = block[k];
    }
}

INLINE void scatter(const spread *s, int64_t i, int64_t j, pack x)
{
    const int64_t at = i * s->row_step + j * s->col_step;

    if (s->adjacent) {
        memcpy(s->data[0] + at, &x, sizeof(reals));
        return;
    }
    UNROLLED
    for (int lane = 0; lane < LANES; lane++)
        for (int p = 0; p < PARTS; p++)
            s->data[lane][at + p] = x.part[p][lane];
}

#endif
