/* The peer of the stiff ODE cases: CVODE's BDF, with compiled rates and an exact dense Jacobian. */
#ifndef STRIA_BENCH_CVODE_H
#define STRIA_BENCH_CVODE_H

#include <stria/stria.h>

#include <stdbool.h>

/* Advances each row of `states`, row-major doubles, from 0 to `to` with its own first rate
 * constant: Robertson's problem if there are 3 states, else the pollution problem. One solver
 * serves them all, on the calling thread. */
bool cvode_advance(stria_matrix states, const double *k1, double to, double rtol, double atol);

#endif
