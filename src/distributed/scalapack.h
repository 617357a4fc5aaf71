/* ScaLAPACK's factorizations and solves, for any element type. Every call is collective. */
#ifndef STRIA_DISTRIBUTED_SCALAPACK_H
#define STRIA_DISTRIBUTED_SCALAPACK_H

#include "distributed/grid.h"

/* The grid as BLACS knows it. */
typedef struct blacs {
    int handle, context;
} blacs;

blacs open_blacs(const grid *g);
void close_blacs(blacs b);

/* `own` is the rank's share, and `pivots` has room for its rows and a block more. A zero pivot
 * stays on the diagonal, and does not stop the work. */
void scalapack_lu(blacs b, const grid *g, view own, int *pivots);

/* Of the lower triangle. Returns the first column whose pivot is not positive, from 1, or 0. */
int scalapack_cholesky(blacs b, const grid *g, view own);

/* The right-hand rhs are on the first column of the grid, each rank with its own rows. The
 * structure tells what `own` holds: LU factors, a Cholesky factor, or a triangle. */
void scalapack_substitute(blacs b, const grid *g, stria_structure structure,
                          stria_operation operation, view own, const int *pivots, view rhs);

#endif
