/* Where the numbers are. Text above them is a title or header, and text before them is labels. In
 * the plain reading every number is data, and every marked line is a comment. */
#include "io/delimited/table.h"

/* The rule, for a question of yes or no. AUTO says that both answers remain. */
static stria_choice decide(stria_choice option, int evidence)
{
    if (option != STRIA_CHOICE_AUTO || evidence == SIGN)
        return option;
    return evidence >= PROOF ? STRIA_CHOICE_YES : STRIA_CHOICE_NO;
}

static bool ask(const table *self, const profile *at, const char *doubt, const char *option)
{
    return malformed_at(&self->reader->call, at->line, "\"%s\" %s: give %s yes if so, or %s no",
                        at->shown.text, doubt, option, option);
}

static bool counts_from(series numbers, int64_t first)
{
    return numbers.step == 1 && numbers.first == first;
}

static bool rises(series numbers)
{
    return numbers.step > 0 && numbers.step < INT64_MAX;
}

static bool are_years(series row)
{
    return imaxabs(row.step) <= 10 && row.first >= 1900 && row.first <= 2100;
}

/* Years, the 0, 1, 2, ... of pandas, or rising whole numbers in quotes. */
static bool looks_like_names(const profile *row)
{
    return are_years(row->values) || counts_from(row->values, 0) ||
           (row->is_quoted && rises(row->values));
}

/* Whether the rows make a square, or as B fit A. */
static bool has_shape(const table *self, int64_t cols)
{
    return self->rows == (self->options->rhs_rows ? self->options->rhs_rows : cols);
}

/* That a marked line with values is a row, and the mark its label. Prose has spaces too, so between
 * spaces nothing proves it. */
static int row_evidence(const table *self, const profile *line)
{
    const profile *model = self->cut->model;
    const bool is_spaced = self->cut->delimiter == ' ';
    const bool fits = line->is_row && line->numbers == model->numbers;
    const bool is_inside = line->line > self->cut->sample[1].line;
    const bool is_prose = is_spaced ? line->leading > model->leading
                                    : line->has_spaced_comma && !model->has_spaced_comma;

    if (line->values.length == 0 || (is_spaced && line->names > line->leading))
        return NO_SIGN;
    if (!self->cut->has_labels) /* but a column that is empty, or where the mark stands alone */
        return !is_spaced && is_inside && line->width == model->width &&
               (fits || line->shown.text[1] == self->cut->delimiter);
    if (fits && !is_spaced && !are_years(line->values) && (is_inside || !is_prose))
        return PROOF;
    return fits || is_inside || !is_prose;
}

/* In a single column, "" is how pandas writes a missing value, and a blank line may be one. */
bool next_row(table *self, slice *line)
{
    const layout *cut = self->cut;

    while (next_record(self, line)) {
        const line_kind kind = is_digit(*line->first) ? LINE_CONTENT : kind_of_line(*line);

        if (kind == LINE_CONTENT || (cut->model->width == 1 && is_word(*line, "\"\"")))
            return true;
        if (kind == LINE_VOID && self->rows && !self->gap && (cut->cols == 1 || length_of(*line)))
            self->gap = self->plain.text.number;
        if (kind == LINE_VOID || self->options->labels == STRIA_CHOICE_NO)
            continue;

        const profile marked = profile_of(*line, self->plain.text.number, cut->delimiter);
        const int evidence = row_evidence(self, &marked);
        if (evidence == NO_SIGN)
            continue;
        self->marked = marked;
        self->marked_rows++;
        return decide(self->options->labels, evidence) == STRIA_CHOICE_YES ||
               ask(self, &marked, "may be a row, not a comment", "--labels");
    }
    return false;
}

/* That a row which looks like names is a header. One or two numbers may look so by chance, unless
 * the partner starts alike. */
static int names_evidence(const table *self, const profile *row, const profile *below)
{
    const int64_t rhs_rows = self->options->rhs_rows;
    const int64_t shared = self->options->partner ? self->options->partner->maybe_names : 0;
    const bool fits_as_data = has_shape(self, row->numbers);
    bool stands_out = below->integers == 0;
    bool is_chance = row->numbers == 1 || (row->numbers == 2 && fits_as_data);

    if (are_years(row->values)) {
        stands_out = !are_years(below->values);
        is_chance = row->numbers == 1 && (fits_as_data || !row->is_quoted);
    } else if (row->is_quoted) {
        stands_out = below->integers < below->numbers || row->values.first == 0;
        is_chance &= fits_as_data;
    } else if (row->numbers > 2 && rhs_rows == 0 && self->rows > row->numbers) {
        stands_out |= below->values.step != 1; /* unless the whole matrix counts */
    }
    if (rhs_rows > 0 && self->rows == rhs_rows + 1)
        return stands_out && (row->values.first == 0 || row->numbers > 1) ? PROOF : SIGN;
    return (stands_out && (!is_chance || shared > 1)) || shared > 2;
}

