/* The columns that --keep and --show choose: states, and named expressions. */
#include "cli/ode/study.h"

#include <stdlib.h>

static int64_t states_in(const study *s)
{
    return stria_model_count(s->model, STRIA_SYMBOL_STATE);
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
