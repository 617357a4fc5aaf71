/* <stria/ode.h>. */
#include "binding.h"

static void destroy_ode(void *ode)
{
    stria_ode_destroy(ode);
}

static const handle_kind ode_kind = {"stria ode", destroy_ode};

static int to_ode(PyObject *capsule, void *ode)
{
    return unwrap(&ode_kind, capsule, ode);
}

static PyObject *ode_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    PyObject *capsule = NULL;
    const stria_model *model = NULL;
    int64_t systems = 0;
    stria_ode_options o = {.size = sizeof o};
    stria_ode *ode = NULL;

    if (!PyArg_ParseTuple(args, "O&OLidO&O&dddL", to_context, &wrapper, &capsule, &systems,
                          &o.method, &o.start, to_address, &o.rtols, to_address, &o.atols, &o.step,
                          &o.first_step, &o.max_step, &o.max_steps) ||
        !to_model(capsule, &model) || !begin_call(wrapper))
        return NULL;

    const stria_status status = stria_ode_create(wrapper->context, model, systems, &o, &ode);
    if (end_call(wrapper))
        return reply(wrapper, status, wrap(&ode_kind, ode, wrapper, capsule));
    stria_ode_destroy(ode);
    return NULL;
}

/* The library's own window is row-major, with no gaps. */
static int receive(void *function, int64_t first, int64_t count, stria_matrix values,
                   stria_matrix times)
{
    (void)first;
    return !call_back(function, NULL, 0, "(Ly#y#)", count, values.data, bytes_in(values),
                      times.data, bytes_in(times));
}

/* Those of stria.OdeReport. */
static PyObject *report_fields(const stria_ode_report *r)
{
    return dict_of((report_field[]){
        {"device", PyLong_FromLongLong(r->device)},
        {"systems", PyLong_FromLongLong(r->systems)},
        {"stopped", PyLong_FromLongLong(r->stopped)},
        {"unfinished", PyLong_FromLongLong(r->unfinished)},
        {"steps", PyLong_FromLongLong(r->steps)},
        {"rejected", PyLong_FromLongLong(r->rejected)},
        {"evaluations", PyLong_FromLongLong(r->evaluations)},
        {"factorizations", PyLong_FromLongLong(r->factorizations)},
        {"method", text_of(r->method)},
        {"fallback", text_of(r->fallback)},
        {0},
    });
}

static PyObject *ode_advance(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_ode *ode = NULL;
    stria_matrix states;
    stria_matrix parameters;
    double to = 0;
    stria_ode_output output = {.size = sizeof output};
    stria_ode_report r = {.size = sizeof r};

    if (!PyArg_ParseTuple(args, "O&O&O&O&dO&LO&LO", to_context, &wrapper, to_ode, &ode, to_matrix,
                          &states, to_matrix, &parameters, &to, to_address, &output.at,
                          &output.count, to_matrix, &output.values, &output.every, &output.data) ||
        !begin_call(wrapper))
        return NULL;
    output.receive = output.every ? receive : NULL;

    const stria_status status = stria_ode_advance(ode, states, parameters, to, &output, &r);
    return end_call(wrapper) ? reply(wrapper, status, report_fields(&r)) : NULL;
}

static PyObject *ode_restart(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_ode *ode = NULL;
    double start = 0;

    if (!PyArg_ParseTuple(args, "O&O&d", to_context, &wrapper, to_ode, &ode, &start) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_ode_restart(ode, start));
}

static PyObject *ode_field(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_ode *ode = NULL;
    stria_ode_field field = STRIA_ODE_TIME;
    stria_matrix values;
    int sets = 0;

    if (!PyArg_ParseTuple(args, "O&O&iO&p", to_context, &wrapper, to_ode, &ode, &field, to_matrix,
                          &values, &sets) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, (sets ? stria_ode_set : stria_ode_get)(ode, field, values));
}

static PyObject *method_name(PyObject *Py_UNUSED(module), PyObject *args)
{
    stria_ode_method method = STRIA_ODE_DEFAULT;

    return PyArg_ParseTuple(args, "i", &method) ? text_of(stria_ode_method_name(method)) : NULL;
}

static PyObject *outcome_name(PyObject *Py_UNUSED(module), PyObject *args)
{
    stria_outcome outcome = STRIA_OUTCOME_REACHED;

    return PyArg_ParseTuple(args, "i", &outcome) ? text_of(stria_outcome_name(outcome)) : NULL;
}

PyMethodDef ode_methods[] = {
    {"ode_create", ode_create, METH_VARARGS, NULL},
    {"ode_advance", ode_advance, METH_VARARGS, NULL},
    {"ode_restart", ode_restart, METH_VARARGS, NULL},
    {"ode_field", ode_field, METH_VARARGS, NULL},
    {"method_name", method_name, METH_VARARGS, NULL},
    {"outcome_name", outcome_name, METH_VARARGS, NULL},
    {0},
};
