#include "cli/json.h"

#include "cli/format.h"

#include <jansson.h>

#include <stdlib.h>

const bool has_json = true;

static bool is_incomplete;

json_t *add_value(json_t *to, const char *key, const char *format, ...)
{
    va_list values;

    if (!to)
        return NULL;
    va_start(values, format);
    json_t *value = json_vpack_ex(NULL, 0, format, values);
    va_end(values);
    if ((key ? json_object_set_new(to, key, value) : json_array_append_new(to, value)) == 0)
        return value;
    is_incomplete = true;
    return NULL;
}

void add_text(json_t *to, const char *key, const char *value)
{
    char *valid = value ? as_valid_utf8(value) : NULL;

    add_value(to, key, value ? "s" : "n", valid);
    free(valid);
}

json_t *create_json_object(void)
{
    return json_object();
}

bool print_json(json_t *object)
{
    char *text = is_incomplete ? NULL : json_dumps(object, 0);
    const bool is_whole = text != NULL;

    puts(is_whole ? text : "{\"status\": \"out_of_memory\", \"device\": null}");
    free(text);
    json_decref(object);
    return is_whole;
}
