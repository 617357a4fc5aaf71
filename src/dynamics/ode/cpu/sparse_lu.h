/* The LU factorization of a sparse matrix in each lane, in an order that was fixed beforehand. */
#ifndef STRIA_DYNAMICS_ODE_CPU_SPARSE_LU_H
#define STRIA_DYNAMICS_ODE_CPU_SPARSE_LU_H

#include "dynamics/model/ordering.h"
#include "dynamics/ode/cpu/machine.h"
#include "dynamics/ode/shared/pivot_growth.h"

typedef struct sparse_lu {
    const lu_pattern *pattern;
    lanes *values; /* the factors have the pivots' reciprocals on the diagonal */
    lanes *row;    /* the one being eliminated, by column */
} sparse_lu;

/* row <- row - l U_j, where l clears column j. It is stored in `multiplier`. */
static inline void eliminate_entry(const sparse_lu *lu, int j, real *multiplier)
{
    const sparse_row upper = lu->pattern->rows[j];
    const int *columns = lu->pattern->columns;
    lanes *values = lu->values;
    lanes *row = lu->row;
    simd l[VECTORS];

    EACH_VECTOR (k)
        ((simd *)multiplier)[k] = l[k] = ((simd *)row[j])[k] * ((simd *)values[upper.diagonal])[k];
    for (int e = upper.diagonal + 1; e < upper.end; e++) {
        simd *x = (simd *)row[columns[e]];

        EACH_VECTOR (k)
            x[k] -= l[k] * ((simd *)values[e])[k];
    }
}

/* Row by row, in place. `excess` is 0 in the lanes whose factors can be trusted. */
static inline void factor_sparse(const sparse_lu *lu, real *excess)
{
    const lu_pattern *p = lu->pattern;

    EACH_LANE (l)
        excess[l] = 0;
    for (int k = 0; k < p->n; k++) {
        const int i = p->order[k];
        const sparse_row own = p->rows[i];
        const real *first = lu->values[own.diagonal];
        real *pivot = lu->row[i];

        for (int e = own.begin; e < own.end; e++)
            copy_register(lu->values[e], lu->row[p->columns[e]]);
        for (int e = own.begin; e < own.diagonal; e++) {
            eliminate_entry(lu, p->columns[e], lu->values[e]);
            EACH_LANE (l)
                excess[l] = absolute(pivot[l]) <= MOST_GROWTH_OF_PIVOTS * absolute(first[l])
                                ? excess[l]
                                : 1;
        }
        EACH_LANE (l)
            pivot[l] = 1 / pivot[l] + 0 * pivot[l]; /* an infinite pivot must not pass for zero */
        for (int e = own.diagonal; e < own.end; e++)
            copy_register(lu->row[p->columns[e]], lu->values[e]);
    }
}

/* x_i <- x_i - sum_e values_e x_(column of e), over the entries from `begin` to `end`. */
static inline void subtract_row(const sparse_lu *lu, int begin, int end, lanes *x, int i)
{
    const int *columns = lu->pattern->columns;
    simd sum[VECTORS];

    EACH_VECTOR (k)
        sum[k] = ((simd *)x[i])[k];
    for (int e = begin; e < end; e++)
        EACH_VECTOR (k)
            sum[k] -= ((simd *)lu->values[e])[k] * ((simd *)x[columns[e]])[k];
    EACH_VECTOR (k)
        ((simd *)x[i])[k] = sum[k];
}

static inline void solve_sparse(const sparse_lu *lu, lanes *b)
{
    const lu_pattern *p = lu->pattern;

    for (int k = 0; k < p->n; k++) {
        const int i = p->order[k];

        subtract_row(lu, p->rows[i].begin, p->rows[i].diagonal, b, i);
    }
    for (int k = p->n - 1; k >= 0; k--) {
        const int i = p->order[k];
        const sparse_row own = p->rows[i];

        subtract_row(lu, own.diagonal + 1, own.end, b, i);
        EACH_VECTOR (v)
            ((simd *)b[i])[v] *= ((simd *)lu->values[own.diagonal])[v];
    }
}

#endif
