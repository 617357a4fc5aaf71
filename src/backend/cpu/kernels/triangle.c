/* Substitution with a small triangle. */
#include "backend/cpu/kernels/variant.h"

void KERNEL(solve_triangle)(triangle t, view b)
{
    for (int64_t j = 0; j < b.cols; j++)
        for (int64_t step = 0; step < b.rows; step++) {
            const int64_t k = t.upper ? b.rows - 1 - step : step;
            const span rest = t.upper ? between(0, k) : between(k + 1, b.rows);
            const scalar x = t.unit ? *at(b, k, j) : quotient(*at(b, k, j), *at(t.matrix, k, k));

            *at(b, k, j) = x;
            for (int64_t i = rest.begin; i < rest.end; i++)
                *at(b, i, j) -= times(*at(t.matrix, i, k), x);
        }
}
