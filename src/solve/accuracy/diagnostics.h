/* The pivot growth, the first zero pivot and the determinant, from the pivot table. */
#ifndef STRIA_SOLVE_ACCURACY_DIAGNOSTICS_H
#define STRIA_SOLVE_ACCURACY_DIAGNOSTICS_H

#include "solve/accuracy/scaled_system.h"

/* Reserves the table, and starts the diagnostics with no column. */
void start_diagnostics(scaled_system *s);

/* Queues the filling of the table, but for its interchanges. `whole` has the columns of the factors
 * in `range`, which are final. */
void tabulate_upper(const scaled_system *s, view whole, span range);

/* Waits for the table, and takes in the columns up to `end`. */
void read_diagnostics(scaled_system *s, int64_t end);

/* The pivot growth of a stable elimination, and its backward error in units of epsilon. */
static inline double tolerated_growth(view a)
{
    return 8 * (double)greatest(a.rows, 16);
}

#endif
