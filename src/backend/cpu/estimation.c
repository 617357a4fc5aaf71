/* The steps of a norm estimator that lie between its solves. They touch a few vectors. */
#include "backend/cpu/cpu.h"
#include "backend/formulas.h"
#include "backend/numbers.h"

#include <string.h>

static inline double weight_at(const gradient_request *request, int64_t i)
{
    const double *weights = request->weights.data;

    return weights ? request->scale * weights[i] : request->scale;
}

static void store_result(view results, int64_t j, double value)
{
    ((double *)results.data)[j * results.row_stride] = value;
}

/* As a column whose type the compiler knows. */
static inline view typed(view x, stria_type type)
{
    return packed(x.data, type, x.rows, 1);
}

static void randomize(view a, int64_t j)
{
    if (a.type == STRIA_DOUBLE)
        for (int64_t i = 0; i < a.rows; i++)
            ((double *)a.data)[i + j * a.col_stride] = random_entry(i, j);
    else
        for (int64_t i = 0; i < a.rows; i++)
            store_number(a, i, j, (number){random_entry(i, j), 0});
}

void cpu_fill_random(queue q, view a)
{
    cpu_catch_up(q.backend);
    for (int64_t j = 0; j < a.cols; j++)
        randomize(a, j);
}

/* The two steps, for a column. They return its norm. */
static inline __attribute__((always_inline)) double
take_signs(view x, const gradient_request *request, double *gain)
{
    double norm = 0;

    for (int64_t i = 0; i < x.rows; i++) {
        const number z = load_number(x, i, 0);
        const double size = modulus_of(z);
        const double weight = weight_at(request, i);
        number sign = {copysign(weight, z.re + 0.0), 0}; /* adding 0 makes -0 positive */

        if (is_complex(x.type) && size > 0)
            sign = (number){z.re / size * weight, z.im / size * weight};
        norm += weight * size;
        store_number(x, i, 0, sign);
    }
    *gain = 1;
    return norm;
}

static inline __attribute__((always_inline)) double
take_unit_vector(view x, const gradient_request *request, double *gain)
{
    double norm = -1;
    int64_t k = 0;

    for (int64_t i = 0; i < x.rows && !isnan(norm); i++) {
        const double term = weight_at(request, i) * modulus_of(load_number(x, i, 0));

        if (!(term <= norm)) {
            norm = term;
            k = i;
        }
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): a column is never empty
    memset(x.data, 0, (size_t)bytes_in(x));
    store_number(x, k, 0, (number){1, 0});
    *gain = weight_at(request, k);
    return norm;
}

static inline __attribute__((always_inline)) double
take_gradient(view x, const gradient_request *request, double *gain)
{
    return request->kind == NORM_ONE ? take_signs(x, request, gain)
                                     : take_unit_vector(x, request, gain);
}

void cpu_norm_gradient(queue q, view x, const gradient_request *request)
{
    cpu_catch_up(q.backend);
    for (int64_t j = 0; j < x.cols; j++) {
        const view own = column(x, j);
        double gain = 0;
        const double norm = x.type == STRIA_DOUBLE
                                ? take_gradient(typed(own, STRIA_DOUBLE), request, &gain)
                                : take_gradient(own, request, &gain);

        store_result(request->norms, j, norm);
        store_result(request->gains, j, gain);
    }
}
