#include "base/words.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

void append_text(char *text, size_t size, const char *format, ...)
{
    const size_t used = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    const int length = vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
    if (length < 0 || (size_t)length >= size - used)
        memcpy(text + size - sizeof "...", "...", sizeof "...");
}

void append_lengths(char *text, size_t size, const int64_t *lengths, int count)
{
    for (int i = 0; i < count; i++)
        append_text(text, size, "%s%" PRId64, i ? " x " : "", lengths[i]);
}

bool has_suffix(const char *text, const char *suffix)
{
    const size_t length = strlen(text);

    return length >= strlen(suffix) && strcasecmp(text + length - strlen(suffix), suffix) == 0;
}
