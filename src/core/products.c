#include "core/products.h"

#include "core/tuning.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Whether it takes the work of a square matrix of doubles with that many rows. */
static bool is_as_large_as(view a, int64_t rows)
{
    const double volume = (double)a.rows * (double)a.cols * (double)least(a.rows, a.cols);

    return (is_complex(a.type) ? 8 : 1) * volume >= pow((double)rows, 3);
}

int64_t int8_workspace(const backend *engine, view a, const stria_options *options)
{
    if (engine->device != STRIA_DEVICE_GPU || is_single(a.type) ||
        options->products == STRIA_PRODUCTS_NATIVE)
        return 0;

    const int64_t share = (int64_t)fmin((double)a.rows * (double)a.cols * (double)element_size(a) /
                                            INT8_SHARE_OF_MATRIX,
                                        (double)MOST_INT8_BYTES);
    const int64_t most = engine->budget ? engine->budget / INT8_SHARE_OF_BUDGET : INT64_MAX;
    if (options->products == STRIA_PRODUCTS_INT8)
        return least(greatest(share, FORCED_INT8_BYTES), most);
    return engine->int8_from && is_as_large_as(a, engine->int8_from) ? least(share, most) : 0;
}

void allow_int8(backend *engine, int64_t bytes)
{
    engine->int8 = (int8_allowance){bytes, .serial = engine->int8.serial + 1};
}

bool has_used_int8(const backend *engine)
{
    return engine->int8_used && *engine->int8_used == engine->int8.serial;
}

void name_products(const backend *engine, char *method, size_t size)
{
    const size_t used = strlen(method);

    if (has_used_int8(engine))
        (void)snprintf(method + used, size - used, ", int8 products");
}
