/* Where the numbers are. Text above them is a title or header, and text before them is labels.
 * Numbers are data, unless their place or their quotes show them to be names. */
#include "io/delimited/table.h"

#include <stdio.h>

/* Titles and headers end within this many lines. A row counts as several: one for each number. */
enum { SAMPLE_LINES = 200, MOST_COUNTED = 25 };

/* As the comma would in NA;1,5, or the space in a,1 200. */
static bool takes_into_label(slice line, profile cut, profile other)
{
    return other.numbers > 0 && cut.delimiter != other.delimiter &&
           contains((slice){line.first, line.first + cut.label_bytes}, other.delimiter);
}

/* The first delimiter that gives a clean row, or else the most numbers. None wins by taking an
 * earlier one into a label. */
static profile best_profile(slice line, const char *delimiters)
{
    profile best = {.numbers = -1};

    for (; *delimiters && !best.is_clean; delimiters++) {
        if (*delimiters != ' ' && !contains(line, *delimiters))
            continue;

        const profile found = profile_of(line, *delimiters);
        if ((*delimiters == ' ' || found.is_split) && !takes_into_label(line, found, best) &&
            (found.numbers > best.numbers || found.is_clean))
            best = found;
    }
    return best;
}

/* The numbers that a labelled row has between spaces, if those may be its delimiter. A comma with
 * a space behind it is no part of a number. */
static int64_t count_spaced(slice line, profile row)
{
    const bool is_open = row.delimiter == ','
                             ? !memmem(line.first, (size_t)length_of(line), ", ", 2)
                             : row.delimiter == ' ';
    const bool may_be = is_open && (row.names > 0 || row.starts_with_text);
    const profile spaced = may_be ? profile_of(line, ' ') : (profile){0};

    return spaced.is_row && !takes_into_label(line, spaced, row) ? spaced.numbers : 0;
}

/* Of those ahead: the first clean one without names, or else the one with the most numbers. If all
 * labels start as comments do, it is the last of those rows. */
