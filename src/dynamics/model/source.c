#include "dynamics/model/source.h"

#include "base/text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Characters of a long line that are shown on each side of the caret. */
enum { SHOWN = 60 };

static stria_status bad_text(const source *s)
{
    return s->path ? STRIA_BAD_FILE : STRIA_BAD_ARGUMENT;
}

static bool is_break(char c)
{
    return c == '\n' || c == '\r';
}

/* Bytes 10xxxxxx continue a character. */
static bool starts_character(char c)
{
    return ((unsigned char)c & 0xC0) != 0x80;
}

int line_of(const source *s, const char *where)
{
    int line = 1;

    for (const char *c = s->text; c < where; c++)
        line += is_break(*c) && !(c[0] == '\r' && c[1] == '\n');
    return line;
}

/* Copies the part of the line round `where`, and returns the characters of it before `where`. */
static int excerpt(const char *line, const char *where, char shown[8 * SHOWN + 1])
{
    const char *c = where;
    int before = 0;
    int used = 0;

    while (c > line && before < SHOWN && where - c < 4L * SHOWN)
        before += starts_character(*--c);
    for (int count = 0; *c && !is_break(*c) && used < 8 * SHOWN; c++) {
        count += starts_character(*c);
        if (count > before + SHOWN)
            break;
        shown[used++] = (char)((unsigned char)*c < ' ' || *c == 0x7F ? ' ' : *c);
    }
    shown[used] = '\0';
    return before;
}

bool report_error(source *s, const char *where, const char *format, ...)
{
    const char *line = where;
    char cause[384];
    char shown[8 * SHOWN + 1];
    int column = 1;
    va_list arguments;

    if (s->status != STRIA_OK)
        return false;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    while (line > s->text && !is_break(line[-1]))
        column += starts_character(*--line);

    const int indent = excerpt(line, where, shown);
    s->status = stria_fail(s->context, bad_text(s), "%s:%d:%d: %s\n    %s\n    %*s^",
                           s->path ? s->path : "model", line_of(s, where), column, cause, shown,
                           indent, "");
    return false;
}

bool no_memory(source *s)
{
    if (s->status == STRIA_OK)
        s->status = stria_fail(s->context, STRIA_OUT_OF_MEMORY, "out of host memory for the model");
    return false;
}

static int64_t read_file(void *file, void *to, int64_t size)
{
    const size_t count = fread(to, 1, (size_t)size, file);

    return ferror(file) ? -1 : (int64_t)count;
}

/* One byte more than the limit, if the file has it, so that the parser refuses it. The size, or -1
 * with errno set. */
static int64_t decode_file(FILE *file, char text[MOST_TEXT_BYTES + 2])
{
    text_decoder *decoder = open_decoder(read_file, file);
    int64_t count = decoder ? 1 : -1;
    int64_t size = 0;

    while (count > 0 && size <= MOST_TEXT_BYTES) {
        count = read_decoded(decoder, text + size, MOST_TEXT_BYTES + 1 - size);
        size += count;
    }
    close_decoder(decoder);
    return count < 0 ? -1 : size;
}

char *read_text(source *s)
{
    char *text = calloc(MOST_TEXT_BYTES + 2, 1);

    if (!text) {
        no_memory(s);
        return NULL;
    }

    FILE *file = fopen(s->path, "rbe");
    const int64_t size = file ? decode_file(file, text) : -1;
    if (size < 0)
        s->status = stria_fail(s->context, STRIA_BAD_FILE, "%s: %s", s->path, strerror(errno));
    else if ((int64_t)strlen(text) != size)
        s->status =
            stria_fail(s->context, STRIA_BAD_FILE, "%s: byte %zu is zero, so this is no model: %s",
                       s->path, strlen(text) + 1, accepted_encodings());
    if (file)
        (void)fclose(file);
    if (s->status == STRIA_OK)
        return text;
    free(text);
    return NULL;
}
