#include "io/delimited/fields.h"

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* A letter of another script starts with one of these bytes; a currency or a sign does not. */
static bool starts_word(unsigned char lead)
{
    return is_letter((char)lead) || (lead >= 0xc3 && lead != 0xe2 && lead != 0xef);
}

/* A spreadsheet's failed cell starts as a comment would. In any language it is one word in
 * capitals: #DIV/0!, #NOM?, #N/A. A column too narrow shows hashes; so does a ruler, but alone. */
static bool is_spreadsheet_error(slice text)
{
    slice word = {text.first, text.first};

    if (!starts_with(text, "#"))
        return false;
    for (; word.end < text.end && !is_among(*word.end, ",;|\t "); word.end++)
        if (*word.end >= 'a' && *word.end <= 'z')
            return false;
    if (starts_with(word, "###"))
        return text.end - word.end > 1 && *word.end != ' ';
    return starts_with(word, "#N/") || is_word(word, "#NV") ||
           (length_of(word) > 3 && is_among(word.end[-1], "!?"));
}

static bool starts_comment(slice text)
{
    return (is_among(*text.first, "#%!") || starts_with(text, "//") || starts_with(text, "```")) &&
           !is_spreadsheet_error(text);
}

/* After a number, "%" without words behind it is a percentage, and must not vanish. */
static bool starts_trailing_comment(slice text)
{
    const slice after = trimmed((slice){text.first + 1, text.end});

    return starts_comment(text) &&
           (*text.first != '%' || (!is_empty_slice(after) && is_letter(*after.first)));
}

bool has_content(slice line)
{
    line = trimmed(line);
    if (is_empty_slice(line) || starts_comment(line))
        return false;
    while (!is_empty_slice(line) && (is_blank(*line.first) || is_among(*line.first, ",;|\"")))
        line.first++;
    return !is_empty_slice(line);
}

static bool is_delimiter(const fields *line, char c)
{
    return line->delimiter == ' ' ? is_blank(c) : c == line->delimiter;
}

static const char *after_padding(const fields *line, const char *at)
{
    while (at < line->rest.end && is_blank(*at) && (*at != '\t' || line->delimiter != '\t'))
        at++;
    return at;
}

/* The quote or bracket that closes a field, inside which a delimiter is text; or NULL. */
static const char *find_closing(const fields *line)
{
    enum { LONGEST_ENCLOSED = 4096 }; /* keeps a line of unclosed quotes linear */
    const char *first = line->rest.first;
    const char *end = first + least(length_of(line->rest), LONGEST_ENCLOSED);

    if (first == end || !is_among(*first, "\"'("))
        return NULL;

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

static int64_t take_repeat_count(slice *text)
{
    enum { MOST_COPIES = 99999 };
    const char *star = after_digits(*text);
    const int64_t count =
        star < text->end && *star == '*' ? count_in((slice){text->first, star}) : 0;

    if (count < 1 || count > MOST_COPIES)
        return 1;
    text->first = star + 1;
    return count;
}

/* Whether a whole line is a comment is for has_content() to say. Among the names of a header, one
 * may start as a comment does: Fe,% Cr. */
static bool is_at_comment(const fields *line)
{
    return !is_empty_slice(line->last) && starts_trailing_comment(line->rest) &&
           (line->delimiter == ' ' || kind_of_field(line->last) != FIELD_NAME);
}

bool next_field(fields *line, slice *field)
{
    slice *rest = &line->rest;

    rest->first = after_padding(line, rest->first);
    if (line->is_done || (is_empty_slice(*rest) ? line->delimiter == ' ' : is_at_comment(line)))
        return false;
    line->copies = take_repeat_count(rest);

    const char *first = rest->first;
    const char *closing = find_closing(line);
    const char *at = closing ? closing + 1 : first;
    for (; at < rest->end && !is_delimiter(line, *at); at++) {
        if (at > first && is_blank(at[-1]) && !starts_word(*first) &&
            starts_trailing_comment((slice){at, rest->end})) {
            rest->end = at;
            break;
        }
    }
    line->is_quoted = closing && *first != '(';
    *field = trimmed(line->is_quoted ? (slice){first + 1, closing} : (slice){first, at});
    line->last = is_empty_slice(*field) ? line->last : *field;
    line->is_done = at == rest->end;
    rest->first = at + !line->is_done;
    return true;
}

/* Marks of a missing value; what older Windows programs and .NET print for infinity; the stars of a
 * Fortran field that overflowed; and slips. */
static bool stands_for_number(slice field)
{
    static const char *const words[] = {"NA",      "N/A",  "n.a.",  "<NA>", "null", "None",
                                        "missing", "true", "false", "-",    "--",   "?",
                                        ".",       "\\N",  "#",     "%"};
    static const char *const starts[] = {"1.#", "\u221e", "*", "O.", "ca."};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (is_word(field, words[i]))
            return true;
    field.first += is_among(*field.first, "+-");
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(field, starts[i]))
            return true;
    return is_spreadsheet_error(field);
}

