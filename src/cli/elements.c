#include "cli/elements.h"

#include <math.h>
#include <string.h>

stria_type common_type(stria_type a, stria_type b)
{
    const bool is_double = !is_single(a) || !is_single(b);

    if (parts_of(a) == 1 && parts_of(b) == 1)
        return is_double ? STRIA_DOUBLE : STRIA_FLOAT;
    return is_double ? STRIA_COMPLEX_DOUBLE : STRIA_COMPLEX_FLOAT;
}

void set_identity(stria_matrix a)
{
    const size_t size = stria_type_size(a.type);
    const float single = 1;
    const double full = 1;

    memset(a.data, 0, (size_t)(a.rows * a.cols) * size);
    for (int64_t i = 0; i < a.rows; i++) {
        char *diagonal = (char *)a.data + (size_t)(i * (a.rows + 1)) * size;

        if (is_single(a.type))
            memcpy(diagonal, &single, sizeof single);
        else
            memcpy(diagonal, &full, sizeof full);
    }
}

void fill_with_nan(stria_matrix x)
{
    const size_t parts = (size_t)(x.rows * x.cols * parts_of(x.type));

    for (size_t k = 0; k < parts; k++) {
        if (is_single(x.type))
            ((float *)x.data)[k] = NAN;
        else
            ((double *)x.data)[k] = NAN;
    }
}
