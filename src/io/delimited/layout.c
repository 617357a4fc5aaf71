/* Where the numbers of delimited text are. Text above them is a title or header, and text before
 * them is labels. Numbers are data, unless their place or their quotes show them to be names; where
 * they only look like names, the options must decide. Whatever is passed over goes into the note.
 */
#include "io/delimited/table.h"

#include <stdio.h>

/* Titles and headers end within this many lines, unless the rows have labels. */
enum { SAMPLE_LINES = 200 };

/* The first delimiter that gives a clean row, or else the one that gives the most numbers. */
static profile best_profile(slice line, const char *delimiters)
{
    profile best = {.numbers = -1};

    for (; *delimiters && !best.is_clean; delimiters++) {
        if (*delimiters != ' ' && !contains(line, *delimiters))
            continue;

        const profile found = profile_of(line, *delimiters);
        if ((*delimiters == ' ' || found.is_split) &&
            (found.is_clean || found.numbers > best.numbers))
            best = found;
    }
    return best;
}

/* The surest row: the first clean one without names, or else the one with the most numbers. If all
 * labels start as comments do, it is the last of those rows. */
static bool find_model(table *self)
{
    const bool has_decimal_comma = self->reader->options.decimal == STRIA_DECIMAL_COMMA;
    const char *delimiters = has_decimal_comma ? "\t;| ," : "\t;,| ";
    profile model = {.delimiter = ' '};
    profile commented = model;
    char named[] = "  ";
    slice line;

    for (int seen = 0; seen < SAMPLE_LINES && next_line(&self->text, &line);) {
        const profile found = best_profile(line, delimiters);

        if (!has_content(line)) {
            commented = found.is_clean && found.is_split && found.names == 1 ? found : commented;
            continue;
        }
        seen++;
        if (length_of(line) == 5 && starts_with(line, "sep=") &&
            is_among(line.first[4], ",;|\t ")) {
            named[0] = line.first[4]; /* Excel's way to name the delimiter */
            delimiters = named;
        } else if (found.is_clean >= model.is_clean && found.numbers >= model.numbers) {
            model = found;
        }
        if (found.is_clean && found.names == 0)
            break;
    }
    self->model = model.numbers > 0 || !commented.is_clean ? model : commented;
    return self->reader->call.status == STRIA_OK && lines_rewind(&self->text, self->text.bytes);
}

/* A line that might be a damaged row is no title: reading it gives an error with its position. */
static bool is_title(profile line, profile model)
{
    const bool is_as_wide = line.width == model.width;

    if (line.names == 0)
        return line.width == 0;
    if (line.numbers == 0) /* but not a labelled row of missing values */
        return !is_as_wide || line.faulty == 0 || model.leading + line.faulty != line.width;
    if (line.names > line.numbers && line.names > model.names)
        return !is_as_wide || !line.is_clean || (line.delimiter == ' ' && model.names == 0);
    return !is_as_wide && model.names == 0 && line.numbers < model.numbers;
}

/* What one of the first two rows shows about names that are numbers. */
typedef struct row_start {
    profile shape;
    excerpt shown;
    field_kind first_kind;
    int64_t index;  /* its first field after the labels, if that is a whole number; or -1 */
    int64_t counts; /* fields that are whole numbers */
    bool is_range;  /* they are 0, 1, 2, ..., as pandas names columns */
    bool are_years;
} row_start;

static row_start inspect_row(const table *self, slice line)
{
    enum { FIRST_YEAR = 1900, LAST_YEAR = 2100, LONGEST_STEP = 10 };
    const profile shape = profile_of(line, self->model.delimiter);
    row_start row = {shape, excerpt_of(line), .is_range = true, .are_years = shape.numbers > 1};
    fields rest = fields_of(line, shape.delimiter);
    slice field;

    for (int64_t column = 0, last = 0; column < shape.width && next_field(&rest, &field);
         column++) {
        const int64_t count = count_in(field);
        const int64_t step = column > shape.leading ? imaxabs(count - last) : 1;

        row.first_kind = column == 0 ? kind_of_field(field) : row.first_kind;
        row.index = column == shape.leading ? count : row.index;
        if (column < shape.leading)
            continue;
        row.counts += count >= 0 || (starts_with(field, "-") &&
                                     count_in((slice){field.first + 1, field.end}) >= 0);
        row.is_range &= count == column - shape.leading;
        row.are_years &=
            count >= FIRST_YEAR && count <= LAST_YEAR && step > 0 && step <= LONGEST_STEP;
        last = count;
    }
    return row;
}

/* Whether a row of numbers heads the row below it: it leaves out the corner above that row's label,
 * or it alone is in quotes. */
