/* LAPACK's routines for any element type. Each takes LAPACK's arguments, and returns its INFO. */
#ifndef STRIA_ADAPTERS_LAPACK_ROUTINES_H
#define STRIA_ADAPTERS_LAPACK_ROUTINES_H

#include "stria/matrix.h"

int lapack_getrf(stria_type type, int m, int n, void *a, int lda, int *ipiv);
int lapack_getrs(stria_type type, char trans, int n, int nrhs, const void *a, int lda,
                 const int *ipiv, void *b, int ldb);
int lapack_gesv(stria_type type, int n, int nrhs, void *a, int lda, int *ipiv, void *b, int ldb);
int lapack_getri(stria_type type, int n, void *a, int lda, const int *ipiv, void *work, int lwork);

int lapack_potrf(stria_type type, char uplo, int n, void *a, int lda);
int lapack_potrs(stria_type type, char uplo, int n, int nrhs, const void *a, int lda, void *b,
                 int ldb);
int lapack_posv(stria_type type, char uplo, int n, int nrhs, void *a, int lda, void *b, int ldb);

#endif
