#include "io/text/lines.h"

#include <stdlib.h>

bool open_lines(lines *text, stream *bytes)
{
    *text = (lines){.bytes = bytes, .capacity = USUAL_BUFFER};
    while (text->capacity / 2 > bytes->most && text->capacity > 2)
        text->capacity /= 2;
    text->buffer = allocate(bytes->call, text->capacity);
    return text->buffer && stream_seek(bytes, 0);
}

slice buffered_lines(const lines *text)
{
    const char *first = text->buffer + text->next;
    const char *last = memrchr(first, '\n', (size_t)least(text->filled - text->next, USUAL_BUFFER));

    return (slice){first, last ? last + 1 : first};
}

/* Turns CRLF and CR into LF, and returns the new size. */
static int64_t unify_line_ends(lines *text, char *bytes, int64_t size)
{
    const char *from = bytes;
    const char *end = bytes + size;
    char *to = bytes;

    while (from < end) {
        from += text->after_return && *from == '\n';

        const char *found = memchr(from, '\r', (size_t)(end - from));
        const int64_t length = (found ? found : end) - from;
        if (to != from)
            memmove(to, from, (size_t)length);
        to += length;
        from += length;
        text->after_return = found != NULL;
        if (found) {
            *to++ = '\n';
            from++;
        }
    }
    return to - bytes;
}

/* Moves the unfinished line to the front, and grows the buffer if the line fills it. */
static bool make_space(lines *text)
{
    file_call *call = text->bytes->call;

    text->filled -= text->next;
    memmove(text->buffer, text->buffer + text->next, (size_t)text->filled);
    text->next = 0;
    if (text->filled < text->capacity)
        return true;
    if (text->capacity >= LONGEST_LINE)
        return malformed_at(call, text->number + 1, "it is longer than the limit of %d MiB",
                            LONGEST_LINE >> 20);

    char *grown = realloc(text->buffer, (size_t)(2 * text->capacity));
    if (!grown)
        return fail(call, STRIA_OUT_OF_MEMORY, "out of memory for a long line");
    text->buffer = grown;
    text->capacity *= 2;
    return true;
}

bool next_line_refilling(lines *text, slice *line)
{
    char *end = NULL;

    while (!end) {
        if (!make_space(text))
            return false;

        char *fresh = text->buffer + text->filled;
        const int64_t count = stream_read(text->bytes, fresh, text->capacity - text->filled);
        if (count < 0 || (count == 0 && text->filled == 0))
            return false;

        const int64_t size = unify_line_ends(text, fresh, count);
        text->filled += size;
        end = count == 0 ? fresh : memchr(fresh, '\n', (size_t)size);
    }
    *end = '\n';
    *line = (slice){text->buffer, end};
    text->next = least(length_of(*line) + 1, text->filled);
    if (text->number++ == 0 && starts_with(*line, "\uFEFF")) /* a space of no width */
        line->first += strlen("\uFEFF");
    return true;
}
