#include "adapters/lapack/symbols.h"

#include "adapters/lapack/routines.h"
#include "adapters/lapack/thread_state.h"

/* Defines a routine for one type. A program whose integers have 64 bits gets its own LAPACK's, with
 * the `passed` arguments. Those end with the length that Fortran wants for a character. */
#define ROUTINE(name, parameters, result, passed)                                                  \
    void name parameters                                                                           \
    {                                                                                              \
        any_routine *own = process_settings()->has_wide_lapack ? next_routine(#name) : NULL;       \
        if (own)                                                                                   \
            own passed;                                                                            \
        else                                                                                       \
            *info = (result);                                                                      \
    }

/* clang-format off */
#define ROUTINES(x, type)                                                                          \
    ROUTINE(x##getrf_, (const int *m, const int *n, void *a, const int *lda, int *ipiv,            \
                        int *info),                                                                \
            lapack_getrf(type, *m, *n, a, *lda, ipiv),                                             \
            (m, n, a, lda, ipiv, info))                                                            \
    ROUTINE(x##getrs_, (const char *trans, const int *n, const int *nrhs, const void *a,           \
                        const int *lda, const int *ipiv, void *b, const int *ldb, int *info),      \
            lapack_getrs(type, *trans, *n, *nrhs, a, *lda, ipiv, b, *ldb),                         \
            (trans, n, nrhs, a, lda, ipiv, b, ldb, info, sizeof *trans))                           \
    ROUTINE(x##gesv_, (const int *n, const int *nrhs, void *a, const int *lda, int *ipiv, void *b, \
                       const int *ldb, int *info),                                                 \
            lapack_gesv(type, *n, *nrhs, a, *lda, ipiv, b, *ldb),                                  \
            (n, nrhs, a, lda, ipiv, b, ldb, info))                                                 \
    ROUTINE(x##getri_, (const int *n, void *a, const int *lda, const int *ipiv, void *work,        \
                        const int *lwork, int *info),                                              \
            lapack_getri(type, *n, a, *lda, ipiv, work, *lwork),                                   \
            (n, a, lda, ipiv, work, lwork, info))                                                  \
    ROUTINE(x##potrf_, (const char *uplo, const int *n, void *a, const int *lda, int *info),       \
            lapack_potrf(type, *uplo, *n, a, *lda),                                                \
            (uplo, n, a, lda, info, sizeof *uplo))                                                 \
    ROUTINE(x##potrs_, (const char *uplo, const int *n, const int *nrhs, const void *a,            \
                        const int *lda, void *b, const int *ldb, int *info),                       \
            lapack_potrs(type, *uplo, *n, *nrhs, a, *lda, b, *ldb),                                \
            (uplo, n, nrhs, a, lda, b, ldb, info, sizeof *uplo))                                   \
    ROUTINE(x##posv_, (const char *uplo, const int *n, const int *nrhs, void *a, const int *lda,   \
                       void *b, const int *ldb, int *info),                                        \
            lapack_posv(type, *uplo, *n, *nrhs, a, *lda, b, *ldb),                                 \
            (uplo, n, nrhs, a, lda, b, ldb, info, sizeof *uplo))
/* clang-format on */

ROUTINES(s, STRIA_FLOAT)
ROUTINES(d, STRIA_DOUBLE)
ROUTINES(c, STRIA_COMPLEX_FLOAT)
ROUTINES(z, STRIA_COMPLEX_DOUBLE)
