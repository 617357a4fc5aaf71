/* The peer of the stiff ODE cases: CVODE's BDF, with compiled rates and an exact dense Jacobian. */
#ifndef STRIA_BENCH_CVODE_H
#define STRIA_BENCH_CVODE_H

#include <stria/stria.h>

#include <stdbool.h>

/* Debian's SUNDIALS is built without optimization and without LAPACK, and is several times slower
 * than it should be. So CVODE is timed only from a build that defines STRIA_BENCH_FAST_SUNDIALS. */
#define NO_FAST_SUNDIALS                                                                           \
    "no peer: set SUNDIALS_ROOT to a Release build of SUNDIALS 7 with LAPACK, such as "            \
    "conda-forge's"

/* Advances each row of `states`, row-major doubles, from 0 to `to` with its own first rate
 * constant: Robertson's problem if there are 3 states, else the pollution problem. One solver
 * serves them all, on the calling thread. */
bool cvode_advance(stria_matrix states, const double *k1, double to, double rtol, double atol);

#endif
