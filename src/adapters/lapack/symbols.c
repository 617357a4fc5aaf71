#include "adapters/lapack/symbols.h"

#include "adapters/lapack/routines.h"

void sgetrf_(const int *m, const int *n, void *a, const int *lda, int *ipiv, int *info)
{
    *info = lapack_getrf(STRIA_FLOAT, *m, *n, a, *lda, ipiv);
}

void dgetrf_(const int *m, const int *n, void *a, const int *lda, int *ipiv, int *info)
{
    *info = lapack_getrf(STRIA_DOUBLE, *m, *n, a, *lda, ipiv);
}

void cgetrf_(const int *m, const int *n, void *a, const int *lda, int *ipiv, int *info)
{
    *info = lapack_getrf(STRIA_COMPLEX_FLOAT, *m, *n, a, *lda, ipiv);
}

void zgetrf_(const int *m, const int *n, void *a, const int *lda, int *ipiv, int *info)
{
    *info = lapack_getrf(STRIA_COMPLEX_DOUBLE, *m, *n, a, *lda, ipiv);
}

void sgetrs_(const char *trans, const int *n, const int *nrhs, const void *a, const int *lda,
             const int *ipiv, void *b, const int *ldb, int *info)
{
    *info = lapack_getrs(STRIA_FLOAT, *trans, *n, *nrhs, a, *lda, ipiv, b, *ldb);
}

void dgetrs_(const char *trans, const int *n, const int *nrhs, const void *a, const int *lda,
             const int *ipiv, void *b, const int *ldb, int *info)
{
    *info = lapack_getrs(STRIA_DOUBLE, *trans, *n, *nrhs, a, *lda, ipiv, b, *ldb);
}

void cgetrs_(const char *trans, const int *n, const int *nrhs, const void *a, const int *lda,
             const int *ipiv, void *b, const int *ldb, int *info)
{
    *info = lapack_getrs(STRIA_COMPLEX_FLOAT, *trans, *n, *nrhs, a, *lda, ipiv, b, *ldb);
}

void zgetrs_(const char *trans, const int *n, const int *nrhs, const void *a, const int *lda,
             const int *ipiv, void *b, const int *ldb, int *info)
{
    *info = lapack_getrs(STRIA_COMPLEX_DOUBLE, *trans, *n, *nrhs, a, *lda, ipiv, b, *ldb);
}

void sgesv_(const int *n, const int *nrhs, void *a, const int *lda, int *ipiv, void *b,
            const int *ldb, int *info)
{
    *info = lapack_gesv(STRIA_FLOAT, *n, *nrhs, a, *lda, ipiv, b, *ldb);
}

void dgesv_(const int *n, const int *nrhs, void *a, const int *lda, int *ipiv, void *b,
            const int *ldb, int *info)
{
    *info = lapack_gesv(STRIA_DOUBLE, *n, *nrhs, a, *lda, ipiv, b, *ldb);
}

void cgesv_(const int *n, const int *nrhs, void *a, const int *lda, int *ipiv, void *b,
            const int *ldb, int *info)
{
    *info = lapack_gesv(STRIA_COMPLEX_FLOAT, *n, *nrhs, a, *lda, ipiv, b, *ldb);
}

void zgesv_(const int *n, const int *nrhs, void *a, const int *lda, int *ipiv, void *b,
            const int *ldb, int *info)
{
    *info = lapack_gesv(STRIA_COMPLEX_DOUBLE, *n, *nrhs, a, *lda, ipiv, b, *ldb);
}

void sgetri_(const int *n, void *a, const int *lda, const int *ipiv, void *work, const int *lwork,
             int *info)
{
    *info = lapack_getri(STRIA_FLOAT, *n, a, *lda, ipiv, work, *lwork);
}

void dgetri_(const int *n, void *a, const int *lda, const int *ipiv, void *work, const int *lwork,
             int *info)
{
    *info = lapack_getri(STRIA_DOUBLE, *n, a, *lda, ipiv, work, *lwork);
}

void cgetri_(const int *n, void *a, const int *lda, const int *ipiv, void *work, const int *lwork,
             int *info)
{
    *info = lapack_getri(STRIA_COMPLEX_FLOAT, *n, a, *lda, ipiv, work, *lwork);
}

void zgetri_(const int *n, void *a, const int *lda, const int *ipiv, void *work, const int *lwork,
             int *info)
{
    *info = lapack_getri(STRIA_COMPLEX_DOUBLE, *n, a, *lda, ipiv, work, *lwork);
}
