/* The scan of delimited text for its rows, its decimal mark, and whether it is complex. */
#include "io/text/sighting.h"

typedef struct survey {
    int64_t rows;
    sighting point, comma;
    bool is_comma_sure; /* one stands where no thousands separator could */
    char grouped_mark;  /* the decimal mark of a cell with both, as in 1.234,5; or 0 */
    bool is_complex;
    int64_t gap;       /* the first empty row among the others, or 0 */
    int64_t last_line; /* of the rows so far */
    int64_t total;     /* a line that is labelled as a sum, or 0 */
} survey;

static void survey_cell(const table *self, survey *found, int64_t column, slice cell)
{
    double value[2];
    const numeral by_point = read_numeral(cell, (spelling){'.', ','}, value);
    const numeral kind = by_point ? by_point : read_numeral(cell, (spelling){',', '.'}, value);

    if (kind == NOT_A_NUMBER)
        return;

    const bool is_pair = *cell.first == '(' && by_point; /* Fortran's (1.0,2.0) */
    const bool has_comma = !is_pair && contains(cell, ',');
    const bool has_point = contains(cell, '.');
    found->is_complex |= kind == COMPLEX_NUMBER;
    if (has_point)
        record_sighting(&found->point, self, column, cell);
    if (has_comma)
        record_sighting(&found->comma, self, column, cell);
    if (has_comma && has_point && !found->grouped_mark)
        found->grouped_mark = by_point ? '.' : ',';
    found->is_comma_sure |= has_comma && !by_point;
}

typedef unsigned char sixteen_bytes __attribute__((vector_size(16)));

/* Whether a text has only real numbers with `mark`. Nearly every byte of a file passes here. */
static bool is_plain(slice text, unsigned char delimiter, unsigned char mark)
{
    sixteen_bytes c = {0};
    sixteen_bytes unusual = {0};
    uint64_t halves[2];

    for (; text.first < text.end; text.first += smaller(length_of(text), sizeof c)) {
        if (length_of(text) >= (int64_t)sizeof c) {
            memcpy(&c, text.first, sizeof c);
        } else {
            memset(&c, ' ', sizeof c);
            memcpy(&c, text.first, (size_t)length_of(text));
        }
        unusual |= (sixteen_bytes) ~((c - '0' < 10) | ((c | ' ') == 'e') | (c == '+') | (c == '-') |
                                     (c == ' ') | (c == delimiter) | (c == mark));
    }
    memcpy(halves, &unusual, sizeof halves);
    return !(halves[0] | halves[1]);
}

static void survey_row(const table *self, survey *found, slice line)
{
    const unsigned char mark = found->is_comma_sure ? ',' : ' '; /* one that tells nothing new */
    cells rest = cells_of(line, self->delimiter);
    int64_t column = 0;
    slice cell;

    found->rows++;
    found->last_line = self->text.number;
    for (; column < self->labels && next_cell(&rest, &cell); column++)
        if (is_word(cell, "total") || is_word(cell, "sum"))
            found->total = self->text.number;
    if (is_plain(rest.rest, (unsigned char)self->delimiter, found->point.line ? '.' : mark))
        return;
    while (next_cell(&rest, &cell))
        survey_cell(self, found, ++column, cell);
}

/* Octave's text files put several variables, or a sparse matrix's indices, in one table. */
static bool check_octave_comment(const table *self, slice line, int *variables)
{
    job *work = &self->reader->work;
    const bool is_other_kind =
        starts_with(line, "# type: sparse") || starts_with(line, "# type: diagonal") ||
        starts_with(line, "# type: permutation") || starts_with(line, "# type: double_range") ||
        starts_with(line, "# type: range") || starts_with(line, "# ndims: ");

    *variables += starts_with(line, "# name: ");
    if (*variables < 2 && !is_other_kind)
        return true;
    return fail(work, STRIA_UNSUPPORTED,
                "line %" PRId64 ": this is Octave's text format with more than one full matrix: "
                "use save -v7",
                self->text.number);
}

/* Blank lines are common between rows. In a single column, or with delimiters, one may instead be
 * a row of missing values. */
