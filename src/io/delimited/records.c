/* The records of a text: its lines, or the rows in MATLAB's brackets. */
#include "io/delimited/table.h"

/* The numbers of anything but one full matrix would pass for another matrix. */
static bool check_octave_comment(table *self, slice line)
{
    static const char *const kinds[] = {"sparse", "diagonal", "permutation", "range", "string"};
    const bool is_name = starts_with(line, "# name: ");
    bool is_full = !starts_with(line, "# ndims: ");

    self->octave_name = is_name && !self->octave_name ? self->plain.text.number : self->octave_name;
    for (size_t i = 0; i < COUNT_OF(kinds) && starts_with(line, "# type: "); i++)
        is_full &= !memmem(line.first, (size_t)length_of(line), kinds[i], strlen(kinds[i]));
    return (is_full && (!is_name || self->octave_name == self->plain.text.number)) ||
           fail(&self->reader->call, STRIA_UNSUPPORTED,
                "line %" PRId64 ": \"%s\": Octave's text format is read only if it holds %s: use "
                "save -v7",
                self->plain.text.number, excerpt_of(line).text,
                is_full ? "one variable" : "a full floating-point matrix with two axes");
}

/* Takes the next line without its comment, and without what precedes the opening bracket. */
static bool next_statement(table *self, slice *rest)
{
    if (!next_line(&self->plain.text, rest))
        return !self->is_closed &&
               malformed_line(&self->plain.text, "%s", "the file ends before its ]");
    if (self->plain.text.number == self->opening && contains(*rest, '['))
        rest->first = find_any(*rest, "[") + 1;
    rest->end = find_any(*rest, "%#");
    return true;
}

/* Not nested, a product, or continued on the next line. */
static bool is_plain_row(slice row)
{
    return find_any(row, "[*") == row.end && !memmem(row.first, (size_t)length_of(row), "...", 3);
}

/* A = [1 2; 3 4]; */
static bool next_bracketed_row(table *self, slice *row)
{
    slice *rest = &self->statement;

    while (!is_empty_slice(*rest) || next_statement(self, rest)) {
        const char *end = find_any(*rest, ";]");
        const bool was_closed = self->is_closed;

        *row = trimmed((slice){rest->first, end});
        self->is_closed |= end < rest->end && *end == ']';
        rest->first = end + (end < rest->end);
        if (kind_of_line(*row) == LINE_CONTENT && !starts_with(*row, "..."))
            return (!was_closed && is_plain_row(*row)) ||
                   malformed_line(&self->plain.text,
                                  "\"%s\": brackets may hold only one matrix of plain numbers",
                                  excerpt_of(*row).text);
    }
    return false;
}

bool next_record(table *self, slice *record)
{
    if (self->opening)
        return next_bracketed_row(self, record);
    return next_line(&self->plain.text, record) &&
           (*record->first != '#' || check_octave_comment(self, *record));
}

bool rewind_to(table *self, int64_t line)
{
    self->statement = (slice){0};
    self->is_closed = false;
    return self->reader->call.status == STRIA_OK &&
           return_to_line(&self->plain, (self->opening ? self->opening : line) - 1);
}

/* "[mm]" is a title. */
static bool opens_brackets(slice line)
{
    const char *bracket = find_any(line, "[");
    const slice before = trimmed((slice){line.first, bracket});
    const slice after = trimmed((slice){bracket + (bracket < line.end), line.end});

    return bracket < line.end && (is_empty_slice(before) || before.end[-1] == '=') &&
           (is_empty_slice(after) || is_among(*after.first, "0123456789+-.%"));
}

/* Brackets and Octave's format hold nothing but numbers in C's spelling. */
bool find_notation(table *self)
{
    bool is_octave = false;
    bool has_line = false;
    slice line;

    while ((has_line = next_record(self, &line)) && kind_of_line(line) != LINE_CONTENT)
        is_octave |= self->octave_name && starts_with(line, "# columns: ");
    if (has_line && opens_brackets(line))
        self->opening = self->plain.text.number;
    if (self->opening || is_octave) {
        self->options->decimal = STRIA_DECIMAL_POINT;
        self->options->thousands = STRIA_THOUSANDS_NONE;
        self->options->header = self->options->labels = STRIA_CHOICE_NO;
    }
    return rewind_to(self, 1);
}
