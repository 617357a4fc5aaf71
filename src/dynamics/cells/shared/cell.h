/* A cell's neighbours and its random numbers. Whoever includes this has defined UNROLLED. */
#ifndef STRIA_DYNAMICS_CELLS_SHARED_CELL_H
#define STRIA_DYNAMICS_CELLS_SHARED_CELL_H

#include "dynamics/cells/shared/arguments.h"

/* These take an index i of an axis of n cells, and a distance d with |d| <= n. */
SHARED bool is_beyond(int i, int d, int n)
{
    return d < 0 ? i + d < 0 : d > 0 && i + d >= n;
}

SHARED int wrapped(int i, int d, int n)
{
    const int round = d < 0 ? i + d + n : i + d - n;
    return is_beyond(i, d, n) ? round : i + d;
}

SHARED int neighbour_of(int i, int d, int n, bool periodic)
{
    const int image = d < 0 ? -1 - (i + d) : n - 1 - (i + d - n);

    if (periodic)
        return wrapped(i, d, n);
    return is_beyond(i, d, n) ? image : i + d;
}

/* ---- Random numbers ----
 *
 * Each is a function of the seed, the step, the cell and its own number. Every sum of a product is
 * an fmaf, so that no compiler has a choice, and all devices and both types get the same bits. */

typedef struct four_words {
    unsigned a, b, c, d;
} four_words;

typedef struct two_normals {
    float first, second;
} two_normals;

/* Philox4x32-10, of Salmon, Moraes, Dror and Shaw. */
SHARED four_words philox(four_words x, unsigned long long key)
{
    unsigned low = (unsigned)key;
    unsigned high = (unsigned)(key >> 32);

    UNROLLED
    for (int round = 0; round < 10; round++) {
        const unsigned long long p = 0xD2511F53ULL * x.a;
        const unsigned long long q = 0xCD9E8D57ULL * x.c;

        x.a = (unsigned)(q >> 32) ^ x.b ^ low;
        x.b = (unsigned)q;
        x.c = (unsigned)(p >> 32) ^ x.d ^ high;
        x.d = (unsigned)p;
        low += 0x9E3779B9U;
        high += 0xBB67AE85U;
    }
    return x;
}

/* Cells are fewer than 2^40. */
SHARED four_words draw(integer seed, integer step, integer cell, int number)
{
    const four_words counter = {(unsigned)cell, (unsigned)(cell >> 32) | (unsigned)number << 8,
                                (unsigned)step, (unsigned)(step >> 32)};
    return philox(counter, (unsigned long long)seed);
}

/* Strictly between 0 and 1. No step has the number -1. */
SHARED float uniform_number(integer seed, integer cell, int number)
{
    return (float)(int)(draw(seed, -1, cell, number).a >> 8 | 1) * 0x1p-24F;
}

/* log u = e log 2 + 2 atanh((m - 1) / (m + 1)), for u = 2^e m with m within sqrt 2 of 1. */
SHARED float logarithm(float u)
{
    int bits = 0;
    float m = 0;

    memcpy(&bits, &u, sizeof bits);

    const int e = (bits + (0x3F800000 - 0x3F3504F3)) / 0x800000 - 127;
    bits -= e * 0x800000;
    memcpy(&m, &bits, sizeof m);

    const float s = (m - 1) / (m + 1);
    const float z = s * s;
    const float series = fmaf(z, fmaf(z, fmaf(z, fmaf(z, 2.0F / 9, 2.0F / 7), 0.4F), 2.0F / 3), 2);
    return fmaf(s, series, (float)e * 0.69314718F);
}

/* Box and Muller's rule. The angle lies within an eighth of a turn, and two bits give its quarter.
 * Normal numbers 4 k to 4 k + 3 of a cell's step come from the words (a, b) and (c, d) of draw k.
 */
SHARED two_normals normals_of(unsigned size, unsigned turn)
{
    const float radius = sqrtf(-2 * logarithm((float)(int)(size >> 1 | 1) * 0x1p-31F));
    const float x = (float)((int)(turn >> 8 | 1) - 0x800000) * (0.78539816F * 0x1p-23F);
    const float z = x * x;
    const float sine =
        x *
        fmaf(z, fmaf(z, fmaf(z, fmaf(z, 1.0F / 362880, -1.0F / 5040), 1.0F / 120), -1.0F / 6), 1);
    const float cosine =
        fmaf(z, fmaf(z, fmaf(z, fmaf(z, 1.0F / 40320, -1.0F / 720), 1.0F / 24), -0.5F), 1);
    const float length = turn & 2 ? -radius : radius;
    const two_normals pair = {length * (turn & 1 ? sine : cosine),
                              length * (turn & 1 ? cosine : sine)};

    return pair;
}

#endif
