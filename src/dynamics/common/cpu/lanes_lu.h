/* Gaussian elimination with partial pivoting, for a small matrix in each lane.
 *
 * A model's Jacobian is mostly zeros. So each step lists the rows and the columns that are not zero
 * in every lane, and works on those alone. Exchanges leave L's earlier columns where they are, as
 * in LINPACK, which keeps the lists true. */
#ifndef STRIA_DYNAMICS_COMMON_CPU_LANES_LU_H
#define STRIA_DYNAMICS_COMMON_CPU_LANES_LU_H

#include "dynamics/common/cpu/lanes.h"

typedef struct elimination {
    int *rows, *cols; /* below and right of the pivot */
    int row_count, col_count;
    bool exchanges; /* in some lane */
} elimination;

typedef struct lanes_lu {
    int n;
    lanes *a;      /* row-major; the factors have the pivots' reciprocals on the diagonal */
    lanes *pivots; /* rows, as reals, so that they are chosen in the same vectors */
    elimination *steps;
    int *indices; /* room for the lists: n * n */
} lanes_lu;

static inline real *entry(const lanes_lu *lu, int i, int j)
{
    return lu->a[(ptrdiff_t)i * lu->n + j];
}

static inline bool differs(const real *x, real value)
{
    real_bits any = 0;

    for (int l = 0; l < LANES; l++)
        any |= x[l] != value ? -1 : 0;
    return any != 0;
}

static inline void exchange(real *x, real *y)
{
    const real kept = *x;

    *x = *y;
    *y = kept;
}

/* x <- x - a b */
static inline void subtract_lanes(real *x, const real *a, const real *b)
{
    EACH_LANE (l)
        x[l] -= a[l] * b[l];
}

/* Lists the rows that column k reaches, and brings each lane's pivot to row k. */
static inline void choose_pivots(const lanes_lu *lu, int k, elimination *step)
{
    real *pivots = lu->pivots[k];
    lanes largest;

    EACH_LANE (l) {
        largest[l] = absolute(entry(lu, k, k)[l]);
        pivots[l] = (real)k;
    }
    for (int i = k + 1; i < lu->n; i++) {
        const real *x = entry(lu, i, k);

        if (!differs(x, 0))
            continue;
        step->rows[step->row_count++] = i;
        EACH_LANE (l) {
            pivots[l] = absolute(x[l]) > largest[l] ? (real)i : pivots[l];
            largest[l] = absolute(x[l]) > largest[l] ? absolute(x[l]) : largest[l];
        }
    }
    step->exchanges = differs(pivots, (real)k);
    for (int r = 0; step->exchanges && r < step->row_count; r++) {
        const int i = step->rows[r];
        bool is_chosen = false;

        for (int l = 0; l < LANES; l++)
            is_chosen |= pivots[l] == (real)i;
        for (int j = k; is_chosen && j < lu->n; j++) {
            real *upper = entry(lu, k, j);
            real *lower = entry(lu, i, j);

            EACH_LANE (l) {
                const real kept = upper[l];
                upper[l] = pivots[l] == (real)i ? lower[l] : kept;
                lower[l] = pivots[l] == (real)i ? kept : lower[l];
            }
        }
    }
}

static inline void factor_lanes(const lanes_lu *lu)
{
    int *unused = lu->indices;

    for (int k = 0; k < lu->n; k++) {
        elimination step = {.rows = unused};
        real *pivot = entry(lu, k, k);

        choose_pivots(lu, k, &step);
        step.cols = step.rows + step.row_count;
        for (int j = k + 1; j < lu->n; j++)
            if (differs(entry(lu, k, j), 0))
                step.cols[step.col_count++] = j;
        unused = step.cols + step.col_count;
        lu->steps[k] = step;

        EACH_LANE (l)
            pivot[l] = 1 / pivot[l] + 0 * pivot[l]; /* an infinite pivot must not pass for zero */
        for (int r = 0; r < step.row_count; r++) {
            const int i = step.rows[r];
            real *multiplier = entry(lu, i, k);

            EACH_LANE (l)
                multiplier[l] *= pivot[l];
            for (int c = 0; c < step.col_count; c++)
                subtract_lanes(entry(lu, i, step.cols[c]), multiplier, entry(lu, k, step.cols[c]));
        }
    }
}

static inline void solve_lanes(const lanes_lu *lu, lanes *b)
{
    for (int k = 0; k < lu->n; k++) {
        const elimination *step = &lu->steps[k];

        for (int l = 0; step->exchanges && l < LANES; l++)
            exchange(&b[k][l], &b[(int)lu->pivots[k][l]][l]);
        for (int r = 0; r < step->row_count; r++)
            subtract_lanes(b[step->rows[r]], entry(lu, step->rows[r], k), b[k]);
    }
    for (int k = lu->n - 1; k >= 0; k--) {
        const elimination *step = &lu->steps[k];

        for (int c = 0; c < step->col_count; c++)
            subtract_lanes(b[k], entry(lu, k, step->cols[c]), b[step->cols[c]]);
        EACH_LANE (l)
            b[k][l] *= entry(lu, k, k)[l];
    }
}

#endif
