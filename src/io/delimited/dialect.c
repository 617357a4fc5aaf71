/* What the commas, points and spaces of delimited text mean. Of the readings that can read every
 * row, those with the fewest objections remain. One that remains alone is taken, and so is the
 * plain one unless another casts doubt on it. Otherwise the options must decide. */
#include "io/delimited/scan.h"

static const char *name_of(char mark)
{
    static const char marks[] = ".,;\t| ";
    static const char *const names[] = {"point", "comma", "semicolon", "tab",
                                        "bar",   "space", "none"};

    return names[strchr(marks, mark) - marks];
}

/* The decimal mark that the options prefer, or the partner has, or semicolons go with. */
static stria_decimal expected_mark(const table *self)
{
    const stria_read_options *options = &self->reader->options;

    if (options->decimal == STRIA_DECIMAL_PREFER_COMMA || self->model.delimiter == ';')
        return STRIA_DECIMAL_COMMA;
    return options->partner && options->decimal == STRIA_DECIMAL_AUTO
               ? options->partner->array.decimal
               : STRIA_DECIMAL_AUTO;
}

typedef enum header_fit { MISFIT, MAY_BE_TITLE, NAMES_COLUMNS } header_fit;

/* Whether the line above the numbers has a name for each column, or as many words. */
static header_fit fit_of_header(const table *self, dialect form)
{
    const slice header = slice_of(self->header);
    const bool is_single = form.labels + form.cols == 1;
    const profile names = profile_of(header, (char)(is_single ? '\t' : form.delimiter));
    const bool has_words = (contains(header, ' ') || form.format.thousands == ' ') &&
                           (is_single || form.delimiter == ' ');

    if (names.width != form.labels + form.cols ||
        (is_single && !names.ends_quoted && contains(header, ',')))
        return MISFIT;
    return has_words && !names.ends_quoted ? MAY_BE_TITLE : NAMES_COLUMNS;
}

/* While the plain reading is likely, a title or a missing field only casts doubt on it. */
static int count_objections(const table *self, const reading *each, bool is_plain_likely)
{
    const dialect form = each->form;
    const number_format format = form.format;
    const stria_decimal expected = expected_mark(self);
    const char cut = (char)(form.labels + form.cols > 1 ? form.delimiter : '\n');
    int count = each->is_padded ? 2 : 0;

    count += cut == format.decimal || cut == format.thousands;
    count += expected == STRIA_DECIMAL_POINT && format.decimal == ',';
    count += expected == STRIA_DECIMAL_COMMA && (cut == ',' || format.thousands == ',');
    count += fit_of_header(self, form) < (is_plain_likely ? NAMES_COLUMNS : MAY_BE_TITLE);
    return count + (each->is_ragged && !(each->is_plain && is_plain_likely));
}

/* A right-hand side may have any number of columns, so its shape would not show a wrong cut. */
static bool casts_doubt(const table *self, const reading *plain, const reading *rival)
{
    const stria_read_options *options = &self->reader->options;
    const bool is_confirmed =
        options->partner && options->partner->delimiter == plain->form.delimiter;
    const bool has_labels = self->model.leading > self->model.margin;
    const bool may_cut_wrongly = has_labels || (options->rhs_rows > 0 && !is_confirmed);

    return expected_mark(self) == STRIA_DECIMAL_COMMA || plain->is_ragged || rival->is_elaborate ||
           (plain->has_zeros && plain->has_bare_digits) ||
           fit_of_header(self, rival->form) > fit_of_header(self, plain->form) ||
           (may_cut_wrongly && rival->form.delimiter != plain->form.delimiter);
}

static bool refuse_ambiguous(const table *self, const scan *found, dialect one, dialect other)
{
    return malformed_at(&self->reader->call, found->line,
                        "\"%s\" is ambiguous: give --decimal %s --thousands %s (%" PRId64
                        " column%s), or --decimal %s --thousands %s (%" PRId64 " column%s)",
                        found->shown.text, name_of(one.format.decimal),
                        name_of(one.format.thousands), one.cols, plural(one.cols),
                        name_of(other.format.decimal), name_of(other.format.thousands), other.cols,
                        plural(other.cols));
}

/* Leaves the chosen reading first. No option tells apart two that have the same number format. */
static bool settle_reading(const table *self, scan *found)
{
    const reading *first = found->readings;
    bool is_plain_likely = first->is_plain;

    for (const reading *rival = first + 1; rival < first + found->count; rival++)
        is_plain_likely &= !rival->is_elaborate;
    for (reading *each = found->readings; each < first + found->count; each++)
        each->faults = count_objections(self, each, is_plain_likely);
    keep_fewest_faults(found);
    for (const reading *rival = first + 1; rival < first + found->count; rival++)
        if (memcmp(&rival->form.format, &first->form.format, sizeof(number_format)) != 0 &&
            (!first->is_plain || casts_doubt(self, first, rival)))
            return refuse_ambiguous(self, found, first->form, rival->form);
    return true;
}

