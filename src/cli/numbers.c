#include "cli/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The end of the finite number, or fraction such as 1/1024, that starts `text`; or NULL. */
static const char *scan(const char *text, double *value)
{
    char *end = NULL;

    *value = strtod(text, &end);
    if (end != text && *end == '/')
        *value /= strtod(end + 1, &end);
    return end != text && isfinite(*value) ? end : NULL;
}

double read_number(run *self, const char *flag, const char *text)
{
    double value = 0;
    const char *end = scan(text, &value);

    if (!end || *end)
        bad_usage(self, "%s takes a finite number, not \"%s\"", flag, text);
    return value;
}

double read_positive_number(run *self, const char *flag, const char *text, double usual)
{
    const double value = text ? read_number(self, flag, text) : usual;

    if (text && value <= 0)
        bad_usage(self, "%s must be above zero", flag);
    return value;
}

void space_numbers(double from, double to, bool is_log, numbers *range)
{
    const int64_t last = range->count - 1;

    for (int64_t i = 1; i < last; i++)
        range->values[i] = is_log ? from * pow(10, log10(to / from) * (double)i / (double)last)
                                  : from + (to - from) * (double)i / (double)last;
    range->values[last] = to;
    range->values[0] = from;
}

static numbers allocate_numbers(run *self, const char *flag, int64_t count)
{
    return (numbers){allocate_matrix(self, flag, STRIA_DOUBLE, count, 1, STRIA_ORDER_ROWS).data,
                     count};
}

static numbers read_range(run *self, const char *flag, const char *text)
{
    double parts[3] = {0};
    const char *end = scan(text, &parts[0]);

    for (int i = 1; i < 3; i++)
        end = end && *end == ':' ? scan(end + 1, &parts[i]) : NULL;

    const bool is_log = end && strcmp(end, ":log") == 0;
    if (!end || (*end && !is_log) || parts[2] < 2 || parts[2] > 1e12 || parts[2] != floor(parts[2]))
        bad_usage(self,
                  "%s: \"%s\" is not a range FROM:TO:COUNT or FROM:TO:COUNT:log, with a "
                  "count of 2 or more",
                  flag, text);
    if (is_log && !(parts[0] * parts[1] > 0))
        bad_usage(self, "%s: a log range cannot reach zero", flag);

    numbers found = allocate_numbers(self, flag, (int64_t)parts[2]);
    space_numbers(parts[0], parts[1], is_log, &found);
    return found;
}

static numbers read_list(run *self, const char *flag, const char *text)
{
    numbers found = allocate_numbers(self, flag, (int64_t)strlen(text));
    const char *next = text;

    for (found.count = 0;; next++) {
        next = scan(next, &found.values[found.count++]);
        if (!next || (*next && *next != ','))
            bad_usage(self, "%s: \"%s\" is not a list of numbers", flag, text);
        if (!*next)
            return found;
    }
}

static numbers read_file(run *self, const char *flag, const char *path)
{
    matrix_file file = open_matrix_file(self, path);
    const int64_t rows = stria_array_rows(&file.array);
    const int64_t cols = stria_array_cols(&file.array);

    if (file.array.axes > 2 || least(rows, cols) != 1)
        fail_run(self, STRIA_BAD_FILE, "%s: %s is %s, not one row or one column", flag, path,
                 format_shape(&file.array).text);
    return (numbers){load_matrix_file(self, &file, STRIA_DOUBLE).data, rows * cols};
}

bool names_a_file(const char *text)
{
    double first = 0;
    const char *end = scan(text, &first);

    return !end || (*end && *end != ',' && *end != ':');
}

numbers read_numbers(run *self, const char *flag, const char *text)
{
    if (names_a_file(text))
        return read_file(self, flag, text);
    return strchr(text, ':') ? read_range(self, flag, text) : read_list(self, flag, text);
}
