/* The entries of a Matrix Market file. */
#include "io/matrix_market/header.h"

#include "io/text/number.h"
#include "io/text/plain_rows.h"
#include "io/writer.h"

typedef struct market {
    plain_rows plain;
    market_header header;
    double entry[4];     /* one that was not plain */
    int64_t taken;       /* entries read so far */
    int64_t column;      /* of an array: the next to be read; INT64_MAX after a failure */
    int64_t triangle[2]; /* a line with an entry below the diagonal, and one above; or 0 */
} market;

static bool wrong_field_count(const market *self, const char *how)
{
    const market_header *header = &self->header;
    const char *value = header->parts == 2 ? "a real and an imaginary part" : "one value";
    const char *indices = header->is_vector ? "an index" : "a row, a column";

    return malformed_line(&self->plain.text, "too %s fields: an entry is %s%s%s", how,
                          header->is_coordinate ? indices : "",
                          header->is_coordinate && header->parts ? ", " : "",
                          header->parts ? value : "");
}

static bool read_number(const lines *text, slice word, double *value)
{
    double parts[2];

    if (read_digits(word.first, word.end, value) == word.end)
        return true;

    const number_class kind = parse_number(word, (number_format){'.', 0}, parts);
    *value = parts[0];
    return kind == REAL_NUMBER ||
           malformed_line(text, "\"%s\" %s", excerpt_of(word).text, number_fault(kind));
}

static bool read_index(const plain_rows *plain, slice word, int axis, double *value)
{
    const char *role = axis == 0 ? "row" : "column";
    int64_t index = 0;

    if (!read_whole_number(word, &index))
        return malformed_line(&plain->text, "the %s \"%s\" is not a whole number", role,
                              excerpt_of(word).text);
    *value = (double)index;
    return (index >= 1 && index <= plain->bounds[axis]) ||
           malformed_line(&plain->text, "%s %" PRId64 " is outside 1 to %" PRId64, role, index,
                          plain->bounds[axis]);
}

static bool read_entry(market *self)
{
    plain_rows *plain = &self->plain;
    slice line;

    if (!next_market_line(&plain->text, &line))
        return malformed_line(&plain->text,
                              "the file ends after %" PRId64 " of the %" PRId64
                              " entries that line %" PRId64 " declares",
                              self->taken, self->header.entries, self->header.line);
    for (int k = 0; k < plain->width; k++) {
        const slice word = next_word(&line);

        if (is_empty_slice(word))
            return wrong_field_count(self, "few");
        if (k < plain->indices ? !read_index(plain, word, k, &self->entry[k])
                               : !read_number(&plain->text, word, &self->entry[k]))
            return false;
    }
    line = trimmed(line);
    return is_empty_slice(line) || *line.first == '%' || wrong_field_count(self, "many");
}

/* Points at the numbers of up to `most` entries, indices first. Returns how many: 0 on failure. */
static int64_t take_entries(market *self, int64_t most, double **numbers)
{
    int64_t count = take_plain_rows(&self->plain, most, numbers);

    if (count == 0) {
        *numbers = self->entry;
        count = read_entry(self);
    }
    self->taken += count;
    return count;
}

static bool check_end(market *self)
{
    double *numbers = NULL;
    slice line;

    if (take_plain_rows(&self->plain, 1, &numbers) || next_market_line(&self->plain.text, &line))
        return malformed_line(&self->plain.text,
                              "more entries than the %" PRId64 " that line %" PRId64 " declares",
                              self->header.entries, self->header.line);
    return self->plain.text.bytes->call->status == STRIA_OK;
}

/* a(j, i), given a(i, j). */
static void mirror(const market_header *header, double *values, int64_t count)
{
    const bool is_skew = header->symmetry == SKEW_SYMMETRIC;

    for (int64_t k = 0; k < count; k++) {
        const bool is_imaginary = header->parts == 2 && k % 2 == 1;

        if (is_skew || (is_imaginary && header->symmetry == HERMITIAN))
            values[k] = -values[k];
    }
}

