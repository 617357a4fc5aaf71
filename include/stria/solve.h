/* Checked solves: the inputs stay intact, and every answer says how far it can be trusted.
 *
 * Matrices may be in host or GPU memory, in either order. A and B may have any floating
 * types, and stria_promote() gives that of X. GPU work is ordered on the context's stream, and has
 * finished when a call returns. */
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
    int64_t read, written; /* from and to files; a callback's blocks count as read */
    int64_t to_gpu, from_gpu;
} stria_traffic;

/* How a solve went. Start from `{.size = sizeof(stria_report)}`. An unknown value is NaN. */
typedef struct stria_report {
    size_t size;
    stria_status status;       /* what the call returned */
    stria_device device;       /* CPU or GPU */
    stria_precision precision; /* of the factors that gave the answer: FULL or MIXED */
    int equilibrated;          /* nonzero if rows or columns were scaled */
    int64_t n;
    int64_t right_hand_sides;
    int64_t refinement_steps; /* corrections after the first solve, for the slowest column */
    int64_t zero_pivot;       /* the singular or indefinite column, counting from 1, or 0 */

    /* |b - A x| / (|A| |x| + |b|) in the infinity norm, for the worst right-hand side. */
    double backward_error;
    /* An estimated bound on |x - exact| / |x| in the infinity norm, for all right-hand sides. */
    double forward_error;
    /* An estimate of 1 / (|A| |A^-1|) in the 1-norm, and the same for A as it was scaled. */
    double rcond, rcond_equilibrated;
    /* max |U| / max |A| of the LU factors, for A as it was scaled; 1 for Cholesky and substitution.
     */
    double pivot_growth;
    /* det A = (det_sign[0] + i det_sign[1]) exp(log_abs_det). Unknown with mixed or unstable
     * factors. */
    double log_abs_det;
    double det_sign[2];

    char method[128];   /* in words: "double LU, partial pivoting" */
    char fallback[256]; /* what was tried first and why it was given up, or "" */

    int residual_checked; /* nonzero if the answer was checked against A */
    stria_tier tier;
    stria_traffic traffic;   /* in this call */
    double io_wait_seconds;  /* the time that this call spent waiting for files */
    int64_t resumed_columns; /* the columns that an earlier run had finished */
} stria_report;

/* The types of a solve. A real A stays real, and takes the two parts of a complex B in turn. */
typedef struct stria_promotion {
    stria_type matrix; /* that stria_solve() factors A in: double precision if A or B has it */
    stria_type answer; /* of its X: that precision, and complex if A or B is */
    stria_type answer_from_factors; /* of X where A is factored already: A's own precision */
} stria_promotion;

/* The types that a solve uses for an A and a B of these floating types. */
STRIA_API stria_promotion stria_promote(stria_type a, stria_type b);

/* Solves A X = B for the n x n matrix `a` and the n x k matrices `b` and `x`. `x` may be the very
 * same view as `b`, but overlaps nothing otherwise. `report` may be NULL.
 *
 * `x` is written when the call returns STRIA_OK, STRIA_ILL_CONDITIONED or STRIA_INACCURATE, and is
 * untouched otherwise. */
STRIA_API stria_status stria_solve(stria_context *context, stria_matrix a, stria_matrix b,
                                   stria_matrix x, stria_report *report);

/* A handle to a matrix and its factors, for many solves. It keeps the device, pivoting, precision
 * and structure that it was made with; STRIA_PRECISION_AUTO means full here. Every call on it,
 * destroying it included, uses the context that made it, and so must not run at the same time as
 * another call on that context. */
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

/* Stores in `a` the matrix that stria_factorize() or stria_refactorize() copied. Any other handle
 * has no copy, and gives STRIA_BAD_ARGUMENT. */
STRIA_API stria_status stria_factors_matrix(stria_factors *factors, stria_matrix a);

/* The status and the report of the factors as they are now. They are those that the handle was
 * made with, until a call replaces the factors, as full ones may replace mixed ones. */
STRIA_API stria_status stria_factors_report(stria_factors *factors, stria_report *report);

/* As stria_solve(), for the system that `operation` names. The report's `rcond` is that of A.
 * X has the precision of the factors. A more precise B is rounded to it, or refused as
 * stria_check_rounding() would, and the report's errors are then those for the rounded B. */
STRIA_API stria_status stria_factors_solve(stria_factors *factors, stria_operation operation,
                                           stria_matrix b, stria_matrix x, stria_report *report);

/* Says whether `b`, in host memory, may be rounded to single precision for a solve with a matrix of
 * that precision, whose report gave `rcond`; NaN counts as 1. It is for callers that round B
 * themselves. The result is STRIA_BAD_ARGUMENT if a finite entry would overflow, or if entries
 * that underflow could change X by more than a rounding. NaN and Inf are left for the solve. */
STRIA_API stria_status stria_check_rounding(stria_context *context, stria_matrix b, double rcond);

/* Stores A^-1 in the n x n matrix `inverse`: the checked solution of A X = I. */
STRIA_API stria_status stria_factors_inverse(stria_factors *factors, stria_matrix inverse,
                                             stria_report *report);

/* det A = (sign[0] + i sign[1]) exp(*log_abs). A singular matrix gives 0 and -Inf, and STRIA_OK.
 * Factors of mixed precision are first replaced by full ones. Unstable factors that could not be
 * replaced give NaN, and STRIA_INACCURATE. */
STRIA_API stria_status stria_factors_determinant(stria_factors *factors, double sign[2],
                                                 double *log_abs);

/* Stores the factor L of A = L L^H in the n x n matrix `l`, with zeros above its diagonal. Factors
 * of mixed precision are first replaced by full ones. If the handle's method is not Cholesky, the
 * result is STRIA_NOT_DEFINITE; STRIA_STRUCTURE_DEFINITE makes sure that it is. */
STRIA_API stria_status stria_get_cholesky_factor(stria_factors *factors, stria_matrix l);

/* Frees the factors; NULL is allowed. The context may keep up to 512 MiB of their memory, until
 * stria_trim(). */
STRIA_API void stria_factors_destroy(stria_factors *factors);

#ifdef __cplusplus
}
#endif

#endif
