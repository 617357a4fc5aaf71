/* Stands for a LAPACK with 64-bit integers under the usual names, such as Debian's liblapack64. */
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED void ilaver_(int64_t *major, int64_t *minor, int64_t *patch);
EXPORTED void dpotrf_(const char *uplo, const int64_t *n, double *a, const int64_t *lda,
                      int64_t *info);

void ilaver_(int64_t *major, int64_t *minor, int64_t *patch)
{
    *major = 3;
    *minor = *patch = 0;
}

/* Only for 1 x 1 matrices of 4. */
void dpotrf_(const char *uplo, const int64_t *n, double *a, const int64_t *lda, int64_t *info)
{
    *info = *uplo == 'L' && *n == 1 && *lda == 1 ? 0 : -1;
    *a /= 2;
}
