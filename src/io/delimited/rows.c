/* Which parts of the text are rows: in a plain table, in MATLAB's brackets, in Octave's format. */
#include "io/delimited/table.h"

/* In a table with labels, a line that has the shape of a row is one, however its label starts. */
static stria_choice judge_comment(profile model, slice line)
{
    const profile found = profile_of(line, model.delimiter);

    /* The label may be the bare mark, or a value missing. Between spaces, those may be words. */
    const bool has_shape = found.is_clean
                               ? found.leading == model.leading
                               : model.delimiter != ' ' && found.names <= model.leading &&
                                     found.numbers + found.faulty > 0;

    if (found.width == model.width && has_shape)
        return STRIA_CHOICE_YES;
    return found.names <= model.names && is_spaced_row(line, model) ? STRIA_CHOICE_AUTO
                                                                    : STRIA_CHOICE_NO;
}

static bool is_labelled_row(table *self, slice line)
{
    const stria_choice wish = self->reader->options.labels;
    const stria_choice verdict = judge_comment(self->model, line);

    if (verdict == STRIA_CHOICE_AUTO && wish == STRIA_CHOICE_AUTO)
        return malformed_at(&self->reader->call, self->text.number,
                            "\"%s\" has the shape of a row: give --labels yes if it is one, or "
                            "--labels no if it is a comment",
                            excerpt_of(line).text);
    if (verdict != STRIA_CHOICE_NO && !self->commented)
        self->commented = self->text.number;
    return verdict != STRIA_CHOICE_NO && wish != STRIA_CHOICE_NO;
}

/* The numbers of anything but one full matrix would pass for another matrix. */
static bool check_octave_comment(table *self, slice line)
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

/* A blank line in a single column, or one of bare delimiters, may be a row of missing values. */
static bool next_content(table *self, slice *line)
{
    while (next_line(&self->text, line)) {
        if (has_content(*line) || (self->model.leading > 0 && is_labelled_row(self, *line)))
            return true;

        const slice rest = trimmed(*line);
        if (self->reader->call.status != STRIA_OK || !check_octave_comment(self, *line))
            return false;
        if (self->model.width == 1 && is_word(rest, "\"\"")) /* as pandas writes NaN */
            return malformed_field(self, 0, " %s", "is empty: write 0 if that is meant");
        if (!self->gap &&
            (is_empty_slice(rest) ? self->model.width == 1 : is_among(*rest.first, ",;|\"")))
            self->gap = self->text.number;
    }
    return false;
}

static const char *find_any(slice text, const char *characters)
{
    while (text.first < text.end && !is_among(*text.first, characters))
        text.first++;
    return text.first;
}

/* Takes the next line without its comment, and without what precedes the opening bracket. */
static bool next_statement(table *self, slice *rest)
{
    if (!next_content(self, rest))
        return !self->is_closed && malformed_at(&self->reader->call, self->text.number, "%s",
                                                "the file ends before its ]");
    if (self->text.number == self->first_line && contains(*rest, '['))
        rest->first = find_any(*rest, "[") + 1;
    rest->end = find_any(*rest, "%#");
    return true;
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
        if (is_empty_slice(*row) || starts_with(*row, "..."))
            continue;
        return (!was_closed && find_any(*row, "[*") == row->end) ||
               malformed_at(&self->reader->call, self->text.number,
                            "\"%s\": only one matrix of plain numbers can be read from brackets",
                            excerpt_of(*row).text);
    }
    return false;
}

bool next_row(table *self, slice *line)
{
    return self->is_matlab ? next_bracketed_row(self, line) : next_content(self, line);
}

bool rewind_rows(table *self)
{
    self->statement = (slice){0};
    self->is_closed = false;
    self->gap = 0;
    reset_plain_rows(&self->plain);
    return self->reader->call.status == STRIA_OK &&
           lines_return_to(&self->text, self->first_line - 1);
}

/* A title such as "[mm]" does not. */
static bool opens_brackets(slice line)
{
    const char *opening = find_any(line, "[");
    const slice before = trimmed((slice){line.first, opening});
    const slice after = trimmed((slice){opening + (opening < line.end), line.end});

    return opening < line.end && (is_empty_slice(before) || before.end[-1] == '=') &&
           (is_empty_slice(after) || is_among(*after.first, "0123456789+-.%"));
}

/* Brackets and Octave's format hold nothing but numbers, in C's spelling. */
bool find_notation(table *self)
{
    stria_read_options *options = &self->reader->options;
    slice line;

    self->is_matlab = next_content(self, &line) && opens_brackets(line);
    self->first_line = self->is_matlab ? self->text.number : 1;
    if (self->is_matlab || self->is_octave_matrix) {
        options->decimal = STRIA_DECIMAL_POINT;
        options->thousands = STRIA_THOUSANDS_NONE;
        options->header = options->labels = STRIA_CHOICE_NO;
    }
    return rewind_rows(self);
}
