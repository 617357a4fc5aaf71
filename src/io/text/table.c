/* Reading the rows of delimited text. */
#include "io/text/table.h"

#define malformed_cell(self, column, format, ...)                                                  \
    malformed(&(self)->reader->work, "line %" PRId64 ", column %" PRId64 format,                   \
              (self)->text.number, (column) + 1, __VA_ARGS__)

bool next_row(table *self, slice *line)
{
    while (next_line(&self->text, line))
        if (has_content(*line))
            return true;
    return false;
}

bool rewind_table(table *self)
{
    reset_plain_rows(&self->plain);
    return lines_return_to(&self->text, self->first_line - 1);
}

/* A column is passed over only if no row has a number in it. */
static bool check_label(const table *self, int64_t column, slice cell)
{
    const cell_kind kind = kind_of_cell(cell);
    const bool is_margin = column < self->margin;

    if (self->has_index && column == self->labels - 1)
        return true;
    if (is_margin ? kind == CELL_EMPTY : kind != CELL_NUMBER)
        return true;
    return malformed(&self->reader->work,
                     "line %" PRId64 ", column %" PRId64 " %s, but line %" PRId64
                     " has \"%s\" there",
                     self->first_line, column + 1, is_margin ? "is empty" : "holds no number",
                     self->text.number, excerpt_of(cell).text);
}

static bool ragged(const table *self, int64_t column, const char *fault)
{
    const int64_t width = self->labels + self->cols;

    return malformed_cell(self, column, " %s: line %" PRId64 " has %" PRId64 " column%s", fault,
                          self->first_line, width, plural(width));
}

static bool take_unusual_number(const table *self, cells *rest, int64_t column, double *value)
{
    const bool may_be_complex = is_complex(self->reader->array.type);
    double parts[2];
    slice cell;

    if (!next_cell(rest, &cell))
        return ragged(self, column, "is missing");
    if (is_empty(cell))
        return malformed_cell(self, column, " %s", "is empty: write 0 if that is meant");

    const numeral kind = read_numeral(cell, self->style, parts);
    if (kind == NOT_A_NUMBER && kind_of_cell(cell) == CELL_NUMBER)
        return malformed_cell(self, column, ": \"%s\" is not a number with a decimal %s",
                              excerpt_of(cell).text,
                              self->style.decimal == '.' ? "point" : "comma");
    if (kind != REAL_NUMBER && (kind != COMPLEX_NUMBER || !may_be_complex))
        return malformed_cell(self, column, ": \"%s\" %s", excerpt_of(cell).text,
                              numeral_fault(kind));
    memcpy(value, parts, (1 + may_be_complex) * sizeof *value);
    return true;
}

/* A real number in C's spelling, directly before a delimiter. */
static inline bool take_usual_number(cells *rest, double *value)
{
    const char *first = rest->rest.first;
    const char *end = rest->rest.end;

    while (first < end && *first == ' ')
        first++;

    const char *stop = read_digits(first, end, value);
    if (!stop || (stop < end && *stop != rest->delimiter))
        return false;
    rest->is_done = stop == end;
    rest->rest.first = stop + !rest->is_done;
    return true;
}

static bool read_numbers(const table *self, cells *rest, const window *w)
{
    enum { BATCH = 512 };
    const int parts = 1 + is_complex(self->reader->array.type);
    const bool is_usual = parts == 1 && self->style.decimal == '.';
    double values[2 * BATCH];

    for (int64_t j = 0; j < self->cols; j += BATCH) {
        const int64_t count = smaller(BATCH, self->cols - j);

        for (int64_t k = 0; k < count; k++)
            if (!(is_usual && take_usual_number(rest, &values[k])) &&
                !take_unusual_number(self, rest, self->labels + j + k, &values[k * parts]))
                return false;
        if (!store_values(w, self->row, j, values, parts, count))
            return false;
    }
    return true;
}

static bool read_row(table *self, const window *w)
{
    slice line;
    slice cell;
    double *values = NULL;

    if (self->plain.width > 0 && take_plain_rows(&self->plain, &self->text, 1, &values))
        return store_values(w, self->row, 0, values, 1, self->cols);
    if (!next_row(self, &line))
        return malformed(w->work, "the file changed while it was being read");

    cells rest = cells_of(line, self->delimiter);
    for (int64_t column = 0; column < self->labels && next_cell(&rest, &cell); column++)
        if (!check_label(self, column, cell))
            return false;
    if (!read_numbers(self, &rest, w))
        return false;
    for (int64_t column = self->labels + self->cols; next_cell(&rest, &cell); column++)
        if (!is_empty(cell))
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

bool open_table(stria_reader *reader)
{
    table *self = attach_format(reader, sizeof *self, read_table, close_table);

    if (!self)
        return false;
    self->reader = reader;
    self->row = INT64_MAX;
    if (!lines_rewind(&self->text, reader->bytes) || !find_layout(self) || !settle_pairs(self) ||
        !note_doubts(self) || !survey_table(self))
        return false;
    if (self->labels == 0 && self->style.decimal == '.')
        self->plain = (plain_rows){.delimiter = self->delimiter, .width = self->cols};
    return true;
}
