/* Reading the rows of delimited text. */
#include "io/delimited/table.h"

#define malformed_field(self, column, format, ...)                                                 \
    malformed(&(self)->reader->call, "line %" PRId64 ", column %" PRId64 format,                   \
              (self)->text.number, (column) + 1, __VA_ARGS__)

/* In a table with labels, a line that has the shape of a row is one, however its label starts. */
static bool is_labelled_row(const table *self, slice line)
{
    const profile *model = &self->model;
    const profile found = model->leading > 0 ? profile_of(line, model->delimiter) : (profile){0};

    if (model->leading == 0 || found.width != model->width)
        return false;
    if (found.is_clean)
        return found.leading == model->leading;

    /* The label is the bare mark, or a value is missing. Between spaces, those would be words. */
    return model->delimiter != ' ' && found.names <= model->leading &&
           found.numbers + found.faulty > 0;
}

/* Blank lines are common between rows. In a single column, or with delimiters, one may instead be
 * a row of missing values. */
static bool may_be_missing_row(const table *self, slice line)
{
    line = trimmed(line);
    return is_empty_slice(line) ? self->model.width == 1 : is_among(*line.first, ",;|\"");
}

bool next_content(table *self, slice *line)
{
    while (next_line(&self->text, line)) {
        if (has_content(*line))
            return true;
        if (is_labelled_row(self, *line)) {
            self->commented = self->commented ? self->commented : self->text.number;
            return true;
        }
        if (!check_octave_comment(self, *line))
            return false;
        if (self->model.width == 1 && is_word(trimmed(*line), "\"\"")) /* as pandas writes NaN */
            return malformed_field(self, (int64_t)0, " %s", "is empty: write 0 if that is meant");
        if (self->first_line && !self->gap && may_be_missing_row(self, *line))
            self->gap = self->text.number;
    }
    return false;
}

bool next_row(table *self, slice *line)
{
    return self->is_matlab ? next_bracketed_row(self, line) : next_content(self, line);
}

bool rewind_table(table *self)
{
    self->matlab = (brackets){0};
    self->gap = 0;
    reset_plain_rows(&self->plain);
    return lines_return_to(&self->text, self->first_line - 1);
}

/* A column is passed over only if no row has a number in it. */
static bool check_label(const table *self, int64_t column, slice field, bool is_quoted)
{
    const bool is_margin = column < self->model.margin && self->chosen.delimiter != ' ';

    if (is_margin ? is_empty_slice(field)
                  : self->has_index || is_quoted || kind_of_field(field) != FIELD_NUMBER)
        return true;
    return malformed(&self->reader->call,
                     "line %" PRId64 ", column %" PRId64 " %s, but line %" PRId64
                     " has \"%s\" there: give %s",
                     self->first_line, column + 1, is_margin ? "is empty" : "holds no number",
                     self->text.number, excerpt_of(field).text,
                     is_margin ? "--header yes if the first row is a header"
                               : "--labels yes if the column labels the rows");
}

static bool ragged(const table *self, int64_t column, const char *fault)
{
    const int64_t width = self->chosen.labels + self->chosen.cols;

    return malformed_field(self, column, " %s: line %" PRId64 " has %" PRId64 " column%s%s", fault,
                           self->first_line, width, plural(width),
                           self->row == 1 && !self->header[0] && column == width
                               ? " (give --header yes if it is a header)"
                               : "");
}

static const char *advice_for(const table *self, int64_t column, slice field)
{
    const field_kind kind = kind_of_field(field);

    if (kind == FIELD_NUMBER)
        return self->chosen.format.decimal == '.' ? " with a decimal point, as the others have"
                                                  : " with a decimal comma, as the others have";
    if (self->row > 0 || self->is_matlab)
        return "";
    if (column == 0 && self->chosen.cols > 1)
        return ": give --header yes if its row is a header, or --labels yes if it is a label";
    if (self->header[0])
        return kind == FIELD_NAME ? ", and labels must stand to the left of the numbers" : "";
    return ": give --header yes if its row is a header";
}

/* `last` holds the number before, which a repeat count gives again. */
static bool take_unusual_number(const table *self, fields *rest, int64_t column, double last[2])
{
    const bool may_be_complex = is_complex(self->reader->array.type);
    slice field;

    if (--rest->copies > 0)
        return true;
    if (!next_field(rest, &field))
        return ragged(self, column, "is missing");
    if (is_empty_slice(field))
        return malformed_field(self, column, " %s", "is empty: write 0 if that is meant");

    const number_class kind = parse_number(field, self->chosen.format, last);
    return kind == REAL_NUMBER || (kind == COMPLEX_NUMBER && may_be_complex) ||
           malformed_field(self, column, ": \"%s\" %s%s", excerpt_of(field).text,
                           number_fault(kind),
                           kind == NOT_A_NUMBER ? advice_for(self, column, field) : "");
}