static bool heads(row_start row, row_start below)
{
    const bool is_labelled = below.first_kind != FIELD_EMPTY && below.first_kind != FIELD_NUMBER;
    const bool is_indexed = row.shape.margin == 1 && (row.is_range || row.are_years) &&
                            (below.index == 0 || below.index == 1);

    if (row.shape.ends_quoted && row.counts == row.shape.numbers && !below.shape.ends_quoted)
        return below.shape.numbers > 0;
    return row.shape.is_clean && row.shape.names == 0 &&
           (is_indexed || (is_labelled && row.shape.numbers == below.shape.numbers));
}

static bool looks_like_header(row_start row, row_start below)
{
    return below.shape.is_clean && ((row.is_range && row.counts > 2 && below.counts == 0) ||
                                    (row.are_years && !below.are_years));
}

/* pandas and R leave the header's field above their row labels empty. */
static bool find_labels(table *self, row_start row, profile header)
{
    const stria_choice wish = self->reader->options.labels;
    profile *model = &self->model;
    const int64_t unnamed = header.width == model->width ? header.margin : 0;
    const int64_t labels = greatest(unnamed, wish == STRIA_CHOICE_YES ? row.shape.margin + 1 : 0);

    model->margin = least(row.shape.margin, model->leading);
    self->lacks_name = header.width > 0 && header.width == model->width - 1 && model->leading == 0;
    self->has_index = wish == STRIA_CHOICE_YES;
    if (labels <= model->leading || labels >= model->width || wish == STRIA_CHOICE_NO)
        return true;
    if (wish == STRIA_CHOICE_AUTO && (row.index < 0 || labels > model->leading + 1))
        return malformed_at(&self->reader->call, self->first_line,
                            "the header gives column %" PRId64 " no name: give --labels yes if it "
                            "labels the rows, or --labels no if it is data",
                            model->leading + 1);
    model->leading = labels;
    self->has_index = true;
    return true;
}

/* Decides whether the line in hand, the first that is no title, is a header or the first row. */
static bool take_first_row(table *self, slice line, profile header)
{
    const stria_choice wish = self->reader->options.header;
    row_start row = inspect_row(self, line);
    const bool has_header = header.width > 0 && header.width >= row.shape.numbers;

    self->first_line = self->text.number;
    if (has_header || wish == STRIA_CHOICE_NO || !next_row(self, &line))
        return find_labels(self, row, header);

    const row_start below = inspect_row(self, line);
    if (wish == STRIA_CHOICE_YES || heads(row, below)) {
        add_note(self->reader, "skipped line %" PRId64 " (\"%s\") as a header", self->first_line,
                 row.shown.text);
        self->first_line = self->text.number;
        self->model = below.shape.is_clean ? below.shape : self->model;
        return find_labels(self, below, row.shape);
    }
    if (looks_like_header(row, below))
        return malformed_at(
            &self->reader->call, self->first_line,
            "\"%s\" may name the columns: give --header yes if it does, or --header "
            "no if it is a row",
            row.shown.text);
    self->may_be_named = row.is_range && row.counts > 0;
    self->are_fractions = below.shape.is_clean && below.counts == 0;
    return find_labels(self, row, header);
}

bool find_layout(table *self)
{
    file_call *call = &self->reader->call;
    profile header = {0};
    excerpt shown = {{0}};
    int64_t first = 0;
    int64_t last = 0;
    slice line;

    if (!find_model(self))
        return false;
    for (int64_t titles = 0; next_row(self, &line); titles++) {
        const profile row = profile_of(line, self->model.delimiter);

        if (is_title(row, self->model)) {
            shown = titles == 0 ? excerpt_of(line) : shown;
            last = self->text.number;
            first = titles == 0 ? last : first;
            header = row;
            (void)snprintf(self->header, sizeof self->header, "%.*s", (int)length_of(line),
                           line.first);
            continue;
        }
        if (last + 1 < self->text.number)
            self->header[0] = '\0';
        if (titles == 1)
            add_note(self->reader, "skipped line %" PRId64 " (\"%s\") as a title or header", first,
                     shown.text);
        if (titles > 1)
            add_note(self->reader,
                     "skipped %" PRId64 " lines of titles and headers, from line %" PRId64
                     " (\"%s\")",
                     titles, first, shown.text);
        return take_first_row(self, line, header) && call->status == STRIA_OK;
    }
    if (first == 0)
        return malformed(call, "the file holds no numbers");
    return malformed_at(call, first, "\"%s\" is not a row of numbers, and none follows",
                        shown.text);
}
