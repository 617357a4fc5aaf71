/* Lines such as "1,5" are two columns of whole numbers, or one column with decimal commas. */
#include "io/text/sighting.h"

typedef struct pairs {
    sighting first;
    int64_t rows, with_comma;
    bool is_fraction; /* -0,5 or 1,05: nobody writes whole numbers so */
    bool is_lopsided; /* 1,2345678 */
} pairs;

static slice take_digits(slice *text)
{
    const char *first = text->first;

    while (!is_empty(*text) && is_digit(*text->first))
        text->first++;
    return (slice){first, text->first};
}

static bool survey_pair(const table *self, pairs *found, slice line)
{
    slice rest = line;
    double value[2];

    if (*line.first == '(' || read_numeral(line, (spelling){',', 0}, value) != REAL_NUMBER)
        return false;
    while (!is_empty(rest) && !is_digit(*rest.first) && *rest.first != ',')
        rest.first++;
    found->rows++;

    const slice whole = take_digits(&rest);
    if (is_empty(rest) || *rest.first++ != ',')
        return true;

    const slice fraction = take_digits(&rest);
    record_sighting(&found->first, self, 1, line);
    found->with_comma++;
    found->is_fraction |=
        starts_with(line, "-0,") || (length_of(fraction) > 1 && *fraction.first == '0');
    found->is_lopsided |= length_of(fraction) > length_of(whole) + 4;
    return !is_empty(whole) && !is_empty(fraction);
}

bool settle_pairs(table *self)
{
    const stria_decimal wish = self->reader->options.decimal;
    const bool is_split = self->delimiter == ',';
    pairs found = {0};
    slice line;

    if (self->labels > 0 || self->cols != 1 + is_split || (!is_split && self->delimiter != ' ') ||
        (is_split && self->header_cells == 2) || wish == STRIA_DECIMAL_POINT)
        return true;
    if (!rewind_table(self))
        return false;
    while (next_row(self, &line))
        if (!survey_pair(self, &found, trimmed(line)))
            return true;
    if (found.is_fraction || wish != STRIA_DECIMAL_AUTO || found.with_comma == 0) {
        self->delimiter = ' ';
        self->cols = 1;
    } else if (found.with_comma < found.rows || found.is_lopsided) {
        return malformed(&self->reader->work,
                         AT_SIGHTING " is ambiguous: give --decimal comma if it is one number, or "
                                     "--decimal point if it is two%s",
                         SIGHTING(found.first),
                         found.with_comma < found.rows ? ", which some rows lack" : "");
    } else if (found.rows != 2) {
        add_note(self->reader, "read \"%s\" as two numbers: give --decimal comma if it is one",
                 found.first.cell.text);
    }
    return self->reader->work.status == STRIA_OK;
}
