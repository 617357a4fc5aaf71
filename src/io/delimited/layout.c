/* Where the numbers of delimited text are. Text above them is a title or header, and text before
 * them is labels. Numbers are data, unless their place or their quotes show them to be names; where
 * they only look like names, the options must decide. Whatever is passed over goes into the note.
 */
#include "io/delimited/table.h"

#include <stdio.h>

/* Titles and headers end within this many lines, unless the rows have labels. */
enum { SAMPLE_LINES = 200 };

/* The first delimiter that gives a clean row, or else the most numbers. None wins by taking the
 * start of a number into a label, as the comma would in NA;1,5. */
static profile best_profile(slice line, const char *delimiters)
{
    profile best = {.numbers = -1};

    for (; *delimiters && !best.is_clean; delimiters++) {
        if (*delimiters != ' ' && !contains(line, *delimiters))
            continue;

        const profile found = profile_of(line, *delimiters);
        if ((*delimiters == ' ' || found.is_split) &&
            (found.numbers > best.numbers || (found.is_clean && !found.starts_with_text)))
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

/* What a row's numbers show about names that are numbers. */
typedef struct row_start {
    profile shape;
    int64_t index;  /* the first, if that is a whole number; or -1 */
    int64_t counts; /* whole numbers */
    bool is_range;  /* they are 0, 1, 2, ..., as pandas names columns */
    bool are_years;
} row_start;

static row_start inspect_row(const table *self, slice line)
{
    enum { FIRST_YEAR = 1900, LAST_YEAR = 2100, LONGEST_STEP = 10 };
    const profile shape = profile_of(line, self->model.delimiter);
    row_start row = {shape, .is_range = shape.numbers > 0, .are_years = shape.numbers > 0};
    fields rest = fields_of(line, shape.delimiter);
    slice field;

    for (int64_t k = -shape.leading, last = 0;
         k + shape.leading < shape.width && next_field(&rest, &field); k++) {
        const int64_t count = count_in(field);
        const int64_t step = k > 0 ? imaxabs(count - last) : 1;

        if (k < 0)
            continue;
        row.index = k == 0 ? count : row.index;
        row.counts += count_in((slice){field.first + starts_with(field, "-"), field.end}) >= 0;
        row.is_range &= count == k;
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
    const bool is_indexed = row.shape.margin == 1 && (row.is_range || row.are_years) &&
                            (below.index == 0 || below.index == 1);

    if (row.shape.ends_quoted && row.counts == row.shape.numbers && !below.shape.ends_quoted)
        return below.shape.numbers > 0;
    return row.shape.is_clean && row.shape.names == 0 &&
           (is_indexed ||
            (below.shape.starts_with_text && row.shape.numbers == below.shape.numbers));
}

/* Years, or the names 0, 1, ... that pandas gives, may as well be a row. They are a header if they
 * stand out from the next row, and a right-hand side has one too many. AUTO if it stays open, as it
 * does if the partner begins with such a row too. */
static stria_choice judge_header(table *self, row_start row, row_start below)
{
    const stria_reader *partner = self->reader->options.partner;
    const int64_t wanted = self->reader->options.rhs_rows;
    const bool stands_out =
        below.shape.is_clean && (row.are_years ? !below.are_years : below.counts == 0);
    int64_t rows = 2;
    slice line;

    if (heads(row, below))
        return STRIA_CHOICE_YES;
    if (!row.are_years && !row.is_range)
        return STRIA_CHOICE_NO;
    while (next_row(self, &line))
        rows++;
    self->reader->maybe_names = rows > row.counts ? row.counts : 0;
    if (rows == wanted + 1)
        return stands_out && (row.is_range || row.counts > 1) ? STRIA_CHOICE_YES
                                                              : STRIA_CHOICE_AUTO;

    const int64_t shared = partner ? partner->maybe_names : 0;
    const bool is_unlikely_row =
        row.counts > (row.are_years ? 1 : 2) || (wanted ? shared : self->reader->maybe_names) > 1;
    return (stands_out || shared > 2) && is_unlikely_row ? STRIA_CHOICE_AUTO : STRIA_CHOICE_NO;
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
    if (header.margin > model->leading && header.width > model->width && wish == STRIA_CHOICE_AUTO)
        return malformed_at(&self->reader->call, self->first_line,
                            "column %" PRId64
                            " has a name but no number, and column 1 may label the rows: "
                            "fill it, or give --labels",
                            header.width);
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
    const row_start row = inspect_row(self, line);
    const excerpt shown = excerpt_of(line);
    const int64_t number = self->first_line = self->text.number;
    const bool has_header = header.width > 0 && header.width >= row.shape.numbers;

    if (has_header || wish == STRIA_CHOICE_NO || !next_row(self, &line))
        return find_labels(self, row, header);

    const row_start below = inspect_row(self, line);
    const int64_t next = self->text.number;
    const stria_choice verdict = wish == STRIA_CHOICE_YES ? wish : judge_header(self, row, below);
    if (verdict == STRIA_CHOICE_NO)
        return find_labels(self, row, header);
    if (verdict == STRIA_CHOICE_AUTO)
        return malformed_at(&self->reader->call, number,
                            "\"%s\" may name the columns: give --header yes if it does, or "
                            "--header no if it is a row",
                            shown.text);
    add_note(self->reader, "skipped line %" PRId64 " (\"%s\") as a header", number, shown.text);
    self->first_line = next;
    self->model = below.shape.is_clean ? below.shape : self->model;
    return find_labels(self, below, row.shape);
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
