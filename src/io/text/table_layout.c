/* Where the numbers of delimited text are. Whatever is passed over goes into the note, and a line
 * that might be data is never passed over: reading it then gives an error with its position. */
#include "io/text/table.h"

/* Titles and headers end within this many lines, unless the rows have labels. */
enum { SAMPLE_LINES = 200 };

/* What a line holds if it is cut at `delimiter`. */
typedef struct profile {
    char delimiter;
    int64_t cells;   /* through the last that is not empty */
    int64_t margin;  /* empty cells at the start */
    int64_t leading; /* empty cells and labels at the start */
    int64_t numbers, labels, faulty;
    bool is_clean;  /* it has numbers, and nothing but labels before them */
    bool is_parted; /* the delimiter occurs */
    bool counts;    /* its numbers are 0, 1, 2, ... */
} profile;

static profile profile_of(slice line, char delimiter)
{
    profile found = {.delimiter = delimiter, .is_clean = true, .counts = true};
    cells rest = cells_of(line, delimiter);
    slice cell;

    for (int64_t column = 0; next_cell(&rest, &cell); column++) {
        const cell_kind kind = kind_of_cell(cell);

        found.is_parted = column > 0;
        found.cells = kind == CELL_EMPTY ? found.cells : column + 1;
        found.margin += found.margin == column && kind == CELL_EMPTY;
        found.leading += found.leading == column && (kind == CELL_EMPTY || kind == CELL_LABEL);
        found.counts &= kind != CELL_NUMBER || is_count(cell, found.numbers);
        found.is_clean &= kind != CELL_FAULTY && (kind != CELL_LABEL || found.numbers == 0);
        found.numbers += kind == CELL_NUMBER;
        found.labels += kind == CELL_LABEL;
        found.faulty += kind == CELL_FAULTY;
    }
    found.is_clean &= found.numbers > 0;
    return found;
}

/* The first delimiter that gives a clean row, or else the one that gives the most numbers. */
static profile best_profile(slice line, const char *delimiters)
{
    profile best = {.numbers = -1};

    for (; *delimiters; delimiters++) {
        if (*delimiters != ' ' && !contains(line, *delimiters))
            continue;

        const profile found = profile_of(line, *delimiters);
        if (*delimiters != ' ' && !found.is_parted)
            continue;
        if (found.is_clean)
            return found;
        if (found.numbers > best.numbers)
            best = found;
    }
    return best;
}

/* Excel's way to name the delimiter. */
static bool names_delimiter(slice line)
{
    return length_of(line) == 5 && starts_with(line, "sep=") && is_among(line.first[4], ",;|\t ");
}

/* The surest row of data: the first without labels, or else the one with the most numbers. */
static bool find_model(table *self, profile *model)
{
    const bool has_decimal_comma = self->reader->options.decimal == STRIA_DECIMAL_COMMA;
    const char *delimiters = has_decimal_comma ? "\t;| ," : "\t;,| ";
    char named[] = "  ";
    slice line;

    *model = (profile){.delimiter = ' '};
    for (int seen = 0; seen < SAMPLE_LINES && next_row(self, &line); seen++) {
        const profile found = best_profile(line, delimiters);

        if (names_delimiter(line)) {
            named[0] = line.first[4];
            delimiters = named;
        } else if (found.labels == 0 && (found.numbers > 0 || model->numbers == 0)) {
            *model = found.numbers >= model->numbers ? found : *model;
            break;
        } else if (found.numbers >= model->numbers && found.is_clean >= model->is_clean) {
            *model = found;
        }
    }
    return self->reader->work.status == STRIA_OK;
}

static bool is_title(profile line, profile model)
{
    const bool is_as_wide = line.cells == model.cells;

    if (line.labels == 0)
        return false;
    if (line.numbers == 0) /* but not a labelled row of missing values */
        return !(is_as_wide && line.faulty > 0 && line.leading + line.faulty == line.cells);
    if (line.labels > line.numbers && line.labels > model.labels)
        return !is_as_wide || !line.is_clean || (line.delimiter == ' ' && model.labels == 0);
    return !is_as_wide && model.labels == 0 && line.numbers < model.numbers;
}

static bool is_whole_number(slice cell)
{
    for (const char *at = cell.first; at < cell.end; at++)
        if (!is_digit(*at))
            return false;
    return !is_empty(cell);
}

/* pandas and R number the rows in a column that the header leaves without a name. */
static bool has_index(slice line, profile row, profile header)
{
    const slice cell = cell_at(line, row.delimiter, row.leading);
    const slice next = cell_at(line, row.delimiter, row.leading + 1);

    if (row.numbers < 2 || !is_whole_number(cell))
        return false;
    if (header.cells == row.cells)
        return header.margin == row.leading + 1;
    return header.cells == row.cells - 1 && cell.first > line.first && cell.first[-1] == '"' &&
           next.first[-1] != '"';
}

static void take_first_row(table *self, slice line, profile row, profile header)
{
    self->first_line = self->text.number;
    self->header_cells = header.cells;
    self->header_margin = header.margin;
    self->has_index = has_index(line, row, header);
    self->margin = row.margin;
    self->labels = row.leading + self->has_index;
    self->cols = row.cells - self->labels;
}

/* pandas names columns 0, 1, 2, ... Only the row below tells that from a missing first cell. */
static bool skip_numbered_header(table *self, profile row)
{
    slice line;

    if (row.margin != 1 || row.numbers != row.cells - 1 || !row.counts || !next_row(self, &line))
        return false;

    const slice cell = cell_at(line, self->delimiter, 0);
    if (kind_of_cell(cell) != CELL_LABEL && !is_count(cell, 0))
        return false;
    take_first_row(self, line, profile_of(line, self->delimiter), row);
    return true;
}

static void note_skipped(const table *self, int64_t titles, int64_t first, excerpt shown)
{
    const int64_t labels = self->labels - self->margin;

    if (titles == 1)
        add_note(self->reader, "skipped line %" PRId64 " (\"%s\") as a title or header", first,
                 shown.text);
    if (titles > 1)
        add_note(self->reader,
                 "skipped %" PRId64 " lines of titles and headers, from line %" PRId64 " (\"%s\")",
                 titles, first, shown.text);
    if (self->margin > 0)
        add_note(self->reader, "skipped %" PRId64 " empty column%s on the left", self->margin,
                 plural(self->margin));
    if (labels > 0)
        add_note(self->reader, "skipped %" PRId64 " column%s of row labels", labels,
                 plural(labels));
}

bool find_layout(table *self)
{
    job *work = &self->reader->work;
    profile model;
    profile header = {0};
    excerpt shown = {{0}};
    int64_t first = 0;
    slice line;

    if (!find_model(self, &model) || !lines_rewind(&self->text, self->text.bytes))
        return false;
    self->delimiter = model.delimiter;
    for (int64_t titles = 0; next_row(self, &line); titles++) {
        const profile row = profile_of(line, self->delimiter);

        if (titles == 0) {
            first = self->text.number;
            shown = excerpt_of(line);
        }
        if (is_title(row, model) || row.cells == 0) {
            header = row;
            continue;
        }
        take_first_row(self, line, row, header);
        titles += skip_numbered_header(self, row);
        if (self->cols < 1)
            break;
        note_skipped(self, titles, first, shown);
        return work->status == STRIA_OK;
    }
    if (first == 0)
        return malformed(work, "the file holds no numbers");
    return malformed_at(work, first, "\"%s\" is not a row of numbers, and none follows",
                        shown.text);
}
