/* Reading the rows of delimited text. */
#include "io/delimited/table.h"

#include "io/writer.h"

/* In the first row, what is wrong may be a name. */
static bool bad_field(const table *self, int64_t column, slice field, const char *fault)
{
    const char *advice = "";

    if (self->row == 0 && column == 0 && self->cut->cols > 1)
        advice = "; give --labels yes if it is a label, or --header yes if it is in a header";
    else if (self->row == 0 && self->cut->first[-1].width < self->cut->cols)
        advice = "; give --header yes if its row is a header";
    else if (self->row == 0 && kind_of_field(field) == FIELD_NAME)
        advice = "; labels must stand to the left of the numbers";
    return malformed(&self->reader->call, "line %" PRId64 ", column %" PRId64 "%s%s%s %s%s",
                     self->plain.text.number, column + 1, length_of(field) ? ": \"" : "",
                     excerpt_of(field).text, length_of(field) ? "\"" : "", fault,
                     self->opening ? "" : advice);
}

static bool ragged(const table *self, int64_t column, const char *fault)
{
    const profile *model = self->cut->model;
    char text[96] = "";

    append_text(text, sizeof text, "is %s: line %" PRId64 " has %" PRId64 " column%s", fault,
                model->line, model->width, plural(model->width));
    return bad_field(self, column, slice_of(""), text);
}

/* `last` holds the number before, which a repeat count gives again. */
static bool take_unusual_number(const table *self, fields *rest, int64_t column, double last[2])
{
    const number_format format = self->readings->format;
    slice field;

    if (--rest->copies > 0)
        return true;
    if (!next_field(rest, &field))
        return ragged(self, column, "missing");
    if (is_empty_slice(field))
        return bad_field(self, column, field, "is empty: write 0 if that is meant");

    const number_class kind = parse_number(field, format, last);
    if (kind == NOT_A_NUMBER && kind_of_field(field) == FIELD_NUMBER)
        return bad_field(self, column, field,
                         format.decimal == '.' ? "is not a number with a decimal point"
                                               : "is not a number with a decimal comma");
    return kind == REAL_NUMBER || (kind == COMPLEX_NUMBER && self->readings->is_complex) ||
           bad_field(self, column, field, number_fault(kind));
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
    const int parts = 1 + self->readings->is_complex;
    const bool is_usual = parts == 1 && self->readings->format.decimal == '.';
    double values[2 * BATCH];
    double last[2] = {0};

    for (int64_t j = 0; j < self->cut->cols; j += BATCH) {
        const int64_t count = least(BATCH, self->cut->cols - j);

        for (int64_t k = 0; k < count; k++) {
            if (is_usual && rest->copies <= 1 && take_usual_number(rest, &values[k]))
                continue;
            if (!take_unusual_number(self, rest, self->cut->labels + j + k, last))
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
    const layout *cut = self->cut;
    fields rest = {.delimiter = cut->delimiter};
    slice field;
    double *values = NULL;

    if (self->plain.width > 0 && take_plain_rows(&self->plain, 1, &values))
        return store_values(w, self->row, 0, values, 1, cut->cols);
    if (!next_row(self, &rest.rest))
        return malformed(w->call, "the file changed while it was being read");
    for (int64_t j = 0; j < cut->labels && next_field(&rest, &field); j++) {
        if (!cut->has_index && !rest.is_quoted && kind_of_field(field) == FIELD_NUMBER)
            return bad_field(self, j, field, "is among labels: give --labels yes if it is one");
        if (j == 0)
            skip_words(&rest);
    }
    if (!read_numbers(self, &rest, w))
        return false;
    for (int64_t j = cut->labels + cut->cols; rest.copies > 1 || next_field(&rest, &field); j++)
        if (rest.copies > 1 || !is_empty_slice(field))
            return ragged(self, j, "one too many");
    return true;
}

static bool read_table(stria_reader *reader, window w)
{
    table *self = reader->state;
    bool done = true;

    if (w.row < self->row) {
        done = rewind_to(self, self->first_line);
        self->row = 0;
    }
    for (; done && self->row < w.row + w.block.rows; self->row++)
        done = read_row(self, &w);
    if (!done)
        self->row = INT64_MAX;
    return done;
}

static void note_what_is_skipped(const table *self)
{
    const layout *cut = self->cut;
    const profile *header = cut->first - 1;
    const int64_t columns = cut->model->width - cut->cols;

    if (header->line)
        add_note(self->reader, "skipped line %" PRId64 " (\"%s\")%s as a title or header",
                 header->line, header->shown.text,
                 header > cut->sample + 1 ? " and the text above it" : "");
    if (columns > 0)
        add_note(self->reader, "skipped %" PRId64 " column%s %s", columns, plural(columns),
                 columns > cut->model->margin ? "of row labels" : "without values on the left");
    if (self->marked_rows > 0)
        add_note(self->reader, "read line %" PRId64 " as a row, not a comment", self->marked.line);
    if (self->gap && self->gap < self->last_line)
        add_note(self->reader, "skipped empty rows among the numbers, from line %" PRId64,
                 self->gap);
}

static bool open_table(stria_reader *reader)
{
    table *self = reader->state;

    self->reader = reader;
    self->options = &reader->options;
    self->row = INT64_MAX;
    if (!open_lines(&self->plain.text, reader->bytes) || !find_notation(self) ||
        !list_readings(self) || !try_readings(self) || !choose_reading(self) ||
        !settle_layout(self) || !set_shape(reader, 2, (int64_t[]){self->rows, self->cut->cols}))
        return false;
    note_what_is_skipped(self);
    reader->array.type = self->readings->is_complex ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
    reader->array.order = STRIA_ORDER_ROWS;
    reader->array.access = STRIA_ACCESS_SEQUENTIAL;
    self->plain.delimiter = self->cut->delimiter;
    if (self->cut->labels == 0 && self->readings->format.decimal == '.' && !self->opening)
        self->plain.width = self->cut->cols;

    /* One long row above many short ones must not ask for a matrix far larger than the file. */
    return element_count(&reader->array) <= self->plain.text.bytes->position ||
           stria_reader_check(reader) == STRIA_OK;
}

const format_ops table_format = {sizeof(table), open_table, read_table, close_plain_rows,
                                 &table_writer};
