#include "cli/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void put_bytes(json *self, const char *bytes, size_t size)
{
    if (self->length + size >= self->capacity) {
        const size_t capacity = 2 * (self->length + size) + 256;
        char *grown = realloc(self->text, capacity);

        if (!grown) {
            self->is_incomplete = true;
            return;
        }
        self->text = grown;
        self->capacity = capacity;
    }
    memcpy(self->text + self->length, bytes, size);
    self->length += size;
    self->text[self->length] = '\0';
}

static void put(json *self, const char *text)
{
    put_bytes(self, text, strlen(text));
}

/* The length of the well-formed UTF-8 character at `text`, or 0. */
static size_t character_length(const unsigned char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    size_t length = 0;

    while (length < 5 && (text[0] & 0x80U >> length))
        length++;
    if (length < 2 || length > 4)
        return length == 0;

    uint32_t code = text[0] & 0xffU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    return code >= least[length] && code <= 0x10ffff && code >> 11 != 0xd800 >> 11 ? length : 0;
}

/* Names of files and excerpts of them may be any bytes, but JSON must be UTF-8. */
static void put_quoted(json *self, const char *text)
{
    put(self, "\"");
    while (*text) {
        const size_t length = character_length((const unsigned char *)text);
        char escape[8];

        if (length == 0 || (unsigned char)*text < ' ') {
            (void)snprintf(escape, sizeof escape, "\\u%04x",
                           length ? (unsigned char)*text : 0xfffd);
            put(self, escape);
        } else {
            put(self, *text == '"' || *text == '\\' ? "\\" : "");
            put_bytes(self, text, length);
        }
        text += length ? length : 1;
    }
    put(self, "\"");
}

static void put_member(json *self, const char *key, const char *literal)
{
    put(self, self->needs_comma ? ", " : "");
    self->needs_comma = true;
    if (key) {
        put_quoted(self, key);
        put(self, ": ");
    }
    put(self, literal);
}

void json_null(json *self, const char *key)
{
    put_member(self, key, "null");
}

void json_boolean(json *self, const char *key, bool value)
{
    put_member(self, key, value ? "true" : "false");
}

void json_string(json *self, const char *key, const char *value)
{
    put_member(self, key, value ? "" : "null");
    if (value)
        put_quoted(self, value);
}

void json_number(json *self, const char *key, double value)
{
    char text[32] = "null";

    for (int digits = 15; isfinite(value) && digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, value);
        if (strtod(text, NULL) == value)
            break;
    }
    put_member(self, key, text);
}

void json_integer(json *self, const char *key, int64_t value)
{
    char text[32];

    (void)snprintf(text, sizeof text, "%" PRId64, value);
    put_member(self, key, text);
}

void json_open(json *self, const char *key, char bracket)
{
    put_member(self, key, bracket == '{' ? "{" : "[");
    self->needs_comma = false;
}

void json_close(json *self, char bracket)
{
    put_bytes(self, &bracket, 1);
    self->needs_comma = true;
}

void json_splice(json *self, json *other)
{
    if (other->length > 0)
        put_member(self, NULL, other->text);
    self->is_incomplete |= other->is_incomplete;
    json_free(other);
}

void json_free(json *self)
{
    free(self->text);
    *self = (json){0};
}
