/* One pass over the rows, which counts them and strikes out the readings that cannot read them. */
#include "io/delimited/table.h"

#include <limits.h>

/* Once that many bytes have brought no new character, rows without one are only counted. */
enum { SAMPLE_BYTES = 16 << 10 };

static bool is_allowed(const stria_read_options *wish, number_format format)
{
    static const char marks[] = {[STRIA_THOUSANDS_COMMA] = ',',
                                 [STRIA_THOUSANDS_POINT] = '.',
                                 [STRIA_THOUSANDS_SPACE] = ' '};

    return wish->decimal != (format.decimal == '.' ? STRIA_DECIMAL_COMMA : STRIA_DECIMAL_POINT) &&
           (wish->thousands == STRIA_THOUSANDS_AUTO || format.thousands == marks[wish->thousands]);
}

/* The model's delimiter, and its rivals. A comma or a blank may be part of a number, and a tab then
 * stands for no delimiter at all. A bar may be part of a label. */
static const char *delimiters_for(profile model)
{
    if (model.delimiter == ',' && model.names > 0 && !model.spaced)
        return ",";
    if (model.delimiter == ',' || (!model.is_split && !model.leading))
        return ", \t";
    if (is_blank(model.delimiter))
        return model.delimiter == ' ' ? " \t" : "\t ";
    if (model.delimiter == '|')
        return model.starts_with_text ? "|," : "|";
    return ";";
}

static bool list_readings(table *self)
{
    const profile model = self->model;
    const char *cuts = delimiters_for(model);
    const bool is_indented = *cuts == '\t' && model.width == model.margin + 1;

    for (int i = 0; i < NUMBER_FORMATS; i++)
        for (int k = 0; cuts[k] && is_allowed(&self->reader->options, number_formats[i]); k++)
            self->readings[self->count++] = (reading){
                cuts[k], number_formats[i], model.leading - (cuts[k] == ' ' ? model.margin : 0),
                .is_plain = i == 0 && k <= is_indented};
    return self->count > 0 || fail(&self->reader->call, STRIA_BAD_ARGUMENT,
                                   "the decimal mark and the thousands separator must differ");
}

static void try_number(reading *self, slice field, int64_t column)
{
    double value[2];
    uint64_t bits[2];
    const number_class kind = parse_number(field, self->format, value);
    const bool is_signed = is_among(*field.first, "+-");
    const slice digits = {field.first + is_signed, field.end};
    const char *mark = after_digits(digits);
    const bool has_decimals = kind != NOT_A_NUMBER && contains(field, self->format.decimal);

    memcpy(bits, value, sizeof bits);
    self->digest = ((self->digest ^ bits[0]) * 0x9e3779b97f4a7c15 >> 1) + bits[1] + 1;
    self->faults += kind == NOT_A_NUMBER ? length_of(field) : 0;
    self->has_decimals |= has_decimals;
    self->is_complex |= kind == COMPLEX_NUMBER;
    self->is_padded |= is_word(field, "-0") || (mark - digits.first > 1 && *digits.first == '0');
    self->is_elaborate |= has_decimals && (*mark != self->format.decimal || contains(field, 'E') ||
                                           after_digits((slice){mark + 1, field.end}) - mark >
                                               mark - digits.first + 5);
    self->has_zeros |= has_decimals && field.end[-1] == '0';
    self->has_bare_digits |= mark == field.end && length_of(digits) > 1;
    self->is_unpaired |= (kind == COMPLEX_NUMBER && is_signed && value[0] == 0) != column % 2;
}

/* Its faults are the bytes of the row that it cannot read. */
static void try_row(reading *self, slice line)
{
    fields rest = fields_of(line, self->delimiter);
    int64_t width = 0;
    slice field;

    self->faults = 0;
    for (int64_t column = -self->labels; next_field(&rest, &field); column += rest.copies) {
        if (column == -1)
            skip_words(&rest);
        if (column < 0 || is_empty_slice(field))
            continue;
        try_number(self, field, column);
        self->is_ragged |= column > width;
        width = column + rest.copies;
    }
    self->faults = width > 0 ? self->faults : length_of(line);
    self->cols = self->cols > 0 ? self->cols : greatest(width, 1);
    self->is_ragged |= width != self->cols;
}

void keep_fewest_faults(table *self)
{
    int kept = 0;

    for (int i = 0; i < self->count; i++) {
        if (self->readings[i].faults < self->readings[0].faults)
            kept = 0;
        if (self->readings[i].faults <= self->readings[0].faults)
            self->readings[kept++] = self->readings[i];
    }
    self->count = kept;
}

static void try_readings(table *self, slice line)
{
    for (int i = 0; i < self->count; i++)
        try_row(&self->readings[i], line);
    keep_fewest_faults(self);
    self->has_fault |= self->readings[0].faults > 0;
    for (int i = 1; i < self->count && !self->fork; i++) {
        if (self->readings[i].digest != self->readings[0].digest) {
            self->fork = self->text.number;
            self->fork_text = excerpt_of(line);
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
static slice count_row(table *self, slice line)
{
    fields rest = fields_of(line, self->readings[0].delimiter);
    slice field;

    self->rows++;
    self->last_line = self->text.number;
    self->ends_in_sum = false;
    for (int64_t k = 0; k < self->readings[0].labels && next_field(&rest, &field); k++)
        self->ends_in_sum |= is_word(field, "total") || is_word(field, "sum");

    const slice numbers = rest.rest;
    if (self->first_column.step < INT64_MAX && !self->first_column.falls &&
        next_field(&rest, &field))
        extend_series(&self->first_column, field);
    return numbers;
}

bool scan_rows(table *self)
{
    char known[UCHAR_MAX + 1] = "0123456789+-";
    slice line;

    if (!list_readings(self) || !rewind_rows(self))
        return false;
    for (int64_t budget = SAMPLE_BYTES; next_row(self, &line); budget -= length_of(line)) {
        if (learn_characters(known, count_row(self, line), self->readings[0].is_complex))
            budget = SAMPLE_BYTES;
        if (budget > 0)
            try_readings(self, line);
    }
    self->count = self->has_fault ? 1 : self->count;
    return self->reader->call.status == STRIA_OK;
}
