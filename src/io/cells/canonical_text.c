/* When two texts are one model. The rule is a part of the file's format. It works on bytes and owes
 * nothing to the lexer, so that no change to the language can make a saved state another model's.
 */
#include "io/cells/saved.h"
#include "io/common/slice.h"

#include <string.h>

static bool is_in_word(char c)
{
    return (unsigned char)c >= 0x80 || c == '_' || c == '.' || (c >= '0' && c <= '9') ||
           ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

static const char *after_layout(const char *text)
{
    for (;;) {
        text += strspn(text, " \t\r\n\f\v;");
        if (*text == '#')
            text += strcspn(text, "\r\n");
        else if (strncmp(text, "\xEF\xBB\xBF", 3) == 0)
            text += 3;
        else
            return text;
    }
}

/* Moves on to the next byte that is no layout. Returns whether layout has parted two words, as it
 * does in "ghost u = 0", which is another statement than "ghostu = 0". */
static bool move_on(const char **at)
{
    const char *last = *at;

    *at = after_layout(last + 1);
    return *at > last + 1 && is_in_word(*last) && is_in_word(**at);
}

bool compare_models(file_call *call, const char *saved, const char *given)
{
    const char *at = after_layout(saved);
    bool agree = true;

    given = after_layout(given);
    while (agree && *at && *at == *given)
        agree = move_on(&at) == move_on(&given);
    if (agree && *at == *given)
        return true;
    if (!*at)
        return malformed(call, "it belongs to another model, which is shorter");
    while (at > saved && !is_among(at[-1], "\r\n"))
        at--;
    return malformed(call, "it belongs to another model, which has \"%s\"",
                     excerpt_of((slice){at, at + strcspn(at, "\r\n")}).text);
}
