/* A checked solve on the CPUs of a cluster: libstria_mpi. ScaLAPACK factors the matrix.
 *
 * Each rank holds one block-cyclic share of A, which its factors then replace, and reads or makes
 * that share again for each residual. B and X are on rank 0. The program must use the MPI that this
 * library was built with. */
#ifndef STRIA_MPI_H
#define STRIA_MPI_H

#include "stria/source.h"

#include <mpi.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As stria_solve_source(). Every rank of `ranks` calls it, each with a context of its own and with
 * the same `a`, which has `fill` or `path`. The callback is asked only for the rank's own blocks; a
 * file is read by MPI-IO. `operation`, `b` and `x`, in host memory, count only on rank 0.
 *
 * Every rank gets the same status, message and report, whichever of them met a fault. Only an error
 * inside MPI or ScaLAPACK aborts the job. One thread of a process may be in this call at a time.
 *
 * Of the options, `memory` bounds each rank. `stripe_width` is the size of the blocks, and counts
 * on rank 0, as `structure`, `skip_condition` and `progress` do. STRIA_DEVICE_GPU and
 * STRIA_PIVOT_NONE are STRIA_UNSUPPORTED, and the factors are never in mixed precision. */
STRIA_API stria_status stria_mpi_solve(stria_context *context, MPI_Comm ranks,
                                       stria_operation operation, const stria_source *a,
                                       stria_matrix b, stria_matrix x, stria_report *report);

#ifdef __cplusplus
}
#endif

#endif
