/* Matrices as MATLAB's and Octave's users type or save them as text. */
#include "io/delimited/table.h"

static const char *find_any(slice text, const char *characters)
{
    while (text.first < text.end && !is_among(*text.first, characters))
        text.first++;
    return text.first;
}

/* A title such as "[mm]" does not. */
bool opens_brackets(slice line)
{
    const char *opening = find_any(line, "[");

    if (opening == line.end)
        return false;

    const slice before = trimmed((slice){line.first, opening});
    const slice after = trimmed((slice){opening + 1, line.end});
    return (is_empty_slice(before) || before.end[-1] == '=') &&
           (is_empty_slice(after) || is_among(*after.first, "0123456789+-.%"));
}

/* Takes the next line without its comment, and without what precedes the opening bracket. */
static bool next_statement(table *self)
{
    slice *rest = &self->matlab.rest;

    if (!next_content(self, rest))
        return !self->matlab.are_closed && malformed_at(&self->reader->call, self->text.number,
                                                        "%s", "the file ends before its ]");
    if (!self->matlab.are_opened && contains(*rest, '['))
        rest->first = find_any(*rest, "[") + 1;
    rest->end = find_any(*rest, "%#");
    self->matlab.are_opened = true;
    return true;
}

bool next_bracketed_row(table *self, slice *row)
{
    brackets *at = &self->matlab;

    while (!is_empty_slice(at->rest) || next_statement(self)) {
        const char *end = find_any(at->rest, ";]");
        const bool was_closed = at->are_closed;

        *row = trimmed((slice){at->rest.first, end});
        at->are_closed |= end < at->rest.end && *end == ']';
        at->rest.first = end + (end < at->rest.end);
        if (is_empty_slice(*row) || starts_with(*row, "..."))
            continue;
        return (!was_closed && find_any(*row, "[*") == row->end) ||
               malformed_at(&self->reader->call, self->text.number,
                            "\"%s\": only one matrix of plain numbers can be read from brackets",
                            excerpt_of(*row).text);
    }
    return false;
}

/* The numbers of anything but one full matrix would pass for another matrix. */
bool check_octave_comment(table *self, slice line)
{
    static const char *const kinds[] = {"sparse", "diagonal", "permutation", "range", "string"};
    bool is_full = !starts_with(line, "# ndims: ");

    if (starts_with(line, "# name: ") && !self->octave_name)
        self->octave_name = self->text.number;
    self->is_octave_matrix |= self->octave_name && starts_with(line, "# columns: ");
    for (size_t i = 0; i < COUNT_OF(kinds) && starts_with(line, "# type: "); i++)
        is_full &= !memmem(line.first, (size_t)length_of(line), kinds[i], strlen(kinds[i]));
    if (is_full && (!starts_with(line, "# name: ") || self->octave_name == self->text.number))
        return true;
    return fail(&self->reader->call, STRIA_UNSUPPORTED,
                "line %" PRId64 ": \"%s\": Octave's text format is read only if it holds %s: use "
                "save -v7",
                self->text.number, excerpt_of(line).text,
                is_full ? "one variable" : "a full floating-point matrix with two axes");
}
