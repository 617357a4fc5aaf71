/* The kinds of value that a flag may take. */
#include "cli/command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

static bool is_folder(const char *path)
{
    struct stat facts;

    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static bool append(const char *text, repeated *list, int most)
{
    if (list->count == most)
        return false;
    list->values[list->count++] = text;
    return true;
}

/* `choices` has bars between them. */
static bool read_choice(const char *text, const char *choices, int *index)
{
    for (*index = 0; *choices; ++*index) {
        const size_t length = strcspn(choices, "|");

        if (strlen(text) == length && strncasecmp(text, choices, length) == 0)
            return true;
        choices += length + (choices[length] == '|');
    }
    return false;
}

static bool read_order(const char *text, stria_order *order)
{
    int index = 0;
    const bool by_rows = read_choice(text, "row|rows|row-major|C", &index);

    *order = by_rows ? STRIA_ORDER_ROWS : STRIA_ORDER_COLUMNS;
    return by_rows ||
           read_choice(text, "column|columns|column-major|col|col-major|F|Fortran", &index);
}

/* 256M, 1.5G, 8GiB: all in powers of 1024. */
static bool read_bytes(const char *text, int64_t *value)
{
    static const char units[] = "KkMmGgTt";
    char *end = NULL;
    double bytes = strtod(text, &end);
    const char *unit = *end ? strchr(units, *end) : NULL;

    if (unit) {
        bytes *= (double)(INT64_C(1) << 10 * ((unit - units) / 2 + 1));
        end += strcasecmp(end + 1, "iB") == 0 ? 2 : 1;
    }
    if (!(bytes >= 1 && bytes < 0x1p63) || (*end && strcasecmp(end, "B") != 0))
        return false;
    *value = (int64_t)bytes;
    return true;
}

/* Up to `most` positive whole numbers, as in 256x128. */
static bool read_lengths(const char *text, int64_t *along, int most, int *count)
{
    for (*count = 0; *count < most;) {
        char *end = NULL;

        errno = 0;
        along[*count] = strtoll(text, &end, 10);
        if (along[(*count)++] <= 0 || errno != 0)
            return false;
        if (!*end || !strchr("xX,", *end))
            return !*end;
        text = end + 1;
    }
    return false;
}

bool set_flag(const flag *self, const char *text, void *field)
{
    stria_read_options *reading = field;
    lengths *cells = field;
    int count = 0;

    switch (self->kind) {
    case SWITCH:
        *(bool *)field = true;
        return true;
    case INT_SWITCH:
        *(int *)field = 1;
        return true;
    case TEXTS:
        return *text && append(text, field, MOST_REPEATS);
    case FOLDERS:
        return is_folder(text) && append(text, field, MOST_SCRATCH_FOLDERS);
    case CHOICE:
        return read_choice(text, self->value, field);
    case ORDER:
        return read_order(text, field);
    case COUNT:
        return read_lengths(text, field, 1, &count);
    case BYTES:
        return read_bytes(text, field);
    case SHAPE:
        return read_lengths(text, reading->raw_shape, STRIA_MOST_AXES, &reading->raw_axes);
    case LENGTHS:
        return read_lengths(text, cells->along, COUNT_OF(cells->along), &cells->count);
    default:
        *(const char **)field = text;
        return *text != '\0';
    }
}