/* That a row is a header: by its quotes, by its empty corner, by giving the size of the rest,
 * or by its numbers. */
static int header_evidence(const table *self, const profile *row, const profile *below)
{
    if (row->is_quoted && below->has_unquoted_number)
        return row->integers == row->numbers ? PROOF : SIGN;
    if (row->is_row && !row->has_label && below->has_label && row->numbers == below->numbers)
        return below->is_marked && row->margin == 0 ? SIGN : PROOF;
    if (row->margin > below->margin)
        return looks_like_names(row) && below->values.first >= 0 ? PROOF : SIGN;
    if (row->numbers == 2 && row->values.first == self->rows - 1 && row->values.last == 2)
        return below->integers == 0 && !has_shape(self, 2);
    return looks_like_names(row) ? names_evidence(self, row, below) : NO_SIGN;
}

static series first_column(const layout *cut)
{
    series column = {0};

    for (const profile *row = cut->first; row->line; row++)
        extend_series(&column, row->values.first);
    return column;
}

/* Between spaces, the count in "Node 1", "Node 2", "Node 3" looks like a column. */
static bool may_end_in_count(const layout *cut)
{
    const series column = first_column(cut);

    return cut->delimiter == ' ' && cut->model->has_label && cut->model->numbers > 1 &&
           column.length > 2 && (counts_from(column, 0) || counts_from(column, 1));
}

/* Under the header, pandas may name its index, and Markdown has a rule. */
static const profile *header_of(const layout *cut)
{
    const profile *above = cut->first - 1;

    return above - ((above->width == 1 && above[-1].margin > 0) ||
                    (above->margin == 1 && strstr(above->shown.text, "---")));
}

/* Row numbers, in any order: a table may have been sorted or sampled. */
static bool may_start_with_index(const layout *cut)
{
    const profile *row = cut->first;

    while (row->line && row->values.first >= 0 &&
           (row == cut->first || row->values.first != row[-1].values.first))
        row++;
    return !row->line;
}

/* That the first column labels the rows. R puts it in quotes, and pandas and R leave its name empty
 * or out. A count without a name is a sign too: in B, which may have any number of columns, and
 * before a square. Above a square, a title may happen to look like a header without that name. */
static int label_evidence(const table *self, const layout *cut)
{
    const profile *model = cut->model;
    const profile *header = header_of(cut);
    const int64_t unnamed = model->width - header->width;
    const bool may_be_title =
        cut->delimiter == ' ' ? *header->shown.text != ' ' : header->width == 1;
    bool has_names = false;
    const series column = first_column(cut);

    for (const profile *row = cut->first; row->line; row++)
        has_names |= row->names > 0;
    if (may_end_in_count(cut) && self->options->rhs_rows > 0)
        return SIGN;
    if (header->margin > model->leading && unnamed <= 0)
        return column.first >= 0 && header->margin == model->leading + 1 && !unnamed ? PROOF : SIGN;
    if (model->leading > 0) /* a column of nothing but NA may be missing values */
        return model->has_label && !has_names && header->margin == 0;
    if (model->starts_quoted && column.first >= 0 && model->has_unquoted_number)
        return PROOF;
    if (model->numbers < 2 || column.length < 2 || unnamed == 0)
        return NO_SIGN;
    if (unnamed == 1 && may_be_title && self->rows == model->numbers)
        return counts_from(column, 0) || counts_from(column, 1) ||
               (rises(column) && self->readings->has_decimals);
    if (unnamed == 1)
        return may_start_with_index(cut);
    if (self->options->rhs_rows == 0)
        return column.length > 2 && counts_from(column, 0) && model->numbers == self->rows + 1;
    return column.length > 2 &&
           (counts_from(column, 0) || (counts_from(column, 1) && self->readings->has_decimals));
}

/* Whether a line of names stands above the first row. It may leave out the name of an index. */
static bool has_names_above(const table *self, const layout *cut)
{
    const profile *row = cut->first;
    const bool has_unnamed_index =
        self->options->header == STRIA_CHOICE_YES && row->numbers == cut->model->width &&
        decide(self->options->labels, label_evidence(self, cut)) != STRIA_CHOICE_NO;

    return row[-1].width >= greatest(row->numbers - has_unnamed_index, 1);
}

/* Skips the first row if it is a header. A line of names above it is a sign that it is not, and a
 * label with more words than the others have is a sign of a title. */
static stria_choice find_header(const table *self, layout *cut)
{
    const profile *row = cut->first;
    const bool is_named = has_names_above(self, cut);
    int evidence = NO_SIGN;

    if (cut->has_numeric_header || !row->line)
        return STRIA_CHOICE_NO;
    if (cut->model->has_label && row->leading > cut->model->leading &&
        row->names > cut->model->names)
        evidence = SIGN;
    else if (row[1].line && row[1].numbers > 0)
        evidence =
            header_evidence(self, row, row + 1) - (is_named && row[-1].width <= cut->model->width);

    const stria_choice verdict =
        is_named && evidence <= NO_SIGN ? STRIA_CHOICE_NO : decide(self->options->header, evidence);
    cut->has_numeric_header = verdict == STRIA_CHOICE_YES;
    cut->first += cut->has_numeric_header;
    return verdict;
}

