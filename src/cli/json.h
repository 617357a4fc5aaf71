/* The members of what --json prints. Jansson holds and writes them. */
#ifndef STRIA_CLI_JSON_H
#define STRIA_CLI_JSON_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct json_t json_t;

/* False in a build without Jansson, where these calls do nothing. */
extern const bool has_json;

/* Gives the object `to` the member `key`, or the array `to` an element if `key` is NULL. `format`
 * is that of json_pack(). The result belongs to `to`. A `to` that is NULL discards the value. */
json_t *add_value(json_t *to, const char *key, const char *format, ...);

/* Null for NULL. Bytes that are not UTF-8, as a file's name may have, become U+FFFD. */
void add_text(json_t *to, const char *key, const char *value);

/* Null unless it is finite. */
static inline void add_number(json_t *to, const char *key, double value)
{
    add_value(to, key, isfinite(value) ? "f" : "n", value);
}

/* Null if it is below `least`. */
static inline void add_count(json_t *to, const char *key, int64_t value, int64_t least)
{
    add_value(to, key, value >= least ? "I" : "n", (long long)value);
}

static inline void add_integer(json_t *to, const char *key, int64_t value)
{
    add_count(to, key, value, INT64_MIN);
}

static inline void add_integers(json_t *to, const char *key, const int64_t *values, int count)
{
    json_t *array = add_value(to, key, "[]");

    for (int i = 0; i < count; i++)
        add_integer(array, NULL, values[i]);
}

json_t *create_json_object(void);

/* Prints `object` on one line, and frees it. False if memory ran out at any time. */
bool print_json(json_t *object);

#endif
