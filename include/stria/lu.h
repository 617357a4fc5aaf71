/* Gaussian elimination in place, with LAPACK's contract and no check of the answer.
 *
 * Every array may be in host or GPU memory. GPU work is ordered on the context's stream. A call
 * whose arrays are all in GPU memory returns once its work is queued; any other has finished. */
#ifndef STRIA_LU_H
#define STRIA_LU_H

#include "stria/context.h"
#include "stria/matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Overwrites the m x n matrix `a` with L and U, where P A = L U and L has a unit diagonal.
 *
 * `pivots` receives min(m, n) entries: step k exchanged rows k and pivots[k - 1], counting from 1.
 * The pivot is the first entry of largest |re| + |im|. With STRIA_PIVOT_NONE, pivots[k - 1] = k and
 * `pivots` may be NULL.
 *
 * `zero_pivot`, unless NULL, receives the first column whose pivot is exactly zero, counting from
 * 1, or 0 if there is none. With pivoting the factors are valid even so. The call returns
 * STRIA_SINGULAR; but a call that does not wait, as `zero_pivot` is in GPU memory too, cannot know
 * and returns STRIA_OK.
 *
 * After STRIA_BAD_ARGUMENT nothing has changed; nor, after STRIA_OUT_OF_MEMORY on the GPU, have
 * arrays in host memory. After any other failure the contents of `a` are unspecified. */
STRIA_API stria_status stria_lu_factor(stria_context *context, stria_matrix a, int64_t *pivots,
                                       int64_t *zero_pivot);

/* Overwrites the n x k matrix `b` with the solution of the system that `operation` names. `lu` and
 * `pivots` are what stria_lu_factor() made of an n x n matrix; NULL pivots mean no exchanges. `b`
 * has the type of `lu`, in either order. After any failure but STRIA_BAD_ARGUMENT, a cancel
 * included, its contents are unspecified. */
STRIA_API stria_status stria_lu_solve(stria_context *context, stria_operation operation,
                                      stria_matrix lu, const int64_t *pivots, stria_matrix b);

/* Copies a matrix in host memory with the context's threads, for a caller who wants to keep it
 * through one of these calls. `to` has its shape and type, in either order, and lies apart. */
STRIA_API stria_status stria_copy_matrix(stria_context *context, stria_matrix from,
                                         stria_matrix to);

/* For the calls here and in cholesky.h, which have no report: why STRIA_DEVICE_AUTO ran the last
 * one on the CPU although it was large enough for a GPU, or else "". */
STRIA_API const char *stria_in_place_fallback(const stria_context *context);

/* After such a call has returned STRIA_DEVICE_ERROR: nonzero if STRIA_DEVICE_AUTO had chosen the
 * GPU for arrays in host memory, and no matrix has changed. The call can then be repeated on the
 * CPU. */
STRIA_API int stria_in_place_can_repeat(const stria_context *context);

/* Waits for the work that such a call has left queued on the GPU, and returns its status. The CPU
 * can then read a result in managed memory. */
STRIA_API stria_status stria_in_place_wait(stria_context *context);

#ifdef __cplusplus
}
#endif

#endif
