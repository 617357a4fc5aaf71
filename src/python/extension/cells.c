/* <stria/cells.h>, and the files of coupled cells in <stria/io.h>. */
#include "binding.h"

#include "stria/io.h"

static void destroy_cells(void *cells)
{
    stria_cells_destroy(cells);
}

static const handle_kind cells_kind = {"stria cells", destroy_cells};

static int to_cells(PyObject *capsule, void *cells)
{
    return unwrap(&cells_kind, capsule, cells);
}

static PyObject *cells_create(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    PyObject *capsule = NULL;
    const stria_model *model = NULL;
    stria_cells_options o = {.size = sizeof o};
    stria_cells *cells = NULL;

    if (!PyArg_ParseTuple(args, "O&O((LLL)diidKddL)", to_context, &wrapper, &capsule, &o.shape[0],
                          &o.shape[1], &o.shape[2], &o.step, &o.method, &o.type, &o.start, &o.seed,
                          &o.rtol, &o.atol, &o.unchecked) ||
        !to_model(capsule, &model) || !begin_call(wrapper))
        return NULL;

    const stria_status status = stria_cells_create(wrapper->context, model, &o, &cells);
    if (end_call(wrapper))
        return reply(wrapper, status, wrap(&cells_kind, cells, wrapper, capsule));
    stria_cells_destroy(cells);
    return NULL;
}

/* The result is the options, as cells_create() takes them but for `unchecked`. */
static PyObject *cells_read_options(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    const char *path = NULL;
    const stria_model *model = NULL;
    stria_cells_options o = {.size = sizeof o};

    if (!PyArg_ParseTuple(args, "O&O&O&", to_context, &wrapper, to_path, &path, to_model, &model) ||
        !begin_call(wrapper))
        return NULL;

    const stria_status status = stria_read_cells_options(wrapper->context, path, model, &o);
    if (!end_call(wrapper))
        return NULL;
    return reply(wrapper, status,
                 Py_BuildValue("(LLL)diidKdd", o.shape[0], o.shape[1], o.shape[2], o.step, o.method,
                               o.type, o.start, o.seed, o.rtol, o.atol));
}

