#include "io/delimited/scan.h"

#include <limits.h>

/* Once that many bytes have brought no new character, rows without one are only counted. */
enum { SAMPLE_BYTES = 16 << 10 };

static void add_readings(const table *self, scan *found)
{
    static const char marks[] = {[STRIA_THOUSANDS_COMMA] = ',',
                                 [STRIA_THOUSANDS_POINT] = '.',
                                 [STRIA_THOUSANDS_SPACE] = ' '};
    const stria_read_options *wish = &self->reader->options;
    const profile *model = &self->model;

    /* A comma or a blank may be part of a number. A tab then stands for no delimiter at all. */
    const char own[] = {(char)(model->is_split || model->leading ? model->delimiter : ','), ' ',
                        '\t'};
    const int delimiters = is_among(own[0], ";|") ? 1 : 3;
    const int plain_ones =
        own[0] == '\t' && model->width == model->margin + 1 ? 2 : 1; /* indents */

    for (int i = 0; i < NUMBER_FORMATS * delimiters; i++) {
        const number_format format = number_formats[i / delimiters];
        const char delimiter = own[i % delimiters];
        const int64_t labels = model->leading - (delimiter == ' ' ? model->margin : 0);

        if (wish->decimal != (format.decimal == '.' ? STRIA_DECIMAL_COMMA : STRIA_DECIMAL_POINT) &&
            (wish->thousands == STRIA_THOUSANDS_AUTO ||
             format.thousands == marks[wish->thousands]) &&
            (i % delimiters == 0 || delimiter != own[0]))
            found->readings[found->count++] = (reading){
                {delimiter, format, labels, -1}, .is_plain = i < plain_ones, .is_paired = true};
    }
}

static void weigh_number(reading *self, slice field, int64_t column)
{
    double value[2];
    uint64_t bits[2];
    const number_class kind = parse_number(field, self->form.format, value);
    const bool is_signed = is_among(*field.first, "+-");
    const slice digits = {field.first + is_signed, field.end};
    const char *mark = after_digits(digits);
    const bool has_decimals = kind != NOT_A_NUMBER && contains(field, self->form.format.decimal);

    memcpy(bits, value, sizeof bits);
    self->digest = ((self->digest ^ bits[0]) * 0x9e3779b97f4a7c15 >> 1) + bits[1] + 1;
    self->faults += kind == NOT_A_NUMBER ? length_of(field) : 0;
    self->has_decimals |= has_decimals;
    self->is_complex |= kind == COMPLEX_NUMBER;
    self->is_padded |= is_word(field, "-0") || (mark - digits.first > 1 && *digits.first == '0');
    self->is_elaborate |=
        has_decimals &&
        (*mark != self->form.format.decimal || contains(field, 'E') ||
         after_digits((slice){mark + 1, field.end}) - mark > mark - digits.first + 5);
    self->has_zeros |= has_decimals && field.end[-1] == '0';
    self->has_bare_digits |= mark == field.end && length_of(digits) > 1;
    self->is_paired &= (kind == COMPLEX_NUMBER && is_signed && value[0] == 0) == (column % 2 == 1);
}

/* Its faults are the bytes of the row that it cannot read. */
static void try_row(reading *self, slice line)
{
    fields rest = fields_of(line, self->form.delimiter);
    int64_t width = 0;
    slice field;

    self->faults = 0;
    for (int64_t column = -self->form.labels; next_field(&rest, &field); column += rest.copies) {
        if (column < 0 || is_empty_slice(field))
            continue;
        weigh_number(self, field, column);
        self->is_ragged |= column > width;
        width = column + rest.copies;
    }
    self->faults = width > 0 ? self->faults : length_of(line);
    self->form.cols = self->form.cols < 0 ? greatest(width, 1) : self->form.cols;
    self->is_ragged |= width != self->form.cols;
}

void keep_fewest_faults(scan *found)
{
    int64_t fewest = INT64_MAX;
    int kept = 0;

    for (int i = 0; i < found->count; i++)
        fewest = least(fewest, found->readings[i].faults);
    for (int i = 0; i < found->count; i++)
        if (found->readings[i].faults == fewest)
            found->readings[kept++] = found->readings[i];
    found->count = kept;
}

static void try_readings(const table *self, scan *found, slice line)
{
    for (int i = 0; i < found->count; i++)
        try_row(&found->readings[i], line);
    keep_fewest_faults(found);
    found->has_fault |= found->readings[0].faults > 0;
    for (int i = 1; i < found->count && !found->line; i++) {
        if (found->readings[i].digest != found->readings[0].digest) {
            found->line = self->text.number;
            found->shown = excerpt_of(line);
        }
    }
}

/* Whether the text has a character that is not `known`. It then is, but one that can make a number
 * complex stays new until one has. Nearly every byte of a file passes here. */
static bool learn_characters(char known[UCHAR_MAX + 1], slice text, bool is_complex)
{
    bool has_news = false;

    for (const char *at = text.first; at < text.end && (at += strspn(at, known)) < text.end; at++) {
        has_news = true;
        if (is_complex || !is_among(*at, "ijIJ("))
            known[strlen(known)] = *at;
    }
    return has_news;
}

/* Counts the row, and looks at its labels and its first number. Returns its numbers. */
static slice count_row(scan *found, slice line)
{
    fields rest = fields_of(line, found->readings[0].form.delimiter);
    slice field;

    found->ends_in_sum = false;
    for (int64_t k = 0; k < found->readings[0].form.labels && next_field(&rest, &field); k++)
        found->ends_in_sum |= is_word(field, "total") || is_word(field, "sum");

    const slice numbers = rest.rest;
    if (found->is_rising && next_field(&rest, &field)) {
        found->is_rising = count_in(field) > found->last_index;
        found->last_index = count_in(field);
    }
    found->first_index = found->rows++ == 0 ? found->last_index : found->first_index;
    return numbers;
}

/* Of readings that give the same values, the plainest stands for all. */
static void drop_duplicates(scan *found)
{
    int kept = 0;

    for (int i = 0; i < found->count; i++) {
        int twin = 0;

        while (twin < kept && found->readings[twin].digest != found->readings[i].digest)
            twin++;
        if (twin == kept)
            found->readings[kept++] = found->readings[i];
    }
    found->count = found->has_fault ? 1 : kept;
}

bool scan_table(table *self, scan *found)
{
    char known[UCHAR_MAX + 1] = "0123456789+-";
    int64_t budget = SAMPLE_BYTES;
    slice line;

    *found = (scan){.last_index = -1, .is_rising = true};
    add_readings(self, found);
    if (found->count == 0)
        return fail(&self->reader->call, STRIA_BAD_ARGUMENT,
                    "the decimal mark and the thousands separator must differ");
    if (!rewind_table(self))
        return false;
    for (; next_row(self, &line); found->last_line = self->text.number) {
        if (learn_characters(known, count_row(found, line), found->readings[0].is_complex))
            budget = SAMPLE_BYTES;
        if (budget > 0)
            try_readings(self, found, line);
        budget -= length_of(line);
    }
    drop_duplicates(found);
    return self->reader->call.status == STRIA_OK;
}
