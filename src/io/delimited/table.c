/* Reading the rows of delimited text. */
#include "io/delimited/table.h"

/* A column is passed over only if no row has a number in it. */
static bool check_label(const table *self, int64_t column, slice field, bool is_quoted)
{
    const bool is_margin = column < self->model.margin && self->readings->delimiter != ' ';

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
    const int64_t width = self->readings->labels + self->readings->cols;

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
        return self->readings->format.decimal == '.' ? " with a decimal point, as the others have"
                                                     : " with a decimal comma, as the others have";
    if (self->row > 0 || self->is_matlab)
        return "";
    if (column == 0 && self->readings->cols > 1)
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

    const number_class kind = parse_number(field, self->readings->format, last);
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
    const bool is_usual = parts == 1 && self->readings->format.decimal == '.';
    double values[2 * BATCH];
    double last[2] = {0};

    for (int64_t j = 0; j < self->readings->cols; j += BATCH) {
        const int64_t count = least(BATCH, self->readings->cols - j);

        for (int64_t k = 0; k < count; k++) {
            if (is_usual && rest->copies <= 1 && take_usual_number(rest, &values[k]))
                continue;
            if (!take_unusual_number(self, rest, self->readings->labels + j + k, last))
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
    const reading *form = self->readings;
    slice line;
    slice field;
    double *values = NULL;

    if (self->plain.width > 0 && take_plain_rows(&self->plain, &self->text, 1, &values))
        return store_values(w, self->row, 0, values, 1, form->cols);
    if (!next_row(self, &line))
        return malformed(w->call, "the file changed while it was being read");

    fields rest = fields_of(line, form->delimiter);
    for (int64_t column = 0; column < form->labels && next_field(&rest, &field); column++)
        if (!check_label(self, column, field, rest.is_quoted))
            return false;
    if (form->labels > 0)
        skip_words(&rest);
    if (!read_numbers(self, &rest, w))
        return false;
    for (int64_t column = form->labels + form->cols; rest.copies > 1 || next_field(&rest, &field);
         column++)
        if (rest.copies > 1 || !is_empty_slice(field))
            return ragged(self, column, "is one too many");
    return true;
}

static bool read_table(stria_reader *reader, window w)
{
    table *self = reader->state;
    bool done = true;

    if (w.row < self->row) {
        done = rewind_rows(self);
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

bool open_table(stria_reader *reader)
{
    table *self = attach_format(reader, sizeof *self, read_table, close_table);

    if (!self)
        return false;
    self->reader = reader;
    self->row = INT64_MAX;
    reader->array.order = STRIA_ORDER_ROWS;
    reader->array.access = STRIA_ACCESS_SEQUENTIAL;
    if (!lines_rewind(&self->text, reader->bytes) || !find_notation(self) || !find_layout(self) ||
        !scan_rows(self) || !choose_reading(self) || !check_layout(self))
        return false;
    if (self->readings->labels == 0 && self->readings->format.decimal == '.' && !self->is_matlab)
        self->plain =
            (plain_rows){.delimiter = self->readings->delimiter, .width = self->readings->cols};

    /* One long row above many short ones must not ask for a matrix far larger than the file. */
    return element_count(&reader->array) <= self->text.bytes->position ||
           stria_reader_check(reader) == STRIA_OK;
}
