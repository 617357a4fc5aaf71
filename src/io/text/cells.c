#include "io/text/cells.h"

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* A spreadsheet's failed cell starts as a comment would. */
static bool is_spreadsheet_error(slice text)
{
    static const char *const errors[] = {"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",
                                         "#NAME?", "#NUM!",   "#NULL!",  "#SPILL!",
                                         "#WERT!", "#ZAHL!",  "#BEZUG!"};

    for (size_t i = 0; i < COUNT_OF(errors); i++)
        if (starts_with(text, errors[i]))
            return true;
    if (!starts_with(text, "###"))
        return false;

    /* A column too narrow for its number shows hashes; so does a ruler, but alone. */
    while (!is_empty(text) && *text.first == '#')
        text.first++;
    return length_of(text) > 1 && is_among(*text.first, ",;\t");
}

static bool starts_comment(slice text)
{
    return (is_among(*text.first, "#%!") || starts_with(text, "//")) && !is_spreadsheet_error(text);
}

/* After a number, "%" without words behind it is a percentage, and must not vanish. */
static bool starts_trailing_comment(slice text)
{
    const slice after = trimmed((slice){text.first + 1, text.end});

    return starts_comment(text) &&
           (*text.first != '%' || (!is_empty(after) && is_letter(*after.first)));
}

bool has_content(slice line)
{
    line = trimmed(line);
    if (is_empty(line) || starts_comment(line))
        return false;
    while (!is_empty(line) && (is_blank(*line.first) || is_among(*line.first, ",;|\"")))
        line.first++;
    return !is_empty(line);
}

static bool is_delimiter(const cells *line, char c)
{
    return line->delimiter == ' ' ? is_blank(c) : c == line->delimiter;
}

static const char *after_padding(const cells *line, const char *at)
{
    while (at < line->rest.end && is_blank(*at) && (*at != '\t' || line->delimiter != '\t'))
        at++;
    return at;
}

/* The quote or bracket that closes a cell, inside which a delimiter is text; or NULL. */
static const char *find_closing(const cells *line)
{
    enum { LONGEST_ENCLOSED = 4096 }; /* keeps a line of unclosed quotes linear */
    const char *first = line->rest.first;
    const char *end = first + smaller(length_of(line->rest), LONGEST_ENCLOSED);
    const int closing = *first == '(' ? ')' : *first;

    for (const char *at = first + 1; at < end; at++) {
        if (*at != closing)
            continue;

        const char *next = line->delimiter == ' ' ? at + 1 : after_padding(line, at + 1);
        if (next == line->rest.end || is_delimiter(line, *next) || *next == '#')
            return at;
        if (at[1] != '"' || closing != '"')
            return NULL;
        at++; /* a doubled quote */
    }
    return NULL;
}

bool next_cell(cells *line, slice *cell)
{
    slice *rest = &line->rest;

    rest->first = after_padding(line, rest->first);
    if (line->is_done ||
        (is_empty(*rest) ? line->delimiter == ' ' : starts_trailing_comment(*rest)))
        return false;

    const char *first = rest->first;
    const char *closing = !is_empty(*rest) && is_among(*first, "\"'(") ? find_closing(line) : NULL;
    const char *at = closing ? closing + 1 : first;
    for (; at < rest->end && !is_delimiter(line, *at); at++) {
        if (at > first && is_blank(at[-1]) && !is_letter(*first) &&
            starts_trailing_comment((slice){at, rest->end})) {
            rest->end = at;
            break;
        }
    }
    *cell = trimmed(closing && *first != '(' ? (slice){first + 1, closing} : (slice){first, at});
    line->is_done = at == rest->end;
    rest->first = at + !line->is_done;
    return true;
}

slice cell_at(slice line, char delimiter, int64_t column)
{
    cells rest = cells_of(line, delimiter);
    slice cell = {line.end, line.end};

    for (int64_t k = 0; k <= column; k++)
        if (!next_cell(&rest, &cell))
            return (slice){line.end, line.end};
    return cell;
}

bool is_count(slice cell, int64_t count)
{
    int64_t value = 0;

    for (const char *at = cell.first; at < cell.end && value <= count; at++)
        value = is_digit(*at) ? 10 * value + (*at - '0') : INT64_MAX;
    return !is_empty(cell) && value == count;
}

static bool is_missing_value(slice cell)
{
    static const char *const marks[] = {"NA",   "N/A",   "n.a.", "<NA>", "null", "None", "missing",
                                        "true", "false", "-",    "--",   "?",    ".",    "\\N"};

    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (is_word(cell, marks[i]))
            return true;
    return *cell.first == '#' && is_spreadsheet_error(cell);
}

/* Older Windows programs print 1.#INF and -1.#IND, and .NET the sign for infinity. */
static bool is_foreign_non_finite(slice cell)
{
    cell.first += is_among(*cell.first, "+-");
    return starts_with(cell, "1.#") || is_word(cell, "\xe2\x88\x9e");
}

/* Whether a cell that has digits before any letter is a word, a date or a time all the same. */
static bool reads_as_text(slice cell)
{
    int letters = 0;
    int joints = 0;

    for (const char *at = cell.first; at < cell.end && letters < 3; at++) {
        letters = is_letter(*at) ? letters + 1 : 0;
        if (*at == '.' || *at == ',' || is_blank(*at))
            joints = joints < 2 ? INT32_MIN : joints;
        joints += at > cell.first && is_digit(at[-1]) && is_among(*at, "-/:");
    }
    return letters == 3 || joints >= 2;
}

/* The stars of a Fortran field that overflowed, or a decimal number with a slip: O.5, ca. 1.5. */
static bool is_spoiled_number(slice cell)
{
    int letters = 0;
    bool has_fraction = false;

    for (const char *at = cell.first; at < cell.end; at++) {
        letters += is_letter(*at);
        has_fraction |= *at == '.' && at + 1 < cell.end && is_digit(at[1]);
    }
    return has_fraction ? letters < 3 : letters == 0 && *cell.first == '*';
}

cell_kind kind_of_cell(slice cell)
{
    const char *at = cell.first;
    double value[2];

    if (is_empty(cell))
        return CELL_EMPTY;
    if (read_numeral(cell, (spelling){'.', ','}, value) != NOT_A_NUMBER ||
        read_numeral(cell, (spelling){',', '.'}, value) != NOT_A_NUMBER)
        return CELL_NUMBER;
    if (is_missing_value(cell) || is_foreign_non_finite(cell) ||
        (is_spoiled_number(cell) && !reads_as_text(cell)))
        return CELL_FAULTY;

    /* A letter of another script starts with one of these bytes; a currency or a sign does not. */
    const unsigned char lead = (unsigned char)*at;
    if (lead >= 0xc3 && lead != 0xe2 && lead != 0xef)
        return CELL_LABEL;
    while (at < cell.end && !is_digit(*at) && !is_letter(*at))
        at++;
    return at == cell.end || is_letter(*at) || reads_as_text(cell) ? CELL_LABEL : CELL_FAULTY;
}
