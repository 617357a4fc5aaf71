/* A text model's values at single points, in double precision. */
#include "core/arguments.h"
#include "core/placement.h"
#include "dynamics/model/interpret.h"
#include "dynamics/model/model.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A frame with the default parameters and room for the states. Its slots are what to free. */
static frame new_frame(const stria_model *model, int least_slots)
{
    const size_t slots = (size_t)greatest(most_slots(model), least_slots);
    const size_t parameters = (size_t)parameter_count(model);
    const size_t zeros = (size_t)mode_count(model) + CONTROL_COUNT;
    const size_t wide = (size_t)most_wide_values(model);
    frame f = {.columns = state_count(model), .tables = model->tables.data};

    f.slots = calloc(slots + zeros + wide + 1 + parameters + (size_t)f.columns, sizeof *f.slots);
    if (!f.slots)
        return f;
    f.inputs[INPUT_MODE] = f.inputs[INPUT_CONTROL] = f.slots + slots;
    f.inputs[INPUT_WIDE] = f.inputs[INPUT_MODE] + zeros;
    f.inputs[INPUT_TIME] = f.inputs[INPUT_WIDE] + wide;
    f.inputs[INPUT_PARAMETER] = f.inputs[INPUT_TIME] + 1;
    f.inputs[INPUT_STATE] = f.inputs[INPUT_PARAMETER] + parameters;
    f.outputs[OUTPUT_VECTOR] = f.inputs[INPUT_STATE];
    for (size_t i = 0; i < parameters; i++)
        f.inputs[INPUT_PARAMETER][i] = model->symbols[STRIA_SYMBOL_PARAMETER][i].value;
    return f;
}

bool set_default_states(stria_model *model)
{
    const frame f = new_frame(model, 0);

    if (!f.slots)
        return false;
    interpret(&model->programs[PROGRAM_INITIAL], &f);
    for (int i = 0; i < state_count(model); i++)
        model->symbols[STRIA_SYMBOL_STATE][i].value = f.outputs[OUTPUT_VECTOR][i];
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

static void read_row(view a, int64_t i, double *values)
{
    for (int64_t j = 0; j < a.cols; j++)
        values[j] = real_at(a, i, j);
}

static void write_row(view a, int64_t i, const double *values)
{
    for (int64_t j = 0; j < a.cols; j++) {
        const int64_t at = i * a.row_stride + j * a.col_stride;
        if (is_single(a.type))
            ((float *)a.data)[at] = (float)values[j];
        else
            ((double *)a.data)[at] = values[j];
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

    const frame f = new_frame(model, 0);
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

static void interpret_both_parts(const stria_model *model, program_id id, const frame *f)
{
    frame wide = *f;

    wide.outputs[OUTPUT_VECTOR] = f->inputs[INPUT_WIDE];
    interpret(&model->wide_parts[id], &wide);
    interpret(&model->programs[id], f);
}

stria_status stria_model_evaluate(stria_context *context, const stria_model *model, double t,
                                  const double *y, const double *p, double *rates, double *jacobian,
                                  double *time_derivative)
{
    if (!check_text_model(context, model) || !(y || reject(context, "y is NULL")))
        return STRIA_BAD_ARGUMENT;

    const size_t n = (size_t)state_count(model);
    frame f = new_frame(model, 0);
    if (!f.slots)
        return stria_fail(context, STRIA_OUT_OF_MEMORY, "out of host memory");
    f.inputs[INPUT_TIME][0] = t;
    memcpy(f.inputs[INPUT_STATE], y, n * sizeof *y);
    if (p)
        memcpy(f.inputs[INPUT_PARAMETER], p, (size_t)parameter_count(model) * sizeof *p);

    f.outputs[OUTPUT_VECTOR] = rates;
    interpret_both_parts(model, PROGRAM_RATES, &f);
    f.outputs[OUTPUT_MATRIX] = jacobian ? memset(jacobian, 0, n * n * sizeof *y) : NULL;
    f.outputs[OUTPUT_VECTOR] = time_derivative ? memset(time_derivative, 0, n * sizeof *y) : NULL;
    if (jacobian || time_derivative)
        interpret_both_parts(model, PROGRAM_JACOBIAN, &f);
    free(f.slots);
    return STRIA_OK;
}

static bool check_column(stria_context *context, const char *name, view a, int64_t rows)
{
    return check_matrix(context, name, a) &&
           ((!is_complex(a.type) && a.rows == rows && a.cols == 1) ||
            reject(context, "%s must be a real column, with a row for each of states", name));
}

static bool check_points(stria_context *context, const stria_model *model, operand *const given[4])
{
    const view states = given[1]->matrix;
    const view parameters = given[2]->matrix;

    if (!check_symbol_matrix(context, model, STRIA_SYMBOL_STATE, "states", states) ||
        !check_parameters(context, model, parameters, parameters.rows) ||
        !check_column(context, "times", given[0]->matrix, states.rows) ||
        !check_column(context, "values", given[3]->matrix, states.rows))
        return false;
    if (parameters.rows && states.rows % parameters.rows)
        return reject(context,
                      "states has %" PRId64 " rows, which is no multiple of the %" PRId64
                      " of parameters",
                      states.rows, parameters.rows);
    return locate(context, STRIA_DEVICE_CPU, given, 4) == STRIA_OK;
}

stria_status stria_model_expression(stria_context *context, const stria_model *model,
                                    const char *name, stria_matrix times, stria_matrix states,
                                    stria_matrix parameters, stria_matrix values)
{
    operand given[] = {{.name = "times", .matrix = times},
                       {.name = "states", .matrix = states},
                       {.name = "parameters", .matrix = parameters},
                       {.name = "values", .matrix = values}};
    const int64_t index = stria_model_find(model, STRIA_SYMBOL_EXPRESSION, name);

    if (!check_text_model(context, model) ||
        !check_points(context, model, (operand *[]){given, given + 1, given + 2, given + 3}))
        return STRIA_BAD_ARGUMENT;
    if (index < 0)
        return stria_fail(context, STRIA_BAD_ARGUMENT, "the model has no expression \"%s\"",
                          name ? name : "");

    output wanted = {.value = model->symbols[STRIA_SYMBOL_EXPRESSION][index].node};
    program code;
    double value = NAN;
    frame f = {0};
    if (build_program(&model->equations.graph, &wanted, 1, &code))
        f = new_frame(model, code.slots);
    f.outputs[OUTPUT_VECTOR] = &value;
    for (int64_t i = 0; f.slots && i < states.rows; i++) {
        read_row(times, i, f.inputs[INPUT_TIME]);
        read_row(states, i, f.inputs[INPUT_STATE]);
        if (parameters.rows)
            read_row(parameters, i % parameters.rows, f.inputs[INPUT_PARAMETER]);
        interpret(&code, &f);

        /* That of a sample which was not reached, whatever the expression reads. */
        value = isnan(f.inputs[INPUT_STATE][0]) ? NAN : value;
        write_row(values, i, &value);
    }

    const bool is_done = f.slots != NULL;
    program_free(&code);
    free(f.slots);
    return is_done ? STRIA_OK : stria_fail(context, STRIA_OUT_OF_MEMORY, "out of host memory");
}
