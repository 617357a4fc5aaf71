/* <stria/model.h>. */
#include "binding.h"

static void destroy_model(void *model)
{
    stria_model_destroy(model);
}

const handle_kind model_kind = {"stria model", destroy_model};

static PyObject *end_with_model(context_wrapper *wrapper, stria_status status, stria_model *model,
                                PyObject *parent)
{
    if (end_call(wrapper))
        return reply(wrapper, status, wrap(&model_kind, model, NULL, parent));
    stria_model_destroy(model);
    return NULL;
}

static PyObject *model_parse(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    const char *text = NULL;
    stria_model *model = NULL;

    if (!PyArg_ParseTuple(args, "O&s", to_context, &wrapper, &text) || !begin_call(wrapper))
        return NULL;

    const stria_status status = stria_model_parse(wrapper->context, text, &model);
    return end_with_model(wrapper, status, model, NULL);
}

static PyObject *model_read(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    const char *path = NULL;
    stria_model *model = NULL;

    if (!PyArg_ParseTuple(args, "O&O&", to_context, &wrapper, to_path, &path) ||
        !begin_call(wrapper))
        return NULL;

    const stria_status status = stria_model_read(wrapper->context, path, &model);
    return end_with_model(wrapper, status, model, NULL);
}

static PyObject *model_with_table(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    const stria_model *model = NULL;
    const char *name = NULL;
    stria_matrix knots;
    stria_model *made = NULL;

    if (!PyArg_ParseTuple(args, "O&O&sO&", to_context, &wrapper, to_model, &model, &name, to_matrix,
                          &knots) ||
        !begin_call(wrapper))
        return NULL;

    const stria_status status = stria_model_with_table(wrapper->context, model, name, knots, &made);
    return end_with_model(wrapper, status, made, NULL);
}

/* Each takes the time and the bytes of y and p, and returns the bytes of its result. */
typedef struct functions {
    PyObject *rates, *jacobian, *time_derivative, *stop;
    Py_ssize_t states, parameters;
} functions;

static const handle_kind functions_kind = {"stria functions", free};

static int evaluate(const functions *f, PyObject *function, double t, const double *y,
                    const double *p, double *result, Py_ssize_t count)
{
    const Py_ssize_t each = sizeof(double);

    return call_back(function, result, (size_t)(count * each), "(dy#y#)", t, y, f->states * each,
                     f->parameters ? p : y, f->parameters * each)
               ? 0
               : -1;
}

static int rates(void *data, double t, const double *y, const double *p, double *result)
{
    const functions *f = data;
    return evaluate(f, f->rates, t, y, p, result, f->states);
}

static int jacobian(void *data, double t, const double *y, const double *p, double *result)
{
    const functions *f = data;
    return evaluate(f, f->jacobian, t, y, p, result, f->states * f->states);
}

static int time_derivative(void *data, double t, const double *y, const double *p, double *result)
{
    const functions *f = data;
    return evaluate(f, f->time_derivative, t, y, p, result, f->states);
}

static int stop(void *data, double t, const double *y, const double *p, double *result)
{
    const functions *f = data;
    return evaluate(f, f->stop, t, y, p, result, 1);
}

static PyObject *model_from_functions(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    functions f = {0};
    stria_model_callbacks c = {.size = sizeof c, .rates = rates};
    stria_model *model = NULL;

    if (!PyArg_ParseTuple(args, "O&(OOOO)nnO&pO&L", to_context, &wrapper, &f.rates, &f.jacobian,
                          &f.time_derivative, &f.stop, &f.states, &f.parameters, to_address,
                          &c.algebraic, &c.autonomous, to_address, &c.switch_times,
                          &c.switch_count))
        return NULL;
    c.states = f.states;
    c.parameters = f.parameters;
    c.jacobian = f.jacobian != Py_None ? jacobian : NULL;
    c.time_derivative = f.time_derivative != Py_None ? time_derivative : NULL;
    c.stop = f.stop != Py_None ? stop : NULL;

    PyObject *kept = wrap_copy(&functions_kind, &f, sizeof f, NULL);
    PyObject *result = NULL;
    if (kept && unwrap(&functions_kind, kept, &c.data) && begin_call(wrapper)) {
        const stria_status status = stria_model_from_callbacks(wrapper->context, &c, &model);
        result = end_with_model(wrapper, status, model, kept);
    }
    Py_XDECREF(kept);
    return result;
}

/* A list of (name, default). */
static PyObject *model_symbols(PyObject *Py_UNUSED(module), PyObject *args)
{
    const stria_model *model = NULL;
    stria_symbol_kind kind = STRIA_SYMBOL_STATE;

    if (!PyArg_ParseTuple(args, "O&i", to_model, &model, &kind))
        return NULL;

    const int64_t count = stria_model_count(model, kind);
    PyObject *symbols = PyList_New(count);
    for (int64_t i = 0; symbols && i < count; i++) {
        PyObject *symbol = Py_BuildValue("sd", stria_model_name(model, kind, i),
                                         stria_model_default(model, kind, i));
        if (!symbol || PyList_SetItem(symbols, i, symbol) < 0)
            Py_CLEAR(symbols);
    }
    return symbols;
}

static PyObject *model_text(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const stria_model *model = NULL;

    return to_model(capsule, &model) ? text_of(stria_model_text(model)) : NULL;
}

static PyObject *model_initial_states(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    const stria_model *model = NULL;
    stria_matrix parameters;
    stria_matrix states;

    if (!PyArg_ParseTuple(args, "O&O&O&O&", to_context, &wrapper, to_model, &model, to_matrix,
                          &parameters, to_matrix, &states) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper,
                         stria_model_initial_states(wrapper->context, model, parameters, states));
}

static PyObject *model_evaluate(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    const stria_model *model = NULL;
    double t = 0;
    const double *y = NULL;
    const double *p = NULL;
    double *f = NULL;
    double *derivatives = NULL;

    if (!PyArg_ParseTuple(args, "O&O&dO&O&O&O&", to_context, &wrapper, to_model, &model, &t,
                          to_address, &y, to_address, &p, to_address, &f, to_address,
                          &derivatives) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(
        wrapper, stria_model_evaluate(wrapper->context, model, t, y, p, f, derivatives, NULL));
}

static PyObject *model_expression(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    const stria_model *model = NULL;
    const char *name = NULL;
    stria_matrix times;
    stria_matrix states;
    stria_matrix parameters;
    stria_matrix values;

    if (!PyArg_ParseTuple(args, "O&O&sO&O&O&O&", to_context, &wrapper, to_model, &model, &name,
                          to_matrix, &times, to_matrix, &states, to_matrix, &parameters, to_matrix,
                          &values) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_model_expression(wrapper->context, model, name, times,
                                                         states, parameters, values));
}

PyMethodDef model_methods[] = {
    {"model_parse", model_parse, METH_VARARGS, NULL},
    {"model_read", model_read, METH_VARARGS, NULL},
    {"model_from_functions", model_from_functions, METH_VARARGS, NULL},
    {"model_symbols", model_symbols, METH_VARARGS, NULL},
    {"model_text", model_text, METH_O, NULL},
    {"model_initial_states", model_initial_states, METH_VARARGS, NULL},
    {"model_evaluate", model_evaluate, METH_VARARGS, NULL},
    {"model_expression", model_expression, METH_VARARGS, NULL},
    {"model_with_table", model_with_table, METH_VARARGS, NULL},
    {0},
};
