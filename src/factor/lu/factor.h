/* LU with partial pivoting (GETRF), in the memory of one back end. */
#ifndef STRIA_FACTOR_LU_FACTOR_H
#define STRIA_FACTOR_LU_FACTOR_H

#include "factor/schedule.h"

/* A factorization P A = L U in the memory of one back end. */
typedef struct lu_work {
    view a;          /* m x n: A on entry, L and U on return */
    view pivots;     /* min(m, n) x 1, counting from 1 */
    view zero_pivot; /* 1 x 1: the first column with a zero pivot, counting from 1, or 0 */
    bool pivoting;
    schedule_policy policy;
    int64_t origin; /* if `a` is a trailing part of a matrix, its first row and column there; pivots
                       then count in that matrix, and `zero_pivot` keeps an earlier value */
} lu_work;

/* Queues the factorization; it is complete for what follows on `q`, the main queue. `options` gives
 * the progress callback. */
void lu_factor(queue q, const lu_work *lu, const stria_options *options);

/* Whether a matrix is best stored by rows. A square one that is not is transposed meanwhile. */
bool lu_wants_row_major(const backend *engine, int64_t rows, bool pivoting);

#endif
