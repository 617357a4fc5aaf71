/* Gaussian elimination of a narrow column-major panel. */
#include "backend/cpu/kernels/variant.h"

static int64_t first_largest(const scalar *x, int64_t count)
{
    int64_t best = 0;

    for (int64_t i = 1; i < count; i++)
        if (magnitude(x[i]) > magnitude(x[best]))
            best = i;
    return best;
}

static void divide(scalar *x, int64_t count, scalar pivot)
{
    const scalar reciprocal = quotient(1, pivot);

    if (has_safe_reciprocal(pivot))
        for (int64_t i = 0; i < count; i++)
            x[i] = times(x[i], reciprocal);
    else
        for (int64_t i = 0; i < count; i++)
            x[i] = quotient(x[i], pivot);
}

int64_t KERNEL(factor_panel)(view a, exchanges chosen, bool pivoting)
{
    int64_t *pivots = chosen.pivots.data;
    int64_t zero_pivot = 0;

    for (int64_t k = 0; k < a.cols; k++) {
        scalar *l = at(a, k, k);
        const int64_t height = a.rows - k;
        const int64_t row = k + (pivoting ? first_largest(l, height) : 0);

        pivots[k] = chosen.offset + row + 1;
        for (int64_t j = 0; j < a.cols; j++)
            exchange(at(a, k, j), at(a, row, j));
        if (*l != 0)
            divide(l + 1, height - 1, *l);
        else if (!zero_pivot)
            zero_pivot = k + 1;
        for (int64_t j = k + 1; j < a.cols; j++) {
            scalar *x = at(a, k, j);
            const scalar u = *x;
            for (int64_t i = 1; i < height; i++)
                x[i] -= times(l[i], u);
        }
    }
    return zero_pivot;
}