static PyObject *cells_file(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_cells *cells = NULL;
    const char *path = NULL;
    int saves = 0;

    if (!PyArg_ParseTuple(args, "O&O&O&p", to_context, &wrapper, to_cells, &cells, to_path, &path,
                          &saves) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(
        wrapper, (saves ? stria_save_cells : stria_load_cells)(wrapper->context, cells, path));
}

static PyObject *cells_symbol(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_cells *cells = NULL;
    stria_symbol_kind kind = STRIA_SYMBOL_STATE;
    int64_t index = 0;
    stria_matrix values;
    int sets = 0;

    if (!PyArg_ParseTuple(args, "O&O&iLO&p", to_context, &wrapper, to_cells, &cells, &kind, &index,
                          to_matrix, &values, &sets) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper,
                         (sets ? stria_cells_set : stria_cells_get)(cells, kind, index, values));
}

static PyObject *cells_mask(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_cells *cells = NULL;
    stria_matrix values;

    if (!PyArg_ParseTuple(args, "O&O&O&", to_context, &wrapper, to_cells, &cells, to_matrix,
                          &values) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_cells_get_mask(cells, values));
}

static PyObject *cells_interval(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_cells *cells = NULL;
    int64_t axis = 0;
    double lower = 0;
    double upper = 0;

    if (!PyArg_ParseTuple(args, "O&O&L", to_context, &wrapper, to_cells, &cells, &axis))
        return NULL;

    const stria_status status = stria_cells_get_interval(cells, axis, &lower, &upper);
    return reply(wrapper, status, Py_BuildValue("dd", lower, upper));
}

static PyObject *cells_clock(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_cells *cells = NULL;
    double time = 0;
    int64_t steps = 0;

    if (!PyArg_ParseTuple(args, "O&O&", to_context, &wrapper, to_cells, &cells))
        return NULL;

    const stria_status status = stria_cells_get_clock(cells, &time, &steps);
    return reply(wrapper, status, Py_BuildValue("dL", time, steps));
}

static PyObject *cells_connect_sparse(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_cells *cells = NULL;
    stria_edges e = {.size = sizeof e};

    if (!PyArg_ParseTuple(args, "O&O&LO&O&O&", to_context, &wrapper, to_cells, &cells, &e.count,
                          to_address, &e.starts, to_address, &e.senders, to_address, &e.weights) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_cells_connect(cells, &e));
}

static PyObject *cells_connect_dense(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_cells *cells = NULL;
    stria_matrix weights;

    if (!PyArg_ParseTuple(args, "O&O&O&", to_context, &wrapper, to_cells, &cells, to_matrix,
                          &weights) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_cells_connect_dense(cells, weights));
}

static PyObject *cells_connect_file(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_cells *cells = NULL;
    stria_reader *reader = NULL;

    if (!PyArg_ParseTuple(args, "O&O&O&", to_context, &wrapper, to_cells, &cells, to_reader,
                          &reader) ||
        !begin_call(wrapper))
        return NULL;
    return end_and_reply(wrapper, stria_reader_connect(reader, cells));
}

static int receive(void *function, int64_t steps, double time, stria_matrix values)
{
    (void)steps;
    return !call_back(function, NULL, 0, "(dy#)", time, values.data, bytes_in(values));
}

/* Those of stria.CellsReport. */
static PyObject *report_fields(const stria_cells_report *r)
{
    return dict_of((report_field[]){
        {"device", PyLong_FromLongLong(r->device)},
        {"failed_cell", PyLong_FromLongLong(r->failed_cell)},
        {"outcome", text_of(stria_outcome_name(r->outcome))},
        {"steps", PyLong_FromLongLong(r->steps)},
        {"rejected", PyLong_FromLongLong(r->rejected)},
        {"failed_state", PyLong_FromLongLong(r->failed_state)},
        {"suggested_step", PyFloat_FromDouble(r->suggested_step)},
        {"seconds", PyFloat_FromDouble(r->seconds)},
        {"cells_per_second", PyFloat_FromDouble(r->cells_per_second)},
        {"bytes_per_second", PyFloat_FromDouble(r->bytes_per_second)},
        {"memory", PyLong_FromLongLong(r->memory)},
        {"method", text_of(r->method)},
        {"fallback", text_of(r->fallback)},
        {0},
    });
}

static PyObject *cells_advance(PyObject *Py_UNUSED(module), PyObject *args)
{
    context_wrapper *wrapper = NULL;
    stria_cells *cells = NULL;
    double to = 0;
    stria_cells_output output = {.size = sizeof output, .receive = receive};
    stria_cells_report r = {.size = sizeof r};

    if (!PyArg_ParseTuple(args, "O&O&dLO&LO", to_context, &wrapper, to_cells, &cells, &to,
                          &output.every, to_address, &output.states, &output.count, &output.data) ||
        !begin_call(wrapper))
        return NULL;

    const stria_status status = stria_cells_advance(cells, to, output.every ? &output : NULL, &r);
    return end_call(wrapper) ? reply(wrapper, status, report_fields(&r)) : NULL;
}

static PyObject *cells_method_name(PyObject *Py_UNUSED(module), PyObject *args)
{
    stria_cells_method method = STRIA_CELLS_DEFAULT;

    return PyArg_ParseTuple(args, "i", &method) ? text_of(stria_cells_method_name(method)) : NULL;
}

PyMethodDef cells_methods[] = {
    {"cells_create", cells_create, METH_VARARGS, NULL},
    {"cells_read_options", cells_read_options, METH_VARARGS, NULL},
    {"cells_file", cells_file, METH_VARARGS, NULL},
    {"cells_symbol", cells_symbol, METH_VARARGS, NULL},
    {"cells_mask", cells_mask, METH_VARARGS, NULL},
    {"cells_interval", cells_interval, METH_VARARGS, NULL},
    {"cells_clock", cells_clock, METH_VARARGS, NULL},
    {"cells_connect_sparse", cells_connect_sparse, METH_VARARGS, NULL},
    {"cells_connect_dense", cells_connect_dense, METH_VARARGS, NULL},
    {"cells_connect_file", cells_connect_file, METH_VARARGS, NULL},
    {"cells_advance", cells_advance, METH_VARARGS, NULL},
    {"cells_method_name", cells_method_name, METH_VARARGS, NULL},
    {0},
};
