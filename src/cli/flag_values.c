#include "cli/flag_values.h"

#include "cli/command.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

bool set_switch(const flag *self, const char *text, void *field)
{
    (void)self;
    *(bool *)field = true;
    return !text;
}

bool set_int_switch(const flag *self, const char *text, void *field)
{
    (void)self;
    *(int *)field = 1;
    return !text;
}

bool set_text(const flag *self, const char *text, void *field)
{
    (void)self;
    *(const char **)field = text;
    return text[0] != '\0';
}

bool add_folder(const flag *self, const char *text, void *field)
{
    const char **folders = field;
    struct stat facts;
    int count = 0;

    (void)self;
    while (folders[count])
        count++;
    if (count == MOST_SCRATCH_FOLDERS || stat(text, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return false;
    folders[count] = text;
    return true;
}

bool add_text(const flag *self, const char *text, void *field)
{
    repeated *list = field;
    return list->count < MOST_REPEATS && set_text(self, text, &list->values[list->count++]);
}

/* The choices stand in the order of the enumeration's values. */
bool set_choice(const flag *self, const char *text, void *field)
{
    const char *choice = self->value;

    for (int index = 0; *choice; index++) {
        const size_t length = strcspn(choice, "|");

        if (strlen(text) == length && strncasecmp(text, choice, length) == 0) {
            *(int *)field = index;
            return true;
        }
        choice += length + (choice[length] == '|');
    }
    return false;
}

bool set_order(const flag *self, const char *text, void *field)
{
    static const char *const names[] = {"row",       "rows",    "row-major",    "C",
                                        "column",    "columns", "column-major", "col",
                                        "col-major", "F",       "Fortran"};
    enum { ROW_NAMES = 4 };

    (void)self;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(text, names[i]) == 0) {
            *(stria_order *)field = i < ROW_NAMES ? STRIA_ORDER_ROWS : STRIA_ORDER_COLUMNS;
            return true;
        }
    }
    return false;
}

/* The end of the positive number that starts `text`, or NULL. */
static const char *read_positive(const char *text, int64_t *value)
{
    char *end = NULL;

    errno = 0;
    *value = strtoll(text, &end, 10);
    return errno == 0 && *value > 0 ? end : NULL;
}

bool set_count(const flag *self, const char *text, void *field)
{
    const char *end = read_positive(text, field);

    (void)self;
    return end && !*end;
}

/* 256M, 1.5G, 8GiB: all in powers of 1024. */
bool set_size(const flag *self, const char *text, void *field)
{
    static const char units[] = "KkMmGgTt";
    char *end = NULL;
    double bytes = strtod(text, &end);
    const char *unit = *end ? strchr(units, *end) : NULL;

    (void)self;
    if (unit) {
        bytes *= (double)(INT64_C(1) << 10 * ((unit - units) / 2 + 1));
        end += strcasecmp(end + 1, "iB") == 0 ? 2 : 1;
    }
    if (!(bytes >= 1 && bytes < 0x1p63) || (*end && strcasecmp(end, "B") != 0))
        return false;
    *(int64_t *)field = (int64_t)bytes;
    return true;
}

static bool read_lengths(const char *text, int64_t *along, int most, int *count)
{
    for (*count = 0; *count < most; text++) {
        text = read_positive(text, &along[(*count)++]);
        if (!text || !*text || !strchr("xX,", *text))
            return text && !*text;
    }
    return false;
}

bool set_shape(const flag *self, const char *text, void *field)
{
    stria_read_options *reading = field;

    (void)self;
    return read_lengths(text, reading->raw_shape, STRIA_MOST_AXES, &reading->raw_axes);
}

bool set_lengths(const flag *self, const char *text, void *field)
{
    lengths *found = field;

    (void)self;
    return read_lengths(text, found->along, COUNT_OF(found->along), &found->count);
}
