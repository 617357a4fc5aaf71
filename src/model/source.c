#include "model/source.h"

#include <errno.h>
#include <iconv.h>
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

bool mistake(source *s, const char *where, const char *format, ...)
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

/* Windows editors save "Unicode" as UTF-16 with a byte order mark. NULL if it is not that. */
static char *from_utf16(char *bytes, size_t *size)
{
    if (*size < 2 || (memcmp(bytes, "\xFF\xFE", 2) != 0 && memcmp(bytes, "\xFE\xFF", 2) != 0))
        return NULL;

    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return NULL;

    size_t left = *size;
    size_t room = 2 * left;
    char *text = malloc(room + 1);
    char *end = text;
    if (text && iconv(converter, &bytes, &left, &end, &room) != (size_t)-1) {
        *size = (size_t)(end - text);
    } else {
        free(text);
        text = NULL;
    }
    iconv_close(converter);
    return text;
}

/* One byte more than the limit, if the file has it, so that the parser refuses it. */
static char *read_bytes(source *s, size_t *size)
{
    FILE *file = fopen(s->path, "rbe");
    char *bytes = file ? malloc(MOST_TEXT_BYTES + 2) : NULL;

    if (bytes)
        *size = fread(bytes, 1, MOST_TEXT_BYTES + 1, file);
    if (!file || ferror(file))
        s->status = stria_fail(s->context, STRIA_BAD_FILE, "%s: %s", s->path, strerror(errno));
    else if (!bytes)
        no_memory(s);
    if (file)
        (void)fclose(file);
    if (s->status == STRIA_OK)
        return bytes;
    free(bytes);
    return NULL;
}

char *read_text(source *s)
{
    size_t size = 0;
    char *text = read_bytes(s, &size);

    if (!text)
        return NULL;

    char *converted = size <= MOST_TEXT_BYTES ? from_utf16(text, &size) : NULL;
    if (converted) {
        free(text);
        text = converted;
    }
    text[size] = '\0';
    if (strlen(text) == size)
        return text;
    s->status = stria_fail(s->context, STRIA_BAD_FILE,
                           "%s: byte %zu is zero, so this is not a model's text in UTF-8", s->path,
                           strlen(text) + 1);
    free(text);
    return NULL;
}
