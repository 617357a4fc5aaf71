/* A text model's values at single points, in double precision. */
#include "core/arguments.h"
#include "core/placement.h"
#include "model/model.h"

#include <stdlib.h>

typedef double real;
#define LANES 1
#include "model/interpret.h"

/* A frame with the default parameters and room for the states. Its slots are what to free. */
static frame new_frame(const stria_model *model)
{
    const size_t slots = (size_t)most_slots(model);
    const size_t parameters = (size_t)parameter_count(model);
    frame f = {.columns = state_count(model)};

    f.slots = calloc(slots + parameters + (size_t)f.columns + 1, sizeof *f.slots);
    if (!f.slots)
        return f;
    f.inputs[INPUT_TIME] = f.slots + slots;
    f.inputs[INPUT_PARAMETER] = f.inputs[INPUT_TIME] + 1;
    f.inputs[INPUT_STATE] = f.inputs[INPUT_PARAMETER] + parameters;
    f.outputs[OUTPUT_VECTOR] = f.inputs[INPUT_STATE];
    for (size_t i = 0; i < parameters; i++)
        f.inputs[INPUT_PARAMETER][i][0] = model->symbols[STRIA_SYMBOL_PARAMETER][i].value;
    return f;
}

bool set_default_states(stria_model *model)
{
    const frame f = new_frame(model);

    if (!f.slots)
        return false;
    interpret(&model->programs[PROGRAM_INITIAL], &f);
    for (int i = 0; i < state_count(model); i++)
        model->symbols[STRIA_SYMBOL_STATE][i].value = f.outputs[OUTPUT_VECTOR][i][0];
    free(f.slots);
    return true;
}

static bool check_text_model(stria_context *context, const stria_model *model)
{
    if (!model)
        return reject(context, "model is NULL");
    return context && check_single_system(context, model) &&
           (!has_callbacks(model) || reject(context, "model is not made from text"));
}

static void read_row(view a, int64_t i, lanes *values)
{
    for (int64_t j = 0; j < a.cols; j++) {
        const int64_t at = i * a.row_stride + j * a.col_stride;
        values[j][0] = is_single(a.type) ? ((float *)a.data)[at] : ((double *)a.data)[at];
    }
}

static void write_row(view a, int64_t i, lanes *values)
{
    for (int64_t j = 0; j < a.cols; j++) {
        const int64_t at = i * a.row_stride + j * a.col_stride;
        if (is_single(a.type))
            ((float *)a.data)[at] = (float)values[j][0];
        else
            ((double *)a.data)[at] = values[j][0];
    }
}

stria_status stria_model_initial_states(stria_context *context, const stria_model *model,
                                        stria_matrix parameters, stria_matrix states)
{
    operand given = {.name = "parameters", .matrix = parameters};
    operand wanted = {.name = "states", .matrix = states};

    if (!check_text_model(context, model) ||
        !check_symbol_matrix(context, model, STRIA_SYMBOL_STATE, "states", states) ||
        !check_parameters(context, model, parameters, states.rows) ||
        !check_apart(context, "states", states, "parameters", parameters) ||
        locate(context, STRIA_DEVICE_CPU, (operand *[]){&given, &wanted}, 2) != STRIA_OK)
        return STRIA_BAD_ARGUMENT;

    const frame f = new_frame(model);
    if (!f.slots)
        return stria_fail(context, STRIA_OUT_OF_MEMORY, "out of host memory");
    for (int64_t i = 0; i < states.rows; i++) {
        if (i < parameters.rows)
            read_row(parameters, i, f.inputs[INPUT_PARAMETER]);
        if (i < parameters.rows || i == 0)
            interpret(&model->programs[PROGRAM_INITIAL], &f);
        write_row(states, i, f.outputs[OUTPUT_VECTOR]);
    }
    free(f.slots);
    return STRIA_OK;
}

stria_status stria_model_evaluate(stria_context *context, const stria_model *model, double t,
                                  const double *y, const double *p, double *rates, double *jacobian,
                                  double *time_derivative)
{
    if (!check_text_model(context, model) || !(y || reject(context, "y is NULL")))
        return STRIA_BAD_ARGUMENT;

    const size_t n = (size_t)state_count(model);
    frame f = new_frame(model);
    if (!f.slots)
        return stria_fail(context, STRIA_OUT_OF_MEMORY, "out of host memory");
    f.inputs[INPUT_TIME][0][0] = t;
    memcpy(f.inputs[INPUT_STATE], y, n * sizeof *y);
    if (p)
        memcpy(f.inputs[INPUT_PARAMETER], p, (size_t)parameter_count(model) * sizeof *p);

    f.outputs[OUTPUT_VECTOR] = (lanes *)rates;
    interpret(&model->programs[PROGRAM_RATES], &f);
    f.outputs[OUTPUT_MATRIX] = jacobian ? memset(jacobian, 0, n * n * sizeof *y) : NULL;
    f.outputs[OUTPUT_VECTOR] = time_derivative ? memset(time_derivative, 0, n * sizeof *y) : NULL;
    if (jacobian || time_derivative)
        interpret(&model->programs[PROGRAM_JACOBIAN], &f);
    free(f.slots);
    return STRIA_OK;
}
