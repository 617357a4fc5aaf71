/* The steps of a norm estimator that lie between its solves, each for one contiguous column. */
#include "backend/cpu/kernels/variant.h"
#include "backend/formulas.h"
#include "backend/numbers.h"

void KERNEL(fill_random)(view x, int64_t j)
{
    scalar *entries = x.data;

#pragma omp simd
    for (int64_t i = 0; i < x.rows; i++)
        entries[i] = (real)random_entry(i, j);
}

SPECIALIZED double modulus(scalar x)
{
    return IS_COMPLEX ? modulus_of((number){real_part(x), imaginary_part(x)})
                      : absolute(real_part(x));
}

SPECIALIZED double weight_at(const double *weights, double scale, int64_t i)
{
    return weights ? scale * weights[i] : scale;
}

SPECIALIZED gradient take_signs(scalar *x, int64_t count, const double *weights, double scale)
{
    double norm = 0;

#pragma omp simd reduction(+ : norm)
    for (int64_t i = 0; i < count; i++) {
        const double size = modulus(x[i]);
        const double weight = weight_at(weights, scale, i);

        norm += weight * size;
        if (IS_COMPLEX && size > 0) {
            real *parts = (real *)(x + i);

            for (int part = 0; part < PARTS; part++)
                parts[part] = (real)(parts[part] / size * weight);
        } else {
            x[i] = (real)(real_part(x[i]) < 0 ? -weight : weight);
        }
    }
    return (gradient){norm, .gain = 1};
}

/* The sum keeps a NaN, which the comparisons drop. */
SPECIALIZED gradient take_unit_vector(scalar *x, int64_t count, const double *weights, double scale)
{
    double largest = 0;
    double sum = 0;
    int64_t k = 0;

#pragma omp simd reduction(max : largest) reduction(+ : sum)
    for (int64_t i = 0; i < count; i++) {
        const double term = weight_at(weights, scale, i) * modulus(x[i]);

        largest = term > largest ? term : largest;
        sum += term;
    }
    while (k + 1 < count && weight_at(weights, scale, k) * modulus(x[k]) < largest)
        k++;
    memset(x, 0, (size_t)count * sizeof *x);
    x[k] = 1;
    return (gradient){isnan(sum) ? sum : largest, weight_at(weights, scale, k)};
}

SPECIALIZED gradient take_gradient(view x, const gradient_request *request, const double *weights)
{
    return request->kind == NORM_ONE ? take_signs(x.data, x.rows, weights, request->scale)
                                     : take_unit_vector(x.data, x.rows, weights, request->scale);
}

gradient KERNEL(norm_gradient)(view x, const gradient_request *request)
{
    return request->weights.data ? take_gradient(x, request, request->weights.data)
                                 : take_gradient(x, request, NULL);
}
