/* The root runs the checked solve, and orders the others to join in whatever touches the matrix.
 *
 * Only the root decides anything. Ranks that each judged their own rounding of a residual could
 * disagree on the next step, and wait for each other for ever. */
#ifndef STRIA_ADAPTERS_SCALAPACK_ORDERS_H
#define STRIA_ADAPTERS_SCALAPACK_ORDERS_H

#include "adapters/scalapack/distributed.h"
#include "solve/external.h"

/* On the root: the matrix, whose operations give the orders; and then the last order. */
external_matrix lead(distributed *d);
void dismiss(distributed *d);

/* On every other rank. It returns once it is dismissed. */
void follow(distributed *d);

#endif
