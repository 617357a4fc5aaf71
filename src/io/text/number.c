#include "io/text/number.h"

#include <math.h>

/* The exact decimal form of a double has under 1,100 characters. */
enum { LONGEST_NUMBER = 2560 };

const number_format number_formats[] = {{'.', 0},   {',', 0},   {'.', ','},
                                        {',', '.'}, {'.', ' '}, {',', ' '}};

const char *number_fault(number_class kind)
{
    if (kind == COMPLEX_NUMBER)
        return "is complex, where a real number belongs";
    return kind == TOO_LARGE ? "is too large for double precision" : "is not a number";
}

/* Removes `mark` if it stands in the text only as a thousands separator could, as in 1,234 or
 * -12,345,678.9. The Swiss write an apostrophe for the space. Returns the text's new end. */
static char *ungroup(char *text, char *end, char mark)
{
    const char *first = text + strspn(text, " +-");
    char *groups = (char *)after_digits((slice){first, end});
    char *rest = groups;

    if (mark == ' ' && *groups == '\'')
        mark = '\'';
    while (rest < end && *rest == mark && after_digits((slice){rest + 1, end}) == rest + 4)
        rest += 4;
    if (groups == first || groups - first > 3 || *first == '0' ||
        (rest < end && (!is_among(*rest, ".,") || contains((slice){rest, end}, mark))))
        return end;
    for (const char *at = groups; at < end; at++)
        if (*at != mark) // NOLINT(clang-analyzer-core.Undefined*): the text is set up to its end
            *groups++ = *at;
    return groups;
}

/* Takes a digit, sign or separator that Unicode has beside ASCII's off `text`, or else one byte. */
static char next_character(slice *text)
{
    static const struct {
        const char *bytes;
        char plain;
    } twins[] = {{"\xe2\x88\x92", '-'}, {"\xe2\x80\x93", '-'}, {"\xe2\x80\x90", '-'},
                 {"\xe2\x80\x91", '-'}, {"\xc2\xa0", ' '},     {"\xe2\x80\xaf", ' '},
                 {"\xe2\x80\x89", ' '}, {"\xe2\x80\x99", '\''}};

    const unsigned char *bytes = (const unsigned char *)text->first;

    /* The full-width forms of East Asian keyboards. Their comma is never a decimal mark. */
    if (length_of(*text) >= 3 && bytes[0] == 0xef && bytes[1] == 0xbc && bytes[2] > 0x80 &&
        bytes[2] < 0xc0 && bytes[2] - 0x60 != ',') {
        text->first += 3;
        return (char)(bytes[2] - 0x60);
    }
    for (size_t i = 0; i < COUNT_OF(twins); i++) {
        if (starts_with(*text, twins[i].bytes)) {
            text->first += strlen(twins[i].bytes);
            return twins[i].plain;
        }
    }
    return *text->first++;
}

/* Fortran's D and Q, but not the Q of a quarter such as 2024Q1. */
static bool is_exponent_letter(const char *text, const char *at)
{
    const bool follows_year = at == text + 4 && after_digits((slice){text, at}) == at;

    return *at > '9' && at > text && (is_digit(at[-1]) || at[-1] == '.') &&
           is_among(*at, follows_year ? "Dd" : "DdQq");
}

/* Rewrites `text` in C's spelling. Returns the end, or NULL if it has the wrong decimal mark. */
static char *respell(slice text, number_format format, char *to)
{
    char *end = to;

    while (!is_empty_slice(text))
        *end++ = (char)((unsigned char)*text.first < 128 ? *text.first++ : next_character(&text));
    *end = '\0';
    end = format.thousands ? ungroup(to, end, format.thousands) : end;
    for (char *at = to; at < end; at++) {
        if (is_digit(*at)) // NOLINT(clang-analyzer-core.CallAndMessage): as in ungroup()
            continue;
        if (*at == '.' && format.decimal != '.')
            return NULL;
        if (*at == format.decimal)
            *at = '.';
        else if (is_exponent_letter(to, at))
            *at = 'e';
    }
    return end;
}

