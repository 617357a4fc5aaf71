#include "dynamics/model/lexer.h"

#include "dynamics/model/list.h"

#include <locale.h>
#include <math.h>
#include <string.h>

enum { LONGEST_NUMBER = 400 };

/* Marks that are no token. */
enum { BLANK = TOKEN_KINDS, LINE_BREAK };

typedef struct mark {
    const char *text;
    int kind;
} mark;

/* A mark comes before any that it starts with. The last are what text copied from a paper has. */
static const mark marks[] = {
    {" ", BLANK},
    {"\t", BLANK},
    {"\n", LINE_BREAK},
    {"\r", LINE_BREAK},
    {"\f", BLANK},
    {"\x1A", BLANK},
    {";", TOKEN_END},
    {"'", TOKEN_PRIME},
    {"(", TOKEN_OPEN},
    {")", TOKEN_CLOSE},
    {"[", TOKEN_OPEN_SQUARE},
    {"]", TOKEN_CLOSE_SQUARE},
    {",", TOKEN_COMMA},
    {"+", TOKEN_PLUS},
    {"-", TOKEN_MINUS},
    {"**", TOKEN_POWER},
    {"*", TOKEN_TIMES},
    {"/", TOKEN_OVER},
    {"^", TOKEN_POWER},
    {"<=", TOKEN_AT_MOST},
    {"<", TOKEN_LESS},
    {">=", TOKEN_AT_LEAST},
    {">", TOKEN_GREATER},
    {"==", TOKEN_EQUAL},
    {"=", TOKEN_DEFINE},
    {"!=", TOKEN_UNEQUAL},
    {"!", TOKEN_NOT},
    {"&&", TOKEN_AND},
    {"||", TOKEN_OR},
    {"?", TOKEN_QUESTION},
    {":", TOKEN_COLON},
    {u8"\u00A0", BLANK},
    {u8"\u2009", BLANK},
    {u8"\u200B", BLANK},
    {u8"\u202F", BLANK},
    {u8"\uFEFF", BLANK},
    {u8"\u2019", TOKEN_PRIME},
    {u8"\u2032", TOKEN_PRIME},
    {u8"\u2212", TOKEN_MINUS},
    {u8"\u2013", TOKEN_MINUS},
    {u8"\u00D7", TOKEN_TIMES},
    {u8"\u00B7", TOKEN_TIMES},
    {u8"\u2264", TOKEN_AT_MOST},
    {u8"\u2265", TOKEN_AT_LEAST},
};

typedef struct lexer {
    source *source;
    const char *at;
    locale_t c_locale;
    token *tokens;
    int count;
    int depth;              /* of brackets, inside which lines go on */
    const char *outermost;  /* the bracket that the depth counts from */
    const char *line_break; /* the first since the last token, or NULL */
} lexer;

bool token_is(const token *t, const char *name)
{
    return t->kind == TOKEN_NAME && !strncmp(t->text, name, (size_t)t->length) && !name[t->length];
}

int nesting_of(token_kind kind)
{
    return (kind == TOKEN_OPEN || kind == TOKEN_OPEN_SQUARE) -
           (kind == TOKEN_CLOSE || kind == TOKEN_CLOSE_SQUARE);
}

