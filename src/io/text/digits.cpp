#include "io/text/digits.h"

#include <charconv>
#include <cmath>

const char *read_digits(const char *first, const char *end, double *value)
{
    const std::from_chars_result result = std::from_chars(first, end, *value);

    return result.ec == std::errc() ? result.ptr : nullptr;
}

char *write_digits(char *to, double value)
{
    /* Not every program reads "-nan". */
    return std::to_chars(to, to + LONGEST_DOUBLE, std::isnan(value) ? NAN : value).ptr;
}