/* An array with a symmetry stores each column from the diagonal down, or if skew from below it. */
static bool read_column(market *self, const window *w, int64_t j)
{
    const market_header *header = &self->header;
    const window across = along_lines(*w, STRIA_ORDER_COLUMNS);
    const int parts = header->parts;
    const int64_t top = header->symmetry == GENERAL ? 0 : j + (header->symmetry == SKEW_SYMMETRIC);
    double *values = NULL;

    for (int64_t i = top, count = 0; i < header->rows; i += count) {
        const int64_t diagonal = i == j;

        count = take_entries(self, header->rows - i, &values);
        if (count == 0 || !store_values(&across, j, i, values, parts, count))
            return false;
        if (header->symmetry == GENERAL)
            continue;
        mirror(header, values, count * parts);
        if (!store_values(w, j, i + diagonal, values + diagonal * parts, parts, count - diagonal))
            return false;
    }
    return true;
}

static bool read_array(market *self, const window *w, int64_t end)
{
    for (; self->column < end && self->header.rows > 0; self->column++)
        if (!read_column(self, w, self->column))
            return false;
    return end < self->header.cols || check_end(self);
}

/* Mirroring a file that stores both triangles would double it. */
static bool check_one_triangle(market *self, bool is_above)
{
    self->triangle[is_above] = self->plain.text.number;
    return !self->triangle[!is_above] ||
           malformed_line(&self->plain.text,
                          "this entry and that of line %" PRId64 " lie on opposite sides of the "
                          "diagonal: store one triangle, or make the banner's symmetry general",
                          self->triangle[!is_above]);
}

static bool read_coordinate(market *self, const window *w)
{
    const market_header *header = &self->header;
    double value[2] = {1, 0};
    double *numbers = NULL;

    if (!take_entries(self, 1, &numbers))
        return false;

    const int64_t i = (int64_t)numbers[0] - 1;
    const int64_t j = header->is_vector ? 0 : (int64_t)numbers[1] - 1;
    for (int k = 0; k < header->parts; k++)
        value[k] = numbers[self->plain.indices + k];
    if (!add_entry(w, i, j, value))
        return false;
    if (header->symmetry == GENERAL || i == j)
        return true;
    mirror(header, value, 2);
    return check_one_triangle(self, i < j) && add_entry(w, j, i, value);
}

static bool read_coordinates(market *self, const window *w)
{
    while (self->taken < self->header.entries)
        if (!read_coordinate(self, w))
            return false;
    return check_end(self);
}

static bool restart(market *self)
{
    self->taken = self->column = self->triangle[0] = self->triangle[1] = 0;
    return return_to_line(&self->plain, self->header.line);
}

static bool read_market(stria_reader *reader, window w)
{
    market *self = reader->state;
    const bool is_whole = reader->array.access == STRIA_ACCESS_WHOLE;
    bool done = (!is_whole && w.col >= self->column) || restart(self);

    if (self->header.is_coordinate || self->header.symmetry == SKEW_SYMMETRIC)
        clear_window(&w);
    if (self->header.is_coordinate)
        done = done && read_coordinates(self, &w);
    else
        done = done && read_array(self, &w, is_whole ? self->header.cols : w.col + w.block.cols);
    if (!done)
        self->column = INT64_MAX;
    return done;
}

static bool open_market(stria_reader *reader)
{
    market *self = reader->state;
    market_header *header = &self->header;
    plain_rows *plain = &self->plain;

    if (!open_lines(&plain->text, reader->bytes) ||
        !read_market_header(reader, &plain->text, header))
        return false;
    plain->delimiter = ' ';
    plain->indices = header->is_coordinate ? 2 - header->is_vector : 0;
    plain->width = plain->indices + header->parts;
    plain->bounds[0] = header->rows;
    plain->bounds[1] = header->cols;
    return true;
}

const format_ops market_format = {sizeof(market), open_market, read_market, close_plain_rows,
                                  &market_writer};
