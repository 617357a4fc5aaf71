/* Checked solves: the inputs stay intact, and every answer says how far it can be trusted.
 *
 * Matrices may be in host or GPU memory, in either order, and all those of one call have one type.
 * GPU work is ordered on the context's stream, and has finished when a call returns. */
#ifndef STRIA_SOLVE_H
#define STRIA_SOLVE_H

#include "stria/context.h"
#include "stria/matrix.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Where the factors are kept. */
typedef enum stria_tier {
    STRIA_TIER_IN_CORE = 0,     /* in the memory of the device that computes */
    STRIA_TIER_HOST_MEMORY = 1, /* passing through the GPU a slab at a time */
    STRIA_TIER_DISK = 2
} stria_tier;

/* Bytes of the matrix and its factors that are moved a block at a time. */
typedef struct stria_traffic {
    int64_t read, written; /* files; a callback's blocks count as read */
    int64_t to_gpu, from_gpu;
} stria_traffic;

/* Start from `{.size = sizeof(stria_report)}`. A figure that was not computed is NaN. */
typedef struct stria_report {
    size_t size;
    stria_status status;       /* what the call returned */
    stria_device device;       /* CPU or GPU */
    stria_precision precision; /* of the factors that gave the answer: FULL or MIXED */
    int equilibrated;          /* nonzero if rows or columns were scaled */
    int64_t n;
    int64_t right_hand_sides;
    int64_t refinement_steps; /* corrections after the first solve, for the slowest column */
    int64_t zero_pivot;       /* the singular column, counting from 1, or 0 */

    /* |b - A x| / (|A| |x| + |b|) in the infinity norm, for the worst right-hand side. */
    double backward_error;
    /* An estimated bound on |x - exact| / |x| in the infinity norm, for all right-hand sides. */
    double forward_error;
    /* An estimate of 1 / (|A| |A^-1|) in the 1-norm, and the same for A as it was scaled. */
    double rcond, rcond_equilibrated;
    /* max |U| / max |A|, for A as it was scaled. */
    double pivot_growth;
    /* det A = (det_sign[0] + i det_sign[1]) exp(log_abs_det), to the precision of the factors. */
    double log_abs_det;
    double det_sign[2];

    char method[128];   /* in words: "double LU, partial pivoting" */
    char fallback[256]; /* what was tried first and why it was given up, or "" */

    int residual_checked; /* nonzero if the answer was checked against A */
    stria_tier tier;
    stria_traffic traffic;   /* in this call */
    double io_wait_seconds;  /* that this call stood waiting for files */
    int64_t resumed_columns; /* that an earlier run had finished */
} stria_report;

/* Solves A X = B for the n x n matrix `a` and the n x k matrices `b` and `x`. `x` may be the very
 * same view as `b`, but overlaps nothing otherwise. `report` may be NULL.
 *
 * `x` is written when the call returns STRIA_OK, STRIA_ILL_CONDITIONED or STRIA_INACCURATE, and is
 * untouched otherwise. */
STRIA_API stria_status stria_solve(stria_context *context, stria_matrix a, stria_matrix b,
                                   stria_matrix x, stria_report *report);

/* A matrix and its factors, for many solves. It keeps the device, pivoting and precision that it
 * was made with; STRIA_PRECISION_AUTO is full here. Every call on it, destroying it included, uses
 * the context that made it, and so must not run beside another call on that context. */
typedef struct stria_factors stria_factors;

/* Copies and factors the n x n matrix `a`; the caller may then change or free it.
 *
 * `*factors` is set, and must be destroyed, when the call returns STRIA_OK, STRIA_ILL_CONDITIONED
 * or STRIA_SINGULAR. Otherwise it is NULL. */
STRIA_API stria_status stria_factorize(stria_context *context, stria_matrix a,
                                       stria_factors **factors, stria_report *report);

/* Replaces the matrix by `a`, reusing the memory where it is large enough. After a failure the
 * handle refuses to solve until it is given another matrix. */
STRIA_API stria_status stria_refactorize(stria_factors *factors, stria_matrix a,
                                         stria_report *report);

/* As stria_solve(), for the system that `operation` names. The report's `rcond` is that of A. */
STRIA_API stria_status stria_factors_solve(stria_factors *factors, stria_operation operation,
                                           stria_matrix b, stria_matrix x, stria_report *report);

/* Says whether `b`, in host memory, may be rounded to single precision for a solve with a matrix of
 * that precision, whose report gave `rcond`; NaN counts as 1. The solve sees only the rounded B, so
 * it cannot tell. The result is STRIA_BAD_ARGUMENT if a finite entry would overflow, or if entries
 * that underflow could change X by more than a rounding. NaN and Inf are left for the solve. */
STRIA_API stria_status stria_check_rounding(stria_context *context, stria_matrix b, double rcond);

/* Stores A^-1 in the n x n matrix `inverse`: the checked solution of A X = I. */
STRIA_API stria_status stria_factors_inverse(stria_factors *factors, stria_matrix inverse,
                                             stria_report *report);

/* det A = (sign[0] + i sign[1]) exp(*log_abs). A singular matrix gives 0 and -Inf, and STRIA_OK. */
STRIA_API stria_status stria_factors_determinant(stria_factors *factors, double sign[2],
                                                 double *log_abs);

/* NULL is allowed. */
STRIA_API void stria_factors_destroy(stria_factors *factors);

#ifdef __cplusplus
}
#endif

#endif
