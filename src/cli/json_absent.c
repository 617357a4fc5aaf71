/* Takes the place of json.c in a build without Jansson. */
#include "cli/json.h"

const bool has_json = false;

json_t *add_value(json_t *to, const char *key, const char *format, ...)
{
    (void)key, (void)format;
    return to;
}

void add_text(json_t *to, const char *key, const char *value)
{
    add_value(to, key, value);
}

json_t *create_json_object(void)
{
    return NULL;
}

bool print_json(json_t *object)
{
    (void)object;
    return true;
}
