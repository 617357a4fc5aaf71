/* The columns that --keep and --show choose: states, and named expressions. */
#include "cli/ode/study.h"

#include <stdlib.h>
#include <string.h>

static int64_t states_in(const study *s)
{
    return stria_model_count(s->model, STRIA_SYMBOL_STATE);
}

stria_status read_columns(const study *s, const char *flag, const char *text, state_list *list)
{
    if (!text)
        return read_state_list(s->run, s->model, flag, NULL, list);
    *list = (state_list){calloc(strlen(text) + 1, sizeof *list->indices), 0};
    if (!list->indices)
        return stria_fail(s->run->context, STRIA_OUT_OF_MEMORY, "out of memory");
    do {
        const size_t length = strcspn(text, ",");
        const int64_t state = find_name(s->model, STRIA_SYMBOL_STATE, text, length);
        const int64_t expression = find_name(s->model, STRIA_SYMBOL_EXPRESSION, text, length);

        if (state < 0 && expression < 0)
            return stria_fail(s->run->context, STRIA_BAD_ARGUMENT,
                              "%s: the model has no state \"%.*s\", and no such named expression",
                              flag, (int)length, text);
        list->indices[list->count++] = state >= 0 ? state : states_in(s) + expression;
        text += length + (text[length] == ',');
    } while (*text);
    return STRIA_OK;
}

const char *column_name(const study *s, int64_t index)
{
    return index < states_in(s)
               ? stria_model_name(s->model, STRIA_SYMBOL_STATE, index)
               : stria_model_name(s->model, STRIA_SYMBOL_EXPRESSION, index - states_in(s));
}

stria_status make_columns(stria_context *context, const study *s, state_list chosen,
                          sample_points at, stria_matrix *values)
{
    const int64_t rows = at.states.rows;
    const size_t size = stria_type_size(at.states.type);
    char *data = calloc((size_t)(rows * chosen.count) + 1, size);
    stria_status status = STRIA_OK;

    *values = stria_view(data, at.states.type, rows, chosen.count, chosen.count, 1);
    if (!data)
        return stria_fail(context, STRIA_OUT_OF_MEMORY, "out of memory for the chosen columns");
    for (int64_t j = 0; j < chosen.count && status == STRIA_OK; j++) {
        const int64_t index = chosen.indices[j];
        const stria_matrix column =
            stria_view(data + (size_t)j * size, at.states.type, rows, 1, chosen.count, 1);

        if (index >= states_in(s))
            status = stria_model_expression(context, s->model, column_name(s, index), at.times,
                                            at.states, at.parameters, column);
        for (int64_t i = 0; index < states_in(s) && i < rows; i++)
            set_matrix_value(column, i, 0, matrix_value(at.states, i, index));
    }
    return status;
}
