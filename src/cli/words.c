#include "cli/words.h"

#include <string.h>

words size_in_words(double bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    words size;

    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    (void)snprintf(size.text, sizeof size.text, "%.4g %s", bytes, units[unit]);
    return size;
}

words budget_in_words(int64_t bytes)
{
    const int shift = bytes < 16 << 20 ? 10 : 20;
    words budget;

    (void)snprintf(budget.text, sizeof budget.text, "%" PRId64 "%c",
                   bytes > 0 ? ((bytes - 1) >> shift) + 1 : 1, shift == 10 ? 'K' : 'M');
    return budget;
}

words shape_in_words(const stria_array *array)
{
    words shape;

    (void)snprintf(shape.text, sizeof shape.text, "%s%" PRId64,
                   array->axes == 1 ? "a vector of " : "", array->shape[0]);
    for (int i = 1; i < array->axes; i++) {
        const size_t used = strlen(shape.text);

        (void)snprintf(shape.text + used, sizeof shape.text - used, " x %" PRId64, array->shape[i]);
    }
    return shape;
}

const char *type_in_words(stria_type type)
{
    static const char *const names[] = {[STRIA_FLOAT] = "float",
                                        [STRIA_DOUBLE] = "double",
                                        [STRIA_COMPLEX_FLOAT] = "complex-float",
                                        [STRIA_COMPLEX_DOUBLE] = "complex-double"};

    return names[type];
}

const char *device_in_words(run *self, stria_device device)
{
    const char *gpu = device == STRIA_DEVICE_GPU ? stria_gpu_name(self->context) : NULL;

    return gpu ? gpu : "CPU";
}
