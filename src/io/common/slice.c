#include "io/common/slice.h"

const char *find_any(slice text, const char *characters)
{
    while (!is_empty_slice(text) && !is_among(*text.first, characters))
        text.first++;
    return text.first;
}

int64_t count_in(slice text)
{
    enum { SAFE_DIGITS = 18 };
    int64_t value = 0;

    if (is_empty_slice(text) || length_of(text) > SAFE_DIGITS || after_digits(text) != text.end)
        return -1;
    for (; text.first < text.end; text.first++)
        value = 10 * value + (*text.first - '0');
    return value;
}

slice next_word(slice *text)
{
    while (!is_empty_slice(*text) && is_blank(*text->first))
        text->first++;

    const char *first = text->first;
    while (!is_empty_slice(*text) && !is_blank(*text->first))
        text->first++;
    return (slice){first, text->first};
}

/* tolower() follows the locale, and Turkish has its own small I. */
static int lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

bool starts_with(slice text, const char *prefix)
{
    for (; *prefix; prefix++, text.first++)
        if (is_empty_slice(text) || lower(*text.first) != lower(*prefix))
            return false;
    return true;
}

bool is_word(slice text, const char *word)
{
    return length_of(text) == (int64_t)strlen(word) && starts_with(text, word);
}

excerpt excerpt_of(slice text)
{
    excerpt shown = {{0}};
    const int64_t length = least(length_of(text), sizeof shown.text - sizeof "...");

    for (int64_t i = 0; i < length; i++) {
        shown.text[i] = text.first[i];
        if ((unsigned char)text.first[i] < ' ')
            shown.text[i] = is_blank(text.first[i]) ? ' ' : '?';
    }
    if (length < length_of(text))
        memcpy(shown.text + length, "...", sizeof "...");
    return shown;
}
