/* A piece of text that is not terminated. */
#ifndef STRIA_IO_COMMON_SLICE_H
#define STRIA_IO_COMMON_SLICE_H

#include "io/common/call.h"

#include <string.h>

typedef struct slice {
    const char *first, *end;
} slice;

static inline slice slice_of(const char *text)
{
    return (slice){text, text + strlen(text)};
}

static inline int64_t length_of(slice text)
{
    return text.end - text.first;
}

static inline bool is_empty_slice(slice text)
{
    return text.first == text.end;
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* The last is the mark that DOS puts at the end of a file. */
static inline bool is_blank(char c)
{
    return (unsigned char)c <= ' ' && (c == ' ' || c == '\t' || c == '\f' || c == '\x1a');
}

static inline bool is_among(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

static inline bool contains(slice text, char c)
{
    return memchr(text.first, c, (size_t)length_of(text)) != NULL;
}

static inline slice trimmed(slice text)
{
    while (!is_empty_slice(text) && is_blank(*text.first))
        text.first++;
    while (!is_empty_slice(text) && is_blank(text.end[-1]))
        text.end--;
    return text;
}

static inline const char *after_digits(slice text)
{
    while (!is_empty_slice(text) && is_digit(*text.first))
        text.first++;
    return text.first;
}

/* The first of `characters` in the text, or its end. */
const char *find_any(slice text, const char *characters);

/* The value of a text that is nothing but up to 18 digits, or -1. */
int64_t count_in(slice text);

/* Takes the next run of characters between blanks off `text`. */
slice next_word(slice *text);

/* Both ignore the case of ASCII letters. */
bool starts_with(slice text, const char *prefix);
bool is_word(slice text, const char *word);

/* The start of a text as a message can show it. */
typedef struct excerpt {
    char text[48];
} excerpt;

excerpt excerpt_of(slice text);

#endif
