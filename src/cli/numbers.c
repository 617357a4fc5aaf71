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

stria_status read_number(run *self, const char *flag, const char *text, double *value)
{
    const char *end = scan(text, value);

    if (end && !*end)
        return STRIA_OK;
    return bad_usage(self, "%s takes a finite number, not \"%s\"", flag, text);
}

stria_status read_positive_number(run *self, const char *flag, const char *text, double *value)
{
    if (!text)
        return STRIA_OK;

    const stria_status status = read_number(self, flag, text, value);
    if (status == STRIA_OK && *value <= 0)
        return bad_usage(self, "%s must be above zero", flag);
    return status;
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

static stria_status allocate_numbers(run *self, const char *flag, int64_t count, numbers *found)
{
    stria_matrix storage = {0};
    const stria_status status =
        allocate_matrix(self, flag, STRIA_DOUBLE, count, 1, STRIA_ORDER_ROWS, &storage);

    *found = (numbers){storage.data, count};
    return status;
}

static stria_status read_range(run *self, const char *flag, const char *text, numbers *found)
{
    double parts[3] = {0};
    const char *end = scan(text, &parts[0]);

    for (int i = 1; i < 3; i++)
        end = end && *end == ':' ? scan(end + 1, &parts[i]) : NULL;

    const bool is_log = end && strcmp(end, ":log") == 0;
    if (!end || (*end && !is_log) || parts[2] < 2 || parts[2] > 1e12 || parts[2] != floor(parts[2]))
        return bad_usage(self,
                         "%s: \"%s\" is not a range FROM:TO:COUNT or FROM:TO:COUNT:log, with a "
                         "count of 2 or more",
                         flag, text);
    if (is_log && !(parts[0] * parts[1] > 0))
        return bad_usage(self, "%s: a log range cannot reach zero", flag);

    const stria_status status = allocate_numbers(self, flag, (int64_t)parts[2], found);
    if (status == STRIA_OK)
        space_numbers(parts[0], parts[1], is_log, found);
    return status;
}

static stria_status read_list(run *self, const char *flag, const char *text, numbers *found)
{
    const stria_status status = allocate_numbers(self, flag, (int64_t)strlen(text), found);
    const char *next = text;

    for (found->count = 0; status == STRIA_OK; next++) {
        next = scan(next, &found->values[found->count++]);
        if (!next || (*next && *next != ','))
            return bad_usage(self, "%s: \"%s\" is not a list of numbers", flag, text);
        if (!*next)
            break;
    }
    return status;
}

static stria_status read_file(run *self, const char *flag, const char *path, numbers *found)
{
    matrix_file file = {0};
    stria_status status = open_matrix_file(self, path, &self->given.reading, &file);

    if (status == STRIA_OK &&
        (file.array.axes > 2 ||
         (stria_array_rows(&file.array) != 1 && stria_array_cols(&file.array) != 1) ||
         !stria_array_rows(&file.array) || !stria_array_cols(&file.array)))
        status =
            stria_fail(self->context, STRIA_BAD_FILE, "%s: %s is %s, not one row or one column",
                       flag, path, format_shape(&file.array).text);
    if (status == STRIA_OK)
        status = load_matrix_file(self, &file, STRIA_DOUBLE);
    if (status == STRIA_OK) {
        *found = (numbers){file.matrix.data, file.matrix.rows * file.matrix.cols};
        file.matrix.data = NULL;
    }
    close_matrix_file(&file);
    return status;
}

bool names_a_file(const char *text)
{
    double first = 0;
    const char *end = scan(text, &first);

    return !end || (*end && *end != ',' && *end != ':');
}

stria_status read_numbers(run *self, const char *flag, const char *text, numbers *found)
{
    if (names_a_file(text))
        return read_file(self, flag, text, found);
    return strchr(text, ':') ? read_range(self, flag, text, found)
                             : read_list(self, flag, text, found);
}
