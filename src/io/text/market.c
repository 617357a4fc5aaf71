/* The entries of a Matrix Market file. */
#include "io/text/market.h"

#include "io/text/numeral.h"

typedef struct market {
    job *work;
    lines text;
    market_header header;
    int64_t taken;       /* entries read so far */
    int64_t column;      /* of an array: the next to be read; INT64_MAX after a failure */
    int64_t triangle[2]; /* a line with an entry below the diagonal, and one above; or 0 */
} market;

static bool wrong_field_count(const market *self, const char *how)
{
    static const char *const values[] = {"", "one value", "a real and an imaginary part"};
    const market_header *header = &self->header;
    const char *indices = header->is_vector ? "an index" : "a row, a column";

    return malformed_at(self->work, self->text.number, "too %s fields: an entry is %s%s%s", how,
                        header->is_coordinate ? indices : "",
                        header->is_coordinate && header->parts ? ", " : "", values[header->parts]);
}

static bool take_unusual_number(const market *self, slice *line, double *value)
{
    const slice word = next_word(line);
    double parts[2];
    const numeral kind = read_numeral(word, (spelling){'.', 0}, parts);

    *value = parts[0];
    if (is_empty(word))
        return wrong_field_count(self, "few");
    return kind == REAL_NUMBER || malformed_at(self->work, self->text.number, "\"%s\" %s",
                                               excerpt_of(word).text, numeral_fault(kind));
}

static inline bool take_number(const market *self, slice *line, double *value)
{
    while (!is_empty(*line) && is_blank(*line->first))
        line->first++;

    const char *stop = read_digits(line->first, line->end, value);
    if (!stop || (stop < line->end && !is_blank(*stop)))
        return take_unusual_number(self, line, value);
    line->first = stop;
    return true;
}

/* The value that ends a line. */
static inline bool read_value(const market *self, slice line, double *value)
{
    for (int k = 0; k < self->header.parts; k++)
        if (!take_number(self, &line, &value[k]))
            return false;
    line = trimmed(line);
    return is_empty(line) || *line.first == '%' || wrong_field_count(self, "many");
}

static inline bool next_entry(market *self, slice *line)
{
    if (!next_market_line(&self->text, line))
        return malformed_at(self->work, self->text.number,
                            "the file ends after %" PRId64 " of the %" PRId64
                            " entries that line %" PRId64 " declares",
                            self->taken, self->header.entries, self->header.line);
    self->taken++;
    return true;
}

static bool check_end(market *self)
{
    slice line;

    if (next_market_line(&self->text, &line))
        return malformed_at(self->work, self->text.number,
                            "more entries than the %" PRId64 " that line %" PRId64 " declares",
                            self->header.entries, self->header.line);
    return self->work->status == STRIA_OK;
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
    enum { BATCH = 512 };
    const market_header *header = &self->header;
    const window across = along_lines(*w, STRIA_ORDER_COLUMNS);
    const int parts = header->parts;
    const int64_t top = header->symmetry == GENERAL ? 0 : j + (header->symmetry == SKEW_SYMMETRIC);
    double values[2 * BATCH];
    slice line;

    for (int64_t i = top; i < header->rows; i += BATCH) {
        const int64_t count = smaller(BATCH, header->rows - i);
        const int64_t diagonal = i == j;

        for (int64_t k = 0; k < count; k++)
            if (!next_entry(self, &line) || !read_value(self, line, values + k * parts))
                return false;
        if (!store_values(&across, j, i, values, parts, count))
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

static bool take_index(const market *self, slice *line, const char *role, int64_t length,
                       int64_t *index)
{
    const slice word = next_word(line);

    if (is_empty(word))
        return wrong_field_count(self, "few");
    if (!read_whole_number(word, index))
        return malformed_at(self->work, self->text.number, "the %s \"%s\" is not a whole number",
                            role, excerpt_of(word).text);
    if (*index < 1 || *index > length)
        return malformed_at(self->work, self->text.number,
                            "%s %" PRId64 " is outside 1 to %" PRId64, role, *index, length);
    --*index;
    return true;
}

/* Mirroring a file that stores both triangles would double it. */
static bool check_one_triangle(market *self, bool is_above)
{
    self->triangle[is_above] = self->text.number;
    return !self->triangle[!is_above] ||
           malformed_at(self->work, self->text.number,
                        "this entry and that of line %" PRId64 " lie on opposite sides of the "
                        "diagonal: store one triangle, or make the banner's symmetry general",
                        self->triangle[!is_above]);
}

static bool read_coordinate(market *self, const window *w)
{
    const market_header *header = &self->header;
    double value[2] = {1, 0};
    int64_t i = 0;
    int64_t j = 0;
    slice line;

    if (!next_entry(self, &line) || !take_index(self, &line, "row", header->rows, &i) ||
        (!header->is_vector && !take_index(self, &line, "column", header->cols, &j)) ||
        !read_value(self, line, value) || !add_entry(w, i, j, value))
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
    slice line;

    self->taken = self->column = self->triangle[0] = self->triangle[1] = 0;
    if (!lines_rewind(&self->text, self->text.bytes))
        return false;
    while (self->text.number < self->header.line)
        if (!next_line(&self->text, &line))
            return malformed(self->work, "the file changed while it was being read");
    return true;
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

static void close_market(void *state)
{
    lines_close(&((market *)state)->text);
}

bool open_matrix_market(stria_reader *reader)
{
    market *self = attach_format(reader, sizeof *self, read_market, close_market);

    if (!self)
        return false;
    self->work = &reader->work;
    return lines_rewind(&self->text, reader->bytes) &&
           read_market_header(reader, &self->text, &self->header);
}
