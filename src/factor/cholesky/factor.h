/* Cholesky factorization (POTRF), in the memory of one back end.
 *
 * Only lower triangles are named. For A = U^H U in an upper triangle, pass the transposed view:
 * A^T = U^T (U^T)^H is the factorization of its lower one. */
#ifndef STRIA_FACTOR_CHOLESKY_FACTOR_H
#define STRIA_FACTOR_CHOLESKY_FACTOR_H

#include "factor/schedule.h"

/* A factorization A = L L^H. */
typedef struct cholesky_work {
    view a; /* m x n with m >= n: the first columns of A on entry, and of L on return. Nothing above
               the diagonal is read or written. */
    view bad_pivot; /* 1 x 1: the first column whose pivot is not positive, counting from 1, or 0.
                       The rows above it are valid, and the others unspecified. */
    schedule_policy policy;
    int64_t origin;   /* if `a` is a trailing part of a matrix, its first row and column there;
                         `bad_pivot` then counts in that matrix, and keeps an earlier value */
    bool stops_early; /* the host may wait for panels, to skip the work after a bad pivot */
} cholesky_work;

/* Queues the factorization; it is complete for what follows on `q`, the main queue. `options` gives
 * the progress callback. */
void cholesky_factor(queue q, const cholesky_work *work, const stria_options *options);

#endif
