#include "cli/format.h"

#include <iconv.h>
#include <stdlib.h>
#include <string.h>

phrase format_size(double bytes)
{
    static const char *const units[] = {"bytes", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    size_t unit = 0;
    phrase size;

    for (; bytes >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    (void)snprintf(size.text, sizeof size.text, "%.4g %s", bytes, units[unit]);
    return size;
}

phrase format_budget(int64_t bytes)
{
    const int shift = bytes < 16 << 20 ? 10 : 20;
    phrase budget;

    (void)snprintf(budget.text, sizeof budget.text, "%" PRId64 "%c",
                   bytes > 0 ? ((bytes - 1) >> shift) + 1 : 1, shift == 10 ? 'K' : 'M');
    return budget;
}

phrase format_shape(const stria_array *array)
{
    phrase shape = {""};

    append_text(shape.text, sizeof shape.text, "%s", array->axes == 1 ? "a vector of " : "");
    append_lengths(shape.text, sizeof shape.text, array->shape, array->axes);
    return shape;
}

phrase format_count(int64_t count, const char *noun)
{
    phrase counted = {""};

    append_text(counted.text, sizeof counted.text, "%" PRId64 " %s%s", count, noun, plural(count));
    return counted;
}

const char *type_name(stria_type type)
{
    static const char *const names[] = {[STRIA_FLOAT] = "float",
                                        [STRIA_DOUBLE] = "double",
                                        [STRIA_COMPLEX_FLOAT] = "complex-float",
                                        [STRIA_COMPLEX_DOUBLE] = "complex-double"};

    return names[type];
}

const char *device_description(const run *self)
{
    const char *gpu =
        self->report.device == STRIA_DEVICE_GPU ? stria_gpu_name(self->context) : NULL;

    return gpu ? gpu : "CPU";
}

/* Unicode keeps some code points out of text for good, and both XML and Cairo refuse them. */
static bool is_character(wchar_t code)
{
    return code > 0 && code <= 0x10ffff && (code & 0xfffe) != 0xfffe &&
           (code < 0xfdd0 || code > 0xfdef);
}

char *as_valid_utf8(const char *bytes)
{
    size_t left = strlen(bytes);
    char *text = calloc(3 * left + 1, 1);
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");

    for (char *end = text; text && left > 0;) {
        const char *first = bytes;
        wchar_t code = 0;

        (void)iconv(decoder, (char **)&bytes, &left, &(char *){(char *)&code},
                    &(size_t){sizeof code});
        if (bytes == first)
            bytes++, left--;
        end = is_character(code) ? mempcpy(end, first, (size_t)(bytes - first))
                                 : stpcpy(end, "\uFFFD");
    }
    (void)iconv_close(decoder);
    return text;
}
