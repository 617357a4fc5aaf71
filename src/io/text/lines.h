/* The lines of a text stream, whichever of LF, CRLF and CR ends them. */
#ifndef STRIA_IO_TEXT_LINES_H
#define STRIA_IO_TEXT_LINES_H

#include "io/common/slice.h"
#include "io/stream/stream.h"

/* The buffer is large enough to share among threads, and grows only for a longer line. */
enum { USUAL_BUFFER = 4 << 20, LONGEST_LINE = 32 << 20 };

typedef struct lines {
    stream *bytes;
    int64_t number; /* of the last line given, counting from 1 */

    char *buffer;
    int64_t capacity, next, filled;
    bool after_return; /* the last byte read was a CR, so that an LF is part of it */
} lines;

/* The caller frees the buffer. */
bool open_lines(lines *text, stream *bytes);

#define malformed_line(text, ...) malformed_at((text)->bytes->call, (text)->number, __VA_ARGS__)

/* The whole lines that lie ahead in the buffer, with their ends: at most USUAL_BUFFER bytes. */
slice buffered_lines(const lines *text);

bool next_line_refilling(lines *text, slice *line);

/* Gives the next line, which a newline follows, valid until the one after. False at the end, and
 * after a failure. */
static inline bool next_line(lines *text, slice *line)
{
    const char *first = text->buffer + text->next;
    const char *end = memchr(first, '\n', (size_t)(text->filled - text->next));

    if (!end)
        return next_line_refilling(text, line);
    *line = (slice){first, end};
    text->next += end - first + 1;
    text->number++;
    return true;
}

#endif
