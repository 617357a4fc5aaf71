#include "cli/symbols.h"

#include <stdlib.h>
#include <string.h>

static void destroy_model(void *model)
{
    stria_model_destroy(model);
}

stria_model *own_model(run *self, stria_model *model)
{
    return own(self, model, destroy_model);
}

stria_model *read_model(run *self)
{
    const char *path = self->given.operands[0];
    stria_model *model = NULL;

    require(self, stria_model_read(self->context, strcmp(path, "-") ? path : "/dev/stdin", &model));
    return own_model(self, model);
}

int64_t find_name(const stria_model *model, stria_symbol_kind kind, const char *name, size_t length)
{
    char whole[256];

    (void)snprintf(whole, sizeof whole, "%.*s", (int)length, name);
    return stria_model_find(model, kind, whole);
}

symbol_ref find_symbol(const stria_model *model, const char *name, size_t length)
{
    const int64_t state = find_name(model, STRIA_SYMBOL_STATE, name, length);

    if (state >= 0)
        return (symbol_ref){STRIA_SYMBOL_STATE, state};
    return (symbol_ref){STRIA_SYMBOL_PARAMETER,
                        find_name(model, STRIA_SYMBOL_PARAMETER, name, length)};
}

void read_setting(run *self, const stria_model *model, const char *flag, const char *text,
                  bool is_table, setting *settings, int count)
{
    const size_t length = strcspn(text, "=");
    const symbol_ref named =
        is_table
            ? (symbol_ref){STRIA_SYMBOL_TABLE, find_name(model, STRIA_SYMBOL_TABLE, text, length)}
            : find_symbol(model, text, length);

    settings[count] = (setting){named.kind, named.index, text + length + (text[length] == '=')};
    if (!text[length] || !text[length + 1])
        bad_usage(self, "%s takes %sNAME=FILE, not \"%s\"", flag, is_table ? "" : "NAME=VALUE or ",
                  text);
    if (named.index < 0)
        bad_usage(self, "%s: the model has no %s \"%.*s\"; %s", flag,
                  is_table ? "table" : "parameter or state", (int)length, text,
                  is_table ? "declare one as in: table inflow"
                           : "only a name declared with param or state can be set");
    for (int i = 0; i < count; i++)
        if (settings[i].kind == named.kind && settings[i].index == named.index)
            bad_usage(self, "%.*s is given twice", (int)length, text);
}

state_list read_state_list(run *self, const stria_model *model, const char *flag, const char *text)
{
    const int64_t states = stria_model_count(model, STRIA_SYMBOL_STATE);
    const int64_t most = text ? (int64_t)strlen(text) : states;
    const bool takes_expressions = !stria_model_features(model);
    state_list list = {own(self, calloc((size_t)most + 1, sizeof *list.indices), free),
                       own(self, calloc((size_t)most + 1, sizeof *list.names), free), 0};

    for (; !text && list.count < most; list.count++)
        list.indices[list.count] = list.count;
    while (text && *text) {
        const size_t length = strcspn(text, ",");
        const int64_t state = find_name(model, STRIA_SYMBOL_STATE, text, length);
        const int64_t expression =
            takes_expressions ? find_name(model, STRIA_SYMBOL_EXPRESSION, text, length) : -1;

        if (state < 0 && expression < 0)
            bad_usage(self, "%s: the model has no state \"%.*s\"%s", flag, (int)length, text,
                      takes_expressions ? ", and no such named expression" : "");
        list.indices[list.count++] = state >= 0 ? state : states + expression;
        text += length + (text[length] == ',');
    }
    for (int64_t k = 0; k < list.count; k++)
        list.names[k] =
            list.indices[k] < states
                ? stria_model_name(model, STRIA_SYMBOL_STATE, list.indices[k])
                : stria_model_name(model, STRIA_SYMBOL_EXPRESSION, list.indices[k] - states);
    return list;
}

void add_states(run *self, state_list list)
{
    json_t *names = add_value(self->fields, "states", "[]");

    for (int64_t k = 0; k < list.count; k++)
        add_text(names, NULL, list.names[k]);
}

int read_method(run *self, const char *text, const char *(*name_of)(int method), int usual)
{
    char known[256] = "";

    if (!text)
        return usual;
    for (int m = 1; name_of(m); m++) {
        if (strcmp(text, name_of(m)) == 0)
            return m;
        append_text(known, sizeof known, " %s", name_of(m));
    }
    bad_usage(self, "--method cannot be \"%s\": it is one of%s", text, known);
}
