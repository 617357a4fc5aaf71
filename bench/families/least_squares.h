/* The peers of the least-squares cases: LAPACKE's dgels, and cuSOLVER's routines for the same. */
#ifndef STRIA_BENCH_FAMILIES_LEAST_SQUARES_H
#define STRIA_BENCH_FAMILIES_LEAST_SQUARES_H

#include "bench.h"

/* Doubles in the machine's memory. A peer takes `a` column-major, overwrites it, and leaves x at
 * the top of `b`. */
typedef struct tall_system {
    stria_matrix a, b, x;
    double *workspace;
    int workspace_length;
} tall_system;

typedef struct lstsq_peer {
    const char *name;
    int (*workspace_length)(const tall_system *s); /* or 0 after a failure */
    bool (*solve)(const tall_system *s);

    /* y <- y - op(A) x, for the check */
    bool (*gemv)(stria_matrix a, bool transposed, const double *x, double *y);
} lstsq_peer;

extern const lstsq_peer cusolver_lstsq;

#endif
