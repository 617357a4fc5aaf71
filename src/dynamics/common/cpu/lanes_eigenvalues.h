/* Francis's QR iteration, for the eigenvalues of a small Hessenberg matrix in each lane.
 *
 * Each lane has its own unreduced block, at whose top its bulge starts. Elsewhere its reflectors
 * are the identity, so no lane changes another's eigenvalues. The matrix's norm should be near 1.
 */
#ifndef STRIA_DYNAMICS_COMMON_CPU_LANES_EIGENVALUES_H
#define STRIA_DYNAMICS_COMMON_CPU_LANES_EIGENVALUES_H

#include "dynamics/common/cpu/lanes.h"

enum { MOST_HESSENBERG_ROWS = 32, MOST_SWEEPS = 300, EXCEPTIONAL_SWEEP = 11 };

/* An entry below the diagonal counts as zero if it is this share of its neighbours. */
#define DEFLATED ((real)(sizeof(real) == sizeof(float) ? 2e-7 : 1e-10))

/* A row and a column of zeros follow the n of each matrix. */
typedef lanes hessenberg_row[MOST_HESSENBERG_ROWS + 1];

typedef struct lanes_hessenberg {
    int n;
    hessenberg_row *a;
} lanes_hessenberg;

typedef struct eigenvalue {
    double re, im;
} eigenvalue;

typedef struct spectrum {
    int count;
    eigenvalue of[MOST_HESSENBERG_ROWS][LANES];
} spectrum;

/* I - u v', where v = (1, v1, v2). */
typedef struct reflector {
    lanes u0, u1, u2, v1, v2;
} reflector;

/* The rows of each lane that are still to be reduced, from `first` to `last`; and the first column
 * of (A - s1)(A - s2), for the two shifts. */
typedef struct unreduced_blocks {
    lanes first;
    int last[LANES];
    lanes x, y, z;
    int top, bottom; /* over all lanes */
} unreduced_blocks;

/* The one that takes (x, y, z) to a multiple of (1, 0, 0). */
static inline void make_reflector(const real *x, const real *y, const real *z, reflector *p)
{
    EACH_LANE (l) {
        const real tail = y[l] * y[l] + z[l] * z[l];
        const real norm = REAL_MATH(copysign)(REAL_MATH(sqrt)(x[l] * x[l] + tail), x[l]);
        const real head = x[l] + norm;
        const real inverse = 1 / (head * norm);
        const real share = tail > SAFE_MIN ? inverse : 0;

        p->u0[l] = head * head * share;
        p->u1[l] = y[l] * head * share;
        p->u2[l] = z[l] * head * share;
        p->v1[l] = y[l] * norm * share;
        p->v2[l] = z[l] * norm * share;
    }
}

static inline void reflect(const reflector *restrict p, real *x, real *y, real *z)
{
    EACH_LANE (l) {
        const real dot = x[l] + p->v1[l] * y[l] + p->v2[l] * z[l];

        x[l] -= p->u0[l] * dot;
        y[l] -= p->u1[l] * dot;
        z[l] -= p->u2[l] * dot;
    }
}

/* The shifts are the eigenvalues of the block's last two rows. Any others now and then break a
 * cycle. */
static inline void choose_shifts(const lanes_hessenberg *h, unreduced_blocks *b, int l, int sweep)
{
    hessenberg_row *a = h->a;
    const int i = (int)b->first[l];
    const int k = b->last[l];
    const real offset = sweep % EXCEPTIONAL_SWEEP ? 0 : absolute(a[k][k - 1][l]);
    const real upper = a[k - 1][k - 1][l] - a[i][i][l];
    const real lower = a[k][k][l] + offset - a[i][i][l];

    b->x[l] = (upper * lower - a[k - 1][k][l] * a[k][k - 1][l]) / a[i + 1][i][l] + a[i][i + 1][l];
    b->y[l] = a[i + 1][i + 1][l] - a[i][i][l] - upper - lower;
    b->z[l] = a[i + 2][i + 1][l];
}

