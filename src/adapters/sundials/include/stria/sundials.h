/* Direct linear solvers for CVODE, IDA and ARKODE: libstria_sundials.
 *
 * Vectors are contiguous and in host memory, as the serial, OpenMP and Pthreads ones are. As with
 * SUNDIALS' own solvers, setting up overwrites the matrix with its factors, and nothing checks an
 * answer but the integrator's Newton iteration. SUNLinSolFree() frees a solver.
 *
 * A zero pivot is a recoverable failure, after which the integrator tries a shorter step, and
 * SUNLinSolLastFlag() gives its column, counting from 1. Arguments that do not suit each other,
 * lack of memory and a failing GPU are not recoverable. Either way the solver's context has a
 * message.
 *
 * A constructor returns NULL only if `sundials` is NULL, if memory ran out, or if the program runs
 * on another major version of SUNDIALS than this library was built for. Other faults in its
 * arguments show when the integrator initializes the solver. The program's SUNDIALS must also have
 * the same sunrealtype and sunindextype, which cannot be checked. */
#ifndef STRIA_SUNDIALS_H
#define STRIA_SUNDIALS_H

#include "stria/context.h"

#include <sundials/sundials_linearsolver.h>

#ifdef __cplusplus
extern "C" {
#endif

/* In place of SUNLinSol_Dense(), for a SUNDenseMatrix. */
STRIA_API SUNLinearSolver stria_sundials_dense(N_Vector y, SUNMatrix a, SUNContext sundials);

/* In place of SUNLinSol_Band(), for independent systems of `block_size` unknowns each, one after
 * another in `y`. The SUNBandMatrix has both bandwidths at least block_size - 1, and needs no room
 * for fill. An entry outside the diagonal blocks is an error unless it is zero. */
STRIA_API SUNLinearSolver stria_sundials_blocks(N_Vector y, SUNMatrix a, sunindextype block_size,
                                                SUNContext sundials);

/* The solver's own context, for stria_set_options() and stria_message(). It is NULL if the solver
 * is not one of the above. */
STRIA_API stria_context *stria_sundials_context(SUNLinearSolver linear_solver);

#ifdef __cplusplus
}
#endif

#endif
