/* LAPACK's unblocked algorithms, for calls that have too little work to repay the library's
 * set-up, which takes longer than a whole system of 6 rows. Matrices are column-major. */
#ifndef STRIA_ADAPTERS_LAPACK_UNBLOCKED_H
#define STRIA_ADAPTERS_LAPACK_UNBLOCKED_H

#include "base/view.h"
#include "stria/lu.h"

/* Where the library catches up, in double on one core of an AMD EPYC. */
enum {
    UNBLOCKED_LU_ROWS = 14,
    UNBLOCKED_CHOLESKY_ROWS = 40,
    UNBLOCKED_INVERSE_ROWS = 48,
    UNBLOCKED_SOLVE_PRODUCTS = 1 << 18, /* n^2 for each right-hand side */
    UNBLOCKED_NRHS = 4,                 /* or so many of them, */
    UNBLOCKED_SOLVE_ROWS = 256,         /* with so many rows */
    UNSHARED_SOLVE_ROWS = 1024 /* for a single one, only more threads make the library faster */
};

/* More than one right-hand side may have at most UNBLOCKED_SOLVE_ROWS. */
typedef void unblocked_getrs_fn(stria_operation operation, int n, int nrhs, const void *a, int lda,
                                const int *ipiv, void *b, int ldb);
typedef void unblocked_potrs_fn(bool upper, int n, int nrhs, const void *a, int lda, void *b,
                                int ldb);

/* Each takes a matrix and its leading dimension. The first two return INFO. */
typedef struct unblocked_routines {
    int (*getrf)(int m, int n, void *a, int lda, int *ipiv);
    int (*potrf)(bool upper, int n, void *a, int lda);
    void (*getri)(int n, void *a, int lda, const int *ipiv);
    unblocked_getrs_fn *getrs;
    unblocked_potrs_fn *potrs;
} unblocked_routines;

#endif
