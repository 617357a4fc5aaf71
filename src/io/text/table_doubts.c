/* Tables that are sound as they stand, but that other programs also write with another meaning.
 * They are read as they stand, with a note. */
#include "io/text/table.h"

/* A habit shows in the first rows, or not at all. */
enum { SAMPLE_ROWS = 20 };

typedef bool row_test(const table *self, slice line, int64_t row);

/* Whether there are `least` rows or more, and all that are sampled pass. */
static bool rows_pass(table *self, row_test *test, int64_t least)
{
    int64_t row = 0;
    slice line;

    if (!rewind_table(self))
        return false;
    for (; row < SAMPLE_ROWS && next_row(self, &line); row++)
        if (!test(self, line, row))
            return false;
    return row >= least;
}

/* pandas names its columns 0, 1, 2, ..., and writes 1.0 below them. */
static bool has_numbered_header(const table *self, slice line, int64_t row)
{
    cells rest = cells_of(line, self->delimiter);
    slice cell;

    for (int64_t column = 0; next_cell(&rest, &cell); column++)
        if (row == 0 ? !is_count(cell, column)
                     : !contains(cell, '.') && !contains(cell, ',') && !contains(cell, 'e'))
            return false;
    return true;
}

static bool counts_from_zero(const table *self, slice line, int64_t row)
{
    return is_count(cell_at(line, self->delimiter, self->labels), row);
}

static bool counts_from_one(const table *self, slice line, int64_t row)
{
    return counts_from_zero(self, line, row + 1);
}

/* pandas and R leave the header's cell above their row labels empty, or leave it out. */
static bool has_unnamed_column(table *self)
{
    const int64_t width = self->labels + self->cols;

    if (self->header_cells == width)
        return self->header_margin > self->labels;
    return self->cols > 1 && self->header_cells == width - 1 && self->header_cells > 0 &&
           self->labels == 0 &&
           (rows_pass(self, counts_from_zero, 2) || rows_pass(self, counts_from_one, 2));
}

/* 1,234.5 or 1.234,5 */
static bool is_one_grouped_number(const table *self, slice line, int64_t row)
{
    (void)self, (void)row;
    line = trimmed(line);
    return contains(line, '.') &&
           (could_group_thousands(line, ',') || could_group_thousands(line, '.'));
}

/* 1.0 +2.0i */
static bool has_parted_complex_numbers(const table *self, slice line, int64_t row)
{
    cells rest = cells_of(line, self->delimiter);
    slice cell;

    (void)row;
    for (int64_t column = -self->labels; next_cell(&rest, &cell); column++) {
        double value[2];
        const bool is_imaginary = read_numeral(cell, (spelling){'.', 0}, value) == COMPLEX_NUMBER &&
                                  value[0] == 0 && is_among(*cell.first, "+-");

        if (column >= 0 && is_imaginary != (column % 2 == 1))
            return false;
    }
    return true;
}

bool note_doubts(table *self)
{
    stria_reader *reader = self->reader;
    const bool is_bare = self->header_cells == 0 && self->labels == 0;

    if (is_bare && self->cols > 2 && rows_pass(self, has_numbered_header, 2))
        add_note(reader, "read line %" PRId64 " as a row: remove it if it numbers the columns",
                 self->first_line);
    if (has_unnamed_column(self))
        add_note(reader,
                 "read column %" PRId64 " as numbers, though the header gives it no name: remove "
                 "it if it labels the rows",
                 self->labels + 1);
    if (self->delimiter == ',' && self->cols == 2 && self->labels == 0 && self->header_cells != 2 &&
        reader->options.decimal == STRIA_DECIMAL_AUTO && rows_pass(self, is_one_grouped_number, 3))
        add_note(reader,
                 "read each line as two numbers: if it is one, remove its thousands separator");
    if (self->delimiter == ' ' && self->cols % 2 == 0 &&
        rows_pass(self, has_parted_complex_numbers, 1))
        add_note(reader, "read each imaginary part as a column: if it belongs to the number before "
                         "it, remove the space");
    return reader->work.status == STRIA_OK;
}
