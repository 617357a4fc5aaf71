/* Stria's 32-bit INFO would leave the upper half of this program's as it was. */
#include <stdint.h>

void dpotrf_(const char *uplo, const int64_t *n, double *a, const int64_t *lda, int64_t *info);

int main(void)
{
    const int64_t n = 1;
    int64_t info = -1;
    double a = 4;

    dpotrf_("L", &n, &a, &n, &info);
    return info == 0 && a == 2 ? 0 : 1;
}
