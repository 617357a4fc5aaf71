/* Cholesky factorization and triangular solves in place, with LAPACK's contract and no check of the
 * answer.
 *
 * Every array may be in host or GPU memory. GPU work is ordered on the context's stream. A call
 * whose arrays are all in GPU memory returns once its work is queued; any other has finished. */
#ifndef STRIA_CHOLESKY_H
#define STRIA_CHOLESKY_H

#include "stria/context.h"
#include "stria/matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The half of a square matrix that a call uses, with the diagonal. The other half is never written,
 * and may hold anything. */
typedef enum stria_triangle { STRIA_LOWER = 0, STRIA_UPPER = 1 } stria_triangle;

typedef enum stria_diagonal {
    STRIA_NON_UNIT = 0,
    STRIA_UNIT = 1 /* the diagonal is taken as ones, whatever is stored there */
} stria_diagonal;

/* Overwrites one triangle of the n x n Hermitian (or symmetric) positive definite matrix `a` with
 * its factor: L where A = L L^H, or U where A = U^H U. Imaginary parts on the diagonal are ignored.
 *
 * `bad_pivot`, unless NULL, receives 0, or else the first column k whose pivot is not positive,
 * counting from 1. The leading k x k block is then not positive definite; the block of k - 1 holds
 * its own factor, and the rest of the triangle is unspecified. The call returns STRIA_NOT_DEFINITE;
 * but a call that does not wait, as `bad_pivot` is in GPU memory too, cannot know and returns
 * STRIA_OK.
 *
 * After STRIA_BAD_ARGUMENT nothing has changed; nor, after STRIA_OUT_OF_MEMORY on the GPU, have
 * arrays in host memory. After any other failure the contents of the triangle are unspecified. */
STRIA_API stria_status stria_cholesky_factor(stria_context *context, stria_triangle half,
                                             stria_matrix a, int64_t *bad_pivot);

/* Overwrites the n x k matrix `b` with the solution of A X = B. `factor` is what
 * stria_cholesky_factor() made of the same half of A. `b` has its type, in either order. After any
 * failure but STRIA_BAD_ARGUMENT its contents are unspecified. */
STRIA_API stria_status stria_cholesky_solve(stria_context *context, stria_triangle half,
                                            stria_matrix factor, stria_matrix b);

/* The same for the system that `operation` names, where the matrix is one triangle of `t`.
 *
 * If `zero_pivot` is NULL the diagonal is not checked, as in BLAS's TRSM. Otherwise it is in host
 * memory, and receives the first column with a zero on the diagonal, counting from 1, or 0. With
 * such a zero the call returns STRIA_SINGULAR and leaves `b` as it is. */
STRIA_API stria_status stria_triangular_solve(stria_context *context, stria_operation operation,
                                              stria_triangle half, stria_diagonal ones,
                                              stria_matrix t, stria_matrix b, int64_t *zero_pivot);

#ifdef __cplusplus
}
#endif

#endif
