/* What the commas, points and spaces of delimited text mean. Every reading is tried on the rows,
 * and those that cannot read them drop out. Of the rest, the one with the most evidence is taken,
 * and C's own spelling starts with a point. On a tie the options must decide. */
#include "io/delimited/table.h"

/* Once that many bytes have brought no new character, rows without one are only counted. */
enum { SAMPLE_BYTES = 16 << 10, MOST_KNOWN = 16, MOST_READINGS = 3 * NUMBER_FORMATS };

typedef struct reading {
    dialect form;
    uint64_t digest; /* of its values */
    int64_t bytes;   /* that it takes for numbers */
    int64_t faults;  /* bytes of the last row that it cannot read */
    bool has_decimals, is_complex;
    bool is_ragged;    /* a field is missing, empty or one too many */
    bool is_padded;    /* nobody writes the number 05 or -0 */
    bool is_elaborate; /* nobody writes 1,234.5 or 1,2345678 or 1,5E-03 for two numbers */
    bool has_zeros, has_bare_digits; /* no format writes both 1.200 and 30 as decimals */
    bool is_paired;                  /* each second number is imaginary and has a sign: 1.0 +2.0i */
} reading;

typedef struct scan {
    reading readings[MOST_READINGS];
    int count;
    bool has_fault; /* no reading can read some row, which reading the file will report */
    int64_t line;   /* where the readings first differ, or 0 */
    excerpt shown;  /* that line */
    char known[MOST_KNOWN + 1];
    int64_t budget;
    int64_t rows, last_line;
    int64_t offset; /* if the first field is the row's number plus this, 0 or 1; else -1 */
    int64_t index;  /* the first field of the last row */
    bool is_rising; /* the first fields are whole numbers that grow */
    bool ends_in_sum;
} scan;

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

    for (int i = 0; i < NUMBER_FORMATS * delimiters; i++) {
        const number_format format = number_formats[i / delimiters];
        const char delimiter = own[i % delimiters];
        const int64_t labels = model->leading - (delimiter == ' ' ? model->margin : 0);

        if (wish->decimal != (format.decimal == '.' ? STRIA_DECIMAL_COMMA : STRIA_DECIMAL_POINT) &&
            (wish->thousands == STRIA_THOUSANDS_AUTO ||
             format.thousands == marks[wish->thousands]) &&
            (i % delimiters == 0 || delimiter != own[0]))
            found->readings[found->count++] =
                (reading){{delimiter, format, labels, -1}, .is_paired = true};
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
    self->bytes += length_of(field);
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

/* Keeps the readings that come nearest to reading the row. */
static void try_readings(const table *self, scan *found, slice line)
{
    int64_t fewest = INT64_MAX;
    int kept = 0;

    for (reading *each = found->readings; each < found->readings + found->count; each++) {
        try_row(each, line);
        fewest = least(fewest, each->faults);
    }
    for (int i = 0; i < found->count; i++) {
        if (found->readings[i].faults > fewest)
            continue;
        found->readings[kept++] = found->readings[i];
        if (!found->line && found->readings[i].digest != found->readings[0].digest) {
            found->line = self->text.number;
            found->shown = excerpt_of(line);
        }
    }
    found->count = kept;
    found->has_fault |= fewest > 0;
}

typedef unsigned char sixteen_bytes __attribute__((vector_size(16)));

/* Whether a text has only digits, signs, exponents and what is known. Nearly every byte of a file
 * passes here. */
static bool is_familiar(slice text, const char *known)
{
    sixteen_bytes c = {0};
    sixteen_bytes others[MOST_KNOWN];
    sixteen_bytes strange = {0};
    uint64_t halves[2];
    int count = 0;

    for (; known[count]; count++)
        others[count] = c + (unsigned char)known[count];
    for (; text.first < text.end; text.first += least(length_of(text), sizeof c)) {
        if (length_of(text) >= (int64_t)sizeof c) {
            memcpy(&c, text.first, sizeof c);
        } else {
            memset(&c, '+', sizeof c);
            memcpy(&c, text.first, (size_t)length_of(text));
        }

        sixteen_bytes usual =
            (sixteen_bytes)((c - '0' < 10) | ((c | ' ') == 'e') | (c == '+') | (c == '-'));
        for (int i = 0; i < count; i++)
            usual |= (sixteen_bytes)(c == others[i]);
        strange |= ~usual;
    }
    memcpy(halves, &strange, sizeof halves);
    return !(halves[0] | halves[1]);
}

/* A character that can make a number complex stays new until one has. */
static void learn_characters(scan *found, slice text)
{
    const char *unlearned = found->readings[0].is_complex ? "eE+-" : "eE+-ijIJ(";

    for (const char *at = text.first; at < text.end && !found->known[MOST_KNOWN - 1]; at++) {
        if (*at && !is_digit(*at) && !strchr(unlearned, *at) && !strchr(found->known, *at)) {
            found->known[strlen(found->known)] = *at;
            found->budget = SAMPLE_BYTES;
        }
    }
}

static void scan_row(const table *self, scan *found, slice line)
{
    fields rest = fields_of(line, found->readings[0].form.delimiter);
    slice field;

    found->ends_in_sum = false;
    for (int64_t k = 0; k < found->readings[0].form.labels && next_field(&rest, &field); k++)
        found->ends_in_sum |= is_word(field, "total") || is_word(field, "sum");

    const slice numbers = rest.rest;
    if (found->budget > 0 || !is_familiar(numbers, found->known)) {
        found->budget -= length_of(line);
        try_readings(self, found, line);
        learn_characters(found, numbers);
    }
    if (found->is_rising && next_field(&rest, &field)) {
        const int64_t index = count_in(field);
        const int64_t offset = index - found->rows;

        found->is_rising = index > found->index;
        found->index = index;
        found->offset = offset <= 1 && (found->rows == 0 || offset == found->offset) ? offset : -1;
    }
    found->rows++;
    found->last_line = self->text.number;
}

/* A header with a name for each column counts 2, or 1 if it could as well be the words of a title.
 */
static int header_evidence(const table *self, dialect form)
{
    const slice header = slice_of(self->header);
    const int64_t width = form.labels + form.cols;
    const profile names = profile_of(header, (char)(width > 1 ? form.delimiter : '\t'));
    const bool has_words = contains(header, ' ') && (width == 1 || form.delimiter == ' ');

    if (names.width != width || (width == 1 && !names.ends_quoted && contains(header, ',')))
        return 0;
    return (has_words && !names.ends_quoted) || form.format.thousands == ' ' ? 1 : 2;
}

static bool is_plain(number_format format)
{
    return format.decimal == '.' && !format.thousands;
}

static stria_decimal expected_mark(const stria_read_options *options)
{
    if (options->decimal == STRIA_DECIMAL_PREFER_COMMA)
        return STRIA_DECIMAL_COMMA;
    return options->partner && options->decimal == STRIA_DECIMAL_AUTO
               ? options->partner->array.decimal
               : STRIA_DECIMAL_AUTO;
}

/* Semicolons go with decimal commas. */
static bool expects_comma(const table *self, dialect form)
{
    return expected_mark(&self->reader->options) == STRIA_DECIMAL_COMMA || form.delimiter == ';';
}

/* Whether another reading fits too well to be chance. Zeros only raise a doubt: they never settle
 * one that is there already. */
static bool has_strong_rival(const table *self, const scan *found, const reading *plain)
{
    const bool has_labels = self->model.leading > self->model.margin;
    const bool has_odd_zeros =
        plain->has_zeros && plain->has_bare_digits && !expects_comma(self, plain->form);

    for (const reading *other = found->readings; other < found->readings + found->count; other++) {
        const bool cuts_elsewhere =
            other->bytes != plain->bytes && (has_labels || other->form.cols > 1);
        const bool explains_zeros = has_odd_zeros && other->form.format.thousands == '.' &&
                                    other->form.cols == plain->form.cols;

        if (!is_plain(other->form.format) &&
            (other->is_elaborate || cuts_elsewhere || explains_zeros))
            return true;
    }
    return false;
}

static int evidence_for(const table *self, const scan *found, const reading *each)
{
    const stria_decimal expected = expected_mark(&self->reader->options);
    const dialect form = each->form;
    const bool favours_comma = expects_comma(self, form);
    const bool cuts_at_mark = form.delimiter == form.format.decimal ||
                              form.delimiter == form.format.thousands ||
                              (form.delimiter == ',' && favours_comma);
    int points = header_evidence(self, form);

    points +=
        each == found->readings && is_plain(form.format) && !has_strong_rival(self, found, each);
    points += favours_comma && (form.format.decimal == ',' || form.format.thousands == ' ');
    points -= expected == STRIA_DECIMAL_POINT && form.format.decimal == ',';
    points -= cuts_at_mark && form.cols > 1;
    points -= each->is_ragged;
    return points - 3 * each->is_padded;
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

static const char *name_of(char mark)
{
    static const char marks[] = ".,;\t| ";
    static const char *const names[] = {"point", "comma", "semicolon", "tab",
                                        "bar",   "space", "none"};

    return names[strchr(marks, mark) - marks];
}

/* NULL, after a failure, if a reading that an option can tell from it has as much evidence. */
static const reading *best_reading(const table *self, const scan *found)
{
    const reading *best = found->readings;
    const reading *tied = NULL;

    for (const reading *each = best + 1; each < found->readings + found->count; each++) {
        const int lead = evidence_for(self, found, each) - evidence_for(self, found, best);

        if (lead > 0) {
            best = each;
            tied = NULL;
        } else if (lead == 0 && !tied &&
                   memcmp(&each->form.format, &best->form.format, sizeof(number_format)) != 0) {
            tied = each;
        }
    }
    if (!tied)
        return best;
    (void)malformed_at(
        &self->reader->call, found->line,
        "\"%s\" is ambiguous: give --decimal %s --thousands %s (%" PRId64
        " column%s), or --decimal %s --thousands %s (%" PRId64 " column%s)",
        found->shown.text, name_of(best->form.format.decimal), name_of(best->form.format.thousands),
        best->form.cols, plural(best->form.cols), name_of(tied->form.format.decimal),
        name_of(tied->form.format.thousands), tied->form.cols, plural(tied->form.cols));
    return NULL;
}

/* pandas names columns 0, 1, ..., which is also an ordinary row. The shape must tell them apart. */
static bool has_surplus_row(const table *self, int64_t rows, int64_t cols)
{
    const stria_reader *partner = self->reader->options.partner;

    if (partner)
        return rows == stria_array_rows(&partner->array) + 1;
    return self->are_fractions && cols > 1 && rows > cols;
}

/* Rows and columns that the reading takes for data, and that are often something else. */
static bool check_is_data(const table *self, const scan *found, const reading *best)
{
    file_call *call = &self->reader->call;
    const bool is_undecided = self->reader->options.labels == STRIA_CHOICE_AUTO;
    const bool is_index = self->lacks_name
                              ? found->rows > 1 && (found->offset >= 0 || best->has_decimals)
                              : found->offset == 0 && found->rows > 2 && best->has_decimals;

    if (self->may_be_named && has_surplus_row(self, found->rows, best->form.cols))
        return malformed_at(call, self->first_line, "%s",
                            "it may name the columns, as pandas does: give --header yes if it "
                            "does, or --header no if it is a row");
    if (is_undecided && found->is_rising && is_index && best->form.cols > 1 &&
        best->form.cols == self->model.width)
        return malformed_at(
            call, self->first_line, "%s",
            "the first column may number the rows, and has no name: give --labels yes if "
            "it labels them, or --labels no if it is data");
    if (is_undecided && found->ends_in_sum && found->rows > 1)
        return malformed_at(call, found->last_line, "%s",
                            "its label says that it is a sum: remove it, or give --labels yes to "
                            "read it as a row");
    if (best->is_paired && best->is_complex && best->form.delimiter == ' ' &&
        best->form.cols % 2 == 0)
        return malformed_at(
            call, self->first_line, "%s",
            "an imaginary part may belong to the number before it: remove the space "
            "between them, or separate the columns by commas");
    return true;
}

static void add_notes(const table *self, const scan *found, const reading *best)
{
    stria_reader *reader = self->reader;
    const int64_t margin = best->form.delimiter == ' ' ? 0 : self->model.margin;
    const int64_t labels = best->form.labels - margin;

    if (margin > 0)
        add_note(reader, "skipped %" PRId64 " empty column%s on the left", margin, plural(margin));
    if (labels > 0)
        add_note(reader, "skipped %" PRId64 " column%s of row labels", labels, plural(labels));
    if (self->commented)
        add_note(reader, "read line %" PRId64 " as a row, not a comment", self->commented);
    if (self->gap && self->gap < found->last_line)
        add_note(reader, "skipped empty rows among the numbers, from line %" PRId64, self->gap);
    if (best->form.format.decimal == ',' && best->has_decimals)
        add_note(reader, "read commas as decimal marks");
    if (found->count > 1 && best->form.delimiter == ',' && best->form.cols == 2 &&
        !best->has_decimals && found->rows != 2 && !self->header[0])
        add_note(reader, "read \"%s\" as two numbers: give --decimal comma if it is one",
                 found->shown.text);
    if (best->form.format.thousands)
        add_note(reader, "read %ss as thousands separators", name_of(best->form.format.thousands));
}

static bool describe_table(table *self, const scan *found, const reading *best)
{
    stria_array *array = &self->reader->array;
    const dialect form = best->form;
    const int64_t shape[] = {found->rows, form.cols};

    self->chosen = form;
    array->type = best->is_complex ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
    array->order = STRIA_ORDER_ROWS;
    array->access = STRIA_ACCESS_SEQUENTIAL;
    if (best->has_decimals || form.format.thousands == '.')
        array->decimal = form.format.decimal == '.' ? STRIA_DECIMAL_POINT : STRIA_DECIMAL_COMMA;
    else if (form.cols > 1 && is_among(form.delimiter, ",;"))
        array->decimal = form.delimiter == ',' ? STRIA_DECIMAL_POINT : STRIA_DECIMAL_COMMA;
    for (const reading *other = best + 1; other < found->readings + found->count; other++)
        if (other->form.format.thousands == '.' && other->form.cols == form.cols)
            self->reader->grouped_line = found->line;
    if (form.cols > 1)
        append_text(array->stored, sizeof array->stored, "separated by %ss",
                    name_of(form.delimiter));
    else
        append_text(array->stored, sizeof array->stored, "a number a line");
    return set_shape(self->reader, 2, shape);
}

/* The partner was opened first, without this file's evidence. */
static bool check_partner(stria_reader *reader)
{
    const stria_reader *partner = reader->options.partner;

    return !partner || !partner->grouped_line || reader->array.decimal != STRIA_DECIMAL_COMMA ||
           malformed(&reader->call,
                     "it is written for decimal commas, so line %" PRId64
                     " of %s is ambiguous: give "
                     "--decimal comma if its points separate thousands, or else --thousands none",
                     partner->grouped_line, partner->file.name);
}

/* A right-hand side may have any number of columns, so an index in it needs no header to mislead.
 */
bool choose_dialect(table *self)
{
    const bool is_bare_rhs =
        self->reader->options.partner && !self->header[0] && !self->model.leading;
    scan found = {
        .budget = SAMPLE_BYTES, .index = -1, .is_rising = self->lacks_name || is_bare_rhs};
    slice line;

    add_readings(self, &found);
    if (found.count == 0)
        return fail(&self->reader->call, STRIA_BAD_ARGUMENT,
                    "the decimal mark and the thousands separator must differ");
    if (!rewind_table(self))
        return false;
    while (next_row(self, &line))
        scan_row(self, &found, line);
    drop_duplicates(&found);

    const reading *best = self->reader->call.status == STRIA_OK ? best_reading(self, &found) : NULL;
    if (!best || !check_is_data(self, &found, best))
        return false;
    add_notes(self, &found, best);
    return describe_table(self, &found, best) && check_partner(self->reader);
}
