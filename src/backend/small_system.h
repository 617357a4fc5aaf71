/* What the table's `gesv_small` finds out about a small system. C and CUDA share this. */
#ifndef STRIA_BACKEND_SMALL_SYSTEM_H
#define STRIA_BACKEND_SMALL_SYSTEM_H

#include <stdint.h>

enum { SMALL_ROWS = 128, SMALL_PROBES = 8, SMALL_RHS = 8 };

/* Of a right-hand side or a random probe b, its solution y, and r = b - A y. A norm is the infinity
 * norm. */
typedef struct small_column {
    double b_norm, y_norm, y_sum, r_norm, r_sum;
    double estimate;     /* a probe's, of |A^-1|: the 1-norm in the first half of them */
    int64_t corrections; /* that a right-hand side has had */
} small_column;

/* The first n entries of each array count. */
typedef struct small_diagnostics {
    double column_largest[SMALL_ROWS],
        column_sum[SMALL_ROWS]; /* of A, as column_norms gives them */
    double row_largest[SMALL_ROWS], row_sum[SMALL_ROWS];
    double diagonal[SMALL_ROWS][2], upper_largest[SMALL_ROWS]; /* of U */
    int64_t interchanges[SMALL_ROWS];
    small_column probes[SMALL_PROBES], rhs[SMALL_RHS];
} small_diagnostics;

#endif