/* Fortran drops the letter from an exponent of three digits: 0.1234-100. */
static bool has_bare_exponent(slice text, const char *stop)
{
    return text.end - stop == 4 && is_among(*stop, "+-") && is_among(stop[1], "123") &&
           after_digits((slice){stop + 1, text.end}) == text.end && contains(text, '.') &&
           !contains(text, 'e') && !contains(text, 'E');
}

/* Takes a number without a sign off the front of `text`. One too small for a double is zero. */
static number_class take_magnitude(slice *text, double *value)
{
    if (is_empty_slice(*text) || is_among(*text->first, "+-"))
        return NOT_A_NUMBER;

    const char *stop = read_digits(text->first, text->end, value);
    const bool is_extreme = !stop;

    stop = is_extreme ? read_extreme(text->first, value) : stop;
    if (stop == text->first)
        return NOT_A_NUMBER;
    text->first = stop < text->end ? stop : text->end;
    return is_extreme && isinf(*value) ? TOO_LARGE : REAL_NUMBER;
}

static bool take(slice *text, const char *characters)
{
    *text = trimmed(*text);
    if (is_empty_slice(*text) || !is_among(*text->first, characters))
        return false;
    text->first++;
    return true;
}

static number_class take_signed(slice *text, double *value)
{
    const bool is_negative = !take(text, "+") && take(text, "-");

    *text = trimmed(*text);

    const number_class kind = take_magnitude(text, value);
    *value = is_negative ? -*value : *value;
    return kind;
}

/* "im" is Julia's. */
static bool is_imaginary_unit(slice text)
{
    text = trimmed(text);
    return is_word(text, "i") || is_word(text, "j") || is_word(text, "im");
}

/* What follows the real part: "+2i", "+-2j" from NumPy, or ",2" inside brackets from Fortran. */
static number_class read_imaginary(slice text, bool is_bracketed, double *value)
{
    const bool is_pair = is_bracketed && take(&text, ",;");
    const bool is_added = take(&text, "+");

    if (!is_pair && !is_added && (is_empty_slice(text) || *text.first != '-'))
        return NOT_A_NUMBER;

    const number_class kind = take_signed(&text, value);
    if (is_pair ? !is_empty_slice(text) : !is_imaginary_unit(text))
        return NOT_A_NUMBER;
    return kind == REAL_NUMBER ? COMPLEX_NUMBER : kind;
}

static number_class read_plain(slice text, double value[2])
{
    const bool is_bracketed = length_of(text) > 2 && *text.first == '(' && text.end[-1] == ')';

    if (is_bracketed)
        text = (slice){text.first + 1, text.end - 1};

    const number_class kind = take_signed(&text, &value[0]);
    if (kind == NOT_A_NUMBER)
        return kind;
    if (is_empty_slice(text)) /* to an accountant, (5) is -5 */
        return is_bracketed ? NOT_A_NUMBER : kind;
    if (is_imaginary_unit(text)) {
        value[1] = value[0];
        value[0] = 0;
        return kind == TOO_LARGE ? kind : COMPLEX_NUMBER;
    }

    const number_class second = read_imaginary(text, is_bracketed, &value[1]);
    return second == COMPLEX_NUMBER && kind == TOO_LARGE ? kind : second;
}

number_class parse_number(slice text, number_format format, double value[2])
{
    char plain[LONGEST_NUMBER + 2];

    value[0] = value[1] = 0;
    if (length_of(text) > LONGEST_NUMBER)
        return NOT_A_NUMBER;

    char *end = respell(text, format, plain);
    if (!end)
        return NOT_A_NUMBER;
    if (end - plain > 4 && has_bare_exponent((slice){plain, end}, end - 4)) {
        memmove(end - 3, end - 4, 4);
        end[-4] = 'e';
        end++;
    }
    *end = '\0';
    return read_plain(trimmed((slice){plain, end}), value);
}
