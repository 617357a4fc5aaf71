/* The readings of a table, and one pass over it that strikes out those that cannot read a row. */
#include "io/delimited/table.h"

#include <limits.h>

/* Once that many bytes have brought no new character, rows without one are only counted. */
enum { TRIAL_BYTES = 16 << 10 };

static bool is_allowed(const stria_read_options *wish, number_format format)
{
    static const char marks[] = {[STRIA_THOUSANDS_COMMA] = ',',
                                 [STRIA_THOUSANDS_POINT] = '.',
                                 [STRIA_THOUSANDS_SPACE] = ' '};

    return wish->decimal != (format.decimal == '.' ? STRIA_DECIMAL_COMMA : STRIA_DECIMAL_POINT) &&
           (wish->thousands == STRIA_THOUSANDS_AUTO || format.thousands == marks[wish->thousands]);
}

/* The one with the most support, unless a stronger delimiter also splits its surest line. */
static layout *likeliest_layout(table *self)
{
    layout *const comma = &self->layouts[1];
    layout *const tab = &self->layouts[LAYOUTS - 1];
    layout *best = comma;

    for (layout *cut = self->layouts; cut <= tab; cut++) {
        cut->delimiter = DELIMITERS[cut - self->layouts];
        find_layout(self, cut);
    }
    for (int k = LAYOUTS - 1; k >= 0; k--)
        best = self->layouts[k].support > best->support ? &self->layouts[k] : best;

    const int64_t surest = best->model - best->sample;
    for (layout *cut = comma; cut <= tab; cut++)
        if (cut->sample[surest].width > cut->sample[surest].margin + 1 && cut->model->numbers > 0 &&
            cut->model->is_row >= best->model->is_row)
            best = cut;
    return best;
}

/* A rival makes a row of the surest line too, and skips no more lines. */
static bool is_rival(const layout *cut, const layout *best)
{
    return cut->sample[best->model - best->sample].is_row && cut->first->line &&
           cut->first - cut->sample <= best->first - best->sample &&
           !(best->has_labels && is_among(best->delimiter, ";\t"));
}

/* A delimiter that does not occur stands for a single column. */
bool list_readings(table *self)
{
    file_call *call = &self->reader->call;

    take_sample(self);

    const layout *best = self->cut = likeliest_layout(self);
    if (!best->sample[1].line)
        return malformed(call, "the file holds no numbers");
    if (!best->first->line)
        return malformed_at(call, best->sample[1].line,
                            "\"%s\" is not a row of numbers, nor are the next lines",
                            best->sample[1].shown.text);
    for (int i = 0; i < NUMBER_FORMATS * LAYOUTS; i++) {
        const reading each = {.cut = &self->layouts[(best - self->layouts + i) % LAYOUTS],
                              number_formats[i / LAYOUTS]};

        if (is_allowed(self->options, each.format) &&
            (each.cut == best || is_rival(each.cut, best)))
            self->readings[self->count++] = each;
    }
    return self->count > 0 || fail(call, STRIA_BAD_ARGUMENT,
                                   "the decimal mark and the thousands separator must differ");
}

static void try_number(reading *self, slice field, int64_t column)
{
    double value[2];
    uint64_t bits[2];
    const number_class kind = parse_number(field, self->format, value);
    const bool is_signed = is_among(*field.first, "+-");
    const char *mark = after_digits((slice){field.first + is_signed, field.end});
    const int64_t digits = mark - field.first - is_signed;
    const bool has_decimals = kind != NOT_A_NUMBER && contains(field, self->format.decimal);

    memcpy(bits, value, sizeof bits);
    self->digest = ((self->digest ^ bits[0]) * 0x9e3779b97f4a7c15 >> 1) + bits[1] + 1;
    self->faults += kind == NOT_A_NUMBER ? length_of(field) : 0;
    self->has_decimals |= has_decimals;
    self->is_complex |= kind == COMPLEX_NUMBER;
    self->is_padded |= is_word(field, "-0") || (digits > 1 && field.first[is_signed] == '0');
    self->is_elaborate |=
        has_decimals &&
        (*mark != self->format.decimal ||
         (*mark == ',' && (contains(field, 'E') ||
                           after_digits((slice){mark + 1, field.end}) - mark > digits + 5)));
    self->has_zeros |= has_decimals && field.end[-1] == '0';
    self->has_bare_digits |= mark == field.end && digits > 1;
    self->is_unpaired |= (kind == COMPLEX_NUMBER && is_signed && value[0] == 0) != column % 2;
}

static void try_row(reading *self, slice line)
{
    fields rest = {.rest = line, .delimiter = self->cut->delimiter};
    int64_t width = 0;
    slice field;

    for (int64_t column = -self->cut->labels; next_field(&rest, &field); column += rest.copies) {
        if (column < 0 && column == -self->cut->labels)
            skip_words(&rest);
        if (column < 0 || is_empty_slice(field))
            continue;
        try_number(self, field, column);
        self->is_ragged |= column > width;
        width = column + rest.copies;
    }
    self->faults += width == 0 && self->cut->labels > 0 ? length_of(line) : 0;
    self->is_ragged |= width != self->cut->cols;
}

/* If none can read the row, the one with the fewest faults stays to report it. */
static void strike_out(table *self, slice line)
{
    reading *all = self->readings;
    int kept = 0;

    for (int i = 0; i < self->count; i++) {
        all[i].faults = 0;
        try_row(&all[i], line);
        kept = all[i].faults < all->faults ? 0 : kept;
        if (kept == 0 || all[i].faults == 0)
            all[kept++] = all[i];
    }
    self->count = kept;
    for (int i = 1; i < kept && !self->fork.line; i++)
        if (all[i].digest != all->digest)
            self->fork = (profile){.line = self->plain.text.number, excerpt_of(line)};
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

/* The last is that of a spreadsheet's pivot table. */
static bool names_a_sum(slice label)
{
    return is_word(label, "sum") || is_word(label, "total") || is_word(label, "grand total");
}

bool try_readings(table *self)
{
    char known[UCHAR_MAX + 1] = "0123456789+-";
    slice line;
    slice label;

    self->rows = self->marked_rows = self->gap = 0;
    if (!rewind_to(self, self->cut->first[-1].line + 1))
        return false;
    for (int64_t budget = TRIAL_BYTES; next_row(self, &line); budget -= length_of(line)) {
        fields rest = {.rest = line, .delimiter = self->cut->delimiter};

        self->last_line = self->plain.text.number;
        self->first_line = self->rows++ ? self->first_line : self->last_line;
        self->ends_in_sum = false;
        for (int64_t k = 0; k < self->cut->labels && next_field(&rest, &label); k++)
            self->ends_in_sum |= names_a_sum(label);
        if (learn_characters(known, rest.rest, self->readings->is_complex))
            budget = TRIAL_BYTES;
        if (budget > 0)
            strike_out(self, line);
    }
    return self->reader->call.status == STRIA_OK;
}
