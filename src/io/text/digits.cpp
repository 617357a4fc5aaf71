#include "io/text/digits.h"

#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>

const char *read_digits(const char *first, const char *end, double *value)
{
    const std::from_chars_result result = std::from_chars(first, end, *value);

    return result.ec == std::errc() ? result.ptr : nullptr;
}

const char *read_extreme(const char *first, double *value)
{
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    char *end = nullptr;

    *value = strtod_l(first, &end, plain);
    return end;
}

char *write_digits(char *to, double value)
{
    /* Not every program reads "-nan". */
    return std::to_chars(to, to + LONGEST_DOUBLE, std::isnan(value) ? NAN : value).ptr;
}