/* Rows and columns that the reading takes for data, and that are often something else. */
static bool check_is_data(const table *self, const scan *found)
{
    const reading *best = found->readings;
    const bool counts_rows =
        found->first_index <= 1 && found->last_index - found->first_index == found->rows - 1;
    const bool stands_out = best->has_decimals || found->first_index == 0;
    const bool is_bare_rhs =
        self->reader->options.rhs_rows > 0 && fit_of_header(self, best->form) == MISFIT;
    const bool is_index = self->lacks_name
                              ? counts_rows || best->has_decimals
                              : is_bare_rhs && counts_rows && stands_out && found->rows > 2;
    const bool is_open = self->reader->options.labels == STRIA_CHOICE_AUTO && found->rows > 1;
    file_call *call = &self->reader->call;

    if (is_open && found->is_rising && is_index && best->form.cols > 1 &&
        best->form.cols == self->model.width)
        return malformed_at(call, self->first_line, "%s",
                            "the first column may number the rows, and has no name: give --labels "
                            "yes if it labels them, or --labels no if it is data");
    if (is_open && found->ends_in_sum)
        return malformed_at(call, found->last_line, "%s",
                            "its label says that it is a sum: remove it, or give --labels yes to "
                            "read it as a row");
    if (best->is_paired && best->is_complex && best->form.delimiter == ' ' &&
        best->form.cols % 2 == 0)
        return malformed_at(call, self->first_line, "%s",
                            "an imaginary part may belong to the number before it: remove the "
                            "space between them, or separate the columns by commas");
    return true;
}

static void add_notes(const table *self, const scan *found)
{
    stria_reader *reader = self->reader;
    const reading *best = found->readings;
    const int64_t margin = best->form.delimiter == ' ' ? 0 : self->model.margin;
    const int64_t labels = best->form.labels - margin;

    if (margin > 0)
        add_note(reader, "skipped %" PRId64 " empty column%s on the left", margin, plural(margin));
    if (labels > 0)
        add_note(reader, "skipped %" PRId64 " column%s of row labels", labels, plural(labels));
    if (self->commented)
        add_note(reader, "read line %" PRId64 " as a row, not a comment", self->commented);
    if (self->gap && self->gap < found->last_line)
        add_note(reader, "skipped empty rows among the numbers, from line %" PRId64, self->gap);
    if (best->form.format.decimal == ',' && best->has_decimals)
        add_note(reader, "read commas as decimal marks");
    if (found->count > 1 && best->form.delimiter == ',' && best->form.cols == 2 &&
        !best->has_decimals && found->rows != 2 && !self->header[0])
        add_note(reader, "read \"%s\" as two numbers: give --decimal comma if it is one",
                 found->shown.text);
    if (best->form.format.thousands)
        add_note(reader, "read %ss as thousands separators", name_of(best->form.format.thousands));
}

static bool describe_table(table *self, const scan *found)
{
    stria_reader *reader = self->reader;
    stria_array *array = &reader->array;
    const reading *best = found->readings;
    const dialect form = best->form;

    self->chosen = form;
    reader->delimiter = (char)(form.cols > 1 ? form.delimiter : '\0');
    array->type = best->is_complex ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
    array->order = STRIA_ORDER_ROWS;
    array->access = STRIA_ACCESS_SEQUENTIAL;
    if (best->has_decimals || form.format.thousands == '.')
        array->decimal = form.format.decimal == '.' ? STRIA_DECIMAL_POINT : STRIA_DECIMAL_COMMA;
    else if (is_among(reader->delimiter, ",;"))
        array->decimal = form.delimiter == ',' ? STRIA_DECIMAL_POINT : STRIA_DECIMAL_COMMA;
    for (const reading *rival = best + 1; rival < best + found->count; rival++)
        if (rival->form.format.thousands == '.' && rival->form.cols == form.cols)
            reader->grouped_line = found->line;
    append_text(array->stored, sizeof array->stored,
                form.cols > 1 ? "separated by %ss" : "a number a line", name_of(form.delimiter));
    return set_shape(reader, 2, (int64_t[]){found->rows, form.cols});
}

/* The partner was opened first, without this file's evidence. */
static bool check_partner(stria_reader *reader)
{
    const stria_reader *partner = reader->options.partner;

    return !partner || !partner->grouped_line || reader->array.decimal != STRIA_DECIMAL_COMMA ||
           malformed(&reader->call,
                     "it is written for decimal commas, so line %" PRId64 " of %s is ambiguous: "
                     "give --decimal comma if its points separate thousands, or else "
                     "--thousands none",
                     partner->grouped_line, partner->file.name);
}

bool choose_dialect(table *self)
{
    scan found;

    if (!scan_table(self, &found) || !settle_reading(self, &found) || !check_is_data(self, &found))
        return false;
    add_notes(self, &found);
    return describe_table(self, &found) && check_partner(self->reader);
}
