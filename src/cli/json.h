/* JSON text, built in memory so that it is printed whole. */
#ifndef STRIA_CLI_JSON_H
#define STRIA_CLI_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* A list of members or elements, without its brackets. Start from zeros. */
typedef struct json {
    char *text;
    size_t length, capacity;
    bool needs_comma;
    bool is_incomplete; /* memory ran out */
} json;

/* `key` is NULL for an element of an array. */
void json_string(json *self, const char *key, const char *value); /* null for NULL */
void json_number(json *self, const char *key, double value);      /* null unless finite */
void json_integer(json *self, const char *key, int64_t value);
void json_boolean(json *self, const char *key, bool value);
void json_null(json *self, const char *key);

/* `bracket` is one of {}[]. */
void json_open(json *self, const char *key, char bracket);
void json_close(json *self, char bracket);

/* Adds what `other` holds, and frees it. */
void json_splice(json *self, json *other);
void json_free(json *self);

#endif
