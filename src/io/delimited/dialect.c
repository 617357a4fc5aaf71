/* What the commas, points and spaces mean, where several readings can read every row. */
#include "io/delimited/table.h"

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

/* Whether the line above the numbers has a name for each column, or as many words. */
static header_fit fit_of_header(slice header, const reading *each)
{
    const bool is_single = each->labels + each->cols == 1;
    const profile names = profile_of(header, (char)(is_single ? '\t' : each->delimiter));
    const bool has_words = (contains(header, ' ') || each->format.thousands == ' ') &&
                           (is_single || each->delimiter == ' ');

    if (names.width != each->labels + each->cols ||
        (is_single && !names.ends_quoted && contains(header, ',')))
        return MISFIT;
    return has_words && !names.ends_quoted ? MAY_BE_TITLE : NAMES_COLUMNS;
}

/* While the plain reading is likely, a title or a missing field only casts doubt on it. */
static int count_objections(const reading *each, stria_decimal expected, bool is_plain_likely)
{
    const number_format format = each->format;
    const char cut = (char)(each->labels + each->cols > 1 ? each->delimiter : '\n');
    int count = each->is_padded ? 2 : 0;

    count += cut == format.decimal || cut == format.thousands;
    count += expected == STRIA_DECIMAL_POINT && format.decimal == ',';
    count += expected == STRIA_DECIMAL_COMMA && (cut == ',' || format.thousands == ',');
    count += each->fit < (is_plain_likely ? NAMES_COLUMNS : MAY_BE_TITLE);
    return count + (each->is_ragged && !(each->is_plain && is_plain_likely));
}

/* Of readings that give the same values, the plainest stands for all. */
static void strike_out(table *self)
{
    reading *all = self->readings;
    bool is_plain_likely = all->is_plain;

    for (int i = 1; i < self->count; i++)
        is_plain_likely &= !all[i].is_elaborate || all[i].digest == all->digest;
    for (int i = 0; i < self->count; i++) {
        all[i].fit = fit_of_header(slice_of(self->header), &all[i]);
        all[i].faults = count_objections(&all[i], expected_mark(self), is_plain_likely);
        for (int k = 0; k < i; k++)
            all[i].faults = all[k].digest == all[i].digest ? INT64_MAX : all[i].faults;
    }
    keep_fewest_faults(self);
}

/* A right-hand side may have any number of columns, so its shape would not show a wrong cut. */
static bool casts_doubt(const table *self, const reading *plain, const reading *rival)
{
    const stria_read_options *options = &self->reader->options;
    const bool is_confirmed = options->partner && options->partner->delimiter == plain->delimiter;
    const bool has_labels = self->model.leading > self->model.margin;
    const bool may_cut_wrongly = has_labels || (options->rhs_rows > 0 && !is_confirmed);

    return expected_mark(self) == STRIA_DECIMAL_COMMA || plain->is_ragged || rival->is_elaborate ||
           (plain->has_zeros && plain->has_bare_digits) || rival->fit > plain->fit ||
           (may_cut_wrongly && rival->delimiter != plain->delimiter);
}

/* No option tells apart two readings that have the same number format. */
static bool check_one_remains(const table *self)
{
    const reading *best = self->readings;
    file_call *call = &self->reader->call;

    for (const reading *rival = best + 1; rival < best + self->count; rival++)
        if (memcmp(&rival->format, &best->format, sizeof best->format) != 0 &&
            (!best->is_plain || casts_doubt(self, best, rival)))
            return malformed_at(call, self->fork,
                                "\"%s\" is ambiguous: give --decimal %s --thousands %s (%" PRId64
                                " column%s), or --decimal %s --thousands %s (%" PRId64 " column%s)",
                                self->fork_text.text, name_of(best->format.decimal),
                                name_of(best->format.thousands), best->cols, plural(best->cols),
                                name_of(rival->format.decimal), name_of(rival->format.thousands),
                                rival->cols, plural(rival->cols));
    return best->is_unpaired || !best->is_complex || best->delimiter != ' ' || best->cols % 2 ||
           malformed_at(call, self->first_line, "%s",
                        "an imaginary part may belong to the number before it: remove the space "
                        "between them, or separate the columns by commas");
}

static void add_notes(const table *self)
{
    stria_reader *reader = self->reader;
    const reading *best = self->readings;
    const int64_t margin = best->delimiter == ' ' ? 0 : self->model.margin;
    const int64_t labels = best->labels - margin;

    if (margin > 0)
        add_note(reader, "skipped %" PRId64 " empty column%s on the left", margin, plural(margin));
    if (labels > 0)
        add_note(reader, "skipped %" PRId64 " column%s of row labels", labels, plural(labels));
    if (self->commented)
        add_note(reader, "read line %" PRId64 " as a %s", self->commented,
                 reader->options.labels == STRIA_CHOICE_NO
                     ? "comment, not a row"
                     : "row: give --labels no if it is a comment");
    if (self->gap && self->gap < self->last_line)
        add_note(reader, "skipped empty rows among the numbers, from line %" PRId64, self->gap);
    if (best->format.decimal == ',' && best->has_decimals)
        add_note(reader, "read commas as decimal marks");
    if (self->count > 1 && best->delimiter == ',' && best->cols == 2 && !best->has_decimals &&
        self->rows != 2 && !self->header[0])
        add_note(reader, "read \"%s\" as two numbers: give --decimal comma if it is one",
                 self->fork_text.text);
    if (best->format.thousands)
        add_note(reader, "read %ss as thousands separators", name_of(best->format.thousands));
}

/* Leaves this file's evidence for its partner, or holds a partner that came first to it. */
static bool share_evidence(const table *self)
{
    stria_reader *reader = self->reader;
    const stria_reader *partner = reader->options.partner;
    const reading *best = self->readings;
    stria_decimal *decimal = &reader->array.decimal;

    reader->delimiter = (char)(best->cols > 1 ? best->delimiter : '\0');
    if (best->has_decimals || best->format.thousands == '.')
        *decimal = best->format.decimal == '.' ? STRIA_DECIMAL_POINT : STRIA_DECIMAL_COMMA;
    else if (is_among(reader->delimiter, ",;"))
        *decimal = best->delimiter == ',' ? STRIA_DECIMAL_POINT : STRIA_DECIMAL_COMMA;
    for (const reading *rival = best + 1; rival < best + self->count; rival++)
        if (rival->format.thousands == '.' && rival->cols == best->cols)
            reader->grouped_line = self->fork;
    return !partner || !partner->grouped_line || *decimal != STRIA_DECIMAL_COMMA ||
           malformed(&reader->call,
                     "it is written for decimal commas, so line %" PRId64 " of %s is ambiguous: "
                     "give --decimal comma if its points separate thousands, or else "
                     "--thousands none",
                     partner->grouped_line, partner->file.name);
}

bool choose_reading(table *self)
{
    const reading *best = self->readings;
    stria_array *array = &self->reader->array;

    strike_out(self);
    add_notes(self);
    array->type = best->is_complex ? STRIA_COMPLEX_DOUBLE : STRIA_DOUBLE;
    append_text(array->stored, sizeof array->stored,
                best->cols > 1 ? "separated by %ss" : "a number a line", name_of(best->delimiter));
    return check_one_remains(self) && share_evidence(self) &&
           set_shape(self->reader, 2, (int64_t[]){self->rows, best->cols});
}