/* Moves lane l's block up past those of one or two rows, which are done. */
static inline void find_unreduced_block(const lanes_hessenberg *h, unreduced_blocks *b, int l)
{
    int last = b->last[l];
    int first = last;

    for (; last >= 2; first = last = first - 1) {
        while (first > 0 && h->a[first][first - 1][l] != 0)
            first--;
        if (last - first >= 2)
            break;
    }
    b->last[l] = last;
    b->first[l] = last >= 2 ? (real)first : -1;
}

/* False if no lane has a block left. NaN counts as zero, so that it ends its lane's iteration. */
static inline bool plan_sweep(const lanes_hessenberg *h, unreduced_blocks *b, int sweep)
{
    for (int k = 1; k <= b->bottom; k++) {
        real *below = h->a[k][k - 1];

        EACH_LANE (l) {
            const real nearby = absolute(h->a[k - 1][k - 1][l]) + absolute(h->a[k][k][l]) +
                                absolute(h->a[k - 1][k][l]);

            below[l] = absolute(below[l]) > DEFLATED * nearby ? below[l] : 0;
        }
    }
    b->top = h->n;
    b->bottom = 0;
    for (int l = 0; l < LANES; l++) {
        find_unreduced_block(h, b, l);
        if (b->first[l] < 0)
            continue;
        choose_shifts(h, b, l, sweep);
        b->top = (int)b->first[l] < b->top ? (int)b->first[l] : b->top;
        b->bottom = b->last[l] > b->bottom ? b->last[l] : b->bottom;
    }
    return b->top < b->bottom;
}

/* A <- P A P, for the reflector P that starts the bulge in row k or moves it on from there. */
static inline void chase_bulge(const lanes_hessenberg *h, const unreduced_blocks *b, int k)
{
    hessenberg_row *a = h->a;
    const int before = k > 0 ? k - 1 : h->n;
    lanes x;
    lanes y;
    lanes z;
    reflector p;

    EACH_LANE (l) {
        const bool starts = b->first[l] == (real)k;

        x[l] = starts ? b->x[l] : a[k][before][l];
        y[l] = starts ? b->y[l] : a[k + 1][before][l];
        z[l] = starts ? b->z[l] : a[k + 2][before][l];
    }
    make_reflector(x, y, z, &p);
    reflect(&p, a[k][before], a[k + 1][before], a[k + 2][before]);
    memset(a[k + 1][before], 0, sizeof(lanes));
    memset(a[k + 2][before], 0, sizeof(lanes));
    for (int j = k; j <= b->bottom; j++)
        reflect(&p, a[k][j], a[k + 1][j], a[k + 2][j]);
    for (int i = b->top; i <= k + 3 && i <= b->bottom; i++)
        reflect(&p, a[i][k], a[i][k + 1], a[i][k + 2]);
}

/* That of row k in lane l, once the diagonal blocks have one or two rows. */
static inline eigenvalue eigenvalue_at(const lanes_hessenberg *h, int k, int l)
{
    hessenberg_row *a = h->a;
    const int i = k > 0 && a[k][k - 1][l] != 0 ? k - 1 : k;

    if (a[i + 1][i][l] == 0)
        return (eigenvalue){a[k][k][l], 0};

    const double mean = ((double)a[i][i][l] + a[i + 1][i + 1][l]) / 2;
    const double half = a[i][i][l] - mean;
    const double discriminant = half * half + (double)a[i][i + 1][l] * a[i + 1][i][l];
    const double root = (i == k ? 1 : -1) * sqrt(fabs(discriminant));
    return discriminant < 0 ? (eigenvalue){mean, root} : (eigenvalue){mean + root, 0};
}

/* Overwrites the matrices. */
static inline void find_eigenvalues(const lanes_hessenberg *h, spectrum *found)
{
    unreduced_blocks b = {.bottom = h->n - 1};

    for (int l = 0; l < LANES; l++)
        b.last[l] = h->n - 1;
    for (int sweep = 1; sweep <= MOST_SWEEPS && plan_sweep(h, &b, sweep); sweep++)
        for (int k = b.top; k < b.bottom; k++)
            chase_bulge(h, &b, k);
    found->count = h->n;
    for (int k = 0; k < h->n; k++)
        for (int l = 0; l < LANES; l++)
            found->of[k][l] = eigenvalue_at(h, k, l);
}

#endif
