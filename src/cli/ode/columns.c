/* The columns that --keep and --show choose: states, and named expressions. */
#include "cli/ode/study.h"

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

stria_status fill_columns(stria_context *context, const study *s, state_list chosen,
                          sample_points at, stria_matrix values)
{
    stria_status status = STRIA_OK;

    for (int64_t j = 0; j < chosen.count && status == STRIA_OK; j++) {
        const int64_t index = chosen.indices[j];

        if (index >= states_in(s))
            status = stria_model_expression(context, s->model, column_name(s, index), at.times,
                                            at.states, at.parameters, column(values, j));
        for (int64_t i = 0; index < states_in(s) && i < values.rows; i++)
            set_matrix_value(values, i, j, matrix_value(at.states, i, index));
    }
    return status;
}
