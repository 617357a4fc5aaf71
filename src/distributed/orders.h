/* The root runs the checked solve, and orders the others to join in whatever touches the matrix.
 *
 * Only the root decides anything. Ranks that each judged their own rounding of a residual could
 * disagree on the next step, and wait for each other for ever. */
#ifndef STRIA_DISTRIBUTED_ORDERS_H
#define STRIA_DISTRIBUTED_ORDERS_H

#include "distributed/distributed.h"
#include "solve/external.h"

/* On the root: the matrix, whose operations give the orders; and then the last order. */
external_system lead(distributed *d, int64_t rhs_width);
void dismiss(distributed *d);

/* On every other rank. It returns once it is dismissed. */
void serve(distributed *d);

#endif