static bool may_be_missing_row(const table *self, slice line)
{
    line = trimmed(line);
    return is_empty(line) ? self->cols == 1 : is_among(*line.first, ",;|\"");
}

static bool survey_rows(table *self, survey *found)
{
    int variables = 0;
    slice line;

    if (!lines_rewind(&self->text, self->text.bytes))
        return false;
    while (next_line(&self->text, &line)) {
        if (has_content(line)) {
            if (self->text.number >= self->first_line)
                survey_row(self, found, line);
        } else if (!check_octave_comment(self, line, &variables)) {
            return false;
        } else if (found->rows > 0 && !found->gap && may_be_missing_row(self, line)) {
            found->gap = self->text.number;
        }
    }
    if (found->gap && found->gap < found->last_line)
        add_note(self->reader, "skipped empty rows among the numbers, from line %" PRId64,
                 found->gap);
    if (found->total)
        add_note(self->reader, "read line %" PRId64 " as a row, though its label says it is a sum",
                 found->total);
    return self->reader->work.status == STRIA_OK;
}

static bool choose_mark(table *self, const survey *found, char *mark)
{
    const stria_decimal wish = self->reader->options.decimal;
    job *work = &self->reader->work;

    *mark = found->comma.line && wish != STRIA_DECIMAL_POINT ? ',' : '.';
    if (wish == STRIA_DECIMAL_COMMA)
        *mark = ',';
    if (wish == STRIA_DECIMAL_COMMA || wish == STRIA_DECIMAL_POINT || !found->comma.line)
        return true;
    if (found->grouped_mark) {
        *mark = found->grouped_mark;
        return true;
    }
    if (found->point.line)
        return malformed(work,
                         AT_SIGHTING " has a comma, but " AT_SIGHTING " has a point: make them "
                                     "agree, or name the decimal mark with --decimal",
                         SIGHTING(found->comma), SIGHTING(found->point));
    if (found->is_comma_sure || self->delimiter == ';' || wish == STRIA_DECIMAL_PREFER_COMMA)
        return true;
    return malformed(work,
                     AT_SIGHTING " is ambiguous: give --decimal comma, or --decimal point if the "
                                 "comma separates thousands",
                     SIGHTING(found->comma));
}

static bool choose_style(table *self, const survey *found)
{
    stria_array *array = &self->reader->array;
    char mark = '.';

    if (!choose_mark(self, found, &mark))
        return false;

    const bool has_other = (mark == '.' ? found->comma.line : found->point.line) != 0;
    self->style = (spelling){mark, 0};
    if (found->point.line || found->comma.line)
        array->decimal = mark == '.' ? STRIA_DECIMAL_POINT : STRIA_DECIMAL_COMMA;
    if (mark == ',' && found->comma.line)
        add_note(self->reader, "read commas as decimal marks");
    if (has_other) {
        self->style.thousands = mark == '.' ? ',' : '.';
        add_note(self->reader, "read %s as thousands separators",
                 mark == '.' ? "commas" : "points");
    }
    return true;
}

static const char *name_of_delimiter(char delimiter)
{
    static const char marks[] = ",;\t| ";
    static const char *const names[] = {"commas", "semicolons", "tabs", "bars", "spaces"};

    return names[strchr(marks, delimiter) - marks];
}

bool survey_table(table *self)
{
    stria_array *array = &self->reader->array;
    survey found = {0};

    if (!survey_rows(self, &found) || !choose_style(self, &found))
        return false;

    const int64_t shape[] = {found.rows, self->cols};
    array->type = found.is_complex ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
    array->order = STRIA_ORDER_ROWS;
    array->access = STRIA_ACCESS_SEQUENTIAL;
    if (self->cols > 1)
        append_text(array->stored, sizeof array->stored, "separated by %s",
                    name_of_delimiter(self->delimiter));
    else
        append_text(array->stored, sizeof array->stored, "a number a line");
    if (!set_shape(self->reader, 2, shape))
        return false;

    /* One long row above many short ones must not ask for a matrix far larger than the file. */
    if (element_count(array) > self->text.bytes->position)
        return stria_reader_check(self->reader) == STRIA_OK;
    return true;
}
