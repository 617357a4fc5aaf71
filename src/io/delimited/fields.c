#include "io/delimited/fields.h"

/* A letter of another script starts with one of these bytes; a currency or a sign does not. */
static bool starts_word(unsigned char lead)
{
    return is_letter((char)lead) || (lead >= 0xc3 && lead != 0xe2 && lead != 0xef);
}

/* A spreadsheet's failed cell starts as a comment would. In any language it is one word in
 * capitals: #DIV/0!, #NOM?, #N/A. A column too narrow shows hashes; so does a ruler, but alone. */
static bool is_spreadsheet_error(slice text)
{
    const slice word = {text.first, find_any(text, ",;|\t ")};

    if (!starts_with(text, "#") || find_any(word, "abcdefghijklmnopqrstuvwxyz") < word.end)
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

line_kind kind_of_line(slice line)
{
    const char *first = trimmed(line).first;

    if (first < line.end && starts_comment((slice){first, line.end}))
        return LINE_MARKED;
    while (first < line.end && (is_blank(*first) || is_among(*first, ",;|\"")))
        first++;
    return first < line.end ? LINE_CONTENT : LINE_VOID;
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
    for (const char *at = first + 1; at < end; at++) {
        if (*at != (*first == '(' ? ')' : *first))
            continue;

        const char *next = line->delimiter == ' ' ? at + 1 : after_padding(line, at + 1);
        if (next == line->rest.end || is_delimiter(line, *next) || *next == '#')
            return at;
        if (*first != '"' || *++at != '"') /* but a doubled quote is text */
            return NULL;
    }
    return NULL;
}

static int64_t take_repeat_count(slice *text)
{
    enum { MOST_COPIES = 99999 };
    const slice digits = {text->first, after_digits(*text)};
    const int64_t count = digits.end < text->end && *digits.end == '*' ? count_in(digits) : 0;

    if (count < 1 || count > MOST_COPIES)
        return 1;
    text->first = digits.end + 1;
    return count;
}

/* The first field is never a comment, nor is one that follows a name, as in Fe,% Cr. */
bool next_field(fields *line, slice *field)
{
    slice *rest = &line->rest;

    rest->first = after_padding(line, rest->first);
    if (line->is_done || (is_empty_slice(*rest) && line->delimiter == ' '))
        return false;
    if (!is_empty_slice(*rest) && !is_empty_slice(line->last) && starts_trailing_comment(*rest) &&
        (line->delimiter == ' ' || kind_of_field(line->last) != FIELD_NAME))
        return false;
    line->copies = take_repeat_count(rest);

    const char *first = rest->first;
    const char *closing = find_closing(line);
    const char *at = closing ? closing + 1 : first;
    for (; at < rest->end && !is_delimiter(line, *at); at++) {
        if (at > first && is_blank(at[-1]) && !starts_word(*first) &&
            starts_trailing_comment((slice){at, rest->end}))
            rest->end = at--;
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
    static const char *const words[] = {"NA",   "N/A",   "n.a.", "<NA>", "null", "None", "missing",
                                        "true", "false", "-",    "--",   "?",    ".",    "\\N"};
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
    if (read_digits(field.first, field.end, value) == field.end)
        return FIELD_NUMBER;
    for (int i = 0; i < NUMBER_FORMATS; i++)
        if (parse_number(field, number_formats[i], value) != NOT_A_NUMBER)
            return FIELD_NUMBER;
    if (stands_for_number(field))
        return FIELD_FAULTY;
    if (starts_word(*at) || starts_comment(field))
        return FIELD_NAME;
    while (at < field.end && !is_digit(*at) && !is_letter(*at))
        at++;
    return at == field.end || is_letter(*at) || reads_as_text(field) ? FIELD_NAME : FIELD_FAULTY;
}

void skip_words(fields *line)
{
    fields ahead = *line;
    slice word;

    while (line->delimiter == ' ' && next_field(&ahead, &word) && kind_of_field(word) == FIELD_NAME)
        *line = ahead;
}
