/* The symbols that the library exports, as gfortran calls them: every argument by address, and
 * 32-bit integers. The length of `trans` or `uplo`, which Fortran adds at the end, is not needed.
 */
#ifndef STRIA_ADAPTERS_LAPACK_SYMBOLS_H
#define STRIA_ADAPTERS_LAPACK_SYMBOLS_H

#include "stria/status.h"

typedef void getrf_fn(const int *m, const int *n, void *a, const int *lda, int *ipiv, int *info);
typedef void getrs_fn(const char *trans, const int *n, const int *nrhs, const void *a,
                      const int *lda, const int *ipiv, void *b, const int *ldb, int *info);
typedef void gesv_fn(const int *n, const int *nrhs, void *a, const int *lda, int *ipiv, void *b,
                     const int *ldb, int *info);
typedef void getri_fn(const int *n, void *a, const int *lda, const int *ipiv, void *work,
                      const int *lwork, int *info);
typedef void potrf_fn(const char *uplo, const int *n, void *a, const int *lda, int *info);
typedef void potrs_fn(const char *uplo, const int *n, const int *nrhs, const void *a,
                      const int *lda, void *b, const int *ldb, int *info);
typedef void posv_fn(const char *uplo, const int *n, const int *nrhs, void *a, const int *lda,
                     void *b, const int *ldb, int *info);

STRIA_API getrf_fn sgetrf_, dgetrf_, cgetrf_, zgetrf_;
STRIA_API getrs_fn sgetrs_, dgetrs_, cgetrs_, zgetrs_;
STRIA_API gesv_fn sgesv_, dgesv_, cgesv_, zgesv_;
STRIA_API getri_fn sgetri_, dgetri_, cgetri_, zgetri_;
STRIA_API potrf_fn spotrf_, dpotrf_, cpotrf_, zpotrf_;
STRIA_API potrs_fn spotrs_, dpotrs_, cpotrs_, zpotrs_;
STRIA_API posv_fn sposv_, dposv_, cposv_, zposv_;

#endif