/* Whether a field that has digits before any letter is a word, a date, a time or an ordinal. */
static bool reads_as_text(slice field)
{
    const slice suffix = {after_digits(field), field.end};
    int letters = 0;
    int joints = 0;

    for (const char *at = field.first; at < field.end && letters < 3; at++) {
        letters = is_letter(*at) ? letters + 1 : 0;
        if (*at == '.' || *at == ',' || is_blank(*at))
            joints = joints < 2 ? INT32_MIN : joints;
        joints += at > field.first && is_digit(at[-1]) && is_among(*at, "-/:");
    }
    return letters == 3 || joints >= 2 || is_word(suffix, "st") || is_word(suffix, "nd") ||
           is_word(suffix, "rd") || is_word(suffix, "th");
}

field_kind kind_of_field(slice field)
{
    const char *at = field.first;
    double value[2];

    if (is_empty_slice(field))
        return FIELD_EMPTY;
    for (int i = 0; i < NUMBER_FORMATS; i++)
        if (parse_number(field, number_formats[i], value) != NOT_A_NUMBER)
            return FIELD_NUMBER;
    if (stands_for_number(field))
        return FIELD_FAULTY;
    if (starts_word(*at) || is_among(*at, "#%"))
        return FIELD_NAME;
    while (at < field.end && !is_digit(*at) && !is_letter(*at))
        at++;
    return at == field.end || is_letter(*at) || reads_as_text(field) ? FIELD_NAME : FIELD_FAULTY;
}

void skip_words(fields *line)
{
    fields ahead = *line;
    slice field;

    while (line->delimiter == ' ' &&
           !is_among(*after_padding(line, line->rest.first), "0123456789-") &&
           next_field(&ahead, &field) && kind_of_field(field) == FIELD_NAME)
        *line = ahead;
}

void extend_series(series *self, slice field)
{
    const int64_t value = count_in(field);
    const int64_t step = self->length > 0 ? value - self->last : 1;

    self->first = self->length++ > 0 ? self->first : value;
    self->last = value;
    self->step = value < 0 || step == 0 ? INT64_MAX : greatest(self->step, imaxabs(step));
    self->falls |= step < 0;
}

/* R numbers its rows with quoted text, before numbers that are not quoted. */
profile profile_of(slice line, char delimiter)
{
    profile found = {.delimiter = delimiter, .rest.first = -1, .is_row = true};
    fields rest = fields_of(line, delimiter);
    slice field;

    for (int64_t column = 0; next_field(&rest, &field); column += rest.copies) {
        const bool is_row_name = column == 0 && rest.is_quoted && count_in(field) >= 0 &&
                                 !is_empty_slice(trimmed(rest.rest)) &&
                                 !is_among(*trimmed(rest.rest).first, "\"',;|#");
        const field_kind kind = is_row_name ? FIELD_NAME : kind_of_field(field);

        found.is_split = column > 0;
        found.margin += found.margin == column && kind == FIELD_EMPTY;
        found.leading += found.leading == column && (kind == FIELD_EMPTY || kind == FIELD_NAME);
        if (kind == FIELD_EMPTY)
            continue;
        if (found.numbers == 0)
            found.label_bytes = field.first - line.first;
        if (column >= found.leading)
            extend_series(&found.rest, field);
        found.width = column + rest.copies;
        found.starts_with_text |= column == 0 && !is_row_name && kind != FIELD_NUMBER;
        found.ends_quoted = rest.is_quoted;
        found.is_row &=
            kind == FIELD_NUMBER || column == 0 || (kind == FIELD_NAME && !found.numbers);
        found.numbers += kind == FIELD_NUMBER ? rest.copies : 0;
        field.first += *field.first == '-';
        found.integers += kind == FIELD_NUMBER && count_in(field) >= 0;
        found.names += kind == FIELD_NAME;
        found.faulty += kind == FIELD_FAULTY;
    }
    found.is_row &= found.numbers > 0;
    found.is_clean = found.is_row && found.faulty == 0;
    found.is_comment = !has_content(line);
    return found;
}

bool is_spaced_row(slice line, profile model)
{
    const profile found = model.spaced > 0 ? profile_of(line, ' ') : (profile){0};

    return found.is_row && found.numbers == model.spaced;
}
