/* What the commas, points and spaces mean, where several readings can read every row. */
#include "io/delimited/table.h"

static const char *name_of(char mark)
{
    static const char marks[] = "." DELIMITERS;
    static const char *const names[] = {"point",     "space", "comma", "bar",
                                        "semicolon", "tab",   "none"};

    return names[strchr(marks, mark) - marks];
}

/* The decimal mark that the options prefer, or semicolons go with, or the partner has. */
static stria_decimal expected_mark(const table *self)
{
    const stria_read_options *options = self->options;

    if (options->decimal == STRIA_DECIMAL_PREFER_COMMA || self->cut->delimiter == ';')
        return STRIA_DECIMAL_COMMA;
    return options->partner && !options->decimal ? options->partner->array.decimal : 0;
}

/* A name for each column right above the numbers. Words between spaces may be a title instead. */
static int header_support(const reading *each)
{
    const profile *header = each->cut->first - 1;
    const char *text = header->shown.text;

    if (header->line + 1 != header[1].line || header->width != each->cut->model->width)
        return NO_SIGN;
    if (header->is_quoted || (header->width > 1 && each->cut->delimiter != ' '))
        return PROOF;
    if (header->width == 1 && strchr(text, ','))
        return NO_SIGN;
    return strchr(text, ' ') || each->format.thousands == ' ' ? SIGN : PROOF;
}

/* The evidence for a reading, less that against it. A padded number outweighs the partner. */
static int weight_of(const table *self, const reading *each)
{
    const number_format format = each->format;
    const int cut = each->cut->model->width > 1 ? each->cut->delimiter : '\n';
    int weight = header_support(each);

    weight += SIGN * each->is_elaborate + SIGN * (cut == '\t' && each->cut->cols > 1);
    weight -= SIGN * each->is_ragged + (PROOF + SIGN) * each->is_padded;
    weight -= PROOF * (cut == format.decimal || cut == format.thousands);
    if (expected_mark(self) == STRIA_DECIMAL_COMMA)
        return weight - PROOF * (cut == ',' || format.thousands == ',');
    return weight - SIGN * (expected_mark(self) == STRIA_DECIMAL_POINT && format.decimal == ',');
}

/* Whether the plain reading stands where the weights are equal. Points may still group thousands.
 * A wrong cut would not show in a label, or in B, whose columns may be any number. A partner that
 * is in doubt itself confirms nothing. */
static bool is_presumed(const table *self, const reading *plain, const reading *rival)
{
    const stria_reader *partner = self->options->partner;
    const bool is_confirmed =
        partner && !partner->doubtful_line && partner->delimiter == plain->cut->delimiter;

    if (expected_mark(self) == STRIA_DECIMAL_COMMA)
        return false;
    if (rival->format.thousands == '.')
        return !plain->has_zeros || !plain->has_bare_digits;
    return !plain->cut->has_labels && (self->options->rhs_rows == 0 || is_confirmed);
}

/* No option tells apart two readings in the same number format, so the likelier layout stands. */
static bool prevails(const table *self, const reading *best, const reading *rival)
{
    const int lead = weight_of(self, best) - weight_of(self, rival);
    const bool is_plain = best->format.decimal == '.' && !best->format.thousands;

    return lead >= PROOF || memcmp(&rival->format, &best->format, sizeof best->format) == 0 ||
           (is_plain && (lead > 0 || (lead == 0 && is_presumed(self, best, rival))));
}

/* Says how the file was read, and holds a partner that came first to that. */
static bool share_evidence(const table *self, const reading *best)
{
    stria_reader *reader = self->reader;
    const stria_reader *partner = self->options->partner;
    stria_array *array = &reader->array;

    reader->delimiter = (char)(best->cut->cols > 1 ? best->cut->delimiter : '\0');
    append_text(array->stored, sizeof array->stored,
                reader->delimiter ? "separated by %ss" : "a number a line",
                name_of(reader->delimiter));
    if (best->has_decimals || best->format.thousands == '.')
        array->decimal = best->format.decimal == '.' ? STRIA_DECIMAL_POINT : STRIA_DECIMAL_COMMA;
    else if (is_among(reader->delimiter, ",;") && !reader->doubtful_line)
        array->decimal = reader->delimiter == ',' ? STRIA_DECIMAL_POINT : STRIA_DECIMAL_COMMA;
    if (best->format.decimal == ',' && best->has_decimals)
        add_note(reader, "read commas as decimal marks");
    if (best->format.thousands)
        add_note(reader, "read %ss as thousands separators",
                 best->format.thousands == ' ' ? "spaces or apostrophe"
                                               : name_of(best->format.thousands));
    return !partner || !partner->doubtful_line || array->decimal != STRIA_DECIMAL_COMMA ||
           malformed(&reader->call,
                     "it is written for decimal commas, so line %" PRId64 " of %s is ambiguous: "
                     "give --decimal comma if that file is too, or else convert it to .npy first",
                     partner->doubtful_line, partner->file.name);
}

/* Of readings that give the same values, the plainest stands for all. */
bool choose_reading(table *self)
{
    const reading *end = self->readings + self->count;
    reading best = *self->readings;
    bool may_be_pairs = false;

    for (const reading *rival = self->readings; rival < end; rival++)
        if (rival->digest != best.digest &&
            weight_of(self, rival) >= weight_of(self, &best) + PROOF)
            best = *rival;
    for (const reading *rival = self->readings; rival < end; rival++) {
        if (rival->digest == best.digest)
            continue;
        if (!prevails(self, &best, rival))
            return malformed_at(
                &self->reader->call, self->fork.line,
                "\"%s\" is ambiguous: give --decimal %s --thousands %s (%" PRId64
                " column%s), or --decimal %s --thousands %s (%" PRId64 " column%s)",
                self->fork.shown.text, name_of(best.format.decimal), name_of(best.format.thousands),
                best.cut->cols, plural(best.cut->cols), name_of(rival->format.decimal),
                name_of(rival->format.thousands), rival->cut->cols, plural(rival->cut->cols));
        if (best.format.decimal == '.' && best.has_decimals && rival->format.thousands == '.')
            self->reader->doubtful_line = self->fork.line;
        may_be_pairs |=
            best.cut->delimiter == ',' && weight_of(self, rival) == weight_of(self, &best);
    }
    if (may_be_pairs && !best.has_decimals && self->rows != 2) {
        self->reader->doubtful_line = self->fork.line;
        add_note(self->reader, "read \"%s\" as two numbers: give --decimal comma if it is one",
                 self->fork.shown.text);
    }
    if (best.is_complex && !best.is_unpaired && best.cut->delimiter == ' ' &&
        best.cut->cols % 2 == 0)
        return malformed_at(&self->reader->call, self->first_line, "%s",
                            "an imaginary part may belong to the number before it: remove the "
                            "space between them, or separate the columns by commas");
    *self->readings = best;
    self->count = 1;
    return share_evidence(self, &best);
}
