/* Least squares: the X of least norm among those that minimize |B - A X|, for A of any shape and
 * rank. All norms here are 2-norms, and each column of B is a problem of its own.
 *
 * The inputs stay intact. Matrices may be in host or GPU memory, in either order, and all those of
 * one call have one type. GPU work is ordered on the context's stream, and has finished when a call
 * returns. The options that choose a square solve's method, such as `pivoting`, have no effect. */
#ifndef STRIA_LSTSQ_H
#define STRIA_LSTSQ_H

#include "stria/source.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum stria_lstsq_method {
    /* The normal equations with refinement, where a test against A shows that they are as accurate
     * as QR; otherwise QR. */
    STRIA_LSTSQ_AUTO = 0,
    STRIA_LSTSQ_QR = 1 /* always Householder QR */
} stria_lstsq_method;

/* Start from `{.size = sizeof(stria_lstsq_options)}`: zero is the default of every other field. */
typedef struct stria_lstsq_options {
    size_t size;
    stria_lstsq_method method;

    /* Singular values of A below this fraction of the largest count as zero. By default the columns
     * are first scaled to one length, so that their units do not matter (the rows, if A is wide),
     * and the fraction is 4 sqrt(max(m, n)) times the machine epsilon, or 2e-5 if that is less. */
    double rank_tolerance;

    /* NULL, or host memory that gets |b - A x| for each right-hand side. */
    double *residual_norms;

    /* No data, or a square matrix of min(m, n) rows that gets an upper triangle R with the singular
     * values of A. R^H R is A^H A, or conj(A) A^T if A is wide. */
    stria_matrix triangle;
} stria_lstsq_options;

/* Start from `{.size = sizeof(stria_lstsq_report)}`. A value that was not computed is NaN. */
typedef struct stria_lstsq_report {
    size_t size;
    stria_status status; /* what the call returned */
    stria_device device; /* CPU or GPU */
    int64_t rows, cols;  /* of A */
    int64_t right_hand_sides;
    int64_t rank;
    int64_t refinement_steps; /* corrections after the first solve */

    /* The largest |b - A x| among the right-hand sides. */
    double residual_norm;
    /* An estimated bound on |x - exact| / |x|, for all right-hand sides. */
    double forward_error;
    /* An estimate of the smallest singular value that was kept over the largest, and the same for A
     * with its columns scaled (its rows, if it is wide). */
    double rcond, rcond_equilibrated;

    char method[128];   /* in words: "double Householder QR" */
    char fallback[256]; /* what was tried first and why it was given up, or "" */

    int matrix_streamed;   /* nonzero if A was fetched a block at a time for each pass */
    int64_t passes;        /* over A */
    stria_traffic traffic; /* of A */
} stria_lstsq_report;

/* Solves for the m x n matrix `a`, which is not empty, the m x k matrix `b` and the n x k matrix
 * `x`, which overlaps neither. `options` and `report` may be NULL.
 *
 * A rank below min(m, n) is no error. STRIA_ILL_CONDITIONED says that rounding errors may be as
 * large as the answer. `x` is written when the call returns that or STRIA_OK, and is untouched
 * otherwise. */
STRIA_API stria_status stria_lstsq(stria_context *context, stria_matrix a, stria_matrix b,
                                   stria_matrix x, const stria_lstsq_options *options,
                                   stria_lstsq_report *report);

/* The same for a source of `rows` rows and `a->n` columns. One that does not fit in the options'
 * `memory` or `gpu_memory` is fetched in blocks of whole rows (columns, if it is wide), first to
 * last, in a few passes. It then takes the memory of three matrices of min(m, n) squared (four, if
 * it is wide) and of one block; a job that does not fit even so is refused before it starts. */
STRIA_API stria_status stria_lstsq_source(stria_context *context, const stria_source *a,
                                          int64_t rows, stria_matrix b, stria_matrix x,
                                          const stria_lstsq_options *options,
                                          stria_lstsq_report *report);

/* As stria_plan_whole_job(), for a least-squares job of `rows` rows and `job->n` columns. Its
 * fields about factors and `rhs_type` are ignored. */
STRIA_API stria_status stria_plan_lstsq(stria_context *context, const stria_job *job, int64_t rows,
                                        stria_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
