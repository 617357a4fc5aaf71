/* ScaLAPACK's LU, for any element type. Every call is collective. */
#ifndef STRIA_ADAPTERS_SCALAPACK_SCALAPACK_H
#define STRIA_ADAPTERS_SCALAPACK_SCALAPACK_H

#include "adapters/scalapack/grid.h"

/* The grid as BLACS knows it. */
typedef struct blacs {
    int handle, context;
} blacs;

blacs open_blacs(const grid *g);
void close_blacs(blacs b);

/* `own` is the rank's share, and `pivots` has room for its rows and a block more. A zero pivot
 * stays on the diagonal, and does not stop the work. */
void scalapack_factor(blacs b, const grid *g, view own, int *pivots);

/* The right-hand sides are on the first column of the grid, each rank with its own rows. */
void scalapack_substitute(blacs b, const grid *g, stria_operation operation, view own,
                          const int *pivots, view sides);

#endif