/* A real number in C's spelling, directly before a delimiter. */
static inline bool take_usual_number(fields *rest, double *value)
{
    const char *first = rest->rest.first;
    const char *end = rest->rest.end;

    while (first < end && *first == ' ')
        first++;

    const char *stop = read_digits(first, end, value);
    if (!stop || (stop < end && *stop != rest->delimiter))
        return false;
    rest->last = (slice){first, stop};
    rest->is_done = stop == end;
    rest->rest.first = stop + !rest->is_done;
    return true;
}

static bool read_numbers(const table *self, fields *rest, const window *w)
{
    enum { BATCH = 512 };
    const int parts = 1 + is_complex(self->reader->array.type);
    const bool is_usual = parts == 1 && self->chosen.format.decimal == '.';
    double values[2 * BATCH];
    double last[2] = {0};

    for (int64_t j = 0; j < self->chosen.cols; j += BATCH) {
        const int64_t count = least(BATCH, self->chosen.cols - j);

        for (int64_t k = 0; k < count; k++) {
            if (is_usual && rest->copies <= 1 && take_usual_number(rest, &values[k]))
                continue;
            if (!take_unusual_number(self, rest, self->chosen.labels + j + k, last))
                return false;
            memcpy(&values[k * parts], last, (size_t)parts * sizeof *last);
        }
        if (!store_values(w, self->row, j, values, parts, count))
            return false;
    }
    return true;
}

static bool read_row(table *self, const window *w)
{
    slice line;
    slice field;
    double *values = NULL;

    if (self->plain.width > 0 && take_plain_rows(&self->plain, &self->text, 1, &values))
        return store_values(w, self->row, 0, values, 1, self->chosen.cols);
    if (!next_row(self, &line))
        return malformed(w->call, "the file changed while it was being read");

    fields rest = fields_of(line, self->chosen.delimiter);
    for (int64_t column = 0; column < self->chosen.labels && next_field(&rest, &field); column++)
        if (!check_label(self, column, field, rest.is_quoted))
            return false;
    if (!read_numbers(self, &rest, w))
        return false;
    for (int64_t column = self->chosen.labels + self->chosen.cols;
         rest.copies > 1 || next_field(&rest, &field); column++)
        if (rest.copies > 1 || !is_empty_slice(field))
            return ragged(self, column, "is one too many");
    return true;
}

static bool read_table(stria_reader *reader, window w)
{
    table *self = reader->state;
    bool done = true;

    if (w.row < self->row) {
        done = rewind_table(self);
        self->row = 0;
    }
    for (; done && self->row < w.row + w.block.rows; self->row++)
        done = read_row(self, &w);
    if (!done)
        self->row = INT64_MAX;
    return done;
}

static void close_table(void *state)
{
    table *self = state;

    close_plain_rows(&self->plain);
    lines_close(&self->text);
}

/* Brackets and Octave's format hold nothing but numbers, in C's spelling. */
static bool find_rows(table *self)
{
    stria_read_options *options = &self->reader->options;
    slice line;

    self->is_matlab = next_content(self, &line) && opens_brackets(line);
    self->first_line = self->is_matlab ? self->text.number : 0;
    if (self->reader->call.status != STRIA_OK || !lines_rewind(&self->text, self->text.bytes))
        return false;
    if (self->is_matlab || self->is_octave_matrix) {
        options->decimal = STRIA_DECIMAL_POINT;
        options->thousands = STRIA_THOUSANDS_NONE;
        options->header = options->labels = STRIA_CHOICE_NO;
    }
    if (!self->is_matlab)
        return find_layout(self);
    if (!next_row(self, &line))
        return malformed(&self->reader->call, "the file holds no numbers");
    self->model = (profile){.delimiter = contains(line, ',') ? ',' : ' ', .is_split = true};
    return true;
}

bool open_table(stria_reader *reader)
{
    table *self = attach_format(reader, sizeof *self, read_table, close_table);

    if (!self)
        return false;
    self->reader = reader;
    self->row = INT64_MAX;
    if (!lines_rewind(&self->text, reader->bytes) || !find_rows(self) || !choose_dialect(self))
        return false;
    if (self->chosen.labels == 0 && self->chosen.format.decimal == '.' && !self->is_matlab)
        self->plain = (plain_rows){.delimiter = self->chosen.delimiter, .width = self->chosen.cols};

    /* One long row above many short ones must not ask for a matrix far larger than the file. */
    return element_count(&reader->array) <= self->text.bytes->position ||
           stria_reader_check(reader) == STRIA_OK;
}