static profile surest_row(table *self)
{
    profile surest = {.delimiter = ' '};
    profile commented = surest;
    slice line;

    for (int seen = 0; seen < SAMPLE_LINES && next_line(&self->text, &line);) {
        profile found = best_profile(line, self->delimiters);

        found.spaced = count_spaced(line, found);
        if (found.is_comment) {
            commented = found.is_clean && found.is_split && found.names > 0 ? found : commented;
            continue;
        }
        seen += found.is_clean ? (int)least(found.numbers, MOST_COUNTED) : 1;
        if (length_of(line) == 5 && starts_with(line, "sep=") && is_among(line.end[-1], ",;|\t "))
            (void)snprintf(self->delimiters, 3, "%c ", line.end[-1]); /* as Excel names it */
        else if (found.is_clean >= surest.is_clean && found.numbers >= surest.numbers)
            surest = found;
        if (found.is_clean && found.names == 0)
            break;
    }
    return surest.numbers > 0 || !commented.is_clean ? surest : commented;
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

/* Keeps a line as the header, and goes on to the next row. */
static bool pass_header(table *self, slice *line, profile *header)
{
    const int64_t number = self->text.number;

    *header = profile_of(*line, self->model.delimiter);
    (void)snprintf(self->header, sizeof self->header, "%.*s", (int)length_of(*line), line->first);
    if (!next_row(self, line))
        return false;
    self->first_line = self->text.number;
    if (number + 1 < self->first_line)
        self->header[0] = '\0';
    return true;
}

/* Goes on from `line` to the first that may be a row, and gives the last title. */
static bool skip_titles(table *self, slice *line, profile *header)
{
    const excerpt shown = excerpt_of(*line);
    const int64_t first = self->text.number;
    int64_t titles = 0;

    self->first_line = first;
    for (; is_title(profile_of(*line, self->model.delimiter), self->model) &&
           !is_spaced_row(*line, self->model);
         titles++)
        if (!pass_header(self, line, header))
            return malformed_at(&self->reader->call, first,
                                "\"%s\" is not a row of numbers, and none follows", shown.text);
    if (titles == 1)
        add_note(self->reader, "skipped line %" PRId64 " (\"%s\") as a title or header", first,
                 shown.text);
    if (titles > 1)
        add_note(self->reader,
                 "skipped %" PRId64 " lines of titles and headers, from line %" PRId64 " (\"%s\")",
                 titles, first, shown.text);
    return true;
}

/* The message for a row or a column that may be names or data. */
#define UNNAMED_COLUMN "column %" PRId64 " has no name, and may label the rows"
#define ask_for(self, option, doubt, subject)                                                      \
    malformed_at(&(self)->reader->call, (self)->first_line,                                        \
                 doubt ": give " option " yes if it does, or " option " no if it is data",         \
                 subject)

static bool are_years(series row)
{
    return row.step <= 10 && least(row.first, row.last) >= 1900 &&
           greatest(row.first, row.last) <= 2100;
}

static bool look_like_names(series row)
{
    return are_years(row) || counts_from(row, 0);
}

/* A row of numbers is a header if it alone is in quotes, or leaves out the corner above labels. */
static bool heads(profile row, profile below)
{
    const bool is_above_index = look_like_names(row.rest) && row.margin == 1 &&
                                (below.rest.first == 0 || below.rest.first == 1);
    const bool is_above_labels = below.starts_with_text && row.numbers == below.numbers;

    if (row.ends_quoted && row.integers == row.numbers && !below.ends_quoted)
        return below.numbers > 0;
    return row.is_clean && row.names == 0 && (is_above_index || is_above_labels);
}

/* Years, or pandas' 0, 1, 2, ..., are a header if they stand out from the rows below and B has a
 * row too many. With only one of those signs, or a partner that starts alike, it stays open: AUTO.
 */
static stria_choice judge_header(table *self, profile row, profile below)
{
    const stria_read_options *options = &self->reader->options;
    const bool stands_out =
        below.is_row && (are_years(row.rest) ? !are_years(below.rest) : below.integers == 0);
    const bool is_cut_otherwise = below.is_row && below.starts_with_text &&
                                  below.delimiter != row.delimiter && below.numbers >= row.numbers;
    int64_t rows = 0;
    slice line;

    if (heads(row, below))
        return below.is_comment && row.leading == 0 ? STRIA_CHOICE_AUTO : STRIA_CHOICE_YES;
    if (is_title(row, self->model) || is_cut_otherwise)
        return STRIA_CHOICE_AUTO;
    if (!look_like_names(row.rest) || !rewind_rows(self))
        return STRIA_CHOICE_NO;
    while (next_row(self, &line))
        rows++;
    self->reader->maybe_names = rows > row.integers ? row.integers : 0;
    if (rows == options->rhs_rows + 1)
        return stands_out && (row.rest.first == 0 || row.integers > 1) ? STRIA_CHOICE_YES
                                                                       : STRIA_CHOICE_AUTO;

    const int64_t shared = options->partner ? options->partner->maybe_names : 0;
    const bool is_unlikely_row = row.integers > (are_years(row.rest) ? 1 : 2) ||
                                 (options->rhs_rows ? shared : self->reader->maybe_names) > 1;
    return (stands_out || shared > 2) && is_unlikely_row ? STRIA_CHOICE_AUTO : STRIA_CHOICE_NO;
}

/* `line` is the first that is no title. If it is a header, `row` becomes the next. */
static bool find_header(table *self, slice line, profile *header, profile *row)
{
    const stria_choice wish = self->reader->options.header;
    const excerpt shown = excerpt_of(line);

    *row = profile_of(line, self->model.delimiter);
    if (wish == STRIA_CHOICE_NO ||
        (header->width >= greatest(row->numbers, 1) && !is_title(*row, self->model)))
        return true;

    const profile below = surest_row(self);
    if (below.width == 0)
        return true;

    const stria_choice verdict = wish == STRIA_CHOICE_YES ? wish : judge_header(self, *row, below);
    if (verdict == STRIA_CHOICE_AUTO)
        return ask_for(self, "--header", "\"%s\" may name the columns", shown.text);
    if (verdict == STRIA_CHOICE_NO)
        return true;
    add_note(self->reader, "skipped line %" PRId64 " (\"%s\") as a header", self->first_line,
             shown.text);
    self->model = below.is_clean ? below : self->model;
    if (!rewind_rows(self) || !next_line(&self->text, &line) || !pass_header(self, &line, header))
        return malformed(&self->reader->call, "the file holds no numbers");
    *row = profile_of(line, self->model.delimiter);
    return true;
}

/* pandas and R leave the header's field above their row labels empty. */
static bool find_labels(table *self, profile header, profile row)
{
    const stria_choice wish = self->reader->options.labels;
    profile *model = &self->model;
    const int64_t unnamed = header.width == model->width ? header.margin : 0;
    const int64_t labels = greatest(unnamed, wish == STRIA_CHOICE_YES ? row.margin + 1 : 0);

    model->margin = least(row.margin, model->leading);
    self->lacks_name = header.width > 0 && header.width == model->width - 1 && model->leading == 0;
    self->has_index = wish == STRIA_CHOICE_YES;
    if (wish == STRIA_CHOICE_AUTO && header.margin > model->leading && header.width > model->width)
        return ask_for(self, "--labels",
                       "column %" PRId64
                       " has a name but no number, and column 1 may label the rows",
                       header.width);
    if (labels <= model->leading || labels >= model->width || wish == STRIA_CHOICE_NO)
        return true;
    if (wish == STRIA_CHOICE_AUTO && (row.rest.first < 0 || labels > model->leading + 1))
        return ask_for(self, "--labels", UNNAMED_COLUMN, model->leading + 1);
    model->leading = labels;
    self->has_index = true;
    return true;
}

bool find_layout(table *self)
{
    const bool has_decimal_comma = self->reader->options.decimal == STRIA_DECIMAL_COMMA;
    profile header = {0};
    profile row;
    slice line;

    memcpy(self->delimiters, has_decimal_comma ? "\t;| ," : "\t;|, ", sizeof self->delimiters);
    if (!self->is_matlab)
        self->model = surest_row(self);
    if (!rewind_rows(self) || !next_row(self, &line))
        return malformed(&self->reader->call, "the file holds no numbers");
    if (!self->is_matlab)
        return skip_titles(self, &line, &header) && find_header(self, line, &header, &row) &&
               find_labels(self, header, row);
    self->model = (profile){.delimiter = contains(line, ',') ? ',' : ' ', .is_split = true};
    return true;
}

/* A first column or a last row that is read as data, and is often something else. */
bool check_layout(const table *self)
{
    const reading *best = self->readings;
    const series first = self->first_column;
    const bool counts_rows = counts_from(first, 0) || counts_from(first, 1);
    const bool is_bare_rhs = self->reader->options.rhs_rows > 0 && best->fit == MISFIT;
    const bool is_index =
        self->lacks_name
            ? counts_rows || (best->has_decimals && first.step < INT64_MAX && !first.falls)
            : is_bare_rhs && counts_rows && self->rows > 2 && (best->has_decimals || !first.first);

    if (self->reader->options.labels != STRIA_CHOICE_AUTO || self->rows < 2)
        return true;
    if (is_index && best->cols > 1 && best->cols == self->model.width)
        return ask_for(self, "--labels", UNNAMED_COLUMN, best->labels + 1);
    return !self->ends_in_sum ||
           malformed_at(&self->reader->call, self->last_line, "%s",
                        "its label says that it is a sum: remove it, or give --labels yes to read "
                        "it as a row");
}