static const mark *mark_at(const char *text)
{
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (*text == *marks[i].text && !strncmp(text, marks[i].text, strlen(marks[i].text)))
            return &marks[i];
    return NULL;
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* The bytes of the letter at `text`, or 0. Any character beyond ASCII that is no mark is one. */
static int letter_length(const char *text)
{
    const unsigned char c = (unsigned char)*text;

    if (c < 0x80)
        return c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
    if (c < 0xC2 || c > 0xF4 || mark_at(text))
        return 0;

    const int length = 2 + (c >= 0xE0) + (c >= 0xF0);
    for (int i = 1; i < length; i++)
        if (((unsigned char)text[i] & 0xC0) != 0x80)
            return 0;
    return length;
}

static bool append(lexer *x, token next)
{
    token *tokens = grown_by_one(x->tokens, x->count, sizeof next);

    if (!tokens)
        return no_memory(x->source);
    x->tokens = tokens;
    tokens[x->count++] = next;
    return true;
}

static bool ends_statement(const lexer *x, token_kind next)
{
    if (!x->line_break || !x->count)
        return false;
    if (next == TOKEN_FINISH)
        return true;
    return !x->depth && next < TOKEN_COMMA && x->tokens[x->count - 1].kind < TOKEN_COMMA;
}

static bool take(lexer *x, token_kind kind, const char *end, double number)
{
    const token next = {kind, (int)(end - x->at), x->at, number};

    if (ends_statement(x, kind) && !append(x, (token){.kind = TOKEN_END, .text = x->line_break}))
        return false;
    if (nesting_of(kind) > 0 && x->depth++ == 0)
        x->outermost = x->at;
    if (nesting_of(kind) < 0 && x->depth-- == 0)
        return report_error(x->source, x->at, "this '%c' closes no bracket", *x->at);
    if (x->depth && (kind == TOKEN_END || kind == TOKEN_FINISH))
        return report_error(x->source, x->outermost, "this '%c' is never closed", *x->outermost);
    x->line_break = NULL;
    x->at = end;
    return append(x, next);
}

static bool take_name(lexer *x)
{
    const char *end = x->at;

    while (is_digit(*end) || letter_length(end))
        end += is_digit(*end) ? 1 : letter_length(end);
    if (end - x->at > LONGEST_NAME)
        return report_error(x->source, x->at, "a name may have %d bytes at most", LONGEST_NAME);
    return take(x, TOKEN_NAME, end, 0);
}

static const char *after_digits(const char *text)
{
    return text + strspn(text, "0123456789");
}

/* Decimal, with an exponent after e, or after d as in Fortran. */
static bool take_number(lexer *x)
{
    char digits[LONGEST_NUMBER + 1];
    const char *end = after_digits(x->at);

    if (*end == '.')
        end = after_digits(end + 1);

    const char *letter = end;
    if (*letter && strchr("eEdD", *letter)) {
        const char *exponent = letter + 1 + (letter[1] == '+' || letter[1] == '-');
        end = is_digit(*exponent) ? after_digits(exponent) : end;
    }
    if (end - x->at > LONGEST_NUMBER)
        return report_error(x->source, x->at, "a number may have %d digits at most",
                            LONGEST_NUMBER);
    memcpy(digits, x->at, (size_t)(end - x->at));
    digits[end - x->at] = '\0';
    if (letter < end)
        digits[letter - x->at] = 'e';

    const double number = strtod_l(digits, NULL, x->c_locale);
    if (isinf(number))
        return report_error(x->source, x->at, "this number is too large for double precision");
    return take(x, TOKEN_NUMBER, end, number);
}

static bool refuse_character(lexer *x)
{
    const unsigned char c = (unsigned char)*x->at;

    if (c < ' ' || c >= 0x7F)
        return report_error(x->source, x->at, "the byte 0x%02X is no character here: save as UTF-8",
                            c);
    return report_error(x->source, x->at, "'%c' has no meaning in a model%s", c,
                        c == '%' ? ": comments start with #, and the remainder is mod(x, y)" : "");
}

static bool advance(lexer *x)
{
    const mark *found = mark_at(x->at);

    if (*x->at == '#' || (found && found->kind == LINE_BREAK)) {
        x->line_break = x->line_break ? x->line_break : x->at;
        x->at += found ? 1 : strcspn(x->at, "\r\n");
        return true;
    }
    if (found && found->kind == BLANK) {
        x->at += strlen(found->text);
        return true;
    }
    if (found)
        return take(x, (token_kind)found->kind, x->at + strlen(found->text), 0);
    if (is_digit(x->at[0]) || (x->at[0] == '.' && is_digit(x->at[1])))
        return take_number(x);
    return letter_length(x->at) ? take_name(x) : refuse_character(x);
}

token *tokenize(source *s)
{
    lexer x = {.source = s, .at = s->text, .c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0)};
    bool good = true;

    if (!x.c_locale) {
        no_memory(s);
        return NULL;
    }
    while (good && *x.at)
        good = advance(&x);
    x.line_break = x.line_break ? x.line_break : x.at;
    good = good && take(&x, TOKEN_FINISH, x.at, 0);
    freelocale(x.c_locale);
    if (good)
        return x.tokens;
    free(x.tokens);
    return NULL;
}