static int64_t sureness(const profile *line)
{
    return line->numbers * (line->is_row ? SAMPLE_LINES : 1);
}

/* The last of the rows with the most numbers. The marked line that may end the sample counts only
 * if nothing above it can be more than a header. */
static void find_model(const table *self, layout *cut)
{
    const int headers = self->options->header != STRIA_CHOICE_NO && !cut->has_numeric_header;
    int64_t rows = 0;

    cut->model = cut->sample;
    for (profile *line = cut->first; line->line; line++) {
        const bool has_data = rows > headers || (cut->model->values.step == INT64_MAX &&
                                                 cut->model->is_row && !cut->model->leading);

        if (line->is_marked && (has_data || sureness(line) < sureness(cut->model))) {
            line->line = 0;
            break;
        }
        cut->model = sureness(line) >= sureness(cut->model) ? line : cut->model;
        cut->support += cut->has_numeric_header ? 0 : sureness(line);
        rows += line->is_row;
    }
}

/* A line that might be a damaged row is no title: reading it gives an error with its position. */
static bool is_title(const profile *line, const layout *cut)
{
    const profile *model = cut->model;
    const bool is_as_wide = line->width == model->width;
    const bool is_alike =
        line->values.length == model->numbers && line->names <= line->leading - line->margin;

    if (line->names == 0 || (is_alike && model->has_label && model->is_row))
        return false;
    if (line->numbers == 0 || (line->names > line->numbers && line->names > model->names))
        return !is_as_wide || !line->is_row || cut->delimiter == ' ';
    return !is_as_wide && !model->has_label && line->numbers < model->numbers;
}

/* Between spaces, all the words of a label count as one. Brackets have no titles or labels. */
void find_layout(const table *self, layout *cut)
{
    cut->first = cut->sample + 1;
    find_model(self, cut);
    while (!self->opening && is_title(cut->first, cut))
        cut->first++;
    if (find_header(self, cut) == STRIA_CHOICE_YES)
        find_model(self, cut);
    cut->has_index = decide(self->options->labels, label_evidence(self, cut)) == STRIA_CHOICE_YES;

    const profile *model = cut->model;
    const int64_t index = cut->has_index ? greatest(model->margin + 1, cut->first[-1].margin) : 0;
    cut->labels = self->opening ? 0 : greatest(model->leading, index < model->width ? index : 0);
    cut->cols = greatest(model->width - cut->labels, 1);
    cut->has_labels = cut->labels > model->margin;
    cut->labels = cut->delimiter == ' ' ? cut->labels > 0 : cut->labels;
    if (self->options->labels == STRIA_CHOICE_YES && may_end_in_count(cut)) {
        cut->labels++;
        cut->cols--;
    }
}

/* A label above nothing but empty fields may be a row, as a spreadsheet pads a title alike. A
 * marked row may have been commented out, unless the shape needs it or there are no others. */
static bool settle_doubtful_rows(const table *self, const layout *cut)
{
    const profile *above = cut->first - 1;
    const bool is_needed = self->marked_rows == self->rows || has_shape(self, cut->cols);

    if (self->options->labels != STRIA_CHOICE_NO && above->line + 1 == cut->first->line &&
        cut->first->has_label && above->width <= cut->model->leading &&
        above->leading >= cut->model->width)
        return malformed_at(
            &self->reader->call, above->line,
            "\"%s\" has no values: fill them in, or give --labels no if it is a title",
            above->shown.text);
    if (self->options->labels != STRIA_CHOICE_AUTO)
        return true;
    if (self->marked_rows > 0 && !is_needed)
        return ask(self, &self->marked, "may be a row, not a comment", "--labels");
    return !self->ends_in_sum || self->rows < 2 ||
           malformed_at(&self->reader->call, self->last_line, "%s",
                        "its label says that it is a sum: remove it, or give --labels yes");
}

/* The rows are counted again if they are not those that were tried. */
bool settle_layout(table *self)
{
    layout *cut = self->readings->cut;
    const stria_choice header = find_header(self, cut);
    const bool has_moved = cut != self->cut || header == STRIA_CHOICE_YES;

    self->cut = cut;
    self->reader->maybe_names =
        looks_like_names(cut->first) && self->rows > cut->cols ? cut->cols : 0;
    if (header == STRIA_CHOICE_AUTO)
        return ask(self, cut->first, "may name the columns or give the size", "--header");
    if (has_moved && !try_readings(self))
        return false;
    if (decide(self->options->labels, label_evidence(self, cut)) == STRIA_CHOICE_AUTO)
        return ask(self, cut->first, "may start with a label", "--labels");
    return settle_doubtful_rows(self, cut);
}
