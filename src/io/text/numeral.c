#include "io/text/numeral.h"

/* The exact decimal form of a double has under 1,100 characters. */
enum { LONGEST_NUMERAL = 2560 };

const char *numeral_fault(numeral kind)
{
    if (kind == COMPLEX_NUMBER)
        return "is complex, where a real number belongs";
    return kind == TOO_LARGE ? "is too large for double precision" : "is not a number";
}

static const char *after_digits(const char *at, const char *end)
{
    while (at < end && is_digit(*at))
        at++;
    return at;
}

bool could_group_thousands(slice text, char mark)
{
    const char *first = text.first;

    while (first < text.end && !is_digit(*first) && *first != '.' && *first != ',')
        first++;

    const char *at = after_digits(first, text.end);
    if (at == first || at - first > 3 || *first == '0' || at == text.end || *at != mark)
        return false;
    while (at < text.end && *at == mark) {
        if (after_digits(at + 1, text.end) - at != 4)
            return false;
        at += 4;
    }
    return at == text.end || (is_among(*at, ".,") && !contains((slice){at, text.end}, mark));
}

/* Takes a digit, sign or space that Unicode has beside ASCII's off `text`, or else one byte. */
static char next_character(slice *text)
{
    static const struct {
        const char *bytes;
        char plain;
    } twins[] = {{"\xe2\x88\x92", '-'}, {"\xe2\x80\x93", '-'}, {"\xe2\x80\x90", '-'},
                 {"\xe2\x80\x91", '-'}, {"\xc2\xa0", ' '},     {"\xe2\x80\xaf", ' '},
                 {"\xe2\x80\x89", ' '}};

    const unsigned char *bytes = (const unsigned char *)text->first;

    if (length_of(*text) >= 3 && bytes[0] == 0xef && bytes[1] == 0xbc && bytes[2] > 0x80 &&
        bytes[2] < 0xc0) {
        text->first += 3; /* the full-width forms of East Asian keyboards */
        return (char)(bytes[2] - 0x60);
    }
    for (size_t i = 0; bytes[0] > 127 && i < COUNT_OF(twins); i++) {
        if (starts_with(*text, twins[i].bytes)) {
            text->first += strlen(twins[i].bytes);
            return twins[i].plain;
        }
    }
    return *text->first++;
}

/* Rewrites `text` in C's spelling. Returns the end, or NULL if it has the wrong decimal mark. */
static char *respell(slice text, spelling style, char *to)
{
    const bool is_grouped = style.thousands && could_group_thousands(text, style.thousands);

    for (char last = '\0'; !is_empty(text);) {
        char c = next_character(&text);

        if (is_grouped && c == style.thousands)
            continue;
        if (c == '.' && style.decimal != '.')
            return NULL;
        if (c == style.decimal)
            c = '.';
        else if (c > '9' && (is_digit(last) || last == '.') && is_among(c, "DdQq"))
            c = 'e';
        *to++ = last = c;
    }
    return to;
}

/* A number that read_digits() refused: its digits, and the power of ten of the first nonzero. */
typedef struct extreme {
    const char *end;
    int64_t power;
} extreme;

static extreme measure_extreme(slice text)
{
    const char *point = after_digits(text.first, text.end);
    const char *end = point < text.end && *point == '.' ? after_digits(point + 1, text.end) : point;
    const char *leading = text.first;
    int64_t exponent = 0;

    while (leading < text.end && (*leading == '0' || *leading == '.'))
        leading++;
    if (leading >= end)
        return (extreme){NULL, 0};
    if (end + 1 < text.end && is_among(*end, "eE")) {
        const bool is_negative = end[1] == '-';

        for (end += 1 + is_among(end[1], "+-"); end < text.end && is_digit(*end); end++)
            exponent = smaller(10 * exponent + (*end - '0'), INT32_MAX);
        exponent = is_negative ? -exponent : exponent;
    }
    return (extreme){end, point - leading + exponent};
}

/* Fortran drops the letter from an exponent of three digits: 0.1234-100. */
static bool has_bare_exponent(slice text, const char *stop)
{
    return text.end - stop == 4 && is_among(*stop, "+-") && is_among(stop[1], "123") &&
           after_digits(stop + 1, text.end) == text.end && contains(text, '.') &&
           !contains(text, 'e') && !contains(text, 'E');
}

/* Takes a number without a sign off the front of `text`. One too small for a double is zero. */
static numeral take_magnitude(slice *text, double *value)
{
    if (is_empty(*text) || *text->first == '-')
        return NOT_A_NUMBER;

    const char *stop = read_digits(text->first, text->end, value);
    if (stop) {
        text->first = stop;
        return REAL_NUMBER;
    }

    const extreme number = measure_extreme(*text);
    if (!number.end)
        return NOT_A_NUMBER;
    text->first = number.end;
    *value = 0;
    return number.power > 0 ? TOO_LARGE : REAL_NUMBER;
}

static bool take(slice *text, const char *characters)
{
    *text = trimmed(*text);
    if (is_empty(*text) || !is_among(*text->first, characters))
        return false;
    text->first++;
    return true;
}

static numeral take_signed(slice *text, double *value)
{
    const bool is_negative = !take(text, "+") && take(text, "-");

    *text = trimmed(*text);

    const numeral kind = take_magnitude(text, value);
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
static numeral read_imaginary(slice text, bool is_bracketed, double *value)
{
    const bool is_pair = is_bracketed && take(&text, ",;");
    const bool is_added = take(&text, "+");

    if (!is_pair && !is_added && (is_empty(text) || *text.first != '-'))
        return NOT_A_NUMBER;

    const numeral kind = take_signed(&text, value);
    if (is_pair ? !is_empty(text) : !is_imaginary_unit(text))
        return NOT_A_NUMBER;
    return kind == REAL_NUMBER ? COMPLEX_NUMBER : kind;
}

static numeral read_plain(slice text, double value[2])
{
    const bool is_bracketed = length_of(text) > 2 && *text.first == '(' && text.end[-1] == ')';

    if (is_bracketed)
        text = (slice){text.first + 1, text.end - 1};

    const numeral kind = take_signed(&text, &value[0]);
    if (kind == NOT_A_NUMBER)
        return kind;
    if (is_empty(text)) /* to an accountant, (5) is -5 */
        return is_bracketed ? NOT_A_NUMBER : kind;
    if (is_imaginary_unit(text)) {
        value[1] = value[0];
        value[0] = 0;
        return kind == TOO_LARGE ? kind : COMPLEX_NUMBER;
    }

    const numeral second = read_imaginary(text, is_bracketed, &value[1]);
    return second == COMPLEX_NUMBER && kind == TOO_LARGE ? kind : second;
}

numeral read_numeral(slice text, spelling style, double value[2])
{
    char plain[LONGEST_NUMERAL + 1];

    value[0] = value[1] = 0;
    if (length_of(text) > LONGEST_NUMERAL)
        return NOT_A_NUMBER;

    char *end = respell(text, style, plain);
    if (!end)
        return NOT_A_NUMBER;
    if (end - plain > 4 && has_bare_exponent((slice){plain, end}, end - 4)) {
        memmove(end - 3, end - 4, 4);
        end[-4] = 'e';
        end++;
    }
    return read_plain(trimmed((slice){plain, end}), value);
}
